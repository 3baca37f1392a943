"""Changes in a pass rate, and p-values, as every report writes them."""

from goldengit.evaluation.comparison.result import PairedDifference
from goldengit.report.terminal import run as runs


def moved(shift: PairedDifference) -> str:
    """`90.0% -> 85.5%, -4.5 points [-8.4, -0.5]`."""
    rates = f"{runs.percent(shift.before.rate)} -> {runs.percent(shift.after.rate)}"
    return f"{rates}, {points(shift.difference)} points [{', '.join(map(points, shift.interval))}]"


def points(share: float) -> str:
    return f"{round(share * 100, 1) or 0:+.1f}"


def p_text(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.3g}" if p < 0.01 or p == 1 else f"p = {p:.3f}"
