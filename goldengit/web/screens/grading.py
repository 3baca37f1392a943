"""Blind grading, one output at a time, and the judge against people. No judge or scorer is called here."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.responses import Response

from goldengit import BadInput, Calibration, Dataset, Inconclusive, JudgeRecord, Refused, Ungraded, summarise
from goldengit.web.queue import Queue
from goldengit.web.screens.runs import address
from goldengit.web.visit import Routes, Visit

routes = Routes()

KINDS = {
    "sample": ("A random sample", "Only this shows what people would have said of the whole run."),
    "all": ("Every output that has no grade", "In a random order, so you can stop at any time."),
    "flips": (
        "What broke or was fixed",
        "Both outputs of each item on which two runs got different verdicts.",
    ),
    "again": ("Second opinions", "Outputs that others have graded. It shows how well people agree."),
    "disputes": ("Disputes", "People disagree on these, and your grade decides."),
    "one": ("One item", "Also if you have graded it before, and have changed your mind."),
}
USUAL_SIZE = 50


class Choice(NamedTuple):
    """What to grade. The address of each page has it, so that it outlasts the server."""

    run: str
    what: str = "sample"
    against: str = ""
    size: int = USUAL_SIZE
    release: bool = False
    item: str = ""

    def at(self, path: str) -> str:
        return f"{path}?{urlencode({name: value for name, value in self._asdict().items() if value})}"


class Sitting(Queue[Ungraded]):
    def __init__(self, visit: Visit, choice: Choice) -> None:
        found = visit.dataset.grade_queue(
            choice.run,
            *filter(None, [choice.item]),
            against=choice.against or None,
            sample=choice.size if choice.what == "sample" else None,
            flips=choice.what == "flips",
            again=choice.what == "again",
            disputes=choice.what == "disputes",
            release=choice.release,
            by=visit.by,
            stage=False,
        )
        super().__init__((each.key, each) for each in found.outputs)
        self.choice, self.notices = choice, found.notices
        self.remarks: dict[str, list[str]] = {}
        """By key. They wait for the end, since one may tell what others said."""
        visit.changed(*found.files)
        self.begin(visit, "grade")


@routes.get("/grade")
def choose(visit: Visit) -> Response:
    names, baseline = _runs(visit.dataset)
    choice, sitting = _choice(visit, visit.query), Sitting.of(visit, "grade")
    return visit.page(
        "grade_choice.html",
        names=names[::-1],
        baseline=baseline,
        kinds=KINDS,
        choice=choice,
        sitting=sitting if sitting and sitting.ahead else None,
    )


@routes.post("/grade/start")
def start(visit: Visit) -> Response:
    """A post, since drawing a sample is noted for git."""
    choice = _choice(visit, {name: visit.text(name) for name in Choice._fields})
    if choice.what == "flips" and not choice.against:
        raise BadInput("that takes two runs", "choose the one to compare with")
    if choice.what == "one" and not choice.item:
        raise BadInput("no item is named", "give its id")
    if choice.against and choice.against == choice.run:
        raise BadInput("a run does not differ from itself", "choose another one to compare with")
    return visit.go(Sitting(visit, choice).choice.at("/grade/next"))


@routes.get("/grade/next")
def go_on(visit: Visit) -> Response:
    choice = _choice(visit, visit.query)
    if not (sitting := _sitting(visit, choice)):
        return visit.go(choice.at("/grade"))
    output = _next(visit, sitting)
    return visit.page(
        "grade.html", queue=sitting, choice=choice, output=output, guidelines=visit.dataset.guidelines()
    )


@routes.post("/grade")
def decide(visit: Visit) -> Response:
    choice, action, key = _choice(visit, visit.query), visit.text("action"), visit.text("key")
    # After a restart, or beside another tab, the verdict still counts.
    sitting = _sitting(visit, choice) or Sitting(visit, choice)
    if action == "undo":
        sitting.back()
    elif not (output := sitting.entries.get(key)):
        raise Refused("this output no longer waits for your grade")
    elif action == "skip":
        sitting.advance(key, f"Skipped {output.item.id}")
    elif action in ("pass", "fail"):
        dataset, edits, passes = visit.dataset, visit.edits, action == "pass"
        saved = dataset.grade(
            output, verdict="pass" if passes else "fail", note=visit.text("note"), by=visit.by, stage=False
        )
        visit.changed(*saved.files)
        sitting.remarks[key] = [f"{output.item.id}: {notice}" for notice in saved.notices]

        def undo() -> None:
            dataset.undo_grade(saved)
            edits.forget(saved.files)
            sitting.remarks.pop(key, None)

        sitting.advance(key, f"{'Passed' if passes else 'Failed'} {output.item.id}", undo)
    return visit.go(choice.at("/grade/next"))


@routes.get("/grade/judge")
def judge(visit: Visit) -> Response:
    return visit.page("judge.html", names=_runs(visit.dataset)[0][::-1], run=visit.query.get("run", ""))


@routes.get("/grade/judge/figures")
def figures(visit: Visit) -> Response:
    names = [run] if (run := visit.query.get("run")) else []
    found = _calibration(visit.dataset, tuple(names), visit.dataset.stamp(*names))
    return visit.part("calibration.html", found=found, address=address, sample=Choice(run or "").at("/grade"))


@routes.get("/grade/attention")
def attention(visit: Visit) -> Response:
    names, baseline = _runs(visit.dataset)
    if not names:
        return visit.part("to_grade.html", due={}, judge=None, sample=None)
    runs = tuple(dict.fromkeys(filter(None, (names[-1], baseline))))
    due, record = _due(visit.dataset, runs, visit.by, visit.dataset.stamp(*runs))
    return visit.part("to_grade.html", due=due, judge=record, sample=Choice(names[-1]))


@lru_cache(4)
def _calibration(dataset: Dataset, names: tuple[str, ...], stamp: Hashable) -> Calibration | None:
    with suppress(Inconclusive):
        return dataset.calibrate(*names, ask=False)
    return None


@lru_cache(32)
def _due(
    dataset: Dataset, runs: tuple[str, ...], by: str, stamp: Hashable
) -> tuple[dict[Choice, int], JudgeRecord | None]:
    """How many open outputs wait for someone, in the latest run and against the baseline."""
    (run, *baseline), due = runs, {}
    with suppress(BadInput):  # A run may have only verdicts, or outputs that this clone cannot fetch.
        for against in ("", *baseline):
            what = "flips" if against else "disputes"
            found = dataset.grade_queue(
                run, against=against or None, flips=bool(against), disputes=not against, by=by
            )
            due[Choice(run, what, against)] = len(found.outputs)
            if size := found.drawn:  # Drawing it again notes nothing new.
                found = dataset.grade_queue(run, against=against or None, sample=size, by=by, stage=False)
                due[Choice(run, "sample", against, size)] = len(found.outputs)
    return {choice: many for choice, many in due.items() if many}, summarise(dataset.show_run(run)).judge


def _runs(dataset: Dataset) -> tuple[list[str], str]:
    """The names of the finished ones, oldest first, and that of the baseline."""
    listed = [each for each in dataset.runs(graded=False) if each.run.finished]
    baseline = next((each.run.name for each in listed if each.baseline == "current"), "")
    return [each.run.name for each in listed], baseline


def _choice(visit: Visit, given: Mapping[str, str]) -> Choice:
    what = given.get("what", "") if given.get("what") in KINDS else "sample"
    size = (given.get("size") if what == "sample" else "") or str(USUAL_SIZE)
    if not size.isdecimal() or len(size) > 7 or not int(size):
        raise BadInput("the size of a sample is a whole number above zero", f"try {USUAL_SIZE}")
    if (release := bool(given.get("release"))) and not visit.visitor.held_out:
        raise HTTPException(403, "Only people who were invited to the held-out part can grade it")
    against = given.get("against", "") if what in ("sample", "flips") else ""
    item = visit.item(given["item"]).id if what == "one" and given.get("item") else ""
    return Choice(given.get("run", ""), what, against, int(size), release, item)


def _sitting(visit: Visit, choice: Choice) -> Sitting | None:
    """A person has one at a time, since each holds on to its runs."""
    found = Sitting.of(visit, "grade")
    return found if isinstance(found, Sitting) and found.choice == choice else None


def _next(visit: Visit, sitting: Sitting) -> Ungraded | None:
    """The first output that still needs this person."""
    choice = sitting.choice
    while sitting.ahead:
        output = sitting.entries[sitting.ahead[0]]
        if choice.item or visit.dataset.needs_grade(
            output, again=choice.what == "again", release=choice.release, by=visit.by
        ):
            return output
        sitting.drop(output.key)
    return None
