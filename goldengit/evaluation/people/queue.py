"""The outputs that wait for a grade. Nothing in them tells a verdict, or which system wrote them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from goldengit.evaluation.grading.regrade import items_of
from goldengit.evaluation.people.samples import CRASH, Answer, Population, answers_in, splits
from goldengit.model.errors import BadInput, Fix
from goldengit.model.grades import Grades
from goldengit.model.items.fields import EXPECTATIONS, steps
from goldengit.model.items.fingerprint import digest
from goldengit.model.items.item import Item
from goldengit.model.items.review import person
from goldengit.model.reply import Reply
from goldengit.model.run import Run
from goldengit.model.words import count, some
from goldengit.scorers.people import is_flip, with_grades
from goldengit.storage import grades as stored_grades
from goldengit.storage.runs import store as runs
from goldengit.storage.workspace import Workspace


@dataclass(frozen=True)
class Ungraded:
    """One output to grade."""

    item: Item
    key: str
    """Names this very output, for `Dataset.grade`."""
    _answer: Answer = field(repr=False)
    _judge: str = field(repr=False)

    @property
    def replies(self) -> list[Reply]:
        """One for each turn, with only what a grade is about."""
        shown = ("output", "tool_calls", "sources")
        return [
            cast(Reply, {k: v for k, v in reply.items() if k in shown})
            for reply in self._answer.trial.replies
        ]

    @property
    def criteria(self) -> list[dict[str, Any]]:
        """Those of the item, and then of each turn."""
        return [{k: v for k, v in step.items() if k in EXPECTATIONS} for step in steps(self.item.fields)]

    def as_json(self) -> dict[str, Any]:
        inputs, replies = self.item.inputs, self.replies
        about = {"id": self.item.id, "key": self.key, "input": inputs if self.item.turns else inputs[0]}
        return {**about, "output": replies[-1]["output"], "replies": replies}


@dataclass(frozen=True)
class GradeQueue:
    """Outputs in a random order. Of two runs, it does not show which gave which."""

    outputs: Sequence[Ungraded]
    done: int
    """How many more would be here, but have their grade."""
    notices: Sequence[str] = ()
    drawn: int = 0
    """The size of the largest random sample that anyone has drawn from these outputs."""
    files: Sequence[str] = ()
    """Where a new draw was noted."""

    def as_json(self) -> dict[str, Any]:
        return {"outputs": [each.as_json() for each in self.outputs], "done": self.done}


@dataclass(frozen=True)
class Wanted:
    """Which outputs to grade."""

    against: str | None = None
    sample: int | None = None
    flips: bool = False
    again: bool = False
    ids: Sequence[str] = ()
    release: bool = False
    disputes: bool = False

    def __post_init__(self) -> None:
        if self.sample is not None and self.sample < 1:
            raise BadInput(f"a sample has at least one output, not {self.sample}")
        if self.sample and (self.flips or self.ids):
            raise BadInput("a sample is drawn at random, so it cannot be narrowed to flips or to named items")
        if self.flips and not self.against:
            raise BadInput("flips are between two runs", Fix("name the other", "--against RUN"))


def with_outputs(workspace: Workspace, ref: str, release: bool) -> Run:
    return runs.load(workspace, runs.resolve(workspace, ref).name, with_outputs=True, held_out=release)


def short_key(answer: Answer) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return f"k{digest([answer.result.id, *answer.key], 15)}"


def queue(
    workspace: Workspace, ref: str, by: str | None, wanted: Wanted
) -> tuple[GradeQueue, Mapping[str, int]]:
    """The second part has the samples that are newly drawn, for the caller to save."""
    found = [
        with_outputs(workspace, each, wanted.release) for each in (wanted.against, ref) if each is not None
    ]
    grades = stored_grades.load(workspace, wanted.release)
    populations = [
        Population.between(found[0], found[1], held_out)
        if wanted.against
        else Population.of(found[0], held_out)
        for held_out in splits(wanted.release)
    ]
    if not (wanted.against or any(each.units for each in populations)):
        raise BadInput(f"{found[0].name} has no output to grade", "record it with an `output` column")
    units = [unit for each in populations for unit in each.shuffled[: wanted.sample]]
    if wanted.flips:
        flipped = _flipped(found[0], found[1], grades)
        units = [
            [each] for run in found for each in answers_in(run, wanted.release) if each.result.id in flipped
        ]
        units.sort(key=lambda unit: (digest([populations[0].identity, unit[0].result.id]), unit[0].key))
    answers = {
        answer.key: answer
        for unit in units
        for answer in sorted(unit, key=lambda each: each.key)
        if answer.key != CRASH
    }
    if unknown := set(wanted.ids) - {answer.result.id for answer in answers.values()}:
        raise BadInput(f"there is no such output of {some(sorted(unknown))} to grade")
    chosen = [each for each in answers.values() if not wanted.ids or each.result.id in wanted.ids]
    due = [each for each in chosen if wanted.ids or _waits(each, grades, by, wanted.again)]
    due = [each for each in due if not wanted.disputes or grades.of(each.key)]
    items = visible_items(workspace, found, wanted.release)
    outputs = [
        Ungraded(items[id], short_key(each), each, _judge_of(each, found))
        for each in due
        if (id := each.result.id) in items
    ]
    notices = []
    if lacking := len(due) - len(outputs):
        notices.append(f"Left out {count(lacking, 'output')} whose item has changed or been held out since")
    drawn = {
        each.identity: wanted.sample
        for each in populations
        if wanted.sample and each.units and wanted.sample > grades.sample_size(each.identity)
    }
    size = grades.sample_size(populations[0].identity)
    return GradeQueue(outputs, len(chosen) - len(due), notices, max(size, wanted.sample or 0)), drawn


def still_waits(workspace: Workspace, output: Ungraded, by: str, again: bool, release: bool) -> bool:
    if held_out_among(workspace, [output._answer]) and not release:
        return False
    return _waits(output._answer, stored_grades.load(workspace, release), by, again)


def held_out_among(workspace: Workspace, answers: Iterable[Answer]) -> set[str]:
    """The ids of the items that were held out in the run, or have been since."""
    results = [answer.result for answer in answers]
    # A queue asks about one item at each step, and need not wait for all the others to be looked at.
    today = workspace.item_alone(results[0].id) if len(results) == 1 else None
    items = {today.id: today} if today else workspace.snapshot().items
    return {each.id for each in results if each.held_out or (each.id in items and items[each.id].held_out)}


def visible_items(workspace: Workspace, found: Iterable[Run], release: bool) -> dict[str, Item]:
    """As the runs scored them, less those that are held out today."""
    today = workspace.snapshot().items
    items = {id: item for run in found for id, item in items_of(workspace, run).items()}
    return {id: item for id, item in items.items() if release or not today.get(id, item).held_out}


def _judge_of(answer: Answer, found: Iterable[Run]) -> str:
    return next(run.judge for run in found if run.results.get(answer.result.id) is answer.result)


def _flipped(old: Run, new: Run, grades: Grades) -> set[str]:
    """As the comparison asks for them."""
    ids = set()
    for id, after in new.results.items():
        if (before := old.results.get(id)) and before.fingerprint == after.fingerprint:
            was, now = (with_grades(each, each.trials, grades) for each in (before, after))
            if is_flip(was, now):
                ids.add(id)
    return ids


def _waits(answer: Answer, grades: Grades, by: str | None, again: bool) -> bool:
    """For a first grade or a third person's; with `again`, for a second opinion."""
    given = grades.of(answer.key)
    if by and any(person(grade.by) == person(by) for grade in given):
        return False
    return bool(given) if again else not grades.verdict(answer.key)
