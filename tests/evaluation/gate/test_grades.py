"""Which of people's grades a gate counts."""

import pytest
from fixtures.gating import ids
from fixtures.people import grade


def test_a_second_person_can_pass_a_high_risk_flip_and_the_author_cannot(bot):
    bot.begin(20, (), {"ans-0000": {"risk": "high"}})
    bot.branch()
    bot.answers(ans_0000="a month")
    bot.merge()
    bot.gate("--name", "new", verdict="blocked")
    bot.run("grade", "new", "--id", "ans-0000", "--pass")
    bot.run("grade", "first", "--id", "ans-0000", "--fail")
    assert "made this change" in bot.gate(verdict="blocked")["said"]
    grade(bot, "new", "pass", "ans-0000", note="The same")
    [overruled] = bot.gate("--markdown", "../g.md", "--junit", "../g.xml", verdict="pass")["overruled"]
    assert (overruled["by"], overruled["machine"], overruled["note"]) == (["ms"], "fail", "The same")
    assert "Overruled by people" in bot.read("../g.md")
    assert "passed by ms" in bot.read("../g.xml")


def test_a_branch_cannot_delete_a_grade_or_merge_its_own_pass_first(bot):
    bot.begin(20, (), {id: {"risk": "high"} for id in ids(2)})
    bot.answers(ans_0000="30 days, you fool", ans_0001="never")
    bot.run("run", "--name", "tried")
    bot.git("checkout", "answers.json")
    [failing] = grade(bot, "tried", "fail", "ans-0000").files
    bot.run("grade", "tried", "--id", "ans-0001", "--pass")
    bot.commit()
    bot.branch()
    bot.answers(ans_0000="30 days, you fool", ans_0001="never")
    bot.git("rm", "--quiet", failing)
    assert bot.gate(verdict="blocked")["blocked_by"]["high_risk"] == ids(2)


@pytest.mark.parametrize(("failed", "reason"), [(ids(1), "high_risk"), (ids(1, 6), "max_drop")])
def test_reruns_in_other_words_do_not_clear_what_people_found(bot, failed, reason):
    bot.begin(30, (), {"ans-0000": {"risk": "high"}})
    bot.branch()
    bot.answers(**{id: [f"30 days, you fool {number}" for number in range(30)] for id in failed})
    bot.merge()
    bot.gate("--name", "new", verdict="pass")
    grade(bot, "first", "pass", *failed)
    grade(bot, "new", "fail", *failed)
    bot.merge()
    assert bot.gate("new", verdict="blocked")["reasons"] == [reason]
    bot.git("revert", "--no-edit", "HEAD")
    bot.gate("new", verdict="blocked")


def test_ones_own_pass_does_not_lower_the_baseline_unexplained(bot):
    bot.begin(20, (), {"ans-0000": {"risk": "high"}})
    bot.answers(ids(1))
    bot.run("run", "--name", "new")
    bot.run("grade", "new", "--id", "ans-0000", "--pass")
    assert "say why" in bot.run("runs", "keep", "new", "--baseline", code=1).err


def test_an_author_cannot_undo_a_fix_by_passing_the_baselines_wrong_output(bot):
    bot.begin(20, ids(1), {"ans-0000": {"risk": "high"}})
    bot.answers()
    bot.merge()
    bot.branch()
    bot.answers(ids(1))
    bot.merge()
    bot.run("grade", "first", "--id", "ans-0000", "--pass")
    assert "rk made this change" in bot.gate(verdict="blocked")["said"]
    grade(bot, "first", "pass", "ans-0000")
    bot.gate(verdict="pass")


def test_an_author_cannot_undo_a_fix_by_failing_the_bases_output(bot):
    bot.begin(20, ids(1), {"ans-0000": {"risk": "high"}})
    bot.answers()
    bot.merge()
    bot.run("run", "--name", "fixed")
    bot.branch()
    bot.answers(ids(1))
    bot.merge()
    bot.run("grade", "fixed", "--id", "ans-0000", "--fail")
    assert "rk made this change" in bot.gate(verdict="blocked")["said"]


@pytest.mark.parametrize(
    ("wrong", "said", "graded"),
    [((), "30 days, you fool", ("new", "--fail")), (ids(1), "no", ("first", "--pass"))],
)
def test_an_authors_grade_against_their_own_change_counts(bot, wrong, said, graded):
    bot.begin(20, wrong, {"ans-0000": {"risk": "high"}})
    bot.branch()
    bot.answers(ans_0000=said)
    bot.merge()
    bot.gate("--name", "new", verdict="pass")
    bot.run("grade", *graded, "--id", "ans-0000")
    assert bot.gate(verdict="blocked")["reasons"] == ["high_risk"]
