"""A comparison as a pull request's comment."""

from collections.abc import Iterator, Sequence

from goldengit.evaluation.comparison.ranking import Ranking
from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.gate.gated import Gated
from goldengit.model.errors import Inconclusive
from goldengit.model.markdown import escape
from goldengit.model.words import count, shorten
from goldengit.report import comparison as words
from goldengit.report import every_dataset
from goldengit.report import ranking as ranked
from goldengit.report.masking import Mask, for_sharing
from goldengit.report.scores import Row
from goldengit.report.sections import Section, sections

MAX_BYTES = 60_000
"""GitHub refuses a comment of over 65,536 characters."""


def page(dataset: str, comparison: Comparison | Inconclusive) -> str:
    return f"<!-- goldengit report: {dataset} -->\n{_fitted(comparison, MAX_BYTES, for_sharing())}"


def page_of_all(gated: Gated) -> str:
    """The datasets share the room. If even their shortest reports overflow it, the best ones are left out."""
    mask, title = for_sharing(), f"## {gated.verdict.upper()}: {every_dataset.headline(gated)}\n"
    summary = _table(("Dataset", "Verdict", "Why"), every_dataset.rows(gated), 50, mask)
    text = "\n".join(["<!-- goldengit report: * -->", title, *summary, ""])
    for done, (name, found) in enumerate(gated.datasets.items()):
        heading, left = f"\n---\n\n# {escape(name)}\n\n", len(gated.datasets) - done
        room = MAX_BYTES - len((text + heading).encode())
        if len((own := _fitted(found, room // left, mask)).encode()) > room:
            return f"{text}\nThe job's log has the reports of {count(left, 'more dataset')}.\n"
        text += heading + own
    return text


def _fitted(comparison: Comparison | Inconclusive, room: int, mask: Mask) -> str:
    """Every table is cut to the same length until the page fits, so fixes show however many items broke."""
    if isinstance(comparison, Inconclusive):
        return f"## INCONCLUSIVE\n\n{_reason(comparison.message, comparison.fix, mask)}\n"
    tables, most = sections(comparison), 200
    while len((text := "\n".join(_lines(comparison, tables, most, mask))).encode()) > room and most:
        most //= 2
    return text


def ranking_page(dataset: str, ranking: Ranking) -> str:
    mask, (columns, *rows) = for_sharing(), ranked.rows(ranking)
    title = f"<!-- goldengit report: {dataset} -->\n## {_text(ranked.headline(ranking), mask)}\n"
    notes = (f"{_text(note, mask)}\n" for note in ranked.notes(ranking))
    return "\n".join([title, *_table(columns, rows, 200, mask), *notes])


def _lines(comparison: Comparison, tables: Sequence[Section], most: int, mask: Mask) -> Iterator[str]:
    yield f"## {comparison.verdict.upper()}: {escape(words.headline(comparison))}\n"
    yield from (f"- `{reason}`: {_text(text, mask)}" for reason, text in words.blocks(comparison))
    yield from (_reason(each.cause, each.fix, mask) for each in comparison.doubts)
    yield ""
    columns, *facts = words.facts(comparison)
    yield from _table(columns, facts, max(most, 10), mask)
    yield from (f"{_text(line, mask)}\n" for line in words.split(comparison))
    for section in tables:
        yield f"### {section.title} ({len(section.rows):,})\n"
        yield from _table(section.columns, section.rows, most, mask)
    yield from (f"{_text(notice, mask)}\n" for notice in comparison.notices)


def _table(columns: Row, rows: Sequence[Row], most: int, mask: Mask) -> Iterator[str]:
    used = [index for index in range(len(columns)) if any(row[index] for row in rows)]
    for row in (columns, ("---",) * len(columns), *rows[:most]):
        yield f"| {' | '.join(_text(row[index], mask) for index in used)} |"
    yield f"\nand {len(rows) - most:,} more\n" if len(rows) > most else ""


def _reason(cause: str, fix: str, mask: Mask) -> str:
    # A fix is our own sentence, and its backquotes mark commands. In them, no text can act.
    parts = mask(fix).replace("\n", " ").split("`")
    fix = "".join(f" `{part}` " if index % 2 else _text(part, mask) for index, part in enumerate(parts))
    return f"- {_text(cause, mask)}: {fix.replace('` ,', '`,').strip()}"


def _text(text: str, mask: Mask) -> str:
    return escape(shorten(mask(text), 500))
