"""A ranking in words, and for the terminal."""

from collections.abc import Iterator

from goldengit.evaluation.comparison.ranking import PASS_RATE, Ranking
from goldengit.model.score import SPENDING
from goldengit.model.words import count, some
from goldengit.report.figures import p_text
from goldengit.report.scores import Row, number
from goldengit.report.terminal.run import percent
from goldengit.report.terminal.table import table

MOST_SCORES = 6


def page(ranking: Ranking) -> Iterator[str]:
    yield headline(ranking)
    yield ""
    yield from table(rows(ranking), indent=2)
    yield ""
    yield from (f"  {note}" for note in notes(ranking))


def headline(ranking: Ranking) -> str:
    best, *others = ranking.runs
    tied = some(each.run.name for each in others if each.tied)
    by = "pass rate" if ranking.by == PASS_RATE else ranking.by
    rest = f"{tied} cannot be told from it" if tied else "every other run is clearly worse"
    return f"{best.run.name} has the best {by} on {count(ranking.items, 'shared item')}; {rest}"


def rows(ranking: Ranking) -> list[Row]:
    """Under a row of headings."""
    runs = ranking.runs
    had = dict.fromkeys(name for each in runs for name in each.scores)
    first = sorted((name for name in had if name not in SPENDING), key=lambda name: name != ranking.by)
    names = [*first[:MOST_SCORES], *(name for name in SPENDING if name in had)]
    has_rate = any(each.tally.scored for each in runs)
    found: list[Row] = [("", "run", *(["pass rate"] if has_rate else []), *names, "against the best")]
    for each in runs:
        scores = (number(each.scores[name].mean) if name in each.scores else "-" for name in names)
        test = (
            "best" if each.p_value is None else f"{'tied' if each.tied else 'worse'} ({p_text(each.p_value)})"
        )
        rate = [percent(each.tally.rate)] if has_rate else []
        found.append((str(each.rank), each.run.name, *rate, *scores, test))
    return found


def measures(ranking: Ranking) -> list[str]:
    """What else these runs can be ranked by."""
    runs = ranking.runs
    rate = [PASS_RATE] if all(each.tally.scored for each in runs) else []
    return [*rate, *(name for name in runs[0].scores if all(name in each.scores for each in runs))]


def differing_pins(ranking: Ranking) -> list[str]:
    pins = [each.run.pins for each in ranking.runs]
    names = dict.fromkeys(name for each in pins for name in each)
    return [name for name in names if len({each.get(name) for each in pins}) > 1]


def notes(ranking: Ranking) -> list[str]:
    return ["Scores are means for one item. The p-values have Holm's correction.", *ranking.notices]
