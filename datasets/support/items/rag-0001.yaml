# An example that a model wrote; rk and ms are placeholder handles.
id: rag-0001
type: rag_answer
input: Once I close my account, how soon is everything about me erased?
must_include: [60 days]
expected_sources: [delete-account]
slice: account
risk: high
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
