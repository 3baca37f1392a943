"""Copilot Studio's test sets: single questions with a test method, or numbered conversations."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from goldengit.formats.datasets import common
from goldengit.formats.datasets.common import Cells, Converted
from goldengit.formats.tables.columns import FIELD_BY_NAME
from goldengit.formats.tables.rows import Table, fold
from goldengit.formats.tables.writer import Grid, looks_like_formula
from goldengit.model.grouping import grouped
from goldengit.model.items.fields import Fields, steps
from goldengit.model.items.item import Item

COLUMNS: tuple[str, ...] = ("testmethodtype", "testmethod", "conversationnumber")
SYNTAXES: tuple[str, ...] = ("csv",)
WRITES: tuple[str, ...] = ()

MAX_QUESTIONS = 100
MAX_CONVERSATIONS = 20
MAX_TURNS = 6
MAX_CHARACTERS = 1_000

_QUESTIONS = ["Question", "Expected response"]
_CONVERSATIONS = ["conversationNumber", "question", "response"]
_METHODS: dict[str, Fields] = {
    "comparemeaning": {"match": "meaning"},
    "exactmatch": {"match": "exact"},
    "textsimilarity": {"match": "similar"},
    "similarity": {"match": "similar"},
    "generalquality": {"quality": ["relevance", "groundedness", "completeness"]},
}


def recognises(table: Table) -> bool:
    return any(fold(column) in COLUMNS for column in table.columns)


def flatten(table: Table) -> Table:
    numbered = next((column for column in table.columns if fold(column) == "conversationnumber"), None)
    return common.flattened(_conversations(table, numbered) if numbered else table, _with_method)


def _with_method(cells: Cells) -> Cells:
    for column in [column for column in cells if fold(column) in COLUMNS]:
        method = str(cells.pop(column))
        common.add_check(cells, method, method, _METHODS.get(fold(method)))
    return cells


def _conversations(table: Table, numbered: str) -> Table:
    """The rows that share a number, as one row of turns."""
    groups = grouped(table.rows, lambda row: str(row.cells.get(numbered, f"line {row.line}")))
    names = {
        c: "reference" if fold(c) == "response" else FIELD_BY_NAME.get(fold(c), c) for c in table.columns
    }
    rows = []
    for group in groups.values():
        turns = [{names[c]: cell for c, cell in row.cells.items() if c != numbered} for row in group]
        rows.append(replace(group[0], cells={"turns": turns}))
    return replace(table, rows=rows)


def write(items: Sequence[Item], version: str) -> Converted:
    """The format has no room for an id or a version: its results are matched by question."""
    questions: list[Grid] = []
    conversations: list[Grid] = []
    unchecked, left_out = defaultdict(list), defaultdict(list)
    for item in items:
        turns = item.turns or [item.fields]
        if reason := _why_left_out(turns):
            left_out[reason].append(item.id)
            continue
        rows = [[_escaped(turn["input"]), _escaped(turn.get("reference", ""))] for turn in turns]
        (conversations if item.turns else questions).append(rows)
        for name in dict.fromkeys(name for step in steps(item.fields) for name in _dropped(step)):
            unchecked[name].append(item.id)
    documents: list[Grid] = [
        [_QUESTIONS, *(rows[0] for rows in questions[start : start + MAX_QUESTIONS])]
        for start in range(0, len(questions) or (0 if conversations else 1), MAX_QUESTIONS)
    ]
    for start in range(0, len(conversations), MAX_CONVERSATIONS):
        batch = enumerate(conversations[start : start + MAX_CONVERSATIONS], 1)
        lines = ([str(number), *row] for number, rows in batch for row in rows)
        documents.append([_CONVERSATIONS, *lines])
    return Converted(documents, unchecked, left_out)


def holds_only(table: Table, items: Iterable[Item]) -> bool:
    """Whether a table is as `write` makes it, and asks nothing but what these items do."""
    if list(table.columns) not in (_QUESTIONS, _CONVERSATIONS):
        return False
    asked = {each.strip() for item in items for each in item.inputs if isinstance(each, str)}
    return all(row.cells.get(table.columns[-2]) in asked for row in table.rows)


def _why_left_out(turns: Sequence[Fields]) -> str | None:
    if len(turns) > MAX_TURNS:
        return f"over {MAX_TURNS} turns"
    if not all(isinstance(turn["input"], str) and turn["input"].strip() for turn in turns):
        return "an input that is empty or not text"
    if any(len(_escaped(turn["input"])) > MAX_CHARACTERS for turn in turns):
        return f"a question of over {MAX_CHARACTERS:,} characters"
    return None


def _dropped(step: Fields) -> list[str]:
    rest = {name: value for name, value in step.items() if name not in ("input", "turns", "reference")}
    return common.not_acted_on(step, rest) + [name for name in ("match", "pass_score") if name in step]


def _escaped(text: str) -> str:
    """A space keeps a spreadsheet from running the text, and the question still matches its item."""
    return f" {text.lstrip()}" if looks_like_formula(text) else text
