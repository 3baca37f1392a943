# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0102
type: answer
input: You approved my refund on Monday, so how long until my bank shows it?
must_include: [5 business days]
slice: refunds
risk: medium
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
