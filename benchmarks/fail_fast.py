"""The share of a gate's calls that it takes to block a 30-point drop on 300 items, with default settings."""

import json
import random
import statistics
import subprocess
import tempfile
from pathlib import Path

from benchmarks.repositories import build
from benchmarks.timing import ENVIRONMENT, GOLDENGIT

ITEMS, GATES = 300, 10
SYSTEM = """\
import os, time

WRONG = {wrong}


def answer(request):
    with open(os.path.join(".git", "calls"), "a") as log:
        log.write(".")
    time.sleep(0.05)
    return "It takes a while." if int(request["id"][4:]) in WRONG else "It takes 30 days."
"""


def main():
    """The baseline fails 60 items. The change fails 150, none of them high risk, and may mend a few."""
    print("| Command | Mended | Calls, median | Most |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        bench, chance = build(Path(folder), "plain", ITEMS), random.Random(19)
        others = [number for number in range(ITEMS) if number % 25 != 1]
        before = chance.sample(others, 60)
        passing = sorted(set(others) - set(before))
        bench.write("system.py", SYSTEM.format(wrong=before))
        bench.commit()
        bench.call(GOLDENGIT, "run", "--baseline", "--why=A weaker system")
        bench.commit()
        for command, mended, gates in (
            ("gate", 0, 1),
            ("gate --fail-fast", 0, GATES),
            ("gate --fail-fast", 6, GATES),
        ):
            changes = (
                chance.sample(before, 60 - mended) + chance.sample(passing, 90 + mended) for _ in range(gates)
            )
            shares = [share_of_calls(bench, command, wrong) for wrong in changes]
            print(
                f"| `{command}` | {mended} | {statistics.median(shares):.0%} | {max(shares):.0%} |",
                flush=True,
            )


def share_of_calls(bench, command, wrong):
    bench.write("system.py", SYSTEM.format(wrong=wrong))
    bench.write(".git/calls", "")
    words = [GOLDENGIT, *command.split(), "--json"]
    said = subprocess.run(words, cwd=bench.root, env=ENVIRONMENT, capture_output=True).stdout
    if json.loads(said)["verdict"] != "blocked":
        raise SystemExit(f"{command} did not block:\n{said}")
    return (bench.root / ".git/calls").stat().st_size / ITEMS
