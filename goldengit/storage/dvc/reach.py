"""Whether a DVC remote can be read. Nothing is written, here or there.

As a program it takes a remote's name, and prints the status, the message, the advice and the command.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

from goldengit.model.errors import BadInput, Fix
from goldengit.storage.dvc import folder_remote
from goldengit.storage.git.repository import Repository

CHECK_ACCESS = Fix("check its URL, and that DVC can sign in without asking", "dvc remote list")

_WORKS = "ok", "it can be read", Fix("")
_NO_OBJECT = "files/md5/00/" + "0" * 30


def remotes(repo: Repository) -> tuple[list[str], str | None]:
    """Their names, and that of the default one."""
    config = _config(repo)
    return list(config["remote"]), config["core"].get("remote")


def _config(repo: Repository) -> Any:
    from dvc.config import Config
    from dvc.exceptions import DvcException

    if not (repo.root / ".dvc").is_dir():
        raise BadInput(
            "this repository has no .dvc folder", Fix("restore it with git, or start it", "dvc init")
        )
    try:
        return Config(str(repo.root / ".dvc"))
    except (DvcException, ValueError, SyntaxError):  # Its text may quote a line with a key.
        raise BadInput("DVC's config cannot be read", Fix("see why", "dvc remote list")) from None


def _read(repo: Repository, name: str) -> tuple[str, str, Fix]:
    from dvc.fs import get_cloud_fs

    kind, options, path = get_cloud_fs(_config(repo), name=name)
    if kind.protocol == "local":
        return _read_folder(repo, Path(path))
    if lacking := kind.get_missing_deps():
        fix = Fix("install DVC's plugin", f"pip install 'dvc[{kind.protocol}]'")
        raise BadInput(f"{', '.join(lacking)} is not installed", fix)
    is_web = kind.protocol in ("http", "https")  # Such a server need not list a folder.
    try:
        kind(**options).fs.info(f"{path.rstrip('/')}/{_NO_OBJECT}" if is_web else path)
    except FileNotFoundError as error:
        if not is_web:
            return (
                "warning",
                "it answers, and has nothing at that path",
                Fix("unless it is new, check its URL"),
            )
        # The client calls every failure a missing file.
        if error.__cause__ and getattr(error.__cause__, "status", None) != 404:
            raise error.__cause__ from None
    return _WORKS


def _read_folder(repo: Repository, folder: Path) -> tuple[str, str, Fix]:
    folder_remote.require_mounted(repo, folder, refill=False)
    if not folder.exists():
        return "warning", f"{folder} is not there yet", Fix("mount it; if it is new, the first push makes it")
    os.scandir(folder).close()
    if not os.access(folder, os.W_OK):
        return "warning", f"{folder} is read-only", Fix("to push, get the right to write to it")
    return _WORKS


def _outcome(name: str) -> tuple[str, str, Fix]:
    try:
        return _read(Repository.around(), name)
    except BadInput as error:
        return "failed", error.message, error.fix
    except Exception as error:
        lacking = error.__cause__.name if isinstance(error.__cause__, ImportError) else None
        if plugin := (lacking or "").partition("dvc_")[2]:
            fix = Fix("install it", f"pip install 'dvc[{plugin}]'")
            return "failed", f"DVC's plugin for {plugin} is not installed", fix
        # Each kind of remote has its own exceptions, and their text may hold a signed URL.
        status = getattr(error, "status", None)
        cause = f"HTTP {status}" if isinstance(status, int) else type(error).__name__
        return "failed", f"it cannot be read ({cause})", CHECK_ACCESS


if __name__ == "__main__":
    status, message, fix = _outcome(sys.argv[1])
    sys.stdout.write(f"\n{json.dumps([status, message, fix.advice, fix.command])}\n")
