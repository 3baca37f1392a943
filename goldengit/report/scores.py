"""Scores in words, for every report."""

from collections.abc import Iterable, Mapping, Sequence

from goldengit.evaluation.runs.labels import Confusion
from goldengit.evaluation.runs.means import Mean
from goldengit.model.score import SPENDING
from goldengit.stats.intervals import Interval

Row = tuple[str, ...]


def number(value: float, signed: bool = False) -> str:
    """With four significant digits, and never as a power of ten."""
    places = max(0, 3 - int(f"{value:e}".partition("e")[2])) if abs(value) >= 1e-9 else 0
    sign = "+" if signed else ""
    text = f"{round(value, places) or 0:{sign},.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def bounds(interval: Interval | None, signed: bool = False) -> str:
    return f"[{number(interval.low, signed)}, {number(interval.high, signed)}]" if interval else ""


def quality(scores: Mapping[str, Mean]) -> dict[str, Mean]:
    return {name: mean for name, mean in scores.items() if name not in SPENDING}


def leading(names: Iterable[str]) -> list[str]:
    """The scores that get a place of their own: neither what was spent, nor one field's accuracy."""
    return [name for name in names if name not in SPENDING and not name.startswith("expected.")]


def in_a_line(scores: Mapping[str, Mean], most: int = 4) -> str:
    """`ndcg 0.7308, tone 0.9`."""
    return ", ".join(f"{name} {number(each.mean)}" for name, each in list(quality(scores).items())[:most])


def spent(totals: Mapping[str, float]) -> tuple[str, str]:
    """What the system spent, and what the judge did. Either may be empty."""
    system = [f"cost {number(totals['cost'])}"] if "cost" in totals else []
    if "input_tokens" in totals:
        system.append(f"{totals['input_tokens']:,.0f} tokens in and {totals['output_tokens']:,.0f} out")
    judge = [f"cost {number(totals['judge_cost'])}"] if "judge_cost" in totals else []
    judge += [f"{totals['judge_tokens']:,.0f} tokens"] if "judge_tokens" in totals else []
    return ", ".join(system), ", ".join(judge)


def labels_worst_first(runs: Sequence[Confusion]) -> list[str]:
    """By the last run's F1."""
    names, last = sorted({label for each in runs for label in each.labels}), runs[-1].labels
    return sorted(names, key=lambda label: last[label].f1 if label in last else 1)


def mistakes(found: Confusion) -> list[tuple[str, str, int]]:
    """The right label, the one given, and how often. The commonest comes first."""
    cells = ((right, given, times) for right, row in found.matrix.items() for given, times in row.items())
    return sorted((cell for cell in cells if cell[0] != cell[1]), key=lambda cell: -cell[2])


def label_rows(found: Confusion) -> list[Row]:
    """The worst first, each with what was answered in its place."""
    rows: list[Row] = [("", "precision", "recall", "F1", "answered")]
    rows.append(("(mean)", *(f"{each:.3f}" for each in found.macro), ""))
    for label, scores in sorted(found.labels.items(), key=lambda each: each[1].f1):
        given = sorted(found.matrix.get(label, {}).items(), key=lambda each: -each[1])
        answered = ", ".join(f"{other} {times:,}" for other, times in given[:5])
        rows.append((label, *(f"{each:.3f}" for each in scores), answered))
    return rows
