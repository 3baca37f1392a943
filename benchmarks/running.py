"""`goldengit run` beside pydantic-evals, as whole processes: an instant target, and two checks an item."""

import json
import subprocess
import tempfile
from pathlib import Path

from benchmarks.prose import Prose
from benchmarks.timing import GOLDENGIT, measure, peer

APP = """
import time

def instant(request):
    return "A renewal can be refunded for 30 days."

def slow(request):
    time.sleep(0.1)
    return instant(request)
"""

PEER = """
from pydantic_evals import Dataset
from app import instant

report = Dataset.from_file("cases.json").evaluate_sync(instant, progress=False)
assert report.averages().assertions == 1
"""

JOBS, SLOW_ITEMS = 32, 2_000


def build(folder: Path, size: int) -> Path:
    """A repository with the same items for both tools. The peer gets JSON, its fastest format."""
    folder.mkdir()
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    subprocess.run([GOLDENGIT, "init", "support"], cwd=folder, check=True, capture_output=True)
    (items := folder / "datasets" / "support" / "items").mkdir(exist_ok=True)
    prose, phrases, cases = Prose(size), ("30 days", "refunded"), []
    for number in range(size):
        id, question = f"ans-{number:06}", prose.sentence()
        (items / f"{id}.yaml").write_text(
            f"id: {id}\ninput: {question}\nmust_include: [{phrases[0]}]\nmust_include_any: [{phrases[1]}]\n"
            "status: active\nauthor: rk\nreviewer: ms\nreviewed: 2026-01-05\n"
        )
        cases.append({"name": id, "inputs": question, "evaluators": [{"Contains": each} for each in phrases]})
    (folder / "cases.json").write_text(json.dumps({"name": "support", "cases": cases}))
    (folder / "app.py").write_text(APP)
    (folder / "peer.py").write_text(PEER)
    git = ["git", "-c", "user.name=rk", "-c", "user.email=rk@example.com", "-c", "gc.auto=0"]
    subprocess.run([*git, "add", "--all"], cwd=folder, check=True)
    subprocess.run([*git, "commit", "--quiet", "--no-verify", "-m", "Items"], cwd=folder, check=True)
    return folder


def main() -> None:
    python = peer("pydantic-evals") / "python"
    with tempfile.TemporaryDirectory() as scratch:
        print("| Items | goldengit run | pydantic-evals | Times faster | Target |\n|---|---|---|---|---|")
        for size, target, repeat in ((200, 2, 5), (10_000, 5, 3)):
            folder = build(Path(scratch) / str(size), size)
            ours = measure([GOLDENGIT, "run", "--target", "app:instant"], folder, repeat)
            theirs = measure([python, "peer.py"], folder, repeat)
            cells = " | ".join(f"{each.seconds:.2f} s, {each.megabytes:.0f} MB" for each in (ours, theirs))
            print(f"| {size:,} | {cells} | {theirs.seconds / ours.seconds:.1f} | {target} |")
        folder = build(Path(scratch) / "slow", SLOW_ITEMS)
        slow = measure([GOLDENGIT, "run", "--target", "app:slow", "--jobs", str(JOBS)], folder, 3).seconds
        ideal = SLOW_ITEMS * 0.1 / JOBS
        print(f"\n| A 100 ms target | `--jobs {JOBS}` | Ideal | Over it | Target |\n|---|---|---|---|---|")
        print(f"| {SLOW_ITEMS:,} items | {slow:.2f} s | {ideal:.2f} s | {slow / ideal - 1:.0%} | 15% |")


if __name__ == "__main__":
    main()
