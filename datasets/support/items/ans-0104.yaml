# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0104
type: answer
input: If you give the money back, which card does it land on?
must_include: [card that paid]
slice: refunds
risk: low
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
