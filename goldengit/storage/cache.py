"""The index: files in the git directory that hold what can be worked out again, and may be deleted.

A file that is damaged, or that other code wrote, reads as absent. A clone that is read-only goes without.
"""

import marshal
import os
import sys
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from typing import Any
from zlib import crc32

_CHECKSUM = 4
# The code that decides what the files hold. An upgrade must not be answered from what its predecessor saw.
_WRITERS = (
    *("model", "model/items", "model/parsing", "model/parsing/schemas", "model/releases"),
    *("formats/contents", "storage", "rules", "rules/leaks", "dataset/index"),
)
_ABANDONED_SECONDS = 3600


class Cache:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def load(self, name: str) -> Any:
        """None if there is no such value."""
        with suppress(OSError):
            with open(f"{self._folder}/{name}", "rb") as file:
                checksum, content = file.read(_CHECKSUM), file.read(os.fstat(file.fileno()).st_size)
            if checksum == _checksum(content, name):
                return marshal.loads(content)
            self.remove(name)
        return None

    def save(self, name: str, value: Any) -> None:
        content = marshal.dumps(value)
        self._write(name, [_checksum(content, name), content])

    def load_pages(self, name: str, size: int, numbers: Iterable[int]) -> dict[int, bytes] | None:
        """Some pages of a file that is too large to read whole. None unless all of them are intact."""
        pages = {}
        try:
            with open(f"{self._folder}/{name}", "rb", buffering=0) as file:
                for number in numbers:
                    file.seek(number * (_CHECKSUM + size))
                    stored = file.read(_CHECKSUM + size)
                    pages[number] = stored[_CHECKSUM:]
                    if stored[:_CHECKSUM] != _checksum(pages[number], f"{name} {number}"):
                        return None
        except OSError:
            return None
        return pages

    def save_pages(self, name: str, pages: Iterable[bytes]) -> None:
        self._write(name, (_checksum(page, f"{name} {n}") + page for n, page in enumerate(pages)))

    def remove(self, name: str) -> None:
        with suppress(OSError):
            os.unlink(f"{self._folder}/{name}")

    def remove_abandoned(self, prefix: str, in_use: Collection[str]) -> None:
        """What a process left that was killed, or that lost a race."""
        with suppress(OSError):
            for entry in list(os.scandir(self._folder)):
                is_ours = entry.name.startswith(prefix) and entry.name not in in_use
                if is_ours and time.time() - entry.stat().st_mtime > _ABANDONED_SECONDS:
                    self.remove(entry.name)

    def _write(self, name: str, pieces: Iterable[bytes]) -> None:
        """Of two processes that write at once, one wins, and a reader sees one file or the other."""
        temporary = f"unfinished.{os.urandom(8).hex()}"
        try:
            os.makedirs(self._folder, exist_ok=True)
            with open(f"{self._folder}/{temporary}", "wb") as file:
                file.writelines(pieces)
            os.replace(f"{self._folder}/{temporary}", f"{self._folder}/{name}")
        except OSError:
            self.remove(temporary)
        self.remove_abandoned("unfinished.", ())


def _checksum(content: bytes, place: str) -> bytes:
    return crc32(content, crc32(os.fsencode(place), _code())).to_bytes(_CHECKSUM)


@cache
def _code() -> int:
    package, checksum = os.path.dirname(os.path.dirname(__file__)), crc32(sys.version.encode())
    for folder in _WRITERS:
        for name in sorted(os.listdir(f"{package}/{folder}")):
            if name.endswith((".py", ".json")):
                with open(f"{package}/{folder}/{name}", "rb", buffering=0) as file:
                    checksum = crc32(file.read(), checksum)
    return checksum
