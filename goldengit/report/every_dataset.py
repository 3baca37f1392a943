"""The gates of several datasets as one report: the worst verdict, a row for each, and then each in full."""

from collections import Counter
from collections.abc import Iterator

from goldengit.evaluation.gate.gated import Gated, verdict_of
from goldengit.model.errors import Inconclusive
from goldengit.model.words import count
from goldengit.report import comparison as words
from goldengit.report.terminal.table import table


def headline(gated: Gated) -> str:
    counts = Counter(map(verdict_of, gated.datasets.values()))
    parts = (f"{number:,} {'passed' if verdict == 'pass' else verdict}" for verdict, number in counts.items())
    return f"{count(len(gated.datasets), 'dataset')}: {', '.join(parts)}"


def rows(gated: Gated) -> list[tuple[str, str, str]]:
    """Each dataset's name, verdict and headline."""
    return [
        (name, verdict_of(found), found.message if isinstance(found, Inconclusive) else words.headline(found))
        for name, found in gated.datasets.items()
    ]


def page(gated: Gated) -> Iterator[str]:
    yield from (f"{gated.verdict.upper()}  {headline(gated)}", "", *table(rows(gated), 2))
    for name, found in gated.datasets.items():
        yield from ("", f"== {name} ==")
        yield from [f"INCONCLUSIVE  {found}"] if isinstance(found, Inconclusive) else words.page(found)
