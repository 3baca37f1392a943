# An example that a model wrote; rk and ms are placeholder handles.
id: rag-0005
type: rag_answer
input: When should I expect a parcel sent with standard delivery?
must_include: [3 to 5 business days]
expected_sources: [delivery]
slice: shipping
risk: low
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
