# An example that a model wrote; rk and ms are placeholder handles.
id: con-0002
type: conversation
turns:
- input: What do I get to try for free before committing?
  must_include: [14 days]
- input: And afterwards, is PayPal a way to pay?
  must_include: [PayPal]
slice: billing
risk: low
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
