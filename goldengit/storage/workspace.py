"""One dataset's place in a repository: the handle that every operation takes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from goldengit.model.errors import BadInput, Fix
from goldengit.model.items.item import Item
from goldengit.model.snapshot import Snapshot, folder_of
from goldengit.model.tree import DATASETS
from goldengit.model.words import did_you_mean, some
from goldengit.storage import transaction
from goldengit.storage.git import history
from goldengit.storage.git.repository import Repository
from goldengit.storage.git.trees import GitTree, WorkTree
from goldengit.storage.loader import load, load_part, reload


@dataclass(frozen=True)
class Workspace:
    repo: Repository
    name: str
    _read: dict[str | None, Snapshot] = field(default_factory=dict, init=False, repr=False, compare=False)
    """The last snapshot of the work tree, and of each version that was asked for."""
    _committed: dict[str, tuple[Snapshot, Snapshot]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    """The last answer of `committed`, by its commit, after the snapshot whose items it shares."""

    @classmethod
    def find(
        cls, name: str | None = None, start: str | os.PathLike[str] = ".", hints: Sequence[str] = ()
    ) -> "Workspace":
        """The dataset of that name, else the only one, the one around `start`, or the one `hints` point to.

        A hint is an item id or a tag that the user typed.
        """
        repo = Repository.around(start)
        transaction.recover(repo)
        datasets, names = repo.root / DATASETS, names_in(repo)
        if not names:
            raise BadInput("this repository has no dataset", Fix("start one", "goldengit init NAME"))
        if name is not None:
            if name not in names:
                raise BadInput(f"there is no dataset {name}", did_you_mean(name, names, f"try {some(names)}"))
            return cls(repo, name)
        here = Path(start).resolve()
        for candidates in (
            names,
            [each for each in names if here.is_relative_to(datasets / each)],
            [each for each in names if any(_points_to(datasets / each, hint) for hint in hints)],
        ):
            if len(candidates) == 1:
                return cls(repo, candidates[0])
        raise BadInput(f"this repository has several datasets: {some(names)}", Fix("pick one", "-d NAME"))

    @property
    def folder(self) -> str:
        """From the repository root."""
        return folder_of(self.name)

    @property
    def path(self) -> Path:
        return self.repo.root / self.folder

    def snapshot(self, at: str | None = None) -> Snapshot:
        """The dataset in the work tree, or at a released version. A broken file is an error.

        Asking again reads only the files that have changed.
        """
        if at is not None and at in self._read:
            return self._read[at]
        transaction.recover(self.repo)
        tree, earlier = WorkTree(self.repo), self._read.get(None)
        current = self._read[None] = reload(earlier, tree) if earlier else load(tree, self.name)
        if at is None:
            return current.whole()
        self._read[at] = history.snapshot_at(self.repo, current, current.release(at)).whole()
        return self._read[at]

    def without_items(self) -> Snapshot:
        """The work tree's settings, pointers and records, without the cost of reading the items."""
        return load(WorkTree(self.repo), self.name, items=False).whole()

    def settings_only(self) -> Snapshot:
        """The work tree's settings, at the cost of one file."""
        start = Snapshot(self.name, WorkTree(self.repo))
        return load_part(start, {start.settings_path}).whole()

    def item_alone(self, id: str) -> Item | None:
        """An item of the work tree, at the cost of one file; None if that file does not give it."""
        start = Snapshot(self.name, WorkTree(self.repo))
        return load_part(start, {f"{self.folder}/items/{id}.yaml"}).items.get(id)

    def committed(self, like: Snapshot, ref: str = "HEAD") -> Snapshot | None:
        """The dataset at a commit; None if there is no such commit."""
        if not (commit := self.repo.commit(ref)):
            return None
        if not (last := self._committed.get(commit)) or last[0].items is not like.items:
            self._committed.clear()
            last = self._committed[commit] = like, load(GitTree(self.repo, commit), self.name, like)
        return last[1]

    @contextmanager
    def changing(self) -> Iterator[Snapshot]:
        """The work tree's snapshot, which no other command can outdate until the block ends."""
        with transaction.locked(self.repo):
            # Read anew, since a caller may have altered the fields of an item that it was given.
            yield load(WorkTree(self.repo), self.name).whole()

    def write(self, writes: transaction.Writes) -> None:
        transaction.write(self.repo, writes)


def names_in(repo: Repository) -> list[str]:
    """The datasets of the work tree."""
    return sorted(path.parent.name for path in (repo.root / DATASETS).glob("*/dataset.yaml"))


def _points_to(folder: Path, hint: str) -> bool:
    return hint.startswith(f"{folder.name}/") or os.path.isfile(folder / "items" / f"{hint}.yaml")
