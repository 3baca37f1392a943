"""A judge against people. The scripted judges go by a word in the reply."""

import json

import pytest
from fixtures.gating import ids

import goldengit

# The judge `lax` misses the rude ones, and `keen` does not. `yes` passes anything.
PASSES = {"lax": ("kind", "rude"), "keen": ("kind",), "yes": ("",)}


def said(number):
    return "kind" if number < 16 else "rude" if number < 26 else "wrong"


@pytest.fixture
def judged(repo, serve):
    def answer(heard):
        reply = json.loads(heard.body["messages"][1]["content"])["turns"][0]["reply"]
        passes = any(word in reply for word in PASSES[heard.body["model"]])
        heard.chat(json.dumps({"reason": f"It is {reply}", "answer": "yes" if passes else "no"}))

    server = serve(answer, tried=True)
    for id in ids(30):
        repo.item(id, must_include=None, rubric="Kind and right", slice="a" if id < "ans-0015" else "b")
    repo.write(
        "app.py", f"SAID = {[said(n) for n in range(30)]}\nanswer = lambda r: SAID[int(r['id'][4:])]\n"
    )
    repo.write(".gitignore", "__pycache__/\n")

    def use(model, **more):
        repo.configure(target="app:answer", judge={"base_url": server.url, "model": model}, **more)

    use("lax")
    repo.commit()
    repo.dataset.bump(message="The first set")
    repo.dataset.run(name="first", baseline=True)
    repo.commit()
    return repo, server, use


def grade_all(repo):
    repo.dataset.grade("first", *ids(16), verdict="pass", by="ms")
    repo.dataset.grade("first", *ids(16, 30), verdict="fail", note="Not kind", by="ms")


def rules(repo):
    return [each.message for each in repo.dataset.audit().findings if each.rule == "judge"]


def test_from_an_unmeasured_judge_to_a_measured_one(judged):
    repo, _, use = judged
    assert "nobody has checked the judge lax" in repo.run("gate").out
    assert rules(repo) == ["nobody has checked the judge lax against people"]
    assert "nobody has graded" in repo.run("calibrate", code=3).err
    grade_all(repo)
    repo.dataset.grade("first", *ids(14, 18), verdict="fail", by="ab")
    repo.dataset.grade("first", *ids(14, 16), verdict="pass", by="cd")
    found = repo.json("calibrate")
    assert [found[key] for key in ("graded", "tp", "fn", "fp", "tn")] == [30, 16, 0, 10, 4]
    assert (round(found["kappa"], 3), found["people"]["graded"], list(found["slices"])) == (
        0.299,
        4,
        ["b", "a"],
    )
    first = found["disagreements"][0]
    assert (first["reason"], first["grades"][0]["note"]) == ("the judge says: It is rude", "Not kind")
    assert "kappa 0.30, on 30 graded outputs, which is poor" in rules(repo)[0]

    tried = repo.json("calibrate", "--set", "judge.model=keen")
    assert (tried["kappa"], tried["tried"]["verdict"], tried["tried"]["p_value"]) == (1, "better", 2 / 2**10)
    assert repo.json("calibrate", "--set", "judge.instructions=Be fair")["tried"]["verdict"] == "unclear"

    use("keen")
    assert "the judge has changed" in rules(repo)[0]
    repo.run("regrade", "first")
    assert repo.json("calibrate")["kappa"] == 1
    assert rules(repo) == []


def test_no_judge_is_paid_for_a_graded_output(judged):
    repo, server, use = judged
    grade_all(repo)
    use("keen")
    server.heard.clear()
    run = repo.dataset.run()
    assert (server.heard, goldengit.summarise(run).open.passed, goldengit.summarise(run).open.scored) == (
        [],
        16,
        30,
    )


@pytest.mark.parametrize(
    ("least", "verdicts"), [(0.2, ["inconclusive", "pass"]), (0.6, ["inconclusive"] * 2)]
)
def test_a_gate_can_ask_for_a_measured_judge(judged, least, verdicts):
    repo, _, use = judged
    use("lax", gate={"min_judge_kappa": least})
    repo.commit()
    found = [repo.dataset.gate().verdict]
    repo.dataset.grade("first", *ids(1, 16), verdict="pass", by="ms")
    repo.dataset.grade("first", *ids(16, 30), verdict="fail", by="ms")
    repo.commit()
    assert [*found, repo.clone("ci").dataset.gate().verdict] == verdicts


def test_a_judge_that_says_yes_to_anything_gives_no_pass(judged):
    repo, server, use = judged
    use("yes")
    server.heard.clear()
    summary = goldengit.summarise(repo.dataset.run(jobs=1))
    assert (summary.open.scored, len(server.heard)) == (0, 3)
    assert "plainly wrong answers" in summary.unverified[0].trials[0].reason


def test_an_authors_grades_all_measure_the_judge(judged):
    repo, _, use = judged
    use("lax", gate={"min_judge_kappa": 0.6})
    repo.commit()
    repo.git("switch", "--quiet", "-c", "change")
    repo.write("app.py", repo.read("app.py") + "# Changed\n")
    repo.dataset.grade("first", *ids(16), verdict="pass")
    repo.dataset.grade("first", *ids(16, 30), verdict="fail")
    found = repo.dataset.gate()
    assert (found.verdict, found.judge.agreement.graded, found.overruled) == ("inconclusive", 30, [])


def test_a_new_judge_on_a_graded_baseline_still_blocks(judged):
    repo, _, use = judged
    grade_all(repo)
    use("keen")
    repo.run("regrade", "first", "--baseline")
    repo.run("calibrate")
    repo.commit()
    repo.replace("app.py", "'kind'", "'wrong again'")
    assert "drop" in repo.dataset.gate().reasons


def test_a_judge_gets_no_credit_for_the_verdicts_of_rules(judged):
    repo, _, _ = judged
    for id in ids(10):
        repo.item(id, must_include=["kind"])
    repo.dataset.run(name="mixed")
    repo.dataset.grade("mixed", *ids(20), verdict="pass", by="ms")
    assert repo.dataset.calibrate("mixed").agreement.graded == 10
