"""All that the audit reads, gathered once, and how a finding is made from it."""

import shlex
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

from goldengit.dataset.audit.finding import AuditFinding
from goldengit.dataset.audit.item_history import ItemHistory, RunCounts, counts_of, item_history
from goldengit.dataset.audit.watched_files import WatchedSlice, watches
from goldengit.model.errors import Fix
from goldengit.model.finding import Level
from goldengit.model.grades import Grades
from goldengit.model.grouping import grouped
from goldengit.model.held_out import withheld
from goldengit.model.items.by_input import by_input
from goldengit.model.items.fields import is_attachment
from goldengit.model.items.item import Item, as_text
from goldengit.model.run import Run
from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import DATASETS
from goldengit.scorers.normalise import fold
from goldengit.scorers.people import overruled
from goldengit.storage import grades as stored_grades
from goldengit.storage.runs import store
from goldengit.storage.workspace import Workspace

WINDOW = 20
"""How many kept runs count. What an item did before that no longer describes it."""


@dataclass(frozen=True)
class AuditContext:
    snapshot: Snapshot
    today: date
    runs: Sequence[Run]
    """The latest kept runs, oldest first."""
    baseline: Run | None
    watches: Sequence[WatchedSlice]
    has_other_datasets: bool
    """Whether the repository holds other datasets, so that a command has to name this one."""
    grades: Grades

    @cached_property
    def unretired(self) -> list[Item]:
        """Drafts too: a mistake is cheapest to fix before the review."""
        return [item for item in self.snapshot.items.values() if item.status != "retired"]

    @cached_property
    def slices(self) -> Mapping[str, Sequence[Item]]:
        """The active items, by slice."""
        return dict(sorted(grouped(self.snapshot.active, lambda item: item.slice).items()))

    @cached_property
    def questions(self) -> Mapping[Hashable, Mapping[str, Sequence[Item]]]:
        """The unretired items, by their profile, language and attachments, and then by their words."""
        return {key: by_input(items, _words) for key, items in grouped(self.unretired, _other_inputs).items()}

    @cached_property
    def counts(self) -> list[RunCounts]:
        """For each of the runs."""
        return [counts_of(run) for run in self.runs]

    @cached_property
    def history(self) -> ItemHistory:
        return item_history(self.snapshot, self.counts)

    def command(self, *words: str) -> str:
        dataset = ("-d", self.snapshot.name) if self.has_other_datasets else ()
        return shlex.join(("goldengit", *dataset, *words))

    def fix(self, advice: str, *words: str) -> Fix:
        return Fix(advice, self.command(*words))

    def fix_by_adding(self, advice: str, slice: str, *flags: str) -> Fix:
        return self.fix(advice, "add", *(("--slice", slice) if slice else ()), *flags, "--input", "TEXT")

    def about_slices(self, rule: str, message: str, fix: str, slices: Iterable[str], at: str) -> AuditFinding:
        return replace(self.finding(rule, "medium", message, fix, at=at), slices=list(filter(None, slices)))

    def finding(
        self, rule: str, risk: str, message: str, fix: str, items: Sequence[Item] = (), at: str = "id"
    ) -> AuditFinding:
        """A finding on the field `at` of its only item, else on the setting `at`."""
        id, path = None, self.snapshot.settings_path
        if len(items) == 1:
            place = items[0].finding(rule, at, message)
            id, path, line = place.item, place.path, place.line
        else:
            line = 1 if items else self.snapshot.settings.line(at)
        level: Level = "error" if risk == "high" else "warning"
        return AuditFinding(rule, path, message, fix, id, line, level, risk, withheld(items))


def gather(workspace: Workspace, snapshot: Snapshot, runs: Sequence[Run] | None) -> AuditContext:
    if runs is None:
        kept = [each.run.name for each in store.listing(workspace) if each.kept]
        runs = [_kept(workspace, snapshot, name) for name in kept[-WINDOW:]]
    baseline = None
    for name in store.baseline_names(workspace)[-1:]:
        baseline = next((run for run in runs if run.name == name), None) or _kept(workspace, snapshot, name)
    datasets = list((workspace.repo.root / DATASETS).glob("*/dataset.yaml"))
    found = watches(workspace.repo, snapshot)
    grades = stored_grades.load(workspace)
    runs, baseline = (
        [overruled(run, grades) for run in runs[-WINDOW:]],
        baseline and overruled(baseline, grades),
    )
    return AuditContext(snapshot, date.today(), runs, baseline, found, len(datasets) > 1, grades)


def _words(inputs: list[Any]) -> str:
    """Punctuation counts here, since 2+2 and 2-2 are two questions."""
    return fold("\n".join(as_text(value) for value in inputs if not is_attachment(value)))


def _other_inputs(item: Item) -> Hashable:
    files = sorted(item.files.get(path, path) for path in item.attachments)
    return item.profile, item.language, *files


def _kept(workspace: Workspace, snapshot: Snapshot, name: str) -> Run:
    return store.load_kept(workspace, snapshot.tree, name, with_outputs=False, held_out=False)
