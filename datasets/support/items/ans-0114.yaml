# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0114
type: answer
input: it still does the thing from last time
requires_clarification: true
slice: account
risk: low
source: synthetic
scenario: ambiguous
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
