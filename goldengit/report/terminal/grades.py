"""Outputs to grade, and a grader against people, for the terminal."""

from collections.abc import Iterator

from goldengit.evaluation.people.calibration import Calibration, Trying
from goldengit.evaluation.people.queue import GradeQueue, Ungraded
from goldengit.formats.item_text import shown_in_a_sheet
from goldengit.model.items.item import as_text
from goldengit.model.words import count, shorten, some
from goldengit.report.figures import p_text
from goldengit.report.terminal import outputs
from goldengit.report.terminal.run import corrected, section
from goldengit.report.terminal.table import table
from goldengit.stats.agreement import Agreement

_TRIED = {
    "better": "This judge is better",
    "worse": "This judge is worse",
    "unclear": "These grades cannot tell the two apart",
}


def blind(output: Ungraded) -> Iterator[str]:
    """Whole, since a grade is about all of it."""
    yield output.item.id
    yield from outputs.exchange(output.item.inputs, output.replies, whole=True)
    if criteria := shown_in_a_sheet(output.item)["criteria"]:
        yield from outputs.labelled("criteria", criteria, whole=True)


def listing(queue: GradeQueue) -> list[str]:
    return table(
        (each.item.id, shorten(each.item.text, 40), shorten(as_text(each.replies[-1]["output"]), 60))
        for each in queue.outputs
    )


def calibration(found: Calibration) -> Iterator[str]:
    ours, people = found.agreement, found.people
    yield f"{found.grader} against people: kappa {_kappa(ours)} on {count(ours.graded, 'graded output')}"
    if found.tried:
        yield _tried(found.tried)
    yield ""
    matrix = [
        ("", "it passed", "it failed"),
        ("people passed", ours.tp, ours.fn),
        ("people failed", ours.fp, ours.tn),
    ]
    yield from table(matrix, indent=2)
    yield ""
    twice = (
        f"kappa {_kappa(people)} on {count(people.graded, 'output')}"
        if people.graded
        else "no output has two grades"
    )
    facts = [("between people", twice), ("runs", some(found.runs, 5))]
    facts += [
        (f"people's rate of {name}", corrected(each)) for name, each in list(found.corrected.items())[-10:]
    ]
    yield from table(facts, indent=2)
    slices = [
        (name, f"{each.fp + each.fn:,} of {each.graded:,} differ", f"kappa {_kappa(each)}")
        for name, each in found.slices.items()
        if each.fp + each.fn
    ]
    yield from section("Worst slices", slices[:5])
    rows = [
        (
            each.id,
            ": ".join(filter(None, (f"machine {each.machine}", shorten(each.reason, 80)))),
            "; ".join(
                ": ".join(filter(None, (f"{it.by} {it.verdict}", shorten(it.note, 80)))) for it in each.grades
            ),
        )
        for each in found.disagreements
    ]
    yield from section(f"Disagreements ({len(rows):,})", rows)
    yield from (f"\n  {notice}" for notice in found.notices)


def _tried(tried: Trying) -> str:
    changes = f"it gets {tried.fixed:,} more right and {tried.broke:,} more wrong ({p_text(tried.p_value)})"
    return f"{_TRIED[tried.verdict]}: {changes}. The runs' own grader has kappa {_kappa(tried.before)}"


def _kappa(agreement: Agreement) -> str:
    return "undefined" if agreement.kappa is None else f"{agreement.kappa:.3f}"
