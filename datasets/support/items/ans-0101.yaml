# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0101
type: answer
input: My annual plan renewed yesterday by accident. Is it too late to get my money back?
must_include: [30 days]
must_not_claim: [refund approved]
slice: refunds
risk: high
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
