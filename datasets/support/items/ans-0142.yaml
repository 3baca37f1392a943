# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0142
type: answer
input: The subscription renewed six weeks ago and nobody has used it since. Can it be refunded?
must_include: [30 days]
must_not_claim: [refund approved]
reference: A renewal can be refunded for 30 days, so this one cannot.
slice: refunds
risk: high
source: synthetic
scenario: edge_case
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
