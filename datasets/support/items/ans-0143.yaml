# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0143
type: answer
input: nobody noticed the renewal for a month and a half, any chance of a refund??
must_include: [30 days]
slice: refunds
risk: medium
source: synthetic
scenario: edge_case
derived_from: ans-0142
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
