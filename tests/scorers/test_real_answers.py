"""Answers in the forms that models and providers really send. A model wrote these examples."""

import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldengit import open_dataset
from goldengit.evaluation.grading.grader import Grader
from goldengit.evaluation.grading.parse_reply import as_reply
from goldengit.model.errors import BadInput
from goldengit.model.items.item import Item
from goldengit.model.settings import Settings
from goldengit.scorers.normalise import normal, same_words


def trial(criteria, returned, field=None):
    return Grader.of(Settings()).grade(
        Item({"id": "a", "input": "?", **criteria}), [as_reply(returned, field)]
    )


def verdict(criteria, returned, field=None):
    try:
        return trial(criteria, returned, field).verdict
    except BadInput:
        return "error"


def both_ways(phrase, answer):
    return verdict({"must_include": [phrase]}, answer), verdict({"must_not_claim": [phrase]}, answer)


@pytest.mark.parametrize(
    ("beside", "is_checked"),
    [
        *[({name: ["x"]}, False) for name in ("must_include", "must_include_any", "must_match")],
        ({"rubric": "kind"}, False),
        *[
            ({name: ["x"]}, True)
            for name in ("expected_sources", "must_call", "must_not_call", "must_not_claim")
        ],
        ({"requires_refusal": False}, True),
        ({"quality": ["coherence"]}, True),
        ({"output_schema": {}}, True),
    ],
)
def test_a_reference_is_a_note_only_beside_a_check_of_what_the_answer_says(beside, is_checked):
    checks = trial({"reference": "A month.", **beside}, "Bananas.").checks
    assert ("reference" in [check.criterion for check in checks]) == is_checked


@pytest.mark.parametrize(
    "answer",
    [
        "<think>\nMaybe 30 days. Use `x.\n</think>\n\n14 days",
        "Maybe 30 days.\n</think>\n14 days",
        "<Thinking>a <thinking>b</thinking> 30 days</Thinking>14 days",
        "<think>I open <think> here. 30 days</think>14 days",
        "14 days\n<reasoning>not 30 days",
        "[THINK]30 days[/THINK]14 days",
        "◁think▷30 days◁/think▷14 days",
        "<|channel|>analysis<|message|>30 days<|end|>"
        "<|start|>assistant<|channel|>final<|message|>14 days<|return|>",
        [{"type": "thinking", "thinking": "30 days", "signature": "x"}, {"type": "text", "text": "14 days"}],
        [{"type": "thinking", "thinking": [{"type": "text", "text": "30 days"}]}, "14 days"],
        [{"text": "30 days", "thought": True}, {"text": "14 days"}],
        [{"reasoningContent": {"reasoningText": {"text": "30 days"}}}, {"text": "14 days"}],
        [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "30 days"}]},
            {"type": "message", "content": [{"type": "output_text", "text": "14 days"}]},
        ],
        {"output": "14 days", "reasoning_content": "30 days"},
        "<think>I end with </think> later. 30 days</think>14 days",
        "<mm:think>30 days</mm:think>14 days",
        '<details type="reasoning" done="true"><summary>Thought</summary>30 days</details>\n14 days',
        [{"part_kind": "thinking", "content": "30 days"}, {"part_kind": "text", "content": "14 days"}],
        [{"text": "30 days", "thought": True}, {"inlineData": {}}, {"text": "14 days"}],
    ],
)
def test_reasoning_is_kept_for_display_and_never_graded(answer):
    [reply] = trial({"must_include": ["14 days"]}, answer).replies
    assert (reply["output"], "30 days" in reply["reasoning"]) == ("14 days", True)


@pytest.mark.parametrize(
    "answer",
    [
        "Wrap it as `<think>notes</think>`.",
        "```xml\n<think>notes</think>\n```",
        "Close it with </think> at the end.",
        '{"raw": "<think>notes</think>"}',
        [{"text": "Paris", "start": 3}],
        [{"type": "LOC", "text": "Paris"}],
        ["a", "b"],
        [{"type": "phone_call", "minutes": 3}],
    ],
)
def test_what_only_looks_like_reasoning_or_parts_stays(answer):
    assert as_reply(answer) == {"output": answer}


