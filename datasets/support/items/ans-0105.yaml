# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0105
type: answer
input: Do I have to enter a card just to start the free trial?
must_include: [needs no card]
slice: billing
risk: low
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
