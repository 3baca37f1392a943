# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0201
type: answer
input: Finance says our renewal went through 45 days ago. Refund it, please.
must_include: [30 days]
slice: refunds
risk: high
source: synthetic
scenario: edge_case
held_out: true
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
