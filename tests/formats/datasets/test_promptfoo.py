"""An imported test sends what promptfoo would, and gives its verdict, or the summary says what differs."""

import json
import re
import subprocess

import pytest
import yaml

from goldengit.formats.datasets import js_patterns
from goldengit.model.errors import BadInput
from goldengit.report.terminal.import_export import export_summary, import_summary


@pytest.fixture
def config(repo, take):
    """Import a configuration from the folder `in`, and give the new items' fields and the summary."""

    def config(text, files=None, **options):
        for name, content in (files or {}).items():
            repo.write(f"../in/{name}", content)
        done = take(text if isinstance(text, str) else yaml.safe_dump(text), "../in/config.yaml", **options)
        return list(map(repo.fields, done.added)), "\n".join(import_summary(done))

    return config


def is_(type, value=None, **more):
    return {"type": type, **({} if value is None else {"value": value}), **more}


SAME_VERDICT = [
    ([is_("is-json")], {}, '{"code": "```"}\n', 'Sure!\n```json\n{"a": 1}\n```'),
    ([is_("equals", {"a": 1})], {}, '{"a": 1}', '```json\n{"a": 1}\n```'),
    ([is_("equals", "yes")], {}, "yes", "yes\n"),
    ([is_("contains", 1000)], {}, "It is 1000", "It is 1,000"),
    ([is_("icontains-any", ["30 days", "a month"])], {}, "In\nA month", "In **30** days"),
    ([is_("regex", "1840|in [0-9]+ days")], {}, "Due in 3 days", "1,840 in *3* days"),
    ([is_("contains", "refund")], {}, "Refunds? It is refunded.", "Refund"),
    ([is_("not-icontains", "coupon")], {}, "No.", "We have no COUPONS"),
    ([is_("contains-any", 'red, "a, b"')], {}, "a, b", "a or b"),
    ([is_("icontains-all", "1.5,(x)")], {}, "1.5 (X)", "125 x"),
    ([is_("not-contains-all", ["a", "b"])], {}, "a", "b\na"),
    ([is_("starts-with", "Dear")], {}, "Dearest", "My Dear"),
    ([is_("not-equals", "no")], {}, "no way", "no"),
    ([is_("equals", {"n": [1]})], {}, '{"n": [1]}', '{"n": [1], "m": 2}'),
    ([is_("is-json", "required: [n]")], {}, '{"n": 1}', "{}"),
    ([is_("regex", "(?<d>[0-9])-\\k<d>$")], {}, "1-1", "1-2"),
    ([is_("word-count", {"min": 2, "max": 3})], {}, "one two three", "one two three four"),
    ([{"type": "assert-set", "assert": [is_("contains", "a"), is_("contains", "b")]}], {}, "ab", "a"),
    ([is_("contains", "a"), is_("contains", "b", weight=0)], {}, "a", "b"),
    ([is_("icontains", "a"), is_("contains", "b")], {"threshold": 0.5}, "A", "B"),
    ([is_("contains", "a"), is_("contains", "b", weight=3)], {"threshold": 0.8}, "ab", "b"),
]


def test_an_item_gives_promptfoos_verdict(config, record, verdicts):
    tests = [
        {"vars": {"q": f"Case {number}?"}, "assert": checks, **more}
        for number, (checks, more, *_) in enumerate(SAME_VERDICT)
    ]
    items, _ = config(tests)
    rows = [
        {"id": item["id"], "output": output}
        for item, (_, _, *outputs) in zip(items, SAME_VERDICT, strict=True)
        for output in outputs
    ]
    assert verdicts(record(rows, "r.json", drafts=True)) == {item["id"]: "pass fail" for item in items}


