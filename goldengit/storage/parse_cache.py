"""Remembering what YAML files parsed to, which is most of the cost of a large snapshot.

An entry is found by the hash of the file's bytes, so it cannot go stale, and every rule still runs on it.
"""

import sys
from hashlib import sha256
from typing import Any

from goldengit.model.parsing import yaml_reader
from goldengit.storage.cache import Cache

WORTH_SAVING = 20_000
"""Bytes of YAML. Parsing fewer again is quicker than writing the cache."""


class ParseCache:
    def __init__(self, cache: Cache, dataset: str) -> None:
        self._cache, self._name = cache, f"{dataset}.{sys.implementation.cache_tag}"
        self._known: dict[bytes, Any] = cache.load(self._name) or {}
        self._used: dict[bytes, Any] = {}
        self._parsed_bytes = 0

    def read(self, source: bytes, path: str) -> Any:
        """As `yaml_reader.read`. A held-out item is never kept, so that its text is gone with its file."""
        key = sha256(source).digest()
        if (document := self._known.get(key)) is None:
            document = yaml_reader.read(source, path)
            if not isinstance(document, dict) or document.get("held_out"):
                return document
            self._parsed_bytes += len(source)
        self._used[key] = document
        return document

    def save(self) -> None:
        """Keep what this snapshot used, and nothing else: an item may have been held out since."""
        if self._parsed_bytes >= WORTH_SAVING or not self._known.keys() <= self._used.keys():
            self._cache.save(self._name, self._used)
