"""The judge's verdicts, in the git directory, so that none is paid for twice. The file may be deleted.

A verdict may quote its item, and an item may be held out at any time. So each is stored under a hash of its
request, and scrambled with another: only somebody who has the item and the output can find it or read it.
"""

import json
import os
import sqlite3
import threading
import time
from contextlib import closing, suppress
from hashlib import sha256, shake_256
from typing import Any

from goldengit.storage.git.repository import Repository

MOST_VERDICTS = 100_000
LONGEST_BYTES = 4_000
SIGNATURE_SECONDS = 3600
"""For so long after a reply, the same model is taken to stand behind the judge's name."""
_SALT = 16


class VerdictCache:
    def __init__(self, repo: Repository) -> None:
        self._file, self._lock = repo.common_dir / "goldengit" / "verdicts.sqlite", threading.Lock()

    def get(self, request: bytes) -> tuple[str, str] | None:
        """Who answered, and what."""
        for (stored,) in self._execute("SELECT value FROM verdicts WHERE key = ?", _key(request)):
            with suppress(ValueError, TypeError):
                salt, content = stored[:_SALT], stored[_SALT:]
                content = _scrambled(content, request, salt)
                if sha256(content[_SALT:]).digest()[:_SALT] == content[:_SALT]:
                    by, text = json.loads(content[_SALT:])
                    return by, text
        return None

    def put(self, request: bytes, by: str, text: str) -> None:
        salt, content = os.urandom(_SALT), json.dumps([by, text]).encode()
        if len(content) <= LONGEST_BYTES:
            value = salt + _scrambled(sha256(content).digest()[:_SALT] + content, request, salt)
            self._execute("REPLACE INTO verdicts VALUES (?, ?)", _key(request), value)

    def signature(self, endpoint: bytes) -> str | None:
        by, when = self.get(endpoint) or (None, "0")
        return by if 0 <= time.time() - float(when) < SIGNATURE_SECONDS else None

    def note_signature(self, endpoint: bytes, by: str) -> None:
        self.put(endpoint, by, repr(time.time()))

    def _execute(self, statement: str, *values: bytes) -> list[Any]:
        """A cache that is locked, read-only or damaged is as good as an empty one."""
        with self._lock, suppress(OSError, sqlite3.OperationalError):
            self._file.parent.mkdir(exist_ok=True)
            try:
                with closing(sqlite3.connect(self._file, timeout=2)) as database, database:
                    database.execute("PRAGMA synchronous = OFF")
                    database.execute("CREATE TABLE IF NOT EXISTS verdicts (key BLOB PRIMARY KEY, value BLOB)")
                    cursor = database.execute(statement, values)
                    if newest := cursor.lastrowid:
                        database.execute("DELETE FROM verdicts WHERE rowid <= ?", [newest - MOST_VERDICTS])
                    return cursor.fetchall()
            except sqlite3.DatabaseError as error:
                if not isinstance(error, sqlite3.OperationalError):
                    self._file.unlink()
        return []


def _key(request: bytes) -> bytes:
    return sha256(b"key" + request).digest()


def _scrambled(content: bytes, request: bytes, salt: bytes) -> bytes:
    """It is its own inverse."""
    stream = shake_256(salt + request).digest(len(content))
    return (int.from_bytes(content) ^ int.from_bytes(stream)).to_bytes(len(content))
