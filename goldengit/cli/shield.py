"""Keeping a target that runs in this process from spoiling a command's output, or its exit."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from os import _exit
from typing import Any, NoReturn, TextIO

import click

from goldengit.cli.output import exit_on_failure

_OURS = os.getpid()


class _ResultsOnly:
    """Stdout for the main thread, on which a target never runs, and stderr for the others."""

    def __init__(self, results: TextIO) -> None:
        self._results = results

    def __getattr__(self, name: str) -> Any:
        ours = threading.current_thread() is threading.main_thread()
        return getattr(self._results if ours else sys.__stdout__, name)


def _exit_only_if_forked(status: int) -> NoReturn:
    """In place of `os._exit`, with which a target could end a gate with code 0 and no verdict."""
    if os.getpid() != _OURS:
        _exit(status)
    raise SystemExit(status)


@contextmanager
def shielded() -> Iterator[None]:
    """From here to the end of the process, stdout and the exit code are the command's own."""
    sys.stdout.flush()
    results = open(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")  # noqa: SIM115
    os.dup2(2, 1)  # Python's own stdout, C libraries and child processes now write to stderr.
    sys.stdout = _ResultsOnly(results)
    os._exit = _exit_only_if_forked
    try:
        with exit_on_failure():
            try:
                yield
            except click.ClickException as error:
                error.show()
                sys.exit(2)
            except click.exceptions.Exit as ending:
                sys.exit(ending.exit_code)
            sys.exit(0)
    except SystemExit as ending:
        results.flush()
        sys.stdout = sys.stderr  # For the target's exit handlers.
        # Python waits for a pool's threads on its way out, and one of the target's may hang for good.
        watchdog = threading.Timer(3, _exit, [int(ending.code or 0)])
        watchdog.daemon = True
        watchdog.start()
        raise
