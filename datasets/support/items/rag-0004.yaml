# An example that a model wrote; rk and ms are placeholder handles.
id: rag-0004
type: answer
input: Do you offer a discount for registered charities?
must_not_match: ['\d+ ?%']
requires_clarification: true
slice: billing
risk: medium
source: synthetic
scenario: missing_evidence
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
