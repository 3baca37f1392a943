"""How many calls each kind of target starts with, and how many it may come to."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from goldengit.clients.limit import FIRST, MOST, Limit
from goldengit.evaluation.targets.protocol import Host

MOST_PROCESSES = 16
MEMORY_SHARE = 0.5
"""Of what is free."""


def limit_for(settings: Mapping[str, Any], host: Host, jobs: int | None) -> Limit:
    """For a target that is connected. `jobs` is the user's cap."""
    functions = host.functions if "function" in settings else None
    if "command" not in settings and (functions is None or functions.is_async):
        return Limit(jobs or MOST)
    if callable(settings.get("function")):
        return Limit(jobs or 1)

    def room() -> int:
        sizes = functions.sizes() if functions else []
        return int((_free_bytes() + sum(sizes)) * MEMORY_SHARE // max(1, *sizes or [_largest_child()]))

    # The first call goes alone: it shows whether more would help, and what it loads into memory.
    return Limit(jobs or MOST_PROCESSES, FIRST // 2 if jobs else 1, room)


def _free_bytes() -> int:
    import psutil

    free: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError, KeyError):  # A container has less than its machine.
        group = Path("/sys/fs/cgroup")
        used = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())["anon"]
        free = min(free, int((group / "memory.max").read_text()) - int(used))
    return free


def _largest_child() -> int:
    """In bytes, of the programs that have ended."""
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
