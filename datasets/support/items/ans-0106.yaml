# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0106
type: answer
input: Our accountant needs the VAT number printed on every invoice. Where does it go?
must_include: ['Settings, Billing', VAT number]
slice: billing
risk: medium
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
