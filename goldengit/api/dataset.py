"""`Dataset`, and the functions that need none yet."""

import os
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goldengit.api.audit import Health
from goldengit.api.comparisons import Comparisons
from goldengit.api.exchange import Exchange
from goldengit.api.grades import Grading
from goldengit.api.items import Items
from goldengit.api.queries import Queries
from goldengit.api.releases import Releases
from goldengit.api.reviews import Reviews
from goldengit.api.submitting import Submitting
from goldengit.api.trying import Trying
from goldengit.model.errors import BadInput, Refused
from goldengit.model.items.fields import ITEM_SCHEMA
from goldengit.model.settings import SETTINGS_SCHEMA
from goldengit.storage.git.repository import Repository
from goldengit.storage.workspace import Workspace

if TYPE_CHECKING:
    from goldengit.dataset.ci_workflow import Workflow


class Dataset(Queries, Items, Reviews, Releases, Comparisons, Exchange, Grading, Health, Trying, Submitting):
    """One dataset, with a method for each command. `by` is who acts, and defaults to git's user name.

    Each call sees the files as they are now, and reads again only those that have changed, so keep one
    `Dataset` for many calls. A method that changes a held-out item returns only its labels.
    """


def open_dataset(
    name: str | None = None,
    *,
    at: str | None = None,
    path: str | os.PathLike[str] = ".",
    hints: Sequence[str] = (),
) -> Dataset:
    """A dataset of the repository around `path`: as it is in the work tree, or at a released version.

    The default is the only dataset, the one around `path`, or the one with an id or tag in `hints`.

        dataset = goldengit.open_dataset("support", at="1.0.0")
    """
    workspace = Workspace.find(name, path, [*hints, at] if at else hints)
    if at is not None:
        workspace.without_items().release(at)
    return Dataset(workspace, at)


def init(name: str, *, path: str | os.PathLike[str] = ".") -> Dataset:
    """Start a dataset in the repository around `path`, set DVC up, and install the hooks. It commits nothing.

    dataset = goldengit.init("support")
    """
    from goldengit.dataset.init import init

    return Dataset(init(Repository.around(path), name))


def init_ci(host: str, *, path: str | os.PathLike[str] = ".") -> "Workflow":
    """Write the workflow that gates every dataset on `github` or `gitlab`. It never overwrites a file.

    print(*goldengit.init_ci("github").next_steps)
    """
    from goldengit.dataset.ci_workflow import write_workflow

    return write_workflow(Repository.around(path), host)


def install_hooks(*, path: str | os.PathLike[str] = ".") -> Path:
    """Install the git hooks in a clone, and return their folder. A hook that is there keeps running."""
    from goldengit.storage.git import hooks

    repo = Repository.around(path)
    folder = hooks.install(repo)
    if warning := hooks.inactive(repo):
        raise Refused(f"nothing was installed in {folder}", warning.fix)
    return folder


def schema(kind: str = "item") -> dict[str, Any]:
    """The JSON Schema of an `item`, or of a `dataset`'s settings."""
    if kind not in ("item", "dataset"):
        raise BadInput(f"there is no schema {kind}", "the schemas are item and dataset")
    return deepcopy((ITEM_SCHEMA if kind == "item" else SETTINGS_SCHEMA).root)
