"""Telling that a file has not changed without reading it, the way git does."""

import os
from time import time_ns

Stamp = tuple[int, int, int, int]

_SECOND = 10**9


def stamp(status: os.stat_result) -> Stamp | None:
    """Any later write gives the file another. None while a write could fall in the same tick of its clock."""
    changed = max(status.st_mtime_ns, status.st_ctime_ns)
    tick = _SECOND // 10 if changed % _SECOND else 2 * _SECOND
    if time_ns() - changed < tick:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
