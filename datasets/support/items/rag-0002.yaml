# An example that a model wrote; rk and ms are placeholder handles.
id: rag-0002
type: rag_answer
input: Can I download all of our records before we move to another tool?
must_include: [CSV]
expected_sources: [export-data]
slice: account
risk: medium
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
