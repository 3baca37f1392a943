"""What a snapshot is read from: the work tree, the index or a commit. `storage` has the implementations."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Protocol

from goldengit.model.errors import Fix

DATASETS = "datasets"
"""The folder at a repository's root that holds its datasets."""

Files = Iterable[tuple[str, Iterator[bytes]]]
"""Paths, each with its bytes in pieces of at most 1 MiB, which are valid until the next file is taken."""


class Unreadable(Exception):
    """Raised in the place of a file's next piece."""

    def __init__(self, why: str, fix: Fix | None = None, is_document: bool = True) -> None:
        self.why = why
        self.fix = fix or Fix("save it in a form that can be read")
        self.is_document = is_document
        """Whether it is or may be text, an archive, a table or a document, as opposed to other data."""


class Absent(Unreadable):
    """The bytes are not here, so only the file's name tells what it is."""


def absent(why: str, fix: Fix) -> Iterator[bytes]:
    yield from ()
    raise Absent(why, fix)


class Tree(Protocol):
    """The files of a repository. Paths start at its root and use forward slashes."""

    cache_folder: str
    """Where `storage` may keep what it can work out again."""

    def files(self, folder: str, suffix: str = "") -> Mapping[str, bool]:
        """Each file under a folder, and whether it is a link. A work tree adds untracked files."""

    def among(self, paths: Iterable[str]) -> Mapping[str, bool]:
        """The same for those of the paths that are files."""

    def tracked(self) -> list[str]:
        """Every path that git tracks."""

    def changed_since(self, commit: "Tree", folder: str = ".") -> Set[str]:
        """The paths that were added, changed or removed since a commit's tree: at least those in `folder`.

        A work tree can also be compared with itself as it was read earlier.
        """

    def read(self, paths: Iterable[str], limit: int) -> Iterator[tuple[str, bytes]]:
        """Up to `limit` bytes of each file. Links and absent files are left out."""

    def contents(self, paths: Iterable[str]) -> Files:
        """Each file as a full checkout has it, Git LFS included. Links are left out."""


class Disk(Protocol):
    """Files that git does not hold, such as DVC's data, by their path from the repository root."""

    def sizes(self, path: str) -> Mapping[str, int]:
        """The size of the file, or of each file under the folder. Empty if there is neither."""

    def stream(self, paths: Iterable[str]) -> Files: ...

    def md5(self, path: str) -> str: ...

    def in_cache(self, md5: str) -> str | None:
        """The path of an intact object in DVC's cache."""