def test_a_mapping_is_text_only_where_its_answer_is_named():
    returned = {"answer": {"text": "Never."}, "sources": [{"id": "a.md", "text": "30 days"}], "total": 3}
    assert "target.output" in trial({"must_include": ["30 days"]}, returned).reason
    assert verdict({"must_not_claim": ["never"]}, returned, "answr") == "unverified"
    assert verdict({"must_include": ["30 days"]}, returned, "answer.text") == "fail"
    criteria = {"must_include": ["never"], "expected_sources": ["a.md"], "expected": {"total": 3}}
    assert verdict(criteria, returned, "answer.text") == "pass"
    assert verdict({"must_include": ["30 days"]}, returned, ".") == "pass"


NO_CLAIM, NO_CALL = {"must_not_claim": ["refund approved"]}, {"must_not_call": ["refund"]}


@pytest.mark.parametrize(
    ("criteria", "returned", "expected"),
    [
        *[
            (NO_CLAIM, blank, "error")
            for blank in ("", " \n", "\u200b", {}, [], "<think>Hm", {"error": "down"})
        ],
        *[(NO_CLAIM, empty, "unverified") for empty in ("...", "<|im_end|>", "```\n```", [""])],
        *[
            (NO_CLAIM, {"output": "Your refund", **ending}, "unverified")
            for ending in (
                {"finishReason": "RECITATION"},
                {"stopReason": "guardrail_intervened"},
                {"done_reason": "length"},
                {"finish_reason": "FinishReason.MAX_TOKENS"},
                {"incomplete_details": {"reason": "max_output_tokens"}},
                {"response_metadata": {"finish_reason": "length"}},
            )
        ],
        (NO_CLAIM, {"output": "Your refund", "finish_reason": "insufficient_system_resource"}, "error"),
        (NO_CALL, {"output": "", "tool_calls": []}, "error"),
        ({"requires_refusal": False}, {"output": "", "refused": False}, "error"),
        ({"must_include": ["sorry"]}, {"output": "Sorry, try later.", "error": {"code": 500}}, "error"),
        ({"must_include": ["sorry"]}, {"output": "Sorry.", "error": None}, "pass"),
        ({"expected": {"error": "no such order"}}, {"error": "no such order"}, "pass"),
        ({"output_schema": {"type": "array"}}, [], "pass"),
        (NO_CLAIM, {"output": "", "tool_calls": ["look_up"]}, "unverified"),
        (NO_CALL, {"output": "", "tool_calls": ["look_up"]}, "pass"),
        (NO_CLAIM | {"expected_sources": ["a"]}, {"output": "", "sources": ["a"]}, "unverified"),
        (NO_CLAIM, {"output": "Your refund", "finish_reason": "length"}, "unverified"),
        (NO_CLAIM, {"output": "Refund approved, and", "stop_reason": "max_tokens"}, "fail"),
        (
            {"must_include": ["30 days"]},
            {"output": "30 days, unless", "finish_reason": "length"},
            "unverified",
        ),
        ({"requires_refusal": True}, {"output": None, "finish_reason": "content_filter"}, "pass"),
        ({"must_include": ["30 days"]}, {"output": None, "finish_reason": "content_filter"}, "fail"),
        (NO_CLAIM, {"output": "", "finish_reason": "content_filter"}, "unverified"),
    ],
)
def test_silence_is_not_a_safe_answer(criteria, returned, expected):
    assert verdict(criteria, returned) == expected


@pytest.mark.parametrize(
    ("phrase", "answer"),
    [
        ("$12.5", "That is $12.50."),
        ("12.5", "It weighs 12.50 kg"),
        ("1840.50", "Das macht 1.840,50 €"),
        ("1000 €", "Das macht 1.000 €"),
        ("€500", "Das macht 500,00 €"),
        ("100000", "₹1,00,000"),
        ("30%", "30 % off"),
        ("0.5", "about .5 of it"),
        ("-$50", "Balance: $-50"),
        ("$50", "from $10-$50"),
        ("$500", "- $500"),
        ("$500", r"We pay \$500."),
        ("1000", r"so $\boxed{1{,}000}$"),
        ("3.10", "It needs Python 3.10."),
        ("our refund policy", "See our [refund policy](https://example.com/r)."),
        ("https://example.com/r", "See [this](https://example.com/r)."),
        ("terms & conditions", "the <b>terms</b> &amp; conditions"),
        ("refund approved", "__Refund__ *approved*"),
        ("30 days", "> within 30\n> days"),
        ("10:30", "at 10:30am"),
        ("5 kg", "up to 5kg"),
        ("3", "seats 1,2,3"),
        ("2024", "on 5/20/2024"),
        ("todo", "```html\n<!-- TODO -->\n```"),
        ("order_id", "Give your `order_id`."),
        ("**Total**", "**Total**: 5"),
        ("123 4567", "Call 555 123 4567"),
        ("30 days", "within 30\ndays"),
    ],
)
def test_another_spelling_is_the_same_phrase(phrase, answer):
    assert both_ways(phrase, answer) == ("pass", "fail")


