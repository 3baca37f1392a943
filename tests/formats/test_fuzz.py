"""Damaged files get a result or a message: never a traceback, and never half a write."""

import io
import json
import random
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

from goldengit.dataset.capture.read_log import entries
from goldengit.dataset.checks.commit import check_work_tree
from goldengit.dataset.exchange import exporter
from goldengit.dataset.exchange.importer import ImportOptions, import_items
from goldengit.formats.tables.reader import TableFile
from goldengit.model.errors import GoldengitError
from goldengit.report.terminal.import_export import import_summary

ROUNDS = 12
SCRAPS = [
    *"\"',;\t\n\r\0[]{}:#&*!|>-\\\ufeff\u2028²",
    *("\\ud800", "1e999", "9" * 5000, "[" * 2000, "null", "&a ", "*a", "<<: ", "---\n", "files/../x"),
]
VALUES = [None, True, 0, -1, 1.5, "", " ", "x", "\ud800", "[", [], [[]], [None], [1], [{}], {}, {"a": None}]
MESSAGES = [{"role": "user", "content": "Hi"}, {"role": "user", "content": [{"type": "text", "text": "Bye"}]}]
RESULTS = {
    "r.csv": 'id,verdict,output,trial,tool_calls\na,pass,,1,[]\nb,,30 days,1,"[""look""]"\n',
    "r.jsonl": '{"id": "a", "output": "x", "sources": ["s"]}\n{"input": ["Hi", "Bye"], "output": ["1", "2"]}',
    "r.xml": '<testsuite><testcase name="t[a]"><failure message="no"/></testcase></testsuite>',
    "promptfoo.json": '{"results": {"results": [{"provider": {"id": "p"}, "success": true, "latencyMs": 5, '
    '"testCase": {"metadata": {"id": "a"}}, "vars": {"q": "x"}, "response": {"output": "x"}}]}}',
    "inspect.json": '{"eval": {"task": "t"}, "samples": [{"id": "a", "epoch": 1, "total_time": 1, '
    '"scores": {"s": {"value": "C"}}, "output": {"choices": [1], "completion": "x"}}]}',
}
LOGS = {
    "chat.jsonl": json.dumps({"messages": MESSAGES}),
    "chat.json": json.dumps([MESSAGES]),
    "chat.csv": "thread_id,role,content\n1,user,Hi\n1,assistant,Hello\n",
}


def mutated(content, chance):
    """Mostly damage that a parser lets through, since that reaches our own code."""
    if zipfile.is_zipfile(io.BytesIO(content)) and chance.random() < 0.8:
        with suppress(NotImplementedError):
            return with_member_mutated(content, chance)
    with suppress(ValueError):
        if chance.random() < 0.7:
            lines = [content] if content.startswith((b"[", b"{\n")) else content.splitlines()
            return "\n".join(json.dumps(with_value_swapped(json.loads(x), chance)) for x in lines).encode()
    if (values := list(re.finditer(rb"(?<=: ).+", content))) and chance.random() < 0.4:
        start, end = chance.choice(values).span()
        return content[:start] + json.dumps(chance.choice(VALUES)).encode() + content[end:]
    start = chance.randrange(len(content) + 1)
    end = start + chance.choice([0, 0, 1, 5, 40, len(content)])
    scraps = [b"", chance.randbytes(2), content[start:end] * 2, *[chance.choice(SCRAPS).encode()] * 4]
    return content[:start] + chance.choice(scraps) + content[end:]


def with_value_swapped(value, chance):
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.1:
        return chance.choice(VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = with_value_swapped(value[key], chance)
    return value


def with_member_mutated(content, chance):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        chosen = chance.choice(old.namelist())
        for name in old.namelist():
            new.writestr(name, mutated(old.read(name), chance) if name == chosen else old.read(name))
    return packed.getvalue()


def files_of(repo):
    return {path: path.read_bytes() for path in repo.folder.rglob("*") if path.is_file()}


def survives(repo, samples, use, rounds=ROUNDS, seed=0):
    """Gives `use` damaged copies of each sample, and requires that it both took and refused some."""
    chance, before, refused = random.Random(seed), files_of(repo), []
    for name, content in [*samples.items()] * rounds:
        damaged = mutated(content if isinstance(content, bytes) else content.encode(), chance)
        try:
            use(name, damaged)
        except GoldengitError:
            refused.append(name)
            assert files_of(repo) == before
        except Exception as error:
            error.add_note(f"{name}: {damaged[:2000]!r}")
            raise
        else:
            for path in files_of(repo).keys() - before.keys():
                path.unlink()
            for path, original in before.items():
                path.write_bytes(original)
    assert 0 < len(refused) < rounds * len(samples)


@pytest.fixture
def varied(repo):
    repo.item("a", reference="Yes", match="similar", pass_score=0.7, metadata={"team": "red"}, tags=["x"])
    repo.item(
        "b", input={"order": 7}, must_call=[{"name": "look", "arguments": {"id": 7}}], must_match=["a+"]
    )
    repo.item("c", input=None, must_include=None, turns=[{"input": "Hi"}, {"input": "Bye", "rubric": "Kind"}])
    return repo


def exports(repo):
    kinds = [(name, syntax) for name, each in exporter.FORMATS.items() for syntax in each if name != "review"]
    paths = {repo.root.parent / f"{name}.{syntax}": name for name, syntax in kinds}
    for path, format in paths.items():
        repo.dataset.export(path, format=format)
    return {path.name: path.read_bytes() for path in paths}


def test_tables(varied):
    def take(name, content):
        options = ImportOptions(
            update=False, sync=True, overwrite=False, yes=True, redact=False, dry_run=False, as_drafts=False
        )
        done = import_items(varied.workspace, TableFile(content, name, path=Path(name)), {}, "rk", options)
        list(import_summary(done))
        varied.workspace.snapshot()

    survives(varied, exports(varied), take)


def test_results(varied):
    dataset = varied.dataset
    survives(varied, RESULTS, lambda name, content: dataset.record(varied.write(f"../{name}", content)))


def test_transcripts(repo):
    survives(repo, LOGS, lambda name, content: entries(TableFile(content, name), separate=False))


def test_items_and_settings(varied):
    varied.configure(policy={"reviewers": 1}, held_out={"ignore": ["*.csv"]}, pins={"model": "small"})
    paths = [*map(varied.path_of, "abc"), "datasets/support/dataset.yaml"]
    samples = {path: varied.read(path) for path in paths}

    def check(path, content):
        varied.write(path, content)
        try:
            check_work_tree(varied.workspace.repo)
            varied.workspace.snapshot()
        finally:
            varied.write(path, samples[path])

    survives(varied, samples, check)
