"""What goes out comes back the same, and text stays text wherever it goes."""

import csv
import io
import json

import jinja2
import openpyxl
import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st
from team import Clone

from goldengit.dataset.exchange.exporter import FORMATS
from goldengit.dataset.exchange.import_rows import read
from goldengit.formats.tables import writer as cells
from goldengit.formats.tables.reader import TableFile
from goldengit.model.errors import BadInput, Refused

AWKWARD = {
    "formula": {"input": "=1+1", "must_include": None, "reference": "@SUM(A1)", "slice": "-x"},
    "padded": {"input": " padded\r\n", "reference": '"quoted"', "notes": "a\u2028b\x07 _x000D_ "},
    "empty": {"input": "", "requires_refusal": False},
    "digits": {"input": "00420", "reference": "12.50", "match": "similar", "pass_score": 0.5},
    "number": {"input": 42, "must_include": ["Basic | Pro", "VAT"], "tags": ["a, b"]},
    "text": {"input": "[42]", "must_match": ["[0-9]", "a{2}"], "reference": "N/A", "match": "exact"},
    "json": {"input": {"vip": False, "tier": None}, "expected": {"vip": False, "tier": None, "n": "1.0"}},
    "list": {"input": ["a", "b"], "rubric": "Is kind", "must_include_any": ["x, y", "z"], "language": "de"},
    "call": {
        "must_call": [{"name": "refund", "arguments": {"order": 5521}}, "look"],
        "must_not_claim": ["no"],
    },
    "meaning": {"reference": "2027-03-05", "match": "meaning", "metadata": {"slice": "theirs", "id": 1}},
    "template": {"input": "{{ env.KEY }} {% raw %} {# #}", "must_include": ["file://x.py", "package:a:b"]},
}


def imported_afresh(tmp_path, file):
    fresh = Clone.start(tmp_path / "fresh")
    added = bring(fresh, file).added
    return list(map(fresh.workspace.snapshot().item, added))


def bring(clone, file, **options):
    return clone.dataset.import_file(file, **options)


@pytest.fixture
def awkward(repo):
    for id, fields in AWKWARD.items():
        repo.item(id, **fields)
    return repo


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "xlsx"])
def test_a_table_imports_back_with_no_change_here_or_in_a_fresh_dataset(awkward, tmp_path, suffix):
    awkward.item("talk", input=None, must_include=None, turns=[{"input": "Hi", "must_include": ["Hello"]}])
    awkward.dataset.export(output=(file := tmp_path / f"out.{suffix}"))
    assert not bring(awkward, file, sync=True).written
    bring(fresh := Clone.start(tmp_path / "fresh"), file)
    assert fresh.workspace.snapshot().items == awkward.workspace.snapshot().items


@pytest.mark.parametrize(
    ("format", "suffix"),
    [("promptfoo", "yaml"), ("inspect", "jsonl"), ("pydantic-evals", "yaml"), ("deepeval", "json")],
)
def test_another_tools_format_keeps_what_is_sent_and_checked(awkward, tmp_path, format, suffix):
    done = awkward.dataset.export(file := tmp_path / f"out.{suffix}", format=format)
    assert (done.unchecked["expected"], done.unchecked["language"]) == (["json"], ["list"])
    assert done.left_out == ({"an empty input": ["empty"]} if format == "inspect" else {})
    assert all(item.fingerprint in file.read_text("utf-8") for item in done.items)
    assert not bring(awkward, file).written
    added = imported_afresh(tmp_path, file)
    assert {item.id: item.fingerprint for item in added} == {item.id: item.fingerprint for item in done.items}


texts = st.text(
    st.sampled_from('"\\=-@ \n\r\t,;#[]{}0x_é\x00\x85\ufeff') | st.characters(codec="utf-8"), max_size=8
)


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(texts | st.integers() | st.none() | st.lists(texts), texts.filter(str.strip)), min_size=1
    )
)
@example(
    [("<r>a</r>", "_x005F_x000D_"), ('"=1"', '"=1"'), ("null", "\\x0041_"), ("-5", "-5"), ("\ufffe", "#N/A")]
)
def test_any_value_survives_a_grid(pairs):
    for name, encode in (("a.csv", cells.as_csv), ("a.xlsx", cells.as_xlsx)):
        typed, stamp = name == "a.xlsx", "0" * 16 + "-" + "0" * 16
        rows = [[stamp, cells.to_cell("input", i, typed), cells.to_cell("notes", n, typed)] for i, n in pairs]
        table = read(TableFile(encode([["fingerprint", "input", "notes"], *rows]), name), {}).table
        assert [(row.cells["input"], row.cells["notes"]) for row in table.rows] == pairs


@pytest.mark.parametrize("format", ["csv", "review", "copilot-studio"])
def test_no_cell_is_a_formula(awkward, format):
    content = awkward.dataset.export(format=format, status=["active"]).content.decode()
    assert "=1+1" in content
    assert not [
        cell for row in csv.reader(io.StringIO(content)) for cell in row if cell.startswith(tuple("=+-@"))
    ]


