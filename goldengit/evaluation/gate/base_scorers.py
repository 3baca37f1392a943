"""The scorers that gate a branch are its base's, with the base's code, so that it cannot weaken them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from time import time

from goldengit.evaluation.gate.base_branch import Base
from goldengit.evaluation.gate.checkout import Checkout
from goldengit.evaluation.grading.declared import Scorers
from goldengit.evaluation.grading.grader import Grader
from goldengit.evaluation.runs.code import Code
from goldengit.evaluation.targets.protocol import Place
from goldengit.model.errors import Fix, Inconclusive
from goldengit.model.words import some
from goldengit.storage.workspace import Workspace


@contextmanager
def scorers_for(workspace: Workspace, base: Base, code: Code, notices: list[str]) -> Iterator[Scorers]:
    """A new one waits for the merge too: one that failed every item on both sides would hide each flip."""
    own = Grader.of(base.own.settings, workspace).scorers
    if not (base.rules and base.commit):
        with own:
            yield own
        return
    commit, theirs = base.commit, Grader.of(base.snapshot.settings, workspace).scorers
    with ExitStack() as cleanup:

        @cache
        def tree() -> Checkout:
            return cleanup.enter_context(Checkout(workspace.repo, commit, code.changed_from(commit), time()))

        def place() -> Place:
            return tree().place if changed else own.place()

        theirs = replace(theirs, tree=base.snapshot.tree, place=place, trusted_items=base.snapshot.items)
        changed = [name for name, pin in theirs.pins.items() if own.pins.get(name) != pin]
        if names := [*changed, *(name for name in own.pins if name not in theirs.pins)]:
            notices.append(
                f"This branch changes scorers ({some(names)}). The base's hold until it is merged."
            )
        with theirs:
            yield theirs
        if tree.cache_info().currsize and (cause := tree().distrust()):
            fix = Fix(
                "change the scorers in a pull request of their own, or trust this work tree",
                "goldengit gate --base HEAD",
            )
            raise Inconclusive(f"the base's scorers cannot be trusted: {cause}", fix)
