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
    """The baseline fails 60 items. The change mends 6 of those, and breaks 96 that are not high risk."""
    shares = {"gate": [], "gate --fail-fast": []}
    with tempfile.TemporaryDirectory() as folder:
        bench, chance = build(Path(folder), "plain", ITEMS), random.Random(19)
        others = [number for number in range(ITEMS) if number % 25 != 1]
        before = set(chance.sample(others, 60))
        bench.write("system.py", SYSTEM.format(wrong=before))
        bench.commit()
        bench.call(GOLDENGIT, "run", "--baseline", "--why=A weaker system")
        bench.commit()
        for number in range(GATES):
            after = chance.sample(sorted(before), 54) + chance.sample(sorted(set(others) - before), 96)
            bench.write("system.py", SYSTEM.format(wrong=set(after)))
            for command in list(shares)[number > 0 :]:
                bench.write(".git/calls", "")
                words = [GOLDENGIT, *command.split(), "--json"]
                said = subprocess.run(words, cwd=bench.root, env=ENVIRONMENT, capture_output=True).stdout
                if json.loads(said)["verdict"] != "blocked":
                    raise SystemExit(f"{command} did not block:\n{said}")
                shares[command].append((bench.root / ".git/calls").stat().st_size / ITEMS)
    print("| Command | Calls, median | Most |\n|---|--:|--:|")
    for command, found in shares.items():
        print(f"| `{command}` | {statistics.median(found):.0%} | {max(found):.0%} |")
