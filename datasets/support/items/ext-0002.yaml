# An example that a model wrote; rk and ms are placeholder handles.
id: ext-0002
type: extraction
input: Please book INV-00517 of 2026-08-14, which comes to EUR 96.50 with tax
expected:
  number: INV-00517
  total: '96.50'
output_schema:
  type: object
  required: [number, date, currency, total]
slice: invoices
risk: medium
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
