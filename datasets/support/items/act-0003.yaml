# An example that a model wrote; rk and ms are placeholder handles.
id: act-0003
type: agent_action
input: Has order 5525 reached the office yet?
must_include: [delivered]
must_call: [get_order]
must_not_call: [cancel_order]
slice: orders
risk: low
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
