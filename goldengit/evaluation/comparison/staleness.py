"""Whether stored scores, or what was made of them, are out of date. No scorer or judge is run."""

import os
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from goldengit.evaluation.grading.declared import Scorers
from goldengit.evaluation.grading.grader import Grader
from goldengit.evaluation.grading.regrade import items_of
from goldengit.model.errors import BadInput
from goldengit.model.run import Run
from goldengit.storage.workspace import Workspace


def outdated(workspace: Workspace, runs: Sequence[Run]) -> list[str]:
    """The runs whose outputs a comparison would first grade again."""
    scorers = Grader.of(workspace.without_items().settings, workspace).scorers
    newest = max(runs, key=lambda run: run.created)

    def has_other_scorers(run: Run) -> bool:
        has_any = scorers.settings or any(each.declared for each in run.results.values())
        if has_any and _pins(scorers) is None:
            return True
        items = items_of(workspace, run) if has_any else {}
        return any(scorers.pins_of(item) != run.results[id].declared for id, item in items.items())

    def has_other_rules(run: Run) -> bool:
        both = ((each, newest.results.get(id)) for id, each in run.results.items() if run is not newest)
        return any(
            own.graded_otherwise(other)
            for own, other in both
            if other
            and (own.fingerprint, own.judge, own.declared) == (other.fingerprint, other.judge, other.declared)
        )

    return [run.name for run in runs if has_other_scorers(run) or has_other_rules(run)]


def stamp(workspace: Workspace, names: Sequence[str]) -> Hashable:
    """A review changes nothing that a run's figures rest on, so of an item only these parts count."""
    snapshot = workspace.snapshot()
    scorers = Grader.of(snapshot.settings, workspace).scorers
    chooses = any(each.where for each in scorers.settings.values())
    items = tuple(
        (id, item.fingerprint, item.held_out, chooses and tuple(scorers.of(item)))
        for id, item in snapshot.items.items()
    )
    return hash(items), _pins(scorers), frozenset(_files(workspace.path, names))


def _pins(scorers: Scorers) -> tuple[tuple[str, str], ...] | None:
    """None if a scorer's files are not in this clone. Stored scores can be shown all the same."""
    with suppress(BadInput):
        return tuple(scorers.pins.items())
    return None


def _files(root: Path, names: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """All of the dataset's files but its items, their attachments, and those of other runs."""
    of_runs, own = {root / "runs", root / "runs" / "local"}, tuple(f"{name}." for name in names)
    for folder, folders, files in os.walk(root):
        if Path(folder) == root:
            folders[:] = set(folders) - {"items", "files"}
        is_narrowed = own and Path(folder) in of_runs
        for file in (each for each in files if not is_narrowed or each.startswith(own)):
            with suppress(FileNotFoundError):
                found = os.stat(path := os.path.join(folder, file))
                yield path, found.st_mtime_ns, found.st_size
