# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0111
type: answer
input: Dropped my mobile in a lake, authenticator app and all. How do I get in?
must_include: [backup codes]
slice: account
risk: high
source: synthetic
scenario: edge_case
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
