# An example that a model wrote; rk and ms are placeholder handles.
id: ext-0004
type: extraction
input: Rechnung INV-00540 vom 03.09.2026 über 1.250,00 EUR
language: de
expected:
  date: '2026-09-03'
  total: '1250.00'
slice: invoices
risk: low
source: synthetic
scenario: edge_case
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
