"""Files that git does not hold, read where they lie."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path

from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import Files
from goldengit.storage.cache import Cache
from goldengit.storage.git.blobs import PIECE
from goldengit.storage.stamps import Stamp, stamp

_WORTH_SAVING = 5_000_000
"""Bytes that were hashed."""


class LocalDisk:
    """Paths start at `root`, unless they are absolute. Links are followed, since DVC may check out links."""

    def __init__(self, root: Path, cache: Cache | None = None) -> None:
        """With a cache, a file that has not changed since an earlier command is not hashed again."""
        self.root, self._cache = root, cache
        self._unsaved_bytes = 0

    def sizes(self, path: str) -> dict[str, int]:
        return dict(self._walk(path, set()))

    def stream(self, paths: Iterable[str]) -> Files:
        for path in paths:
            with (self.root / path).open("rb") as file:
                yield path, iter(partial(file.read, PIECE), b"")

    def md5(self, path: str) -> str:
        with (self.root / path).open("rb") as file:
            now, (then, md5) = stamp(os.fstat(file.fileno())), self._hashes.get(path, (None, ""))
            if now is None or now != then:
                md5 = hashlib.file_digest(file, partial(hashlib.md5, usedforsecurity=False)).hexdigest()
                self._hashes[path] = now, md5
                self._unsaved_bytes += file.tell()
        return md5

    def save_hashes(self) -> None:
        if self._cache and self._unsaved_bytes >= _WORTH_SAVING:
            self._unsaved_bytes = 0
            self._cache.save(
                "md5", {at: each for at, each in self._hashes.items() if (self.root / at).exists()}
            )

    @cached_property
    def _hashes(self) -> dict[str, tuple[Stamp | None, str]]:
        return (self._cache and self._cache.load("md5")) or {}

    def in_cache(self, md5: str) -> str | None:
        if not re.fullmatch(r"[0-9a-f]{32}(\.dir)?", md5):
            return None
        places = (
            cache / layout / md5[:2] / md5[2:] for cache in self._caches for layout in ("files/md5", "")
        )
        return next((str(at) for at in places if at.is_file() and self.md5(str(at)) == md5[:32]), None)

    @cached_property
    def _caches(self) -> list[Path]:
        """Asking DVC would take a second, and its lock."""
        folder = self.root / ".dvc"
        configs = (file.read_text("utf-8", "replace") for file in sorted(folder.glob("config*")))
        setting = r"""(?m)^\[cache\][^\[]*?^\s*dir\s*=\s*["']?(.+?)["']?\s*$"""
        return [folder / "cache", *(folder / at for config in configs for at in re.findall(setting, config))]

    def name(self, path: Path) -> str:
        """What findings and waivers call a path that the user typed."""
        full = Path(os.path.abspath(path))
        return (full.relative_to(self.root) if full.is_relative_to(self.root) else full).as_posix()

    def _walk(self, path: str, seen: set[Path]) -> Iterator[tuple[str, int]]:
        place = self.root / path
        if place.is_file():
            yield path, place.stat().st_size
        elif place.is_dir() and (real := place.resolve()) not in seen:
            seen.add(real)
            for name in sorted(set(os.listdir(place)) - {".git", ".dvc"}):
                yield from self._walk(Path(path, name).as_posix(), seen)


def edited_in_place(disk: LocalDisk, snapshot: Snapshot) -> dict[str, list[str]]:
    """The attachments whose file holds bytes that DVC has never been given, each with its items."""
    edited = {}
    for path, pointer in snapshot.pointers.items():
        file = f"{snapshot.folder}/{path}"
        if (disk.root / file).is_file() and (md5 := disk.md5(file)) != pointer.md5 and not disk.in_cache(md5):
            ids = [
                id for id, item in snapshot.items.items() if path in item.files and item.status != "retired"
            ]
            edited[file] = ids
    disk.save_hashes()
    return {file: ids for file, ids in edited.items() if ids}
