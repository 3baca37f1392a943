"""Our side of a worker process: calling it, killing it, and telling whose fault its end was."""

import os
import pickle
import select
import shutil
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Client, Connection
from pathlib import Path
from typing import Any

from goldengit.clients.retries import Failure, TimedOut
from goldengit.clients.threads import together, within
from goldengit.evaluation.targets.processes import Processes
from goldengit.evaluation.targets.protocol import Attempt, Call, Host, MemoryLost, Request

IMPORT_SECONDS = 300
EXIT_SECONDS = 3
"""For a worker's exit handlers, such as one that sends traces."""
RELAY_SECONDS = 1
"""For a worker's last words. A child that it left running may keep the pipe open for good."""


def raised(answer: Any) -> Any:
    if isinstance(answer, Failure):
        raise answer
    return answer


def _has_answer(connection: "Connection[Any, Any]", seconds: float) -> bool:
    """`Connection.poll` makes a selector each time, which costs more than a quick call."""
    if sys.platform == "win32":
        return connection.poll(seconds)
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(seconds * 1000))


class _Process:
    """One life of a worker."""

    def __init__(self, host: Host, processes: Processes, folder: Path) -> None:
        self._processes = processes
        # With -P, the repository is not on the path while the worker loads its own modules.
        code = "from goldengit.evaluation.targets.worker import main; main()"
        self.process = processes.start(
            [sys.executable, "-P", "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        self._relay = threading.Thread(target=host.secrets.relay, args=(self.process.stderr,), daemon=True)
        self._relay.start()
        assert self.process.stdout
        with self.process.stdout as announced:
            self._address = os.fsdecode(announced.readline().strip())
        if not self._address:
            self._relay.join(RELAY_SECONDS)
            raise Failure(f"its process ended with exit code {self.process.wait()}")
        self._connections = [Client(self._address)]
        """All of them, since the worker ends when the first is closed."""
        self._free = self._connections.copy()
        own = [str(folder), *host.sources(folder), str(host.root), *host.import_path]
        path = [*dict.fromkeys(own), *map(os.path.abspath, sys.path)]
        self._free[0].send_bytes(pickle.dumps((str(host.root), str(folder), path, host.seconds)))

    def ask(self, seconds: float, *message: Any) -> Any:
        deadline = time.monotonic() + seconds
        with suppress(EOFError, OSError):
            try:
                connection = self._free.pop()
            except IndexError:
                connection = Client(self._address)
                self._connections.append(connection)
            connection.send_bytes(pickle.dumps(message))
            # In short waits, since a child of the worker may keep the connection open after a crash.
            while not _has_answer(connection, min(0.2, max(0, deadline - time.monotonic()))):
                if time.monotonic() >= deadline:
                    raise TimedOut(seconds)
                if self.process.poll() is not None:
                    raise EOFError
            answer = pickle.loads(connection.recv_bytes())
            self._free.append(connection)
            return answer
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)
        raise Failure(f"the function ended its process, with exit code {self.process.returncode}")

    def end(self, wait: float = 0) -> None:
        while self._free:
            self._free.pop().close()
        if wait:
            with suppress(TimedOut):  # `wait` with a timeout sleeps between its looks.
                within(wait, self.process.wait)
        self._processes.end(self.process)
        self._relay.join(RELAY_SECONDS)
        if sys.platform != "win32":  # The worker removes its socket's folder, unless it is killed.
            shutil.rmtree(os.path.dirname(self._address), ignore_errors=True)


class _Worker:
    """Keeps a worker process running. After a crash or a timeout, the next call gets a new one."""

    def __init__(self, start: Callable[[], _Process], seconds: float) -> None:
        self._start, self._seconds = start, seconds
        self.process: _Process | None = None
        self._state = threading.Condition()
        self._under_way, self._spoilt = 0, False

    def call(self, name: str, request: Request, attempt: Attempt) -> Any:
        memory, began = attempt.memory, time.perf_counter()
        with self._state:
            self._state.wait_for(lambda: not self._spoilt)
            process = self.running()
            self._under_way += 1
        memory.slot.waited += time.perf_counter() - began
        try:
            if memory.process not in (None, process):
                raise MemoryLost(
                    "the worker was replaced in the middle of the trial, after a crash or a timeout"
                )
            try:
                answer = process.ask(self._seconds, "call", name, request, attempt.repeatable)
            except BaseException:
                self._spoilt = True
                raise
            memory.process = process
            return raised(answer)
        finally:
            with self._state:
                self._under_way -= 1
                if self._spoilt and not self._under_way:
                    process.end()
                    self.process, self._spoilt = None, False
                    self._state.notify_all()

    def running(self) -> _Process:
        if self.process and not self._under_way and self.process.process.poll() is not None:
            self.process.end()  # It ended between two calls, which is the fault of neither.
            self.process = None
        self.process = self.process or self._start()
        return self.process

    def close(self) -> None:
        if self.process:
            self.process.end(0 if self._under_way else EXIT_SECONDS)


class Workers:
    """An async function's calls share one process. Each slot has its own for a function that is not."""

    def __init__(self, host: Host, folder: Path) -> None:
        self._host, self._processes, self._folder = host, host.processes, folder
        self._names: list[str] = []
        self._workers = defaultdict[int, _Worker](lambda: _Worker(self._start, host.seconds))
        self.is_async = False
        """Of the function that was loaded first, which is the target."""
        host.cleanup.callback(self._close, 0)

    def load(self, name: str) -> Call:
        is_async = raised(self._workers[0].running().ask(IMPORT_SECONDS, "load", name))
        self.is_async = self.is_async if self._names else is_async
        self._names.append(name)
        return partial(self._call, name)

    def sizes(self) -> list[int]:
        """The bytes of memory that each holds, with its children."""
        import psutil

        sizes = []
        for worker in list(self._workers.values()):
            with suppress(psutil.Error):
                if running := worker.process:
                    own = psutil.Process(running.process.pid)
                    sizes.append(sum(each.memory_info().rss for each in (own, *own.children(recursive=True))))
        return sizes

    def _call(self, name: str, request: Request, attempt: Attempt) -> Any:
        slot = attempt.memory.slot
        if slot.alone and len(self._workers) > 1:  # An idle one may still hold a lock, a port or a GPU.
            began = time.perf_counter()
            self._close(1)
            slot.waited += time.perf_counter() - began
        return self._workers[0 if self.is_async else slot.number or 0].call(name, request, attempt)

    def _start(self) -> _Process:
        process = _Process(self._host, self._processes, self._folder)
        try:
            for name in self._names:
                raised(process.ask(IMPORT_SECONDS, "load", name))
        except BaseException:
            process.end()
            raise
        return process

    def _close(self, first: int) -> None:
        workers = [self._workers.pop(number) for number in list(self._workers) if number >= first]
        together(_Worker.close, workers, lambda: len(workers))
