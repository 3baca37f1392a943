"""Giving grades, under the rules of review."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from goldengit.clients.redaction import Secrets
from goldengit.evaluation.people.queue import Ungraded, held_out_among, short_key
from goldengit.evaluation.people.samples import Answer, answers_in
from goldengit.model.errors import BadInput, Fix, GoldengitError, Refused
from goldengit.model.grades import GRADES, Grades, PassOrFail, Row
from goldengit.model.grouping import grouped
from goldengit.model.held_out import name_of
from goldengit.model.items.review import person, unfit_to_grade
from goldengit.model.run import Run, Trial
from goldengit.model.score import GRADED
from goldengit.model.settings import Settings
from goldengit.model.words import count, did_you_mean, some
from goldengit.scorers.people import by_judge, is_binding
from goldengit.storage import grades as stored_grades
from goldengit.storage import transaction
from goldengit.storage.runs import store as runs
from goldengit.storage.runs.files import spelled
from goldengit.storage.workspace import Workspace

LONGEST_NOTE = 2000


class Given(NamedTuple):
    """One grade that is yet to be saved."""

    answer: Answer
    judge: str
    verdict: PassOrFail
    by: str
    note: str = ""


@dataclass(frozen=True)
class NewGrades:
    """What grading did."""

    ids: Sequence[str]
    """The item of each new grade. One that says what its person had said before is not new."""
    disputed: Sequence[str]
    """Those of them on which people now disagree, and wait for a third."""
    files: Sequence[str]
    """What was written, from the repository root."""
    notices: Sequence[str] = ()
    refused: GoldengitError | None = field(default=None, repr=False)
    """The rows of a file that could not be used, as its `problems`."""

    def as_json(self) -> dict[str, Any]:
        return {"graded": len(self.ids), "ids": self.ids, "disputed": self.disputed, "files": self.files}


def of_queue(output: Ungraded) -> tuple[Answer, str]:
    """With the judge of its run."""
    return output._answer, output._judge


class Outputs:
    """Finds an output by its item in one run, or by its key in any."""

    def __init__(self, workspace: Workspace, run: Run, release: bool) -> None:
        self.run, self._workspace, self._release = run, workspace, release
        self._by_id = grouped(answers_in(run, release), lambda answer: answer.result.id)
        self._by_key: dict[str, tuple[Answer, str]] = {}
        self._unread: list[str] | None = None

    def of_item(self, id: str, trial: int | None = None) -> list[Answer]:
        """Each different output once. `trial` counts from 1."""
        if id not in self.run.results or (self.run.results[id].held_out and not self._release):
            fix = did_you_mean(id, self._by_id, Fix("for a held-out item, include those", "--release"))
            raise BadInput(f"{self.run.name} has no open item {id}", fix)
        numbered = enumerate(self.run.results[id].trials, 1)
        chosen = [each for number, each in numbered if trial in (None, number)]
        found = {each.key: each for each in self._by_id.get(id, ()) if any(each.trial is it for it in chosen)}
        if not found:
            raise BadInput(f"{self.run.name} has no output of {id} to grade")
        return list(found.values())

    def only_one(self, id: str, trial: int | None) -> tuple[Answer, str]:
        """With the run's judge."""
        if len(found := self.of_item(id, trial)) > 1:
            raise BadInput(f"the trials of {id} have different outputs", Fix("say which", "--trial N"))
        return found[0], self.run.judge

    def with_key(self, key: str) -> tuple[Answer, str]:
        """With the judge of its run. A sheet of two runs' outputs names neither run."""
        if self._unread is None:
            self._unread = [
                each.run.name for each in runs.listing(self._workspace) if each.run.name != self.run.name
            ]
            self._learn(self.run)
        while key not in self._by_key and self._unread:
            with suppress(BadInput):
                self._learn(runs.load_with_reasons(self._workspace, self._unread.pop(), self._release))
        if key not in self._by_key:
            raise BadInput(
                f"no run here has an output with the key {key}",
                Fix("make the sheet again or, for held-out items, include those", "--release"),
            )
        return self._by_key[key]

    def _learn(self, run: Run) -> None:
        self._by_key = {
            short_key(answer): (answer, run.judge) for answer in answers_in(run, self._release)
        } | self._by_key


