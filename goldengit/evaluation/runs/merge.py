"""Joining the shards of one run, which a CI matrix made apart."""

from collections.abc import Sequence
from dataclasses import replace

from goldengit.evaluation.runs.create import identity
from goldengit.evaluation.runs.provenance import ANSWERED_BY, answered_by
from goldengit.model.errors import BadInput, Fix
from goldengit.model.run import Result, Run
from goldengit.storage.runs import store as runs
from goldengit.storage.workspace import Workspace

_SHARED = {
    "digest": "scored different items",
    "commit": "were made at different commits",
    "pins": "have different pins",
    "trials": "have different numbers of trials",
    "release": "do not both include the held-out items",
    "drafts": "do not both include drafts",
}


def merge(workspace: Workspace, names: Sequence[str], name: str | None = None) -> Run:
    """Save the shards as one run. If a shard is missing, the run says how many items it leaves out."""
    shards = [runs.load(workspace, each, with_outputs=True, held_out=True) for each in names]
    # A shard names only the models that happened to answer it.
    models = {name for shard in shards for name in shard.pins.get(ANSWERED_BY, "").split(", ") if name}
    shards = [replace(shard, pins={**shard.pins, **answered_by(models)}) for shard in shards]
    first = shards[0]
    results: dict[str, Result] = {}
    for shard in shards:
        _require_fit(first, shard)
        if not results.keys().isdisjoint(shard.results):
            raise BadInput(f"{shard.name} repeats items of another shard", "give each shard once")
        results |= shard.results
    name, created = identity(workspace, name)
    run = replace(
        first,
        name=name,
        created=created,
        dirty=any(shard.dirty for shard in shards),
        results=dict(sorted(results.items())),
        retried_alone=sum(shard.retried_alone for shard in shards),
        crashes_retried=sum(shard.crashes_retried for shard in shards),
        left_out=_size(first) - len(results),
    )
    runs.save(workspace, run)
    return run


def _require_fit(first: Run, shard: Run) -> None:
    if not shard.finished:
        raise BadInput(
            f"{shard.name} is unfinished", Fix("finish it", f"goldengit run --resume {shard.name}")
        )
    if first.code and shard.code and not first.has_code_of(shard):
        raise BadInput(
            f"{first.name} and {shard.name} scored different code", "merge only the shards of one run"
        )
    if shard.sealed:
        raise BadInput(f"the held-out results of {shard.name} are missing", "copy all of the shard's files")
    differences = [text for field, text in _SHARED.items() if getattr(first, field) != getattr(shard, field)]
    if differences or _size(first) != _size(shard):
        cause = differences[0] if differences else _SHARED["digest"]
        raise BadInput(f"{first.name} and {shard.name} {cause}", "merge only the shards of one run")


def _size(run: Run) -> int:
    return len(run.results) + run.left_out
