"""A program that reads the request as JSON, and writes JSON or text. It is started anew for each call."""

import json
import os
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from goldengit.clients.retries import Failure, TimedOut, Ungradable
from goldengit.evaluation.targets.protocol import Attempt, Call, Host, Request, decoded
from goldengit.formats.messages import taken_apart
from goldengit.model.errors import BadInput
from goldengit.model.parsing.json_data import MAX_BYTES

_SCRIPTS = (".py", ".js", ".mjs", ".ts", ".sh", ".rb")


def connect(settings: Mapping[str, Any], host: Host) -> Call:
    folder, processes = host.folder(settings), host.processes
    words, env = _words(settings["command"], folder, host), {**host.env, "PWD": str(folder)}
    if sources := host.sources(folder):
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), *sources]))

    def call(request: Request, attempt: Attempt) -> Any:
        # Files, because a child that outlives the program would hold a pipe open.
        with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as err:
            given.write(json.dumps(request).encode() + b"\n")
            given.seek(0)
            process = processes.start(words, cwd=folder, env=env, stdin=given, stdout=out, stderr=err)
            try:
                _wait(process, out, host.seconds)
            finally:
                processes.end(process)
            if process.returncode:
                raise Failure(f"exit code {process.returncode} {_last_line(err)}".strip())
            out.seek(0)
            answer = decoded(out.read(MAX_BYTES + 1))
            if isinstance(answer, str) and _has_json_among_lines(answer):
                raise Ungradable("the command printed other lines beside its JSON: send its log to stderr")
            return answer

    return call


def _has_json_among_lines(text: str) -> bool:
    """Whether it starts or ends with a JSON object on lines of its own, or has a reply anywhere."""
    starts = [found.end() for found in re.finditer(r"(?m)^(?=\{)", text)]
    for start in () if "```" in text or taken_apart(text).reasoning else {*starts[:1], *starts[-100:]}:
        with suppress(ValueError, RecursionError):
            found, end = json.JSONDecoder().raw_decode(text, start)
            if text[end : end + 1] in "\r\n" and (start == 0 or end == len(text) or "output" in found):
                return True
    return False


def _words(command: str, folder: Path, host: Host) -> list[str]:
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise BadInput(f"a command cannot be split into words: {error}") from None
    if not words:
        raise BadInput("a command is empty")
    if shell := {"|", "&&", "||", ";", ">", "<"}.intersection(words):
        raise BadInput(f"commands run without a shell, so `{min(shell)}` has no effect", "put it in a script")
    name, assigned, _ = words[0].partition("=")  # What follows may be a secret.
    if assigned and name.isidentifier():
        raise BadInput(f"commands run without a shell, so {name} cannot be set", "set it before `goldengit`")
    program = shutil.which(
        folder / words[0] if os.path.dirname(words[0]) else words[0], path=host.env.get("PATH")
    )
    if program is None:
        fix = "give a program on the PATH, an executable such as ./bot, a URL, or `module:function`"
        raise BadInput(f"there is no program {name} to run", fix)
    for script in words[1:2]:
        if script.endswith(_SCRIPTS) and not (folder / script).exists():
            raise BadInput(
                f"there is no file {script} for {name} to run",
                "paths start at the repository root, or at `target.cwd`",
            )
    return [os.fspath(program), *words[1:]]


def _wait(process: subprocess.Popen[bytes], out: IO[bytes], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            process.wait(min(left, 0.1))
            return
        if os.fstat(out.fileno()).st_size > MAX_BYTES:
            raise Failure("the reply is larger than 10 MB")
    raise TimedOut(seconds)


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - 100_000))
    return file.read().decode(errors="replace").strip().rpartition("\n")[2]
