"""The process in which users' functions run. Each connection to it carries one call at a time."""

import io
import os
import pickle
import sys
import threading
from collections.abc import Callable
from inspect import iscoroutinefunction
from multiprocessing.connection import Connection, Listener
from pathlib import Path
from typing import Any

from goldengit.clients.retries import Failure
from goldengit.evaluation.targets.invoke import Invoker, is_async


def main() -> None:
    listener = Listener(backlog=128)  # In a folder that only this user can enter.
    os.write(1, os.fsencode(f"{listener.address}\n"))
    os.dup2(2, 1)  # What the function prints must not mix with a command's results.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    first = listener.accept()
    root, folder, sys.path[:], seconds = pickle.loads(first.recv_bytes())
    os.chdir(folder)
    os.environ["PWD"] = folder
    server = _Server(Invoker(Path(root), seconds), first)
    _in_background(server.accept, listener)
    server.serve(first)


class _Server:
    def __init__(self, invoker: Invoker, first: "Connection[Any, Any]") -> None:
        self._invoker, self._first = invoker, first
        self._functions: dict[str, Any] = {}

    def accept(self, listener: Listener) -> None:
        while True:
            _in_background(self.serve, listener.accept())

    def serve(self, connection: "Connection[Any, Any]") -> None:
        """The first connection is served by the main thread, so a function runs where it was imported."""
        while True:
            try:
                action, name, *arguments = pickle.loads(connection.recv_bytes())
            except (EOFError, OSError):
                if connection is self._first:
                    self._invoker.stop()
                return None
            if action == "call":
                answer = self._invoker.call(self._functions[name], *arguments)
            else:
                function = self._functions[name] = self._invoker.load(name)
                answer = function if isinstance(function, Failure) else is_async(function)
            connection.send_bytes(pickle.dumps(answer))
            if action == "load" and iscoroutinefunction(function) and not self._invoker.loop:
                run_loop = self._invoker.new_loop()
                _in_background(self.serve, connection)
                return run_loop()


def _in_background(work: Callable[[Any], None], argument: Any) -> None:
    threading.Thread(target=work, args=(argument,), daemon=True).start()
