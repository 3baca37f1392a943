"""Starting the users' programs so that none outlives goldengit, however it ends."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from goldengit.clients.retries import Failure

Process = subprocess.Popen[bytes]

# Each line that it reads lists the groups that are running. Its input ends when we do, even by SIGKILL.
_GUARD = 'while read -r line; do groups=$line; done; for each in $groups; do kill -s KILL -- "-$each"; done'


class Processes:
    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self._options: dict[str, Any] = {"cwd": folder, "env": env, "start_new_session": True}
        self._running: set[Process] = set()
        self._lock = threading.Lock()
        self._closed = False
        self._guard = None
        if sys.platform != "win32":
            quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            self._guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD], 0, stdin=subprocess.PIPE, start_new_session=True, **quiet
            )

    def start(self, words: Sequence[str], **options: Any) -> Process:
        """The options are those of `Popen`."""
        with self._lock:
            if self._closed:
                raise Failure("the run has ended")
            try:
                process: Process = subprocess.Popen(words, **self._options | options)
            except OSError as error:
                raise Failure(f"{words[0]} cannot be started: {error.strerror}") from None
            self._running.add(process)
            self._tell_guard()
        return process

    def end(self, process: Process) -> None:
        """Kill a program with its children. What one that succeeded left running is its own business."""
        if process.poll() != 0 and process in self._running:
            if sys.platform == "win32":
                subprocess.run(["taskkill", "/f", "/t", "/pid", str(process.pid)], capture_output=True)
            else:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        with self._lock:
            self._running.discard(process)
            self._tell_guard()

    def close(self) -> None:
        with self._lock:
            self._closed, running = True, list(self._running)
        for process in running:
            self.end(process)
        with self._lock:
            guard, self._guard = self._guard, None
        if guard:  # It has nothing left to do, and a fork of ours might hold its input open.
            guard.kill()
            guard.communicate()

    def _tell_guard(self) -> None:
        if self._guard and self._guard.stdin:
            with suppress(BrokenPipeError):
                self._guard.stdin.write(f"{' '.join(str(each.pid) for each in self._running)}\n".encode())
