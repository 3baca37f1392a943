"""Recording a team's own table of verdicts or outputs."""

import json

import pytest

from goldengit import BadInput
from goldengit.formats.results.saved import parse_verdict
from goldengit.storage.runs import store as runs


def test_a_team_records_two_nights_and_sees_what_broke(released):
    released.write("../monday.csv", "id,verdict\nans-0001,pass\nans-0002,pass\nans-0003,fail\n")
    monday = released.json("record", "../monday.csv", "--name", "monday", "--pin", "model=m1", "--baseline")
    assert (monday["version"], monday["passed"], monday["scored"]) == ("1.0.0", 2, 3)
    assert monday["pins"] == {"model": "m1"}
    rows = [{"id": "ans-0001", "output": "Within 130 days"}, {"id": "ans-0003", "output": "In 30 DAYS."}]
    tuesday = released.json("record", "-", stdin="\n".join(map(json.dumps, rows)))
    assert tuesday["verdicts"] == {"ans-0001": ["fail"], "ans-0002": ["unverified"], "ans-0003": ["pass"]}
    comparison = released.json("compare", "baseline", "latest", code=3)
    assert (comparison["lost"], comparison["unscored"]) == (["ans-0001"], ["ans-0002"])


def test_a_row_for_no_known_item_names_its_line_and_nothing_is_stored(three):
    three.write("../r.csv", "id,verdict\na,pass\nzz,pass\nb,pass\nyy,fail\n")
    done = three.run("record", "../r.csv", code=2)
    assert "r.csv:3: no item of support has the id `zz`" in done.err and "r.csv:5" in done.err
    assert runs.listing(three.workspace) == []


def test_rows_outside_the_run_are_skipped_and_held_out_ids_stay_hidden(three, record, verdicts):
    three.item("old", status="retired")
    three.item("new", status="draft")
    three.item("secret", held_out=True)
    three.item("secret-draft", held_out=True, status="draft")
    table, notices = "id,verdict\na,pass\nold,fail\nnew,fail\nsecret,fail\nsecret-draft,fail\n", []
    assert verdicts(record(table, notify=notices.append)) == {
        "a": "pass",
        "b": "unverified",
        "c": "unverified",
    }
    assert notices == [
        "Skipped the results of 1 retired item: old",
        "Skipped the results of 1 draft item: new",
        "Skipped the results of 2 held-out items; a release run includes the active ones: `--release`",
    ]
    assert verdicts(record(table, drafts=True))["new"] == "fail"


def test_a_release_shows_only_totals_of_the_held_out_slice(three):
    three.item("secret", held_out=True)
    three.run("bump", "-m", "First")
    three.write("../r.csv", "id,verdict\na,pass\nb,pass\nc,pass\nsecret,fail\n")
    done = three.run("record", "../r.csv", "--release", "--json")
    assert "secret" not in done.text and json.loads(done.out)["held_out"]["scored"] == 1


@pytest.mark.parametrize(
    ("verdict", "words"),
    [
        ("pass", ["pass", "Pass", " PASSED ", "TRUE", True, 1, 1.0, "1", "1.0", "1,0", "yes", "✔️"]),
        ("fail", ["fail", "Failed", "false", False, 0, 0.0, "0.00", "No"]),
        ("error", ["error", "ERROR", "timed_out"]),
        ("unverified", ["Invalid", "skipped", "not run", "N/A"]),
        (None, ["mostly", 0.5, "0.99", 2, -1, "10", "1,000", "not pass", [], "nan"]),
    ],
)
def test_verdicts_are_read_as_people_spell_them(verdict, words):
    assert [parse_verdict(word) for word in words] == [verdict] * len(words)


