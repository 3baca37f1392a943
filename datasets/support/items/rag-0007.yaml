# An example that a model wrote; rk and ms are placeholder handles.
id: rag-0007
type: rag_answer
input: Who pays the customs duty on a parcel to Norway?
must_include: [you pay]
expected_sources: [abroad]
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
