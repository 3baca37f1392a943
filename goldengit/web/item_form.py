"""The form for an item: which of the schema's fields it has, where, and which are in sight at first."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from starlette.datastructures import FormData

from goldengit.api import FIELDS, LIFECYCLE
from goldengit.web.controls import ABSENT, Control, is_same

_SET_ELSEWHERE = {"id", "type", "attachments", *LIFECYCLE}
USUAL = {
    "answer": ("must_include", "must_not_claim"),
    "rag_answer": ("must_include", "expected_sources"),
    "extraction": ("expected",),
    "agent_action": ("must_call", "must_not_call"),
    "conversation": (),
}
"""The checks that a new item of each type starts with."""
ALWAYS = ("input", "turns", "slice", "risk", "notes")

HINTS = {
    "input": "What a user would write, in their own words.",
    "turns": "What the user says, turn by turn. Each reply can have checks of its own.",
    "must_include": "One phrase on each line. The answer needs all of them; capitals do not matter.",
    "must_include_any": "One phrase on each line. One of them is enough.",
    "must_not_claim": "One phrase on each line. The answer fails if it says any of them.",
    "reference": "An answer that you would gladly send. As the only check, it is compared by meaning.",
    "rubric": "Describe what a good answer does. A model reads the answer and decides.",
    "expected": "The values that the system must find, such as total and 1840.00.",
    "expected_sources": "One article or document on each line. The system must use all of them.",
    "must_call": "Tools that the system must use. Arguments are optional.",
    "must_call_any": "The system must use at least one of these tools.",
    "must_not_call": "Tools that the system must leave alone.",
    "end_state": "What must be true afterwards, such as that the status of order 5521 is cancelled.",
    "verifier": "The connection that looks this up. An engineer sets it up, and can tell you its name.",
    "tolerance": "For a number among the expected fields, how far off it may be, such as 0.01 or 1%.",
    "relevant_sources": "Each source with a grade: 0 is not relevant, and higher is more so.",
    "call_order": "One tool on each line, in the order in which the system must use them.",
    "tool_results": "For a tool's name, what it pretends to answer, call by call. The last answer repeats.",
    "slice": "Its topic, such as refunds. Results are reported for each slice of the set.",
    "risk": "If one high-risk item breaks, the release is blocked. Medium if you leave it open.",
    "notes": "For reviewers and whoever comes after you. The system never sees it.",
    "held_out": "Only people invited to the held-out part can see the item, and only a release runs it.",
    "tags": "One on each line.",
}
"""Where the schema's description is too technical, or says nothing of how to type the value."""


@dataclass(frozen=True)
class ItemForm:
    fields: Mapping[str, Any]
    """What it was opened with."""
    held_out: bool
    """Whether the person may move an item to the held-out part."""

    @cached_property
    def control(self) -> Control:
        left_out = {*_SET_ELSEWHERE, "input" if self.fields.get("turns") else "turns"}
        left_out |= set() if self.held_out else {"held_out"}
        parts = {name: part for name, part in FIELDS.items() if name not in left_out}
        opened = {name: value for name, value in editable(self.fields).items() if name not in left_out}
        return Control("item", {"properties": parts}, opened)

    def section(self, part: str | None) -> list[Control]:
        """The controls of the fields that have this part in the fingerprint."""
        return [each for each in self.control.members.values() if each.part.get("x-part") == part]

    def read(self, form: FormData) -> dict[str, Any]:
        fields = self.control.read(form)
        return {} if fields is ABSENT else dict(fields)

    def changes(self, form: FormData) -> dict[str, Any]:
        """The fields that the person changed; None for one that they emptied."""
        old, new = self.control.value, self.read(form)
        changed = {
            name: value for name, value in new.items() if name not in old or not is_same(value, old[name])
        }
        return changed | dict.fromkeys(old.keys() - new.keys())


def editable(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name in FIELDS and name not in _SET_ELSEWHERE}