@pytest.mark.parametrize(
    ("table", "a", "b"),
    [
        ("id,verdict\na,pass\nb,fail\na,fail\nb,pass", "pass fail", "fail pass"),
        ("id,trial,verdict\na,1,fail\na,0,pass\nb,1,pass", "pass fail", "unverified pass"),
        ("id,trial,verdict\na,2,fail\na,1,pass\nb,1.0,pass", "pass fail", "pass unverified"),
        ("id,trial,verdict\na,3,fail\nb,3,pass", "fail", "pass"),
        ("Case ID;Passed\na;TRUE\nb;", "pass", "unverified"),
        ('Question,Actual response\n" A? ",30 days\nB?,', "pass", "unverified"),
        ("id,output,error\na,30 days,None\nb,30 days,Timeout after 60 s", "pass", "error"),
        ("id,verdict,error\na,fail,missing phrase\nb,pass,Timeout", "fail", "error"),
    ],
)
def test_tables_as_teams_keep_them(three, record, verdicts, table, a, b):
    found = verdicts(record(table))
    assert (found["a"], found["b"], set(found["c"].split())) == (a, b, {"unverified"})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,verdict\na,pass\nb,0.7", r"results.csv:3: `0.7` is not a verdict"),
        ("id,verdict\na,pass\nb,pass\nc,pass\na,fail", r"csv:5: a has 2 results, from \S+csv:2 on"),
        ("id,verdict\na,pass\nb,pass\na,fail", "a has 2 results"),
        ("id,trial,verdict\na,1,fail\na,1,pass", r"csv:3: trial 1 of a is at \S+csv:2 too"),
        ("id,trial,verdict\na,1,pass\na,,fail", "csv:3: this result has no trial"),
        ("id,trial,verdict\na,20270102,pass", "`20270102` is not a trial"),
        ("id,trial,verdict\na,-1,pass\nb,1.5,pass", "(?s)`-1` is not a trial.*`1.5` is not a trial"),
        ("id,verdict\n" + "a,pass\n" * 1001, "at most 1,000 trials"),
        ("id,verdict,model\na,pass,m1\na,fail,m2", "several systems: m1, m2"),
        ("id,input,verdict\nzz,A?,pass", "has the id `zz`"),
        ("input,verdict\nD?,pass", r"has the input `D\?`"),
        ("id,verdict\na,pass\n,fail", "neither an id nor an input"),
        ("id,grade\na,pass", "no `verdict` or `output` among its columns: id, grade"),
        ("id,passed,result\na,1,0", "any of passed, result could be the verdict"),
        ('id,output,tool_calls\na,ok,"look_up, refund"', "csv:2: `tool_calls` must be a list"),
        ("id,verdict\n", "no results"),
    ],
)
def test_what_is_in_doubt_is_refused(three, record, table, message):
    with pytest.raises(BadInput, match=message):
        record(table)
    assert runs.listing(three.workspace) == []


def test_an_input_must_name_one_item_of_the_run(three, record, verdicts):
    three.item("a-before", input="A?", status="retired")
    assert verdicts(record("input,verdict\nA?,fail"))["a"] == "fail"
    three.item("a-twin", input="A?")
    with pytest.raises(BadInput, match="several items have this input: a, a-twin"):
        record("input,verdict\nA?,fail")


def test_foreign_ids_and_nested_columns_map_as_they_did_on_import(repo, verdicts):
    repo.write("../set.jsonl", '{"id": "HumanEval/0", "input": "A?"}\n{"id": 81, "input": "B?"}\n')
    repo.run("import", "../set.jsonl", "--set", "must_include=def")
    rows = [{"task": {"key": "HumanEval/0"}, "scores": [True]}, {"task": {"key": 81.0}, "scores": [0]}]
    columns = {"id": "task.key", "verdict": "scores.0"}
    run = repo.dataset.record(rows, columns=columns, drafts=True)
    assert list(verdicts(run).values()) == ["fail", "pass"]


def test_parts_of_a_split_export_make_one_run(three):
    three.write("../1.csv", "id,verdict\na,pass\nb,fail\n")
    three.write("../2.jsonl", '{"input": "C?", "verdict": "pass"}')
    assert three.json("record", "../1.csv", "../2.jsonl")["scored"] == 3


def test_a_verdict_keeps_its_output_but_cannot_hide_a_forbidden_call(three, record, verdicts):
    for id in "bc":
        three.item(id, must_not_call=["refund"])
    before = record("id,verdict\na,pass\nb,fail\nc,fail")
    rows = [
        {"id": "a", "verdict": "pass", "output": "A month, as a person judged"},
        {"id": "b", "verdict": "pass", "output": "30 days", "tool_calls": ["refund"]},
        {"id": "c", "verdict": "error", "tool_calls": [{"name": "refund"}]},
    ]
    after = record(rows, "results.json")
    assert verdicts(after) == {"a": "pass", "b": "fail", "c": "error"}
    stored = runs.load(three.workspace, after.name, with_outputs=True)
    assert list(stored.results["a"].trials[0].replies) == [{"output": "A month, as a person judged"}]
    blocks = three.dataset.compare(before, after).blocks
    assert [pair.id for pair in blocks["forbidden_call"]] == ["b", "c"]


def test_saved_outputs_meet_the_graders_of_a_live_run(repo, record, verdicts):
    turns = [{"input": "Hi", "must_include": ["hello"]}, {"input": "Bye", "must_not_call": ["refund"]}]
    for id in ("talk", "talk-cut"):
        repo.item(id, input=None, must_include=None, turns=turns)
    repo.item("silent", must_not_call=["refund"])
    repo.item("judged", rubric="Is kind")
    repo.item("empty")
    repo.item("cites", expected_sources=["policy.md"])
    rows = [
        {"id": "talk", "output": ["Hello", {"output": "Bye", "tool_calls": []}]},
        {"id": "talk-cut", "output": ["Hello"]},
        {"id": "silent", "output": "30 days"},
        {"id": "judged", "output": "30 days"},
        {"id": "empty", "output": ""},
        {"id": "cites", "output": "30 days", "sources": "policy.md"},
    ]
    assert verdicts(record(rows, "results.json")) == {
        "talk": "pass",
        "cites": "pass",
        "empty": "error",
        **dict.fromkeys(("talk-cut", "silent", "judged"), "unverified"),
    }


