# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0107
type: answer
input: Is there a number I can ring to talk to a person?
must_include: [weekdays]
slice: account
risk: low
source: synthetic
scenario: happy_path
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
