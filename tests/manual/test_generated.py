"""The parts of the manual that scripts write are current, and show what they should."""

import runpy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace

import pytest

DOCS = Path(__file__).parents[2] / "docs"
reference = SimpleNamespace(**runpy.run_path(str(DOCS / "make_reference.py")))
examples = SimpleNamespace(**runpy.run_path(str(DOCS / "make_examples.py")))


def test_the_reference_is_up_to_date():
    for page, generated in reference.pages().items():
        assert page.read_text(encoding="utf-8") == generated, "run `python docs/make_reference.py`"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return examples.make_demo(tmp_path_factory.mktemp("guides"))


# These two need a server or a framework, and the tests of targets follow them.
IN_THE_DEMO = [guide for guide in examples.GUIDES if guide.name not in ("http.md", "frameworks.md")]


@pytest.mark.parametrize("guide", IN_THE_DEMO, ids=lambda guide: guide.name)
def test_a_guide_shows_what_its_commands_print(guide, demo, tmp_path, program):
    program("bash")
    shown = guide.read_text(encoding="utf-8")
    assert "```console\n$ " in shown
    assert shown == examples.with_real_output(guide, demo, tmp_path), "run `python docs/make_examples.py`"


class Shelf:
    def take(self, title: str, *, days: int = 7, clock: object = print) -> "list[str]":
        """Borrow a book.

        shelf.take("Emma")

        if late:
            pay()
        """

    def put(self, title: str) -> None:
        """Return a book.

        It goes on top.

            shelf.put("Emma")
        """


@dataclass
class Library(Shelf):
    name: str
    """As on the door."""
    _key: str = ""
    town = property(lambda library: "", doc="Where it stands.")

    @cached_property
    def size(self) -> int | None:
        """How many books."""


def test_a_class_shows_attributes_inherited_methods_and_examples_but_no_constructor():
    assert "\n".join(filter(None, reference.class_section(Library, []))).splitlines() == [
        "| Attribute | Type | Meaning |",
        "| --- | --- | --- |",
        "| `name` | `str` | As on the door. |",
        "| `town` |  | Where it stands. |",
        "| `size` | `int \\| None` | How many books. |",
        "",
        "### `Library.put`",
        "",
        "```text",
        "put(title) -> None",
        "```",
        "",
        "Return a book.",
        "",
        "It goes on top.",
        "",
        "```python",
        'shelf.put("Emma")',
        "```",
        "",
        "### `Library.take`",
        "",
        "```text",
        "take(title, *, days=7, clock=...) -> list[str]",
        "```",
        "",
        "Borrow a book.",
        "",
        "```python",
        'shelf.take("Emma")',
        "",
        "if late:",
        "    pay()",
        "```",
    ]