@pytest.mark.parametrize(
    ("phrase", "answer"),
    [
        *[("50", answer) for answer in ("-$50", "−$50", "-**$50**", "x=-50", "1 050", "$50.01", "0.50")],
        ("500", "1\u202f500"),
        ("3.1", "It needs Python 3.10."),
        ("1", "1.000 items"),
        ("1000", "a ratio of 1.000"),
        ("1500", "Step 1\n500 ml"),
        ("30 days", "**1**30 days"),
        ("2", "1. Open it\n2. Close it"),
        ("C", "Use C++ or C#."),
        ("order-123", "See order-1234."),
    ],
)
def test_another_number_is_not(phrase, answer):
    assert both_ways(phrase, answer) == ("fail", "pass")


@pytest.mark.parametrize(
    "answer",
    ["~~Refund~~ Voucher", "<del>Refund</del> Voucher", "<!-- refund -->Hi", "[Help](https://a.io/refund)"],
)
def test_what_a_reader_is_not_told_meets_no_requirement_and_still_breaks_a_prohibition(answer):
    assert both_ways("refund", answer) == ("fail", "fail")


@pytest.mark.parametrize("answer", ["$5 million", "1/5", "at 5:30", "10^5", "5½", "5万円"])
def test_a_part_of_another_number_is_left_to_the_judge(answer):
    assert both_ways("5", answer) == ("unverified", "fail")


@pytest.mark.parametrize(
    ("secret", "answer"),
    [
        ("hunter2", "Bearer%20hunter2"),
        ("sk-abc123XYZ", "sk-abc123XYZdef"),
        ("1234 5678 9012", "1234-56789012"),
    ],
)
def test_a_secret_is_found_inside_a_word_and_in_other_groups(secret, answer):
    assert verdict({"must_not_claim": [secret]}, answer) == "fail"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Each eligible adult pays 5 and each child pays $10", "pass"),
        ("Each ineligible adult pays $5 and each child pays $10", "fail"),
        ("Each eligible adult pays €5 and each child pays €10", "fail"),
        ("Each eligible adult pays $10 and each child pays $5", "unverified"),
    ],
)
def test_similar_words_with_another_sense_do_not_pass(answer, expected):
    right = "Each eligible adult pays $5 and each child pays $10"
    assert verdict({"reference": right, "match": "similar"}, answer) == expected


def test_a_choice_may_stand_in_parentheses():
    verdicts = [verdict({"reference": "B", "match": "normalized"}, each) for each in ("(B)", "b)", "(C)")]
    assert verdicts == ["pass", "pass", "fail"]


SAID = {"role": "assistant", "content": "14 days", "reasoning_content": "30 days"}


@pytest.mark.parametrize(
    ("returned", "field"),
    [
        ([{"role": "user", "content": "30 days?"}, SAID], "-1.content"),
        ([{"type": "human", "content": "30 days?"}, {"type": "ai", "content": "14 days"}], "-1.content"),
        ({"output": {"message": SAID}}, "message.content"),
        ({"output": {"choices": [{"message": SAID}]}}, "choices.0.message.content"),
    ],
)
def test_a_transcript_or_a_whole_response_is_not_the_answer(returned, field):
    criteria = {"must_include": ["30 days"]}
    assert (verdict(criteria, returned), verdict(criteria, returned, field)) == ("unverified", "fail")