def test_a_secret_in_a_saved_error_is_not_stored(three, record, monkeypatch):
    monkeypatch.setenv("BOT_TOKEN", "s3cr3t-value")
    three.configure(profiles={"admin": {"TOKEN": "${BOT_TOKEN}"}})
    run = record("id,verdict,output,reason\na,error,,401 for s3cr3t-value\nb,pass,s3cr3t-value,")
    assert run.results["a"].trials[0].reason == "401 for [secret]"
    assert not any(b"s3cr3t" in file.read_bytes() for file in (three.folder / "runs/local").iterdir())


def test_results_of_another_version_are_never_filed_under_this_one(released, record, verdicts):
    table = "id,fingerprint,verdict\nans-0001,{},pass".format
    old = released.workspace.snapshot().item("ans-0001").fingerprint
    released.item("ans-0001", must_include=["60 days"], reviewed="2026-10-01")
    released.run("bump", "-m", "A longer window")
    with pytest.raises(BadInput, match=r"(?s)csv:2: .*another version's .* ans-0001.*`--at 1.0.0`"):
        record(table(old))
    with pytest.raises(BadInput, match="no release has these fingerprints"):
        record(table("0" * 16))
    run = record(table(old), at="1.0.0")
    assert (run.version, verdicts(run)["ans-0001"]) == ("1.0.0", "pass")


def test_an_input_is_found_whatever_a_file_did_to_its_form(repo, record, verdicts):
    repo.item("a", input="Caf\u00e9?\nOpen?")
    repo.item("b", input={"order": 7, "lang": "en"})
    rows = 'input,verdict\r\n"Cafe\u0301?\r\nOpen?",pass\r\n"{""lang"": ""en"", ""order"": 7}",fail'
    assert verdicts(record(rows)) == {"a": "pass", "b": "fail"}


def test_an_id_beside_another_items_input_is_refused(three, record, verdicts):
    with pytest.raises(BadInput, match=r"results.csv:2: this result has the id of a, but the input of b"):
        record("id,input,verdict\na,B?,pass")
    assert verdicts(record("id,input,verdict\na,Be brief. A?,pass"))["a"] == "pass"


@pytest.mark.parametrize(
    ("rows", "output"), [("id,output,success\na,No,true", "output"), ("id,result\na,yes", "result")]
)
def test_a_column_that_may_not_be_a_verdict_passes_nothing(three, record, verdicts, rows, output):
    with pytest.raises(BadInput, match=f"the verdict.*\n.*--map output={output}"):
        record(rows)
    assert verdicts(record(rows, columns={"output": output}))["a"] == "fail"


def test_a_duration_that_makes_no_sense_is_left_out(three, record):
    sample = {"id": "a", "total_time": "long", "scores": {"match": {"value": "C"}}}
    [trial] = record({"eval": {"task": "t"}, "samples": [sample]}, "log.json").results["a"].trials
    assert (trial.verdict, trial.seconds) == ("pass", None)


def test_an_encoding_that_is_not_for_files_gets_a_message(three, record):
    with pytest.raises(BadInput, match="not punycode text"):
        record("id,verdict\na,pass", encoding="punycode")


def test_a_recorded_reply_that_was_cut_off_does_not_pass_a_prohibition(repo):
    repo.item("a", must_include=None, must_not_match=["guaranteed"])
    rows = [{"id": "a", "output": "It is", "stop_reason": why} for why in ("end_turn", "max_tokens")]
    trials = repo.dataset.record(rows).results["a"].trials
    assert [trial.verdict for trial in trials] == ["pass", "unverified"]


@pytest.mark.parametrize(
    ("asked", "saved", "verdict"),
    [
        ("Do you ship to Norway?", "Do you ship to Spain?", "unverified"),
        ("What is 2+2?", "What is 2*2?", "unverified"),
        ({"text": "Good night", "to": "French"}, {"text": "Good night", "to": "Polish"}, "unverified"),
        ("Do you ship\nto Norway?", "Be brief.\nQ: do you ship to Norway?\nA:", "pass"),
        ('Is a 27" one in?', [{"role": "user", "content": 'Is a 27" one in?'}], "pass"),
        ({"text": "Good night", "to": "French"}, "Say in French: Good night", "pass"),
        ({"text": "Good night", "to": "French"}, "Good night", "pass"),
        ("Ring me on [PHONE] today", "Ring me on 020 7946 0958 today", "pass"),
    ],
)
def test_a_result_for_another_question_decides_nothing(repo, record, verdicts, asked, saved, verdict):
    repo.item("a", input=asked)
    notices = []
    run = record([{"id": "a", "input": saved, "verdict": "pass"}], "r.json", notify=notices.append)
    assert (verdicts(run), len(notices)) == ({"a": verdict}, verdict != "pass")


def test_a_pass_on_a_reply_that_was_cut_off_is_unverified(three, record, verdicts):
    table = "id,verdict,output,finish_reason\na,pass,In 30,length\nb,pass,,max_tokens\nc,pass,,stop\n"
    assert verdicts(record(table)) == {"a": "unverified", "b": "unverified", "c": "pass"}
