"""What a snapshot is read from: the work tree, the index or a commit. `store` has the implementations."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Protocol


class Tree(Protocol):
    """The files of a repository. Paths start at its root and use forward slashes."""

    def files(self, folder: str) -> Mapping[str, bool]:
        """Each file under a folder, and whether it is a link. A work tree adds untracked files."""

    def tracked(self) -> list[str]:
        """Every path that git tracks."""

    def changed_since(self, commit: "Tree") -> Set[str]:
        """The paths that were added, changed or removed since a commit's tree."""

    def read(self, paths: Iterable[str], limit: int) -> Iterator[tuple[str, bytes]]:
        """Up to `limit` bytes of each file. Links and absent files are left out."""

    def stream(self, paths: Iterable[str]) -> Iterator[tuple[str, Iterator[bytes]]]:
        """Each file in pieces of at most 1 MiB, which are valid until the next file is taken."""
