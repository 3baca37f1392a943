"""Our side of a worker process: calling it, killing it, and telling whose fault its end was."""

import os
import pickle
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Client
from pathlib import Path
from typing import Any

from goldengit.clients.retries import Failure, TimedOut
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
            while not connection.poll(min(0.2, max(0, deadline - time.monotonic()))):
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

    def responds(self) -> bool:
        try:
            return bool(self.ask(2, "ping", None))
        except Failure:
            return False

    def end(self, wait: float = 0) -> None:
        while self._free:
            self._free.pop().close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(wait)
        self._processes.end(self.process)
        self._relay.join(RELAY_SECONDS)
        if sys.platform != "win32":  # The worker removes its socket's folder, unless it is killed.
            shutil.rmtree(os.path.dirname(self._address), ignore_errors=True)


class Worker:
    """Keeps a worker process running. After a crash or a timeout, the next call gets a new one."""

    def __init__(self, host: Host, folder: Path) -> None:
        self._folder = folder
        self._host, self._processes, self._names = host, host.processes, list[str]()
        self._process: _Process | None = None
        self._state = threading.Condition()
        self._begun = self._under_way = self._wanting_it_alone = 0
        self._spoilt = False
        host.cleanup.callback(self._close)

    def load(self, name: str) -> Call:
        raised(self._running().ask(IMPORT_SECONDS, "load", name))
        self._names.append(name)
        return partial(self._call, name)

    def _call(self, name: str, request: Request, attempt: Attempt) -> Any:
        memory, alone = attempt.memory, attempt.memory.alone
        with self._state:
            self._wanting_it_alone += alone
            self._state.wait_for(
                lambda: not (self._under_way if alone else self._wanting_it_alone or self._spoilt)
            )
            # This changes as soon as any other call is in the process beside this one.
            company = self._begun - self._under_way
            self._begun, self._under_way = self._begun + 1, self._under_way + 1
        try:
            with self._state:
                process = self._running()
            if memory.process not in (None, process):
                raise MemoryLost(
                    "the worker was replaced in the middle of the trial, after a crash or a timeout"
                )
            attempt.started = time.perf_counter()
            try:
                answer = process.ask(self._host.seconds, "call", name, request, attempt.repeatable)
            except BaseException as error:
                self._spoilt = True
                is_shared = self._begun > company + 1
                if not (is_shared and attempt.repeatable and isinstance(error, Failure)):
                    raise
                if isinstance(error, TimedOut) and process.responds():
                    raise
                process.end()
            else:
                memory.process = process
                return raised(answer)
        finally:
            with self._state:
                self._under_way, self._wanting_it_alone = self._under_way - 1, self._wanting_it_alone - alone
                if self._spoilt and not self._under_way and self._process:
                    self._process.end()
                    self._process, self._spoilt = None, False
                self._state.notify_all()
        # The whole process died or froze, and any of its calls may be the cause.
        memory.alone = True
        return self._call(name, request, attempt)

    def _running(self) -> _Process:
        if self._process and self._under_way <= 1 and self._process.process.poll() is not None:
            self._process.end()  # It ended between two calls, which is the fault of neither.
            self._process = None
        if self._process is None:
            process = _Process(self._host, self._processes, self._folder)
            try:
                for name in self._names:
                    raised(process.ask(IMPORT_SECONDS, "load", name))
            except BaseException:
                process.end()
                raise
            self._process = process
        return self._process

    def _close(self) -> None:
        if self._process:
            self._process.end(0 if self._under_way else EXIT_SECONDS)
