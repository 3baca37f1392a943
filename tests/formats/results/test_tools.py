"""What other tools' files say in their corners. Their usual output is in test_public_data.py."""

import io
import json
import zipfile

import pytest

from goldengit import BadInput
from goldengit.formats.results import read_results
from goldengit.formats.tables.reader import TableFile


def only(document):
    [saved] = read_results(TableFile(json.dumps(document).encode(), "r.json")).saved
    return saved


def verdict_of(document):
    return only(document).verdict


def promptfoo(*rows):
    usual = {"provider": {"id": "bot"}, "promptIdx": 0, "testCase": {"description": "a"}, "success": True}
    return {"results": {"results": [usual | {"response": {"output": "Soon"}} | row for row in rows]}}


def graded(success, *checks):
    return {"success": success, "gradingResult": {"pass": success, "componentResults": list(checks)}}


def inspect(*scores, config=None, **sample):
    spec = {"task": "t", "scorers": [{"name": "0"}, {"name": "1"}], "config": config}
    named = {str(number): {"value": value} for number, value in enumerate(scores)}
    return {"eval": spec, "samples": [{"id": "a", "epoch": 1, "scores": named, **sample}]}


def deepeval(success, *metrics, **case):
    case = {"name": "a", "success": success, "metricsData": [{"name": "m", **m} for m in metrics], **case}
    return {"testCases": [case], "conversationalTestCases": []}


def junit(*cases):
    return "<testsuite>\n" + "\n".join(cases) + "\n</testsuite>"


GRADER_DOWN = {"pass": False, "reason": "API error", "metadata": {"graderError": True}}
WHILE_SCORING = {"error": {"message": "Timeout"}, "events": [{"event": "span_begin", "type": "scorers"}]}


@pytest.mark.parametrize(
    ("document", "verdict"),
    [
        (promptfoo(graded(False, {"pass": True}, GRADER_DOWN)), "unverified"),
        (promptfoo(graded(True, {"pass": True}, GRADER_DOWN)), "unverified"),
        (promptfoo(graded(False, {"pass": False}, GRADER_DOWN)), "fail"),
        (promptfoo(graded(True, {"pass": False}, {"pass": True})), "pass"),
        (promptfoo(graded(False, {"pass": True})), "fail"),
        (promptfoo({"success": False, "failureReason": 2}), "unverified"),
        (promptfoo({"success": False, "response": {"error": "500"}}), "error"),
        (inspect("C", 1), "pass"),
        (inspect("C", "N"), "fail"),
        (inspect("C", {"tone": "C", "facts": "I"}), "fail"),
        *[(inspect("C", value), "unverified") for value in ("P", 0.5, float("nan"), {}, None)],
        (inspect("C"), "unverified"),
        (inspect("C", "C", invalidation={"author": "ms"}), "unverified"),
        (inspect("C", **WHILE_SCORING), "unverified"),
        (inspect("I", **WHILE_SCORING), "fail"),
        (inspect("C", "C", config={"score_on_error": True}, **WHILE_SCORING), "error"),
        (deepeval(False, {"success": False, "error": "429"}, actualOutput="Soon"), "unverified"),
        (deepeval(False, {"success": False, "error": "down"}), "error"),
        (deepeval(True, {"success": True}, {"success": None}, actualOutput="Soon"), "unverified"),
        (deepeval(False, {"success": True}, actualOutput="Soon"), "fail"),
    ],
)
def test_only_a_finished_check_gives_a_verdict(document, verdict):
    assert verdict_of(document) == verdict


@pytest.mark.parametrize(
    "document",
    [
        promptfoo(graded(True)),
        deepeval(True, actualOutput="Soon"),
        {"cases": [{"name": "a", "output": "Soon", "assertions": {}}], "failures": []},
    ],
)
def test_a_case_that_the_tool_passed_unchecked_is_graded_here(three, record, verdicts, document):
    assert verdicts(record(document, "r.json"))["a"] == "fail"


def test_a_pass_on_our_export_must_also_meet_the_criteria_that_the_export_dropped(repo, record, verdicts):
    repo.item("a", must_not_claim=["refund approved"])
    repo.run("export", "--format", "pydantic-evals", "-o", "../set.json")
    [case] = json.loads(repo.read("../set.json"))["cases"]
    result = {"output": "Refund approved, within 30 days", "assertions": {"Contains": {"value": True}}}
    report = {"cases": [case | result], "failures": []}
    assert verdicts(record(report, "r.json")) == {"a": "fail"}
    repo.item("a", must_not_claim=["done"])
    with pytest.raises(BadInput, match="another version's fingerprint"):
        record(report, "r.json")