def require_fit(by: str, settings: Settings) -> None:
    if cause := unfit_to_grade(by, settings):
        raise Refused(f"{cause}, so cannot grade", "have someone else grade")


def one_line(note: str) -> str:
    """As it is stored. One that is too long is refused."""
    if len(note := " ".join(note.split())) > LONGEST_NOTE:
        raise BadInput(f"a note has at most {LONGEST_NOTE:,} characters")
    return note


def save(workspace: Workspace, given: Sequence[Given]) -> NewGrades:
    with transaction.locked(workspace.repo):
        settings = workspace.settings_only().settings
        for by in {each.by for each in given}:
            require_fit(by, settings)
        private = held_out_among(workspace, (each.answer for each in given))
        before = stored_grades.load(workspace, bool(private))
        secrets = Secrets(settings.values, workspace.repo.root)
        given = [each._replace(note=_safe(each.note, settings, secrets)) for each in given]
        new = [each for each in given if not _is_known(each, before)]
        writes: dict[str, bytes] = {}
        by_file = grouped(new, lambda each: (each.by, each.answer.result.id in private))
        for (by, held_out), own in by_file.items():
            rows = {
                each.answer.key: row_for(each.answer, each.judge, each.verdict, each.note) for each in own
            }
            writes |= stored_grades.new_file(workspace, by, list(rows.values()), held_out)
        workspace.write(writes)
    after = stored_grades.load(workspace, bool(private))
    disputed = [each.answer.result.id for each in new if not after.verdict(each.answer.key)]
    bound = [
        name_of(each.answer.result) for each in new if each.verdict == "pass" and _is_bound(each.answer.trial)
    ]
    notices = []
    if disputed:
        notices.append(f"People disagree on {count(len(disputed), 'output')}; a third person's grade decides")
    if bound:
        notices.append(f"No grade overrules a forbidden call, an end state or a file check: {some(bound)}")
    return NewGrades([each.answer.result.id for each in new], disputed, list(writes), notices)


def undo(workspace: Workspace, files: Sequence[str]) -> None:
    """Only what was never committed. Any other grade is taken back by grading again."""
    repo, folder = workspace.repo, f"{workspace.folder}/{GRADES}"
    if not files:
        return
    if any(path.rpartition("/")[0] != folder for path in files):
        raise BadInput(f"these are not grades of {workspace.name}")
    if repo.commit() and repo.records("ls-tree", "--name-only", "-z", "HEAD", "--", *files):
        raise Refused("these grades are committed", "grade the outputs again")
    if staged := repo.records("ls-files", "-z", "--", *files):
        repo.git("rm", "--quiet", "--cached", "--force", "--", *staged)
    workspace.write(dict.fromkeys(files))


def row_for(answer: Answer, judge: str, verdict: PassOrFail | None = None, note: str = "") -> Row:
    """What the judge said is kept too: it need not be asked again, and every clone can measure it."""
    trial, said = answer.trial, tuple(by_judge(answer.trial))
    if not (judge and said and trial.verdict in GRADED):
        return Row(answer.result.id, *answer.key, verdict, note)
    judged: PassOrFail = "pass" if trial.verdict == "pass" else "fail"
    return Row(answer.result.id, *answer.key, verdict, note, judge, judged, spelled(Trial(judged, said)))


def _safe(note: str, settings: Settings, secrets: Secrets) -> str:
    """A note goes to git, and may quote an output."""
    if not (note := one_line(note)):
        return ""
    from goldengit.model.privacy.redactor import Redactor

    return Redactor(None, settings.personal_data.allow).text(
        secrets.hide(note.encode(errors="replace").decode())
    )


def _is_known(given: Given, grades: Grades) -> bool:
    own = (grade for grade in grades.of(given.answer.key) if person(grade.by) == person(given.by))
    return any(grade.verdict == given.verdict and given.note in ("", grade.note) for grade in own)


def _is_bound(trial: Trial) -> bool:
    return any(is_binding(score) and score.verdict != "pass" for score in trial.checks)