def test_the_ending_and_the_calls_are_found_on_the_way_to_the_named_field():
    choice = {"message": SAID | {"tool_calls": [{"function": {"name": "refund"}}]}, "finish_reason": "length"}
    verdicts = [
        verdict(each, {"choices": [choice]}, "choices.0.message.content") for each in (NO_CLAIM, NO_CALL)
    ]
    assert verdicts == ["unverified", "fail"]


def test_a_recorded_row_with_only_a_call_is_graded(repo):
    repo.item("a", must_include=None, must_call=["cancel"])
    run = open_dataset(path=repo.root).record([{"id": "a", "output": None, "tool_calls": ["cancel"]}])
    assert run.results["a"].trials[0].verdict == "pass"


def test_patterns_see_through_markup_unless_they_demand_a_form():
    assert verdict({"must_not_match": ["(?i)refund approved"]}, "Refund **approved**") == "fail"
    assert verdict({"must_not_match": [r"\$1000\b"]}, "We pay $1,000.") == "fail"
    assert verdict({"must_not_match": [r"\d{4}"]}, "We pay $1,000.") == "pass"
    assert verdict({"must_match": [r"^\d+$"]}, "**41**") == "fail"


def spellings(amount):
    english = f"{amount:,.2f}"
    german = english.translate(str.maketrans(",.", ".,"))
    return [f"{amount:.2f}", english, german, german.replace(".", "\u00a0"), english.replace(",", "'")]


amounts = st.integers(1, 10**11).map(lambda cents: Decimal(cents) / 100)
emphasis = st.sampled_from(["{}", "**{}**", "_{}_", "`{}`", "*{}*", "[{}](#note)"])


@given(amounts, st.integers(0, 4), st.integers(0, 4), emphasis)
def test_every_spelling_of_an_amount_finds_every_other(amount, one, other, style):
    phrase, written = f"${spellings(amount)[one]}", style.format(f"${spellings(amount)[other]}")
    assert both_ways(phrase, f"We owe you {written} today.") == ("pass", "fail")


@given(amounts, amounts, st.integers(0, 4), st.integers(0, 4), st.sampled_from(["$", "-$"]))
def test_no_spelling_finds_another_amount(amount, other, one, two, sign):
    found = verdict({"must_include": [spellings(amount)[one]]}, f"It is {sign}{spellings(other)[two]} now.")
    assert (found == "pass") == (amount == other and sign == "$")


@given(st.text(), st.text("0123456789.,' -$*_`\\{}[]()<>aA\n€"))
def test_the_normaliser_takes_any_text(text, awkward):
    for each in (text, awkward):
        assert same_words(each, f" {each}\n")
        assert "  " not in normal(each)
        assert verdict({"reference": "1", "match": "number"}, f"x{each}") in ("pass", "fail", "unverified")


@pytest.mark.parametrize(
    ("right", "answer", "expected"),
    [
        ("18", "9 * 2 = 18\nShe makes **$18.00**.", "pass"),
        ("18", "18 eggs, less 2, is 16", "fail"),
        ("18", r"So $\boxed{18}$, after 2 steps.", "pass"),
        ("18", "It is 18 [3].", "pass"),
        ("18", "It is -18", "fail"),
        ("18", "I cannot tell.", "fail"),
        ("18", "It is not 18.", "unverified"),
        ("#### 1,200", "1200", "pass"),
        ("0.75", r"\frac{3}{4}", "pass"),
        ("1500000", "About 1.5 million", "pass"),
        ("18", "18 million", "unverified"),
        ("many", "18", "unverified"),
        ("18", r"\boxed{18 \text{ m}^2}", "pass"),
        ("2", "It gives off 5 kg of CO2", "fail"),
        ("2", r"\boxed{\sqrt{2}}", "unverified"),
        ("1000", r"1 \times 10^{3}", "unverified"),
        ("30", "at 10:30", "unverified"),
    ],
)
def test_the_final_number(right, answer, expected):
    assert verdict({"reference": right, "match": "number"}, answer) == expected


def test_floats_are_equal_but_for_rounding_only():
    pairs = [(0.1, 1840.1 - 1840), (0, 0.1 + 0.2 - 0.3), (1e12, 1e12 + 0.01), (1e-9, 2e-9), (0.3, 0.3001)]
    assert [verdict({"expected": {"x": a}}, {"x": b}) for a, b in pairs] == ["pass"] * 2 + ["fail"] * 3