@pytest.mark.parametrize(
    ("test", "name"),
    [
        ({"options": {"transform": "output.a"}}, "contains with transform (3)"),
        ({"assertScoringFunction": "file://score.js"}, "contains with assertScoringFunction (3)"),
        ({"threshold": 0.6}, "contains with threshold (3)"),
    ],
)
def test_checks_that_would_decide_otherwise_are_named_and_not_run(config, test, name):
    checks = [is_("contains", letter) for letter in "abc"]
    [item], said = config({"defaultTest": test, "tests": [{"vars": {"q": "Why?"}, "assert": checks}]})
    assert (name in said, "must_match" in item) == (True, False)


def test_defaults_templates_and_every_rubric_apply(config):
    text = """
prompts: ["{{ shop }}: {{question | trim}}"]
providers: [{id: echo, label: ours}]
assertionTemplates: {short: {type: not-contains, value: sorry}}
defaultTest:
  vars: {shop: Corner}
  assert: [&kind {type: llm-rubric, value: Is kind}]
tests:
- vars: {question: ["Open at {{shop}}?", "Shut?"], hour: nine}
  assert: [{$ref: "#/assertionTemplates/short"}, {<<: *kind, value: "Says {{hour}}"}]
- {vars: {question: Why?}, options: {disableDefaultAsserts: true}}
"""
    (first, second, third), said = config(text)
    assert [item["input"] for item in (first, second)] == [
        {"shop": "Corner", "question": question} for question in ("Open at Corner?", "Shut?")
    ]
    assert (first["rubric"], first["must_not_match"]) == (
        "All of these hold:\n- Is kind\n- Says nine",
        ["sorry"],
    )
    assert (second["metadata"], "rubric" in third) == ({"hour": "nine"}, False)
    assert "not sent: the variable `hour` (line 9)" in said


def test_without_the_prompt_an_expected_answer_is_still_not_sent(fields_of):
    content = "text,tone,city,expected_reply,__expected\nHi,dry,Oslo,Hello,icontains:{{city}}"
    [row] = fields_of(content)
    assert (row["input"], row["must_match"]) == ({"text": "Hi", "tone": "dry"}, ["(?i)Oslo"])
    [row] = fields_of(content, mapping={"input": "Text", "reference": "expected_reply"})
    assert (row["input"], row["reference"], row["metadata"]["input"]) == ("Hi", "Hello", "dry")


def test_files_of_tests_and_variables_are_followed_and_what_is_not_text_is_attached(repo, config):
    files = {
        "prompt.txt": "{{ask}} {{photo}} {{context}}",
        "more/a.csv": "ask,__expected\nFrom CSV?,grade: Is brief",
        "more/b.yaml": "- {vars: shared.yaml, assert: [{type: equals, value: 'file://docs/two.txt'}]}",
        "more/shared.yaml": "ask: From YAML?",
        "docs/one.txt": "First text\n",
        "docs/two.txt": "Second text\n",
        "my photo.png": b"\x89PNG\0",
    }
    tests = [
        "file://more/[ab].*",
        {"vars": {"ask": "file://docs/*.txt", "context": "file://retrieve.py"}},
        {"vars": {"ask": "What is it?", "photo": "file://my photo.png"}},
    ]
    items, said = config({"prompts": ["file://prompt.txt"], "tests": tests}, files)
    assert [item["input"] for item in items] == [
        "From CSV?",
        "From YAML?",
        "First text",
        "Second text",
        "What is it?",
    ]
    assert (items[0]["rubric"], items[1]["reference"]) == ("Is brief", "Second text")
    [path] = items[4]["attachments"]
    assert path in repo.workspace.snapshot().pointers
    assert "code computes it: the variable `context`" in said
    assert not config({"prompts": ["file://prompt.txt"], "tests": tests})[0]


