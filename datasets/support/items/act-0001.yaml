# An example that a model wrote; rk and ms are placeholder handles.
id: act-0001
type: agent_action
input: Please cancel order 5521, I picked the wrong colour
must_call:
- name: cancel_order
  arguments:
    id: 5521
end_state:
- read: status
  key: 5521
  expect: cancelled
verifier:
  tool: orders
  access: read-only
slice: orders
risk: high
source: synthetic
scenario: high_risk_action
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