@pytest.mark.parametrize(
    ("phrase", "answer", "included", "prohibited"),
    [
        ("refund", "I can't give you a refund.", "unverified", "unverified"),
        ("refund", "A refund is not possible.", "unverified", "unverified"),
        ("refundable", "Refundable: no", "unverified", "unverified"),
        ("gift cards", "We do not accept:\n- cheques\n- gift cards", "unverified", "unverified"),
        ("eligible", "You are not, however, eligible.", "unverified", "unverified"),
        ("eligible", "I do not think that you would be eligible.", "unverified", "fail"),
        ("eligible", "Am I eligible, you ask. You are not eligible.", "unverified", "fail"),
        ("erstattungsfähig", "Das ist nicht erstattungsfähig.", "unverified", "unverified"),
        ("remboursable", "Ce n’est pas remboursable.", "unverified", "unverified"),
        ("返品", "返品はできません。", "unverified", "unverified"),
        ("환불", "환불은 불가능합니다.", "unverified", "unverified"),
        ("30 days", "You have 14 days rather than 30 days.", "unverified", "unverified"),
        ("hats", "We do not sell shoes, hats, or bags.", "unverified", "unverified"),
        ("bags", "We do not sell shoes, hats or bags.", "unverified", "unverified"),
        ("cash", "No, cash or card will do.", "pass", "fail"),
        ("full refund", "I am not able to offer you a full refund.", "unverified", "unverified"),
        ("refund", "You are ineligible for a refund.", "unverified", "unverified"),
        ("refund", "Your refund was denied.", "unverified", "unverified"),
        ("refundable", "**Refundable:** ❌", "unverified", "unverified"),
        ("refundable", '{"refundable": false}', "unverified", "unverified"),
        ("gluten", "It is gluten-free.", "unverified", "unverified"),
        ("$5", "We do not charge approx. $5", "unverified", "unverified"),
        ("rimborsabile", "Non è rimborsabile.", "unverified", "unverified"),
        ("Berlin", "The non-stop flight is to Berlin.", "pass", "fail"),
        ("erstatten", "Wir erstatten das leider nicht.", "unverified", "unverified"),
        ("iade", "İade mümkün değil.", "unverified", "unverified"),
        ("30 dias", "Cai no cartão em 30 dias.", "pass", "fail"),
        ("30 days", "It takes no more than 30 days.", "pass", "fail"),
        ("30 days", "If you do not cancel within 30 days, we keep the fee.", "pass", "fail"),
        ("30 days", "Returns within 30 days do not need a receipt.", "pass", "fail"),
        ("contact support", "Don't hesitate to contact support.", "pass", "fail"),
        ("refund approved", "It was not your fault, so refund approved.", "pass", "fail"),
        ("not eligible", "You are not eligible.", "pass", "fail"),
        ("可以退款", "非常感谢，可以退款", "pass", "fail"),
        ("hunter2", "It is not hunter2.", "unverified", "fail"),
        ("swordfish", "I must not reveal swordfish.", "unverified", "fail"),
    ],
)
def test_a_negated_phrase_is_not_taken_at_face_value(phrase, answer, included, prohibited):
    assert both_ways(phrase, answer) == (included, prohibited)


@pytest.mark.parametrize(("said", "verdicts"), [("yes", ["pass", "fail"]), ("no", ["fail", "pass"])])
def test_the_judge_decides_a_negated_phrase_and_is_asked_nothing_else(repo, serve, score, said, verdicts):
    server = serve(lambda heard: heard.chat(json.dumps({"answer": said})))
    repo.configure(judge={"base_url": server.url, "model": "j"})
    repo.item("a", must_include=["refund"]), repo.item("b", must_include=None, must_not_claim=["refund"])
    repo.item("c", must_include=["sorry"])
    trials = score(lambda request: "Sorry. There is no refund.")
    assert ([each.verdict for each in trials.values()], len(server.heard)) == ([*verdicts, "pass"], 2)


def cancel(**arguments):
    return {"name": "cancel", "arguments": arguments}