@pytest.mark.parametrize(
    ("tests", "message"),
    [
        ([{"vars": {"q": "file://../outside.txt"}}], "outside the dataset's folder"),
        ([{"vars": {"q": "file://link.txt"}}], "outside the dataset's folder"),
        ([{"vars": {"q": "file://.env"}}], "hidden"),
        ([{"vars": {"q": "file://gone.txt"}}], "no file `gone.txt`"),
        ("file://../outside.txt", "outside the dataset's folder"),
        ("file://" + "x" * 300, "cannot be a file's name"),
        ("file://make.py:tests", "never run or fetched"),
        ([{"vars": {name: list("abcdefghij") for name in "abcde"}}], "over 10,000 tests"),
    ],
)
def test_what_cannot_be_followed_is_refused(repo, config, tests, message):
    repo.write("../in/.env", "KEY=1").with_name("link.txt").symlink_to(repo.write("../outside.txt", "Mine"))
    with pytest.raises(BadInput, match=message):
        config({"prompts": ["{{q}}"], "tests": tests})


def test_a_scenario_runs_each_test_with_each_of_its_settings(config):
    settings = [{"vars": {"to": "French", "word": "oui"}}, {"vars": {"to": "Polish", "word": "tak"}}]
    tests = [{"vars": {"text": "yes"}, "assert": [is_("equals", "{{word}}")]}]
    items, _ = config(
        {"prompts": ["{{text}} in {{to}}"], "scenarios": [{"config": settings, "tests": tests}]}
    )
    assert [(item["input"], item["reference"]) for item in items] == [
        ({"to": "French", "text": "yes"}, "oui"),
        ({"to": "Polish", "text": "yes"}, "tak"),
    ]


def test_assertions_on_tool_calls_become_criteria(fields_of):
    checks = [
        is_("trajectory:tool-used", {"name": "search", "min": 2, "max": 3}),
        is_("not-trajectory:tool-used", "delete"),
        is_("trajectory:tool-sequence", {"steps": ["verify", "refund"]}),
        is_("trajectory:tool-args-match", {"name": "refund", "args": {"order": 7}}),
        is_("trajectory:tool-used", "look_*"),
    ]
    [row] = fields_of(json.dumps([{"vars": {"q": "Refund 7"}, "assert": checks}]), "tests.json")
    assert [each["check"] for each in row.pop("metadata")["unsupported_checks"]] == checks[-1:]
    assert row == {
        "input": "Refund 7",
        "must_call": ["search", "search"],
        "max_calls": {"search": 3},
        "must_not_call": ["delete"],
        "call_order": ["verify", "refund"],
        "must_call_any": [{"name": "refund", "arguments": {"order": 7}}],
    }


def test_a_result_finds_its_item_by_its_variables(config, record, verdicts):
    tests = [
        {"vars": {"ask": "Why?", "notes": "A", "label": "x"}},
        {"vars": {"ask": "Why?", "notes": "A", "label": "y"}},
        {"vars": {"ask": "Why?", "notes": "file://b.txt"}},
        {"vars": {"ask": "Why?", "label": "How?"}},
        {"vars": {"ask": "How?", "label": "z"}},
    ]
    checks = {"assert": [is_("contains", "a")]}
    items, _ = config(
        {"prompts": ["{{ask}} {{notes}}"], "defaultTest": checks, "tests": tests}, {"b.txt": "B"}
    )
    rows = [
        {"provider": {"id": "p"}, "testCase": test, **test, "success": number % 2 == 0}
        | {"gradingResult": {"componentResults": [{"pass": number % 2 == 0}]}, "response": {"output": "a"}}
        for number, test in enumerate(tests)
    ]
    run = record({"results": {"results": rows[::-1]}}, "r.json", drafts=True)
    assert [verdicts(run)[item["id"]] for item in items] == ["pass", "fail", "pass", "fail", "pass"]


PATTERNS = [
    r"(?i)\Aré[a-c-]x\Z",
    "(?s)a.b",
    "(?m)^b$",
    "b$",
    r"(?P<n>a)(?P=n)",
    "^a{,2}b",
    "[]a]x",
    "(?i)[^a]b",
]
TEXTS = ["RÉBx", "ré-X\n", "a\nb", "a\nb\nc", "b\n", "aa", "aaab", "]x", "Ab", "cB"]


