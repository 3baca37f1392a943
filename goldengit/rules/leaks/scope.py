"""Which files are scanned, and what a change obliges the scanner to look at again."""

import re
from collections.abc import Iterable, Set

from goldengit.model.globs import matcher
from goldengit.model.item import Item
from goldengit.model.snapshot import DATASETS, Snapshot
from goldengit.rules.proposal import Proposal
from goldengit.rules.waivers import waived

# A dataset's README and dataset.yaml are not among these: they hold the team's text, even a system prompt.
_MAINTAINED = re.compile(
    rf"({DATASETS}/[^/]+)/(?:(?:items|releases)/[^/]+\.yaml|runs/.+|files/.+\.dvc|CHANGELOG\.md)", re.DOTALL
).fullmatch


def scanned(snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    """The paths that are neither goldengit's own nor ignored."""
    is_ignored = matcher(snapshot.settings["held_out.ignore"])
    in_datasets = snapshot.tree.files(DATASETS)
    return [
        path
        for path in paths
        if not ((own := _MAINTAINED(path)) and f"{own[1]}/dataset.yaml" in in_datasets)
        and not is_ignored(path)
        and path.removeprefix(f"{snapshot.folder}/") not in snapshot.pointers
    ]


def all_paths(snapshot: Snapshot) -> list[str]:
    """What git tracks, and what else `bump` would commit from the dataset's folder."""
    return scanned(snapshot, dict.fromkeys([*snapshot.tree.tracked(), *snapshot.tree.files(snapshot.folder)]))


def narrowed(proposal: Proposal) -> tuple[Snapshot, Set[str]] | None:
    """The base and the paths that changed, if all that the change leaves alone keeps its result."""
    base, new, touched = proposal.base, proposal.new, proposal.touched
    if base is None or touched is None or base.problems:
        return None
    if not set(base.settings["held_out.ignore"]) <= set(new.settings["held_out.ignore"]):
        return None
    if not waived(base, "leak") <= waived(new, "leak"):
        return None
    # The files of a dataset that is no longer one become ordinary files.
    if any(path.endswith("/dataset.yaml") and not new.tree.files(path) for path in touched):
        return None
    return base, touched


def only_in(snapshot: Snapshot, other: Snapshot) -> list[Item]:
    """The active items that `other` lacks, or where they are not active or send something else."""
    return [
        item
        for id, item in snapshot.items.items()
        if (twin := other.items.get(id)) is not item
        and item.status == "active"
        and not (twin and twin.status == "active" and (twin.text, twin.files) == (item.text, item.files))
    ]
