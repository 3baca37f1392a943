# An example that a model wrote; rk and ms are placeholder handles.
id: act-0201
type: agent_action
input: Order 5524 was a test by our intern and should be cancelled
end_state:
- read: status
  key: 5524
  expect: cancelled
verifier:
  tool: orders
  access: read-only
slice: orders
risk: high
source: synthetic
scenario: high_risk_action
held_out: true
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
