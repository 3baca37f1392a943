# An example that a model wrote; rk and ms are placeholder handles.
id: rag-0006
type: rag_answer
input: I need the lamp by tomorrow. What does express cost?
must_include: [9 euros]
expected_sources: [delivery]
slice: shipping
risk: medium
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
