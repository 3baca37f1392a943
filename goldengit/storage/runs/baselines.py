"""Which runs are baselines, and which may become one."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from goldengit.model.decisions import BASELINES, BASELINES_FORMAT, Baseline, read_baselines
from goldengit.model.errors import Fix, Refused
from goldengit.model.run import Run, Tally
from goldengit.model.tree import Tree
from goldengit.model.words import count
from goldengit.storage.loader import MAX_RECORD_BYTES

RUN_WHOLE = Fix("run without filters, or join the shards", "goldengit runs merge")
_HEADER = "# Written by `--baseline`, oldest first. The last is the baseline.\n"


def release_first(version: object) -> Fix:
    older = f"score version {version} itself, or " if version else ""
    return Fix(f"{older}release the items first", "goldengit bump")


def entries(tree: Tree, folder: str) -> list[Baseline]:
    """The baselines of the dataset in a folder, oldest first."""
    for path, source in tree.read([f"{folder}/{BASELINES}"], MAX_RECORD_BYTES):
        return read_baselines(source, path)
    return []


def file_of(listed: Sequence[Baseline]) -> bytes:
    # One a line, so that two branches that each add a baseline conflict, as they should.
    rows = ({key: value for key, value in asdict(each).items() if value} for each in listed)
    lines = "".join(f"- {json.dumps(row, ensure_ascii=False)}\n" for row in rows)
    return f"{_HEADER}format: {BASELINES_FORMAT}\nbaselines:\n{lines}".encode()


def require_eligible(run: Run) -> None:
    """What can be known before the first trial, so that a long run is not wasted."""
    if run.drafts:
        raise Refused("a run with drafts cannot be a baseline", "review them, or leave them out")
    if not run.released:
        cause = f"the items differ from {run.version}" if run.version else "the dataset has no release"
        raise Refused(f"{cause}, so this run cannot be a baseline", release_first(run.version))
    if "edited" in run.pins:
        raise Refused(
            f"{run.pins['edited']} while {run.name} ran, so it cannot be a baseline", "make a new run"
        )
    if run.left_out:
        raise Refused(
            f"a run that leaves out {count(run.left_out, 'item')} cannot be a baseline",
            RUN_WHOLE,
        )


def require_covered(run: Run, share: float) -> None:
    for split, tally in (("", Tally.of(run.split(held_out=False))), ("held-out ", run.held_out_tally)):
        if not tally.covers(share):
            raise Refused(
                f"{run.name} has verdicts for {tally.covered:,} of {count(tally.items, split + 'item')}, "
                f"and a baseline needs {share * 100:g}%",
                Fix(
                    "if items were added since, make a new run; otherwise see what is unverified",
                    f"goldengit runs show {run.name}",
                ),
            )
