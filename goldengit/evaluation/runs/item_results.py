"""One item's results across the saved runs."""

from dataclasses import dataclass
from functools import lru_cache

from goldengit.model.items.fingerprint import input_hash
from goldengit.model.items.item import Item
from goldengit.model.run import Listed, Result, Run
from goldengit.storage.runs import store
from goldengit.storage.workspace import Workspace

MOST_RUNS = 20


@dataclass(frozen=True)
class PastResult:
    """An item's result in one run."""

    listed: Listed
    result: Result
    same_input: bool
    """Whether the item then asked what it asks now, so that its criteria can be tried on these replies."""
    same_criteria: bool


def results_of(workspace: Workspace, item: Item) -> list[PastResult]:
    """Newest first. Which held-out item had which result is private."""
    found = []
    for listed in [] if item.held_out else store.listing(workspace)[: -MOST_RUNS - 1 : -1]:
        run = listed.run
        result = _loaded(workspace, run.name, run.created, listed.open).results.get(item.id)
        if result and not result.held_out:
            same_input = input_hash(result.fingerprint) == input_hash(item.fingerprint)
            found.append(PastResult(listed, result, same_input, result.fingerprint == item.fingerprint))
    return found


@lru_cache(MOST_RUNS)
def _loaded(workspace: Workspace, name: str, *identity: object) -> Run:
    """`identity` differs once the name stands for another run, or the run has gone on."""
    return store.load_with_reasons(workspace, name)
