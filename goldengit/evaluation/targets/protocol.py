"""What every kind of target is given, and what it gives back."""

import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goldengit.clients.limit import Limit, Slot
from goldengit.clients.redaction import Secrets
from goldengit.clients.retries import Failure, Ungradable
from goldengit.evaluation.targets.processes import Processes
from goldengit.model.errors import BadInput
from goldengit.model.parsing.json_data import MAX_BYTES
from goldengit.scorers.json_values import RepeatedKey, parse

if TYPE_CHECKING:
    from goldengit.evaluation.targets.function import InProcess
    from goldengit.evaluation.targets.supervisor import Workers

Request = dict[str, Any]

ENVIRONMENT = threading.RLock()
"""Held while a callable has this process's variables set for a profile."""


STILL_CALLING = "the model was still calling tools"


class MemoryLost(Failure):
    """The worker was replaced in the middle of a trial, so what the earlier calls left in memory is gone."""


@dataclass
class Memory:
    """What the calls of one trial share."""

    slot: Slot = field(default_factory=lambda: Limit(1).slot())
    process: object = None


@dataclass
class Attempt:
    repeatable: bool
    """Whether making the call twice is harmless."""
    memory: Memory = field(default_factory=Memory)


Call = Callable[[Request, Attempt], Any]
"""Gives the answer, or raises `Failure`."""


@dataclass(frozen=True)
class Place:
    """Where a system's files are."""

    root: Path
    import_path: Sequence[str] = ()
    """The folders inside it that Python must search before what is installed."""
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Host:
    """The surroundings that a target and its verifiers share, under one profile."""

    root: Path
    seconds: float
    """How long one call may take."""
    profile: Mapping[str, str]
    has_profiles: bool
    """Whether any item of the dataset may have other variables."""
    cleanup: ExitStack
    secrets: Secrets
    import_path: Sequence[str] = ()
    functions: "Workers | InProcess | None" = None
    """Where the users' functions run. A verifier may read what the target left in memory."""

    @cached_property
    def env(self) -> Mapping[str, str]:
        with ENVIRONMENT:
            return {**os.environ, **self.profile}

    @cached_property
    def processes(self) -> Processes:
        processes = Processes(self.root, self.env)
        self.cleanup.callback(processes.close)
        return processes

    def folder(self, settings: Mapping[str, Any]) -> Path:
        """Where a function or a command runs. Only inside the repository does each commit have its own."""
        folder = self.root / settings.get("cwd", "")
        if "cwd" in settings and not (
            not Path(settings["cwd"]).anchor
            and os.path.isdir(folder)
            and folder.resolve().is_relative_to(self.root.resolve())
        ):
            fix = "give a path from the repository root"
            raise BadInput(f"`target.cwd` is {settings['cwd']}, which is no folder of the repository", fix)
        return Path(os.path.normpath(folder))

    def sources(self, folder: Path) -> list[str]:
        """The `src` folders that Python should search, unless one is a package or would hide its library."""
        return [str(each) for each in dict.fromkeys((folder / "src", self.root / "src")) if _is_layout(each)]


def _is_layout(src: Path) -> bool:
    modules = {*(each.stem for each in src.glob("*.py")), *(x.parent.name for x in src.glob("*/__init__.py"))}
    return src.is_dir() and modules.isdisjoint({"__init__", *sys.stdlib_module_names})


def still_due(answers: list[Any], used: int) -> list[Any]:
    """What is left of a tool's answers in `tool_results`. The last one repeats."""
    return answers[used:] or answers[-1:]


def json_reply(text: str) -> Any:
    """`ValueError` if it is not JSON."""
    try:
        return parse(text)
    except RepeatedKey as error:
        raise Ungradable(f"the reply is ambiguous: {error}") from None


def decoded(body: bytes) -> Any:
    """What a program or a server sent, as JSON if it is that. A bare number stays text, as it was written."""
    if len(body) > MAX_BYTES:
        raise Failure("the reply is larger than 10 MB")
    text = body.decode("utf-8-sig", "replace").strip()
    if text.startswith(("{", "[", '"')):
        with suppress(ValueError):
            return json_reply(text)
    return text or None
