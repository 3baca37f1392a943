# An example that a model wrote; rk and ms are placeholder handles.
id: con-0001
type: conversation
turns:
- input: I would like to cancel an order that I placed this morning
  requires_clarification: true
- input: The number on the e-mail is 5523
  must_include: [cancelled]
end_state:
- read: status
  key: 5523
  expect: cancelled
verifier:
  tool: orders
  access: read-only
slice: orders
risk: medium
source: synthetic
scenario: ambiguous
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