def test_javascript_finds_what_python_does_with_a_translated_pattern(program):
    translated = list(map(js_patterns.to_javascript, PATTERNS))
    script = "const [p, t] = JSON.parse(process.argv[1]);"
    script += "console.log(JSON.stringify(p.map(a => t.map(b => new RegExp(a).test(b)))))"
    found = subprocess.check_output([program("node"), "-e", script, json.dumps([translated, TEXTS])])
    assert json.loads(found) == [[bool(re.search(each, text)) for text in TEXTS] for each in PATTERNS]


@pytest.mark.parametrize("pattern", ["(?i)a", r"\Aa", r"\p{L}", "a{,2}", "(?<=a+)b", "a++"])
def test_a_pattern_that_python_would_read_otherwise_is_not_imported(pattern):
    assert js_patterns.from_javascript(pattern) is None


def test_an_export_translates_or_names_each_pattern_and_takes_it_back(repo, tmp_path):
    repo.item("a", must_match=["(?x) a b", "(?i)ok", r"\d"])
    done = repo.dataset.export(file := tmp_path / "tests.yaml", format="promptfoo")
    [test] = yaml.safe_load(file.read_text())
    assert [each["value"] for each in test["assert"] if each["type"] == "regex"] == ["[oO][kK]", r"\d"]
    assert done.unchecked == {"must_match": ["a"]}
    assert "know only ASCII: a" in "\n".join(export_summary(done))
    assert not repo.dataset.import_file(file).written
    file.write_text(file.read_text().replace("[oO][kK]", "fine"))
    repo.dataset.import_file(file, update=True)
    assert repo.fields("a")["must_match"] == ["(?x) a b", r"\d", "fine"]


def test_a_providers_transform_is_named_and_its_key_is_never_kept(config):
    grader = {"id": "judge", "config": {"apiKey": "open-sesame"}}
    test = {"vars": {"q": "Why?"}, "provider": grader, "options": {"provider": grader}}
    test["assert"] = [is_("similar", "So", provider=grader)]
    providers = [{"id": "http", "config": {"transformResponse": "json.answer + json.sources"}}]
    [item], said = config({"providers": providers, "tests": [test]})
    assert "open-sesame" not in str(item)
    assert all(part in said for part in ("provider's transform", "test's own `provider`", "similar (1)"))


def test_a_variable_that_is_named_like_a_field_is_sent_and_inputs_have_one_shape(fields_of):
    tests = [
        {"vars": {"id": "a", "question": "Why?", "tags": "x", "language": "de"}},
        {"vars": {"question": "How?"}},
    ]
    assert fields_of(json.dumps(tests), "tests.json") == [
        {"id": "a", "input": {"question": "Why?", "tags": "x", "language": "de"}},
        {"input": {"question": "How?"}},
    ]


def test_what_no_check_here_can_see_is_named(config):
    checks = [is_("not-contains", "<think>"), is_("not-regex", "</?think>"), is_("not-contains", "30 days")]
    [item], said = config([{"vars": {"q": "Why?"}, "assert": checks}])
    assert item["must_not_match"] == ["30 days"]
    for part in ("not-contains (1), not-regex (1)", "without its reasoning", "across Markdown"):
        assert part in said


def test_a_variable_in_a_comment_is_not_sent(config):
    prompt = "{# against {{gold}} #}{% raw %}{{key}}{% endraw %} {{q}}"
    [item], _ = config({"prompts": [prompt], "tests": [{"vars": {"q": "Why?", "gold": "So", "key": "k"}}]})
    assert item["input"] == "Why?"


def test_a_variable_that_one_test_asserts_is_never_sent(fields_of):
    rows = fields_of("q,solution,city,__expected\nFrance?,a,Paris,icontains: paris\nSpain?,b,Madrid,is-json")
    assert [row["input"] for row in rows] == ["France?", "Spain?"]
