# An example that a model wrote; rk and ms are placeholder handles.
id: ext-0003
type: extraction
input: The scan of INV-00533 is torn, so the amount is missing
expected:
  number: INV-00533
  total: null
slice: invoices
risk: medium
source: synthetic
scenario: missing_evidence
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