def test_a_workbook_holds_formulas_as_text(awkward, tmp_path):
    awkward.dataset.export(output=tmp_path / "out.xlsx")
    kinds = {
        cell.value: cell.data_type
        for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active
        for cell in row
    }
    assert kinds["=1+1"] == kinds["00420"] == "s"


def test_promptfoo_gets_no_live_template_or_file_reference(awkward):
    [test] = yaml.safe_load(awkward.dataset.export(format="promptfoo", id=["template"]).content)
    written = [test["vars"]["input"], *(check["value"] for check in test["assert"])]
    assert not any(text.startswith(("file://", "package:")) for text in written)
    meant = [AWKWARD["template"]["input"], *AWKWARD["template"]["must_include"]]
    assert [jinja2.Template(text).render() for text in written] == meant


def test_copilot_studio_is_split_at_its_limits(repo, tmp_path, fields_of):
    for number in range(101):
        repo.item(f"q{number:03}", reference="Yes")
    repo.item("long", input="x" * 1001)
    turns = [{"input": "Hi", "reference": "Hello"}, {"input": "Bye"}]
    repo.item("talk", input=None, must_include=None, turns=turns)
    done = repo.dataset.export(tmp_path / "set.csv", format="copilot-studio")
    parts = [fields_of(path.read_bytes()) for path in done.paths]
    assert (list(map(len, parts)), parts[2]) == ([100, 1, 1], [{"turns": turns}])
    assert (list(done.left_out.values()), list(done.unchecked)) == ([["long"]], ["must_include"])
    with pytest.raises(BadInput, match="3 files"):
        repo.dataset.export(format="copilot-studio")


def test_held_out_items_and_drafts_stay_out_unless_asked_for(released):
    released.item("held", held_out=True)
    released.item("draft", status="draft")
    done = released.run("export")
    assert [json.loads(line)["id"] for line in done.out.splitlines()] == ["ans-0001", "ans-0002", "ans-0003"]
    assert "Left out 1 held-out item" in done.err
    assert not released.dataset.export(id=["held"]).content
    assert len(released.json("export", "--held-out")) == 4


def test_an_edited_export_loses_its_review(released, tmp_path):
    released.dataset.export(output=(file := tmp_path / "out.csv"))
    file.write_bytes(file.read_bytes().replace(b"30 days", b"60 days", 1))
    added = imported_afresh(tmp_path, file)
    assert [item.status for item in added] == ["draft", "active", "active"]


def test_a_failed_export_leaves_the_old_file(repo, tmp_path):
    repo.item("long", input="x" * 40_000)
    (file := tmp_path / "out.xlsx").write_bytes(b"old")
    with pytest.raises(BadInput, match="long: `input` is over"):
        repo.dataset.export(output=file)
    assert file.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.csv", "Call the depot"),
        ("set.csv", "Question,Expected response\nWhy?,Because"),
        ("config.yaml", "prompts: [a]\ntests: []"),
        ("results.jsonl", '{"id": "a", "output": "Hi", "version": "1", "fingerprint": "f"}'),
        ("set.xlsx", "not a workbook"),
    ],
)
def test_an_export_replaces_another_kind_of_file_only_when_told_to(repo, tmp_path, name, content):
    repo.item("a")
    (file := tmp_path / name).write_text(content)
    format = "promptfoo" if name.endswith(".yaml") else None
    with pytest.raises(Refused, match="more than an earlier export"):
        repo.dataset.export(file, format=format)
    assert file.read_text() == content
    repo.dataset.export(file, format=format, overwrite=True)
    assert file.read_bytes() != content.encode()


def test_an_export_replaces_an_earlier_one_in_any_format(repo, tmp_path):
    repo.item("a"), repo.item("b")
    for format, syntaxes in FORMATS.items():
        for file in (tmp_path / f"{format}.{syntax}" for syntax in syntaxes):
            for chosen in ({"id": "a"}, {"id": "b"}, {"slice": "none"}, {"id": "a"}):
                done = repo.dataset.export(file, format=format, status="active", **chosen)
                assert len(done.items) == ("id" in chosen)


def test_an_old_version_comes_back_with_its_attachments(repo, take, tmp_path):
    for content in (b"first", b"second"):
        repo.write("in/files/a.pdf", content)
        take("id,input,reference\na,files/a.pdf,1", "in/set.csv", sync=True)
        repo.run("review", "--all", "--approve", "--by", "ms")
        repo.run("bump", "-m", "An invoice")
    repo.run("export", "--at", "1.0.0", "-o", tmp_path / "old/set.jsonl", "--files", tmp_path / "old")
    assert (tmp_path / "old/files/a.pdf").read_bytes() == b"first"
    row = json.loads((tmp_path / "old/set.jsonl").read_bytes())
    [item] = imported_afresh(tmp_path, tmp_path / "old/set.jsonl")
    assert (row["version"], item.fingerprint, item.status) == ("1.0.0", row["fingerprint"], "active")
