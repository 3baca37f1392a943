# An example that a model wrote; rk and ms are placeholder handles.
id: ans-0115
type: answer
input: Quanto dura la prova gratuita del piano annuale?
language: it
must_include: [14 giorni]
slice: billing
risk: low
source: synthetic
scenario: edge_case
status: active
author: rk
reviewer: ms
created: '2026-09-02'
reviewed: '2026-09-09'
added_in: 1.0.0
