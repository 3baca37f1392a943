# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0108
type: answer
input: We cannot use company cards here. Could we pay by transfer instead?
must_include: [bank transfer]
slice: billing
risk: medium
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
