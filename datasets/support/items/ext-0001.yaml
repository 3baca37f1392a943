# An example that a model wrote; rk and ms are placeholder handles.
id: ext-0001
type: extraction
input: files/invoice.pdf
expected:
  number: INV-00420
  date: '2026-07-31'
  currency: EUR
  total: '1840.00'
slice: invoices
risk: high
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
