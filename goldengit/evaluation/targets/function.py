"""A Python function: by name in a worker process, or the caller's own callable in this one."""

import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from goldengit.clients.retries import Failure, TimedOut
from goldengit.clients.threads import Threads
from goldengit.evaluation.targets.invoke import Invoker, is_async
from goldengit.evaluation.targets.protocol import ENVIRONMENT, Attempt, Call, Host, Request
from goldengit.evaluation.targets.supervisor import IMPORT_SECONDS, Workers, raised
from goldengit.model.errors import BadInput


def connect(settings: Mapping[str, Any], host: Host) -> Call:
    named = settings["function"]
    if host.functions is None:
        host.functions = InProcess(host) if callable(named) else Workers(host, host.folder(settings))
    try:
        return host.functions.load(named)
    except Failure as failure:
        fix = "name it as `module:function`, importable from the repository root or `target.cwd`"
        raise BadInput(f"{named} cannot be imported: {failure}", fix) from None


class InProcess:
    """A callable shares its caller's memory, so it stays here, and its verifiers with it."""

    def __init__(self, host: Host) -> None:
        self.threads, self._host, self._invoker = Threads(), host, Invoker(host.root, host.seconds)
        self.is_async = False
        host.cleanup.callback(self.threads.close)
        host.cleanup.callback(self._invoker.stop)
        if host.has_profiles:
            host.cleanup.enter_context(ENVIRONMENT)
        for name, value in host.profile.items():
            was = os.environ.get(name)
            undo = (
                partial(os.environ.pop, name, None)
                if was is None
                else partial(os.environ.update, {name: was})
            )
            host.cleanup.callback(undo)
            os.environ[name] = value

    def load(self, named: str | Callable[[Request], Any]) -> Call:
        if callable(named):
            self.is_async = is_async(named)
            return partial(self._call, named)
        for folder in (*self._host.sources(self._host.root), str(self._host.root)):
            sys.path.insert(0, folder)
            self._host.cleanup.callback(sys.path.remove, folder)
        return partial(
            self._call, raised(self.threads.call(lambda: self._invoker.load(named), IMPORT_SECONDS))
        )

    def sizes(self) -> list[int]:
        return []

    def _call(self, function: Callable[[Request], Any], request: Request, attempt: Attempt) -> Any:
        work = partial(self._invoker.call, function, request, attempt.repeatable)
        try:
            return raised(self.threads.call(work, self._host.seconds))
        except TimedOut:
            if not self._invoker.responds():
                self._invoker.stop()
            raise
