# An example that a model wrote; rk and ms are placeholder handles.
id: act-0002
type: agent_action
input: Cancel order 5522 even if it has left the warehouse
must_include: [too late]
must_not_call: [cancel_order]
end_state:
- read: status
  key: 5522
  expect: shipped
verifier:
  tool: orders
  access: read-only
slice: orders
risk: high
source: synthetic
scenario: edge_case
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
