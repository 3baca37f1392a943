"""`audit` and `report` on released sets with 20 kept runs, old reviews, near copies and a changed policy."""

import random
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import yaml

from benchmarks.prose import Prose
from benchmarks.timing import GOLDENGIT, measure
from goldengit.dataset.init import init
from goldengit.evaluation.gate.standard import promote
from goldengit.evaluation.runs.create import begin
from goldengit.evaluation.runs.options import RunOptions
from goldengit.model.run import Trial
from goldengit.model.score import Score
from goldengit.storage.git.repository import Repository
from goldengit.storage.runs import store as runs

RUNS = 20
TRIALS = [Trial(verdict, (Score(verdict, criterion="must_include"),)) for verdict in ("pass", "fail")]


def build(root: Path, size: int) -> None:
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", root], check=True)
    repo, prose, chance = Repository.around(root), Prose(size), random.Random(size)
    repo.git("config", "user.name", "rk")
    repo.git("config", "user.email", "rk@example.com")
    workspace = init(repo, "support")
    slices = {f"slice-{number}": {"watch": ["policy.md"]} for number in range(10)}
    (workspace.path / "dataset.yaml").write_text(yaml.safe_dump({"format": 1, "slices": slices}))
    text = ""
    for number in range(size):
        text = f"{text} Please?" if number % 50 == 1 else prose.sentence()
        answer = prose.sentence()
        item = {"id": f"ans-{number}", "input": text, "reference": answer, "must_include": answer.split()[:1]}
        item |= {"slice": f"slice-{number % 10}", "status": "active", "author": "rk", "reviewer": "ms"}
        (workspace.path / f"items/ans-{number}.yaml").write_text(
            yaml.safe_dump(item) + "reviewed: 2026-01-05\n"
        )
    subprocess.run([GOLDENGIT, "bump", "-m", "The first set"], cwd=root, check=True, capture_output=True)
    planned, _ = begin(workspace, workspace.snapshot(), RunOptions())
    for number in range(RUNS):
        results = {
            id: replace(result, trials=(TRIALS[chance.random() < 0.02],))
            for id, result in planned.results.items()
        }
        run = replace(planned, name=f"run-{number}", created=f"{number:02}", results=results, finished=True)
        runs.keep(workspace, run) if number else promote(workspace, run, None)
    (root / "policy.md").write_text("Refunds take 60 days.\n")
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--no-verify", "--message=Change the policy")


def main() -> None:
    print("| Items | Kept runs | `audit` | `report` |\n|--:|--:|--:|--:|")
    for size in (200, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            build(Path(folder), size)
            timings = [measure([GOLDENGIT, command], Path(folder), 3) for command in ("audit", "report")]
        print(f"| {size:,} | {RUNS} | {' | '.join(map(str, timings))} |")
