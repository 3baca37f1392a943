"""`demo`: the commands that a team would type, run on the example in a new repository."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import click

from goldengit import BadInput, Fix, Refused, open_dataset
from goldengit.api import shipped
from goldengit.cli.output import note, say

BOT = "examples/support_bot"
DATASET = "datasets/support"
ADDED_LATER = ("rag-0005", "rag-0006", "rag-0007", "rag-0008")
GIT_CONFIG = {
    "user.name": "rk",
    "user.email": "rk@example.com",
    # The user's own settings must neither sign these commits nor get these hooks.
    "commit.gpgSign": "false",
    "tag.gpgSign": "false",
    "core.hooksPath": ".git/hooks",
}


@click.command()
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default="goldengit-demo")
def demo(folder: Path) -> None:
    """Build an example repository in DIR, offline: three releases, a refused commit, a blocked bot."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} is not an empty folder", Fix("name another", "goldengit demo DIR"))
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_AUTHOR_NAME"):
        os.environ.pop(name, None)
    with chdir(folder):
        _start()
        _grow()
        _leak()
        _redefine()
        _compare()
    say(
        [
            f"\nThe repository is in {folder}, with comparison.html and report.html. Try there:",
            "  goldengit serve      # the web app: open the link that it prints",
            "  goldengit audit",
            "  goldengit show ans-0142",
            "  goldengit retire ans-0142 && goldengit bump minor",
        ]
    )
    if not shutil.which("goldengit"):
        note(f"goldengit is in {Path(sys.executable).parent}; put that on your PATH first")


def _start() -> None:
    say("# Release a reviewed set, and score the bot against it. A model wrote the items and their handles.")
    _run("git init --quiet --initial-branch=main")
    for key, value in GIT_CONFIG.items():
        _run(f"git config {key} {value}")
    _type("goldengit init support")
    litter = (
        "__pycache__",
        "orders.db",
        "runs",
        "releases",
        "CHANGELOG.md",
        "*.pdf",
        *(f"{id}.yaml" for id in ADDED_LATER),
    )
    for path in (BOT, DATASET):
        ignore = shutil.ignore_patterns(*litter)
        shutil.copytree(shipped(path), path, ignore=ignore, copy_function=_copy, dirs_exist_ok=True)
    Path(".gitignore").write_text("__pycache__/\n/*.html\n/invoice.pdf\n")
    Path("invoice.pdf").write_bytes(runpy.run_path(f"{BOT}/invoice.py")["pdf"]())
    _run(f"git add .gitignore {BOT}")
    _run("git commit -m 'Add the support bot'")
    _type("goldengit attach ext-0001 invoice.pdf")
    _type("goldengit bump -m 'The first reviewed set'")
    _type("goldengit run --name v1 --baseline")


def _grow() -> None:
    say("\n# The set moves on: four new items, and one retirement.")
    for id in ADDED_LATER:
        _copy(shipped(f"{DATASET}/items/{id}.yaml"), f"{DATASET}/items/{id}.yaml")
    _type("goldengit retire ans-0107 --reason 'The phone line has closed'")
    _type("goldengit bump minor -m 'Cover shipping'")


def _leak() -> None:
    say("\n# Someone pastes a test question into the bot's help centre.")
    articles = Path(BOT, "help_centre.md")
    original = articles.read_bytes()
    articles.write_bytes(original + f"\nExample: {open_dataset().snapshot.item('ans-0142').text}\n".encode())
    _type("git commit -am 'Teach the bot an example'", code=Refused.exit_code)
    articles.write_bytes(original)


def _redefine() -> None:
    say("\n# A criterion changes. That takes a new review, and old scores no longer apply to the item.")
    _type("goldengit edit ans-0110 --set 'must_include=[reset link, 1 hour]'")
    _type("goldengit review ans-0110 --approve --by ms")
    _type("goldengit bump minor", code=Refused.exit_code)
    _type("goldengit bump major -m 'Password answers must say how long the link works'")


def _compare() -> None:
    say("\n# A new bot on the new set. Did the system get worse, or did the test change?")
    _type("goldengit run --name v2 --target examples.support_bot.v2:answer --keep")
    _run("git commit -m 'Keep the run of v2'")
    _type("goldengit report -o report.html")
    _type("goldengit compare v1.0.0 v2.0.0 --html comparison.html", code=Refused.exit_code)


def _copy(source: str | Path, target: str) -> None:
    """Without the example's own release and waiver: the demo makes its releases, and has no manual."""
    released = rb"(?m)^added_in: .*\n|(?s:\n<!-- goldengit: .*)|(?s:\nwaivers:.*)"
    Path(target).write_bytes(re.sub(released, b"", Path(source).read_bytes()))


def _type(command: str, code: int = 0) -> None:
    say(f"\n$ {command}")
    said = _run(command, code)
    # The comparison will tell the rest of a run.
    say(said.partition("\n")[0] if command.startswith("goldengit run") else said)


def _run(command: str, code: int = 0) -> str:
    """What a command says. The demo stops unless it exits with `code`."""
    program, *arguments = shlex.split(command)
    start = [sys.executable, "-P", "-m", program] if program == "goldengit" else [program]
    done = subprocess.run(
        [*start, *arguments], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
    )
    if done.returncode != code:
        raise BadInput(f"{done.stdout}{done.stderr}the demo expected exit code {code}, not {done.returncode}")
    return (done.stdout or done.stderr).rstrip()
