# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0109
type: answer
input: If I downgrade from Pro today, do I lose the features straight away?
must_include: [next renewal]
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