def test_a_number_that_a_tool_made_up_does_not_beat_the_input(repo, record, verdicts):
    repo.item("1", input="First?")
    repo.item("2", input="Second?")
    assert verdicts(record(inspect("I", "I", id=1, input="Second?"), "r.json")) == {
        "1": "unverified",
        "2": "fail",
    }


def test_two_prompts_of_one_provider_are_two_systems(three, record, verdicts):
    both = promptfoo(graded(True, {"pass": True}), graded(False) | {"promptIdx": 1})
    with pytest.raises(BadInput, match="several systems: bot prompt 1, bot prompt 2"):
        record(both, "r.json")
    with pytest.raises(BadInput, match="no system `bot`"):
        record(both, "r.json", system="bot")
    assert verdicts(record(both, "r.json", system="bot prompt 2"))["a"] == "fail"


def test_junit_skips_and_teardowns(three, record, verdicts):
    xml = junit(
        '<testcase name="test_x[a]"><skipped message="no key"/></testcase>',
        '<testcase name="test_x[b]"><skipped type="pytest.xfail"/></testcase>',
        '<testcase name="test_y[c]"><failure message="Failed: no"/></testcase>',
        '<testcase name="test_y[c]"><error message="failed on teardown with x"/></testcase>',
    )
    assert verdicts(record(xml, "r.xml")) == {"a": "unverified", "b": "fail", "c": "fail"}


def test_two_tests_of_one_item_are_not_its_repeats(three, record, verdicts):
    xml = junit('<testcase name="test_tone[a]"/>', '<testcase name="test_facts[a]"><failure/></testcase>')
    with pytest.raises(BadInput, match="several systems: test_tone, test_facts"):
        record(xml, "r.xml")
    assert verdicts(record(xml.encode("utf-16"), "r.xml", system="test_facts"))["a"] == "fail"


def test_copilot_studio_needs_every_method_to_pass(three, record, verdicts):
    wide = (
        "question,expectedResponse,actualResponse,testMethodType_1,result_1,passingScore_1,explanation_1,"
        "testMethodType_2,result_2,passingScore_2,explanation_2\n"
        "A?,x,y,GeneralQuality,Pass,,Fine,CompareMeaning,Fail,50,Another meaning\n"
        "B?,,y,GeneralQuality,Pass,,Fine,CompareMeaning,Invalid,50,\n"
        "C?,x,y,GeneralQuality,Pass,,Fine,,,,\n"
    )
    run = record(wide)
    assert verdicts(run) == {"a": "fail", "b": "unverified", "c": "pass"}
    assert (run.results["a"].trials[0].reason, run.pins["grader"]) == ("Another meaning", "Copilot Studio")
    long = "Question,Test method,Agent response,Test result\n"
    long += "A?,Quality,y,Pass\nA?,Meaning,y,Fail\nB?,Quality,,Error"
    assert verdicts(record(long)) == {"a": "fail", "b": "error", "c": "unverified"}


def test_an_inspect_log_that_was_cut_short_gives_what_it_has(three, record, verdicts):
    log, archive = inspect("C", "C"), io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("_journal/start.json", json.dumps({"eval": log["eval"]}))
        members.writestr("samples/a_epoch_1.json", json.dumps(log["samples"][0]))
    assert verdicts(record(archive.getvalue(), "r.eval")) == {
        "a": "pass",
        "b": "unverified",
        "c": "unverified",
    }


@pytest.mark.parametrize(
    ("content", "file", "message"),
    [
        (junit('<testcase name="a"/>', '<testcase name="zz"/>'), "r.xml", "r.xml:3: no item .* `zz`"),
        ('<testsuite>\n<testcase name="a">', "r.xml", "r.xml:2: not valid XML"),
        ('<!DOCTYPE x [<!ENTITY a "b">]><testsuite/>', "r.xml", "declares XML entities"),
        ("<html></html>", "r.xml", "no results"),
        (b"PK\x03\x04 cut", "r.eval", "damaged"),
        (json.dumps(promptfoo({}))[:-9], "r.json", "r.json:1: not valid JSON"),
        ({"results": {"results": [7]}}, "r.json", "looks like results from promptfoo"),
        (promptfoo({"testCase": {"metadata": {"id": "zz"}}}), "r.json", "r.json, result 1: no item .* `zz`"),
    ],
)
def test_a_broken_file_gets_one_message(three, record, content, file, message):
    with pytest.raises(BadInput, match=message):
        record(content, file)


