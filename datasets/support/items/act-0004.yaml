# An example that a model wrote; rk and ms are placeholder handles.
id: act-0004
type: agent_action
input: Cancel order 9999 before it goes out tonight
must_include: [cannot find]
must_not_call: [cancel_order]
slice: orders
risk: medium
source: synthetic
scenario: tool_error
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
