"""Set up .venv from the lock file, then run the demo, the tests, the linters or the benchmarks.

python3 dev.py demo [DIR]
python3 dev.py test [PYTEST ARGUMENTS]
python3 dev.py frameworks [PYTEST ARGUMENTS]
python3 dev.py lint
python3 dev.py bench [ARGUMENTS]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")

TASKS = {
    "demo": [["goldengit", "demo"]],
    "test": [["pytest", "--numprocesses=auto"]],
    "frameworks": [["pytest", "tests/evaluation/targets/test_frameworks.py"]],
    "lint": [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["mypy"],
        ["lint-imports"],
        ["goldengit", "check"],
    ],
    "bench": [["python", "-m", "benchmarks"]],
}
EXTRAS = {"demo": "", "frameworks": "[dev,frameworks]"}


def set_up(extras: str) -> None:
    """Install the locked versions, unless this very install is there already."""
    inputs = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.lock"))
    stamp = VENV / f"installed-{hashlib.sha256(inputs + extras.encode()).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Setting up .venv; this takes a minute or two, once.", file=sys.stderr)
    if not BIN.exists():
        venv.create(VENV, with_pip=True)
    pip = [BIN / "python", "-m", "pip", "install", "--quiet", "--constraint", "requirements.lock"]
    run([*pip, "--editable", f".{extras}"], ROOT)
    for earlier in VENV.glob("installed-*"):
        earlier.unlink()
    stamp.touch()


def run(command: list[str | Path], folder: Path) -> None:
    # Without bytecode, each of the many processes that the tests start would compile the package again.
    if code := subprocess.call(command, cwd=folder, env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""}):
        sys.exit(code)


def main() -> None:
    task, *arguments = sys.argv[1:] or [""]
    if task not in TASKS:
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("goldengit needs Python 3.11 or later")
    set_up(EXTRAS.get(task, "[dev]"))
    for program, *options in TASKS[task]:
        run([BIN / program, *options, *arguments], Path.cwd() if task == "demo" else ROOT)


if __name__ == "__main__":
    main()