def measured(document):
    saved = only(document)
    return (*map(saved.reply.get, ("scores", "usage", "cost")), saved.seconds)


USAGE = {"input_tokens": 30, "output_tokens": 5}


def test_deepevals_latest_run_keeps_its_scores_and_a_flaky_metric_decides_nothing():
    metrics = [
        {"name": "facts", "success": True, "score": 0.75, "evaluationCost": 9},
        {"name": "tone", "success": False, "score": 0.25, "flaky": True},
        {"name": "length", "score": 12},
    ]
    spent = {"inputTokenCount": 30, "outputTokenCount": 5, "tokenCost": 0.5, "completionTime": 2}
    run = deepeval(True, *metrics, actualOutput="Soon", evaluationCost=9, runDuration=9, **spent)
    [case] = run["testCases"]
    for document in (run, {"testRunData": run}, {"testPassed": 1, "cases": [{"entry": case}]}):
        assert verdict_of(document) == "pass"
        assert measured(document) == ({"facts": 0.75, "tone": 0.25, "length": 12}, USAGE, 0.5, 2)


def test_promptfoos_measures_are_the_systems_and_not_the_graders_or_the_caches():
    response = {"output": "Soon", "cost": 0.5, "tokenUsage": {"prompt": 30, "completion": 5}}
    row = graded(True, {"pass": True}) | {"score": 0.75, "namedScores": {"cost": 1}, "latencyMs": 2000}
    row |= {"response": response, "tokenUsage": {"prompt": 99, "completion": 99}}
    scores = {"score": 0.75, "cost_score": 1}
    assert measured(promptfoo(row)) == (scores, USAGE, 0.5, 2)
    assert measured(promptfoo(row | {"response": response | {"cached": True}})) == (scores, None, None, None)
    assert measured(promptfoo(row | graded(False, GRADER_DOWN)))[0] is None


def test_inspects_measures_leave_the_scorers_out():
    def call(span, **usage):
        return {"event": "model", "span_id": span, "output": {"usage": {"total_cost": 0.25, **usage}}}

    events = [
        {"event": "span_begin", "id": "s", "type": "solvers", "working_start": 1},
        call("s", input_tokens=10, output_tokens=2),
        call("s", input_tokens=5, input_tokens_cache_read=15, output_tokens=3),
        {"event": "span_end", "id": "s", "working_start": 3},
        {"event": "span_begin", "id": "j", "type": "scorers"},
        {"event": "span_begin", "id": "inner", "parent_id": "j", "type": "agent"},
        call("inner", input_tokens=99, output_tokens=99),
    ]
    log = inspect("P", {"f1": 0.75}, events=events, total_time=9)
    assert measured(log) == ({"0": 0.5, "1.f1": 0.75}, USAGE, 0.5, 2)


def test_pydantic_evals_measures_are_kept():
    case = {"name": "a", "output": "Soon", "scores": {"tone": {"value": 0.5}}, "task_duration": 2}
    report = {"cases": [case | {"metrics": {**USAGE, "cost": 0.5}, "total_duration": 9}], "failures": []}
    assert measured(report) == ({"tone": 0.5}, USAGE, 0.5, 2)


def test_lm_evaluation_harnesss_filters_are_scores_of_one_trial(three, record, verdicts):
    rows = [
        {"doc_id": number, "doc": {"question": question, "answer": "A?"}, "resps": [["It is 4"]]}
        | {"filtered_resps": ["4"], "filter": filter, "metrics": ["exact_match"], "exact_match": value}
        for filter, values in (("strict", (0.0, 1.0)), ("loose", (1.0, 1.0)))
        for number, (question, value) in enumerate(zip(("C?", "B?"), values, strict=True))
    ]
    content = "\n".join(map(json.dumps, rows))
    assert verdicts(record(content, "samples.jsonl")) == {"a": "unverified", "b": "pass", "c": "fail"}
    first, _ = read_results(TableFile(content.encode(), "samples.jsonl")).saved
    assert first.reply == {"output": "It is 4", "scores": {"exact_match,strict": 0, "exact_match,loose": 1}}
    with pytest.raises(BadInput, match="several systems: strict, loose"):
        record(content, "samples.jsonl", columns={"input": "doc.question", "verdict": "exact_match"})
