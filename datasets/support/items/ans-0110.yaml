# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0110
type: answer
input: I'm locked out and the old password isn't working any more
must_include: [reset link]
must_not_claim: [send me your password]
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
