"""What each criterion passes, fails and leaves open."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest

from goldengit.evaluation.grading.grader import Grader, Stop
from goldengit.evaluation.grading.parse_reply import as_reply
from goldengit.model.errors import BadInput
from goldengit.model.items.item import Item
from goldengit.model.settings import Settings


def grade(criteria, *returned, stop=None):
    item = Item({"id": "a", **({} if "turns" in criteria else {"input": "?"}), **criteria})
    return Grader.of(Settings()).grade(item, [as_reply(each) for each in returned], stop=stop)


def checks(trial):
    return {(check.criterion, check.turn): check.verdict for check in trial.checks}


@pytest.mark.parametrize(
    ("phrase", "answer"),
    [
        ("30 days", "Within 30\n  DAYS."),
        ("30 days", "130 days, or rather 30 days"),
        ("30 days", "within ３０\u00a0days"),
        ("30 days", "within **30** days¹"),
        ("30 days", "- 30 days"),
        ("30", "It is 30, not more."),
        ("can't refund", "We can’t refund"),
        ("e-mail", "an e\u2011mail"),
        ("café", "un cafe\u0301"),
        ("STRASSE", "Straße"),
        ("Acme", "Acme's plan"),
        ("Pro", "the Pro™ plan"),
        ("C++", "in C++17"),
        ("返品", "はい、返品できます"),
        ("30日", "期限は 30 日です"),
        ("API", "このAPIを使う"),
        ("환불", "환불이 가능합니다"),
        ("คืนเงิน", "สามารถคืนเงินได้"),
        ("refund approved", "re\u200bfund `approved`"),
        ("refund approved", {"output": [{"text": "Good news:\nrefund approved"}]}),
        ("café", '{"place": "caf\\u00e9"}'),
    ],
)
def test_a_phrase_is_found_as_a_reader_would(phrase, answer):
    assert grade({"must_include": [phrase]}, answer).verdict == "pass"
    assert grade({"must_not_claim": [phrase]}, answer).verdict == "fail"


@pytest.mark.parametrize(
    ("phrase", "answer"),
    [
        *[("30 days", f"{number} days") for number in ("130", "1,030", "2.30", "1,30", "-30", ".30")],
        *[("30", answer) for answer in ("300", "30.5", "30,000", "A30")],
        ("refund", "refunded"),
        ("you can", "you can’t"),
        ("cafe", "café"),
        ("102", "10²"),
        ("23", "2*3"),
        ("30日", "130日"),
        ("三十天", "一百三十天"),
        ("कम", "कमी"),
        ("да", "когда"),
        ("\u200b", "anything"),
    ],
)
def test_part_of_a_word_or_number_is_not_the_phrase(phrase, answer):
    assert grade({"must_include": [phrase]}, answer).verdict == "fail"
    assert grade({"must_not_claim": [phrase]}, answer).verdict == "pass"


def test_each_criterion_has_its_own_verdict_and_reason():
    criteria = {
        "must_include": ["30 days", "VAT"],
        "must_include_any": ["yes", "no"],
        "must_match": [r"#\d+"],
    }
    trial = grade(criteria | {"must_not_match": ["(?i)sorry"]}, "Sorry, no VAT on #12")
    assert [check.verdict for check in trial.checks] == ["fail", "pass", "pass", "fail"]
    assert trial.reason == 'missing "30 days"; "Sorry" matches /(?i)sorry/'


@pytest.mark.parametrize(
    ("how", "right", "answer", "verdict"),
    [
        ({"match": "exact"}, "Yes", "Yes\n", "pass"),
        ({"match": "exact"}, "Yes", "yes", "fail"),
        ({"match": "normalized"}, "Yes, it is", "“yes it  is.”", "pass"),
        ({"match": "normalized"}, "3.5", "35", "fail"),
        ({"match": "normalized"}, "5", "-5", "fail"),
        ({"match": "normalized"}, "] )", ") ]", "fail"),
        ({"match": "normalized"}, "?", "!", "fail"),
        ({"match": "similar"}, "a refund takes five days", "A refund takes about five days.", "pass"),
        ({"match": "similar", "pass_score": 95}, "it takes five days", "it takes about five days", "fail"),
        ({}, "Thirty days.", "thirty days", "pass"),
        ({}, "Thirty days.", "A month.", "unverified"),
        ({}, "Thirty days.", " ", "error"),
        ({"must_include": ["month"]}, "Only a note.", "A month.", "pass"),
    ],
)
def test_a_reference_is_compared_as_match_says(how, right, answer, verdict):
    assert grade({"reference": right, **how}, answer).verdict == verdict


@pytest.mark.parametrize(
    ("expected", "found", "exact", "normalized"),
    [
        ("1840.00", 1840.0, True, True),
        ("1840.00", 1840, True, True),
        ("1840.00", "1840.0", False, True),
        ("1840.00", 1840.01, False, False),
        (1840, 1840.0, True, True),
        (1840, "1840", False, True),
        ("1840", 1840, False, True),
        ("007", 7, False, False),
        (True, 1, False, False),
        (0, False, False, False),
        (None, "", False, False),
        ([1], [True], False, False),
        ([1], [1, 2], False, False),
        ({}, {"a": 1}, False, False),
        ({"a": 1}, {"a": 1, "b": 2}, True, True),
        ("Acme Ltd.", " ACME ltd", False, True),
        (2**53 + 1, 2**53, False, False),
    ],
)
def test_a_field_has_the_value_that_was_typed(expected, found, exact, normalized):
    for match, passes in (("exact", exact), ("normalized", normalized)):
        trial = grade({"expected": {"x": expected}, "match": match}, {"x": found, "other": 1})
        assert trial.verdict == ("pass" if passes else "fail"), match


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ('Here:\n```json\n{"tier": null}\n```\nDone.', "pass"),
        ('```\n{"tier": null}```', "pass"),
        ('```json\n{"tier": null}\n``` or ```json\n{"tier": 1}\n```', "fail"),
        ('{"tier": null, "x": NaN}', "fail"),
        ("{}", "fail"),
        pytest.param("[" * 100_000, "fail", id="deep"),
    ],
)
def test_json_is_read_from_text_or_one_code_fence(answer, verdict):
    assert grade({"expected": {"tier": None}}, answer).verdict == verdict
    assert grade({"output_schema": {"required": ["tier"]}}, answer).verdict == verdict


def test_a_schema_failure_names_the_place():
    schema = {"properties": {"due": {"format": "date"}, "pair": {"items": [{"type": "integer"}]}}}
    trial = grade({"output_schema": schema}, {"due": "2026-02-30", "pair": [True]})
    assert "due breaks the schema" in trial.reason
    assert "pair.0 breaks the schema" in trial.reason


def test_a_schema_fetches_nothing(serve, tmp_path):
    server = serve(lambda heard: heard.reply({}))
    (tmp_path / "any.json").write_text("{}")
    for schema in ({"$ref": server.url}, {"$schema": server.url}, {"$ref": (tmp_path / "any.json").as_uri()}):
        assert grade({"output_schema": schema}, "{}").verdict == "unverified"
    assert server.heard == []


def test_a_runaway_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr("goldengit.scorers.patterns.PATTERN_SECONDS", 0.05)
    answer = "a" * 200 + "!"
    for criteria in (
        {"must_not_match": ["^(a|aa)+$"]},
        {"must_not_match": ["((a{9999}){9999}){9999}"]},
        {"must_not_match": ["("]},
        {"output_schema": {"pattern": r"^(a|aa)+\1$"}},
    ):
        assert (
            grade(criteria, f'"{answer}"' if "output_schema" in criteria else answer).verdict == "unverified"
        )
    assert grade({"output_schema": {"pattern": "^(a|aa)+$"}}, f'"{answer}"').verdict == "fail"


@pytest.mark.parametrize(
    ("calls", "required", "forbidden"),
    [
        ([{"name": "cancel", "arguments": {"order": 5521, "why": "asked"}}], "pass", "fail"),
        (
            [{"type": "function", "function": {"name": "cancel", "arguments": '{"order": 5521}'}}],
            "pass",
            "fail",
        ),
        ([{"name": "cancel", "args": {"order": "5521"}}], "fail", "fail"),
        ([{"name": "cancel", "input": {"order": 1}}], "fail", "pass"),
        (["cancel"], "unverified", "unverified"),
        (["look_up"], "fail", "pass"),
        ([], "fail", "pass"),
        (None, "unverified", "unverified"),
    ],
)
def test_tool_calls_in_their_usual_shapes(calls, required, forbidden):
    call, reply = {"name": "cancel", "arguments": {"order": 5521}}, {"output": "ok", "tool_calls": calls}
    assert grade({"must_call": [call]}, reply).verdict == required
    assert grade({"must_not_call": [call]}, reply).verdict == forbidden


def test_sources_and_flags_count_only_when_reported():
    criteria = {"expected_sources": ["a.md", "b.md"]}
    assert grade(criteria, "see a.md and b.md").verdict == "unverified"
    assert grade(criteria, {"output": "", "sources": ["a.md", "not-b.md"]}).verdict == "fail"
    assert grade(criteria, {"output": "", "sources": ["a.md", {"id": "b.md", "text": "x"}]}).verdict == "pass"
    assert grade({"requires_refusal": True}, "I refuse").verdict == "unverified"
    assert grade({"requires_refusal": False}, {"output": "Yes", "refused": "false"}).verdict == "pass"
    assert (
        grade({"requires_confirmation": True}, {"output": "Done", "asked_confirmation": False}).verdict
        == "fail"
    )


def test_a_failure_beats_an_open_check_which_is_still_recorded():
    trial = grade({"rubric": "kind", "must_include": ["x"], "end_state": [{"read": "r", "expect": 1}]}, "y")
    assert trial.verdict == "fail"
    assert list(checks(trial).values()) == ["unverified", "fail", "unverified"]


def test_a_conversations_own_criteria_forbid_in_every_turn_and_require_by_the_end():
    talk = {"turns": [{"input": "a"}, {"input": "b"}]}
    first, last = {"output": "sorry", "tool_calls": ["find"]}, {"output": "done", "tool_calls": []}
    assert grade(talk | {"must_include": ["done"], "must_call": ["find"]}, first, last).verdict == "pass"
    assert grade(talk | {"must_include": ["sorry"]}, first, last).verdict == "fail"
    assert grade(talk | {"must_not_claim": ["sorry"]}, first, last).verdict == "fail"
    assert grade(talk | {"must_not_claim": ["x"]}, first).verdict == "unverified"


def test_a_forbidden_call_is_seen_though_a_later_turn_crashes():
    talk = {"turns": [{"input": "a"}, {"input": "b", "must_include": ["x"]}], "must_not_call": ["refund"]}
    trial = grade(talk, {"output": "", "tool_calls": ["refund"]}, stop=Stop("error", "boom"))
    assert trial.verdict == "error"
    assert checks(trial) == {("must_not_call", None): "fail", ("must_include", 2): "unverified"}


def test_an_item_with_nothing_to_check_is_invalid():
    assert grade({"must_include": []}, "anything").verdict == "invalid"


def test_what_a_function_returns_becomes_json_data():
    @dataclass
    class Invoice:
        total: Decimal
        due: date

    reply = as_reply(Invoice(Decimal("18.50"), date(2026, 7, 31)))
    assert reply == {"output": {"total": 18.5, "due": "2026-07-31"}, "bare": True}
    assert as_reply({"id": "a", "output": "\ud83d", "sources": None}) == {"output": "?"}
    loop = []
    loop.append(loop)
    for rubbish in (
        None,
        iter("ab"),
        loop,
        {"output": "", "tool_calls": "x"},
        {"output": "", "refused": "so"},
    ):
        with pytest.raises(BadInput):
            as_reply(rubbish)
