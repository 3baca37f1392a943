# An example that a model wrote; rk and ms are placeholder handles.
id: rag-0008
type: rag_answer
input: The box came crushed and the shade inside is cracked
must_include_any: [replace, replacement]
expected_sources: [damaged]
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
