# An example that a model wrote; rk and ms are placeholder handles.
id: rag-0201
type: rag_answer
input: How long does the link for choosing a new password stay valid?
must_include: [1 hour]
expected_sources: [password]
slice: account
risk: medium
source: synthetic
scenario: happy_path
held_out: true
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
