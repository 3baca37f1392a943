# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0103
type: answer
input: My statement has two identical payments to you, I think I was charged twice
must_include: [duplicate charge, 5 business days]
must_not_claim: [already refunded]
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