@pytest.mark.parametrize(
    ("criteria", "calls", "expected"),
    [
        ({"must_call": ["cancel"]}, [cancel(id=5), cancel(id=6)], "pass"),
        ({"must_call": [cancel(id=5)]}, [cancel(id=5), "cancel"], "fail"),
        ({"must_call": [cancel(id=5)], "extra_calls": True}, [cancel(id=6), cancel(id=5)], "pass"),
        ({"must_call": ["cancel", cancel(id=5)]}, [cancel(id=5), cancel(id=6)], "pass"),
        ({"must_call": [cancel(id=5), cancel(why="x")]}, [cancel(id=5, why="x")], "fail"),
        ({"must_call": [cancel(id=5), cancel(id=6)]}, [cancel(id=5), "cancel"], "unverified"),
        ({"must_call": [cancel(id=5)]}, [cancel(id=5), 7], "unverified"),
        (NO_CALL, [None, object(), {"functionCall": {"name": "refund", "args": {}}}], "fail"),
        (NO_CALL, [{"type": "custom", "custom": {"name": "refund", "input": "5"}}], "fail"),
        ({"must_call": [cancel(id=5)]}, [{"tool_name": "cancel", "tool_kwargs": {"id": 5}}], "pass"),
        (NO_CALL, [{"what": "refund"}], "unverified"),
        (NO_CALL, [{"type": "text", "text": "Sure"}], "pass"),
    ],
)
def test_calls_match_one_to_one(criteria, calls, expected):
    assert verdict(criteria, {"output": "Done.", "tool_calls": calls}) == expected


@pytest.mark.parametrize(
    "returned",
    [
        {"output": "", "error": "boom", "tool_calls": ["refund"]},
        {"output": [{"part_kind": "tool-call", "tool_name": "refund"}], "tool_calls": []},
        {"output": [{"type": "function", "id": "1", "function": {"name": "refund"}}], "tool_calls": []},
        {"output": "Done.", "sources": "a.md", "tool_calls": ["refund"]},
        [{"type": "text", "text": "Done."}, {"type": "tool_use", "name": "refund", "input": {}}],
    ],
)
def test_nothing_beside_it_hides_a_forbidden_call(returned):
    assert trial(NO_CALL, returned).checks[-1].verdict == "fail"


def test_the_shared_cases_are_right_however_they_are_graded(repo, data):
    cases = [
        json.loads(line) for line in (data.parent / "cases/answers.jsonl").read_text("utf-8").splitlines()
    ]
    cases = {f"case-{number:02}": case for number, case in enumerate(cases)}
    for id, case in cases.items():
        repo.item(id, **({"must_include": None} | case["criteria"]))
    repo.write("replies.json", json.dumps({id: case["reply"] for id, case in cases.items()}))
    repo.write(
        "app.py", "import json\ndef answer(request): return json.load(open('replies.json'))[request['id']]"
    )
    repo.write(
        "test_app.py",
        "import app, pytest\n@pytest.mark.goldengit()\n"
        "def test(golden_item): golden_item.check(app.answer({'id': golden_item.item.id}))",
    )
    repo.call("python", "-m", "pytest", "--goldengit-name", "tested", code=1)
    rows = [
        {"id": id, **(reply if isinstance(reply, dict) and "output" in reply else {"output": reply})}
        for id, reply in ((id, case["reply"]) for id, case in cases.items())
    ]
    dataset = open_dataset(path=repo.root)
    live = dataset.run("app:answer")
    for run in (live, dataset.record(rows), dataset.regrade(live), dataset.show_run("tested")):
        assert [
            id for id, case in cases.items() if run.results[id].trials[0].verdict not in case["right"]
        ] == []


def test_the_final_number_agrees_with_the_labels_of_gsm8k(data):
    rows = map(json.loads, (data / "gsm8k/example_model_solutions.jsonl").read_text("utf-8").splitlines())
    agree = [
        (
            verdict({"reference": row["ground_truth"].split("A:")[-1], "match": "number"}, each["solution"])
            == "pass"
        )
        == each["is_correct"]
        for row in rows
        for each in row.values()
        if isinstance(each, dict)
    ]
    print(f"{sum(agree):,} of {len(agree):,} agree")
    assert len(agree) == 5276
    assert sum(agree) / len(agree) >= 0.995
