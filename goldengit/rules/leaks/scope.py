"""Which files are scanned, and which must be scanned again after a change."""

import re
from collections.abc import Iterable, Iterator, Set
from functools import cache, partial
from itertools import filterfalse

from goldengit.model.items.item import Item
from goldengit.model.parsing.globs import matcher, may_match_more
from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import DATASETS, Files
from goldengit.rules.context import RuleContext

# A dataset's README and dataset.yaml are not among these: they hold the team's text, even a system prompt.
_MAINTAINED = re.compile(
    rf"({DATASETS}/[^/]+)/(?:(?:items|releases)/[^/]+\.yaml|files/.+\.dvc|CHANGELOG\.md"
    r"|grades/[^/]+\.held-out\.yaml\.dvc"
    r"|runs/(?:baselines\.yaml|local/report\.html|(?:local/)?[^/]+\.(?:outputs|held-out|journal)\.jsonl(?:\.dvc)?))",
    re.DOTALL,
).fullmatch
_RUN_RECORD = re.compile(rf"{DATASETS}/[^/]+/runs/(?:local/)?[^/]+\.json").fullmatch


def without_runs(files: Files) -> Files:
    """A run's record may have any name, so only its start tells it from another JSON file in `runs/`."""
    for path, pieces in files:
        yield path, _unless_run(pieces) if _RUN_RECORD(path) else pieces


def _unless_run(pieces: Iterator[bytes]) -> Iterator[bytes]:
    if not re.match(rb'\{\s*"format": ?\d+,\s*"name":', first := next(pieces, b"")):
        yield first
        yield from pieces


def foreign(snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    """The paths that goldengit does not maintain, for this dataset or another."""
    in_datasets = cache(partial(snapshot.tree.files, DATASETS, "/dataset.yaml"))
    attachments = {f"{snapshot.folder}/{path}" for path in snapshot.pointers}

    @cache
    def is_dataset(folder: str) -> bool:
        return folder == snapshot.folder or f"{folder}/dataset.yaml" in in_datasets()

    return [
        path
        for path in paths
        if not ((own := _MAINTAINED(path)) and is_dataset(own[1])) and path not in attachments
    ]


def scanned(snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    return list(filterfalse(matcher(snapshot.settings.held_out.ignore), foreign(snapshot, paths)))


def all_paths(snapshot: Snapshot) -> list[str]:
    """What git tracks, and what else `bump` would commit from the dataset's folder."""
    return scanned(snapshot, dict.fromkeys([*snapshot.tree.tracked(), *snapshot.tree.files(snapshot.folder)]))


def narrowed(context: RuleContext) -> tuple[Snapshot, Set[str]] | None:
    """The base and the paths that changed, if all that the change leaves alone keeps its result."""
    base, new, touched = context.base, context.new, context.touched
    if base is None or touched is None or base.problems:
        return None
    if may_match_more(new.settings.held_out.ignore, base.settings.held_out.ignore):
        return None
    if not base.settings.waived("leak") <= new.settings.waived("leak"):
        return None
    # The files of a dataset that is no longer one become ordinary files.
    if any(path.endswith("/dataset.yaml") and not new.tree.files(path) for path in touched):
        return None
    return base, touched


def only_in(snapshot: Snapshot, other: Snapshot) -> list[Item]:
    """The guarded items that `other` does not guard, or where they differ in input or split."""
    twins = {item.id: item for item in other.guarded}
    return [
        item
        for item in snapshot.guarded
        if (twin := twins.get(item.id)) is not item and not (twin and _sought(twin) == _sought(item))
    ]


def _sought(item: Item) -> object:
    return item.text, item.files, item.held_out
