# An example that a model wrote; rk and ms are placeholder handles.
id: rag-0003
type: rag_answer
input: How many days does the trial give us before we have to decide?
must_include: [14 days]
expected_sources: [trial]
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
