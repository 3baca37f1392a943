"""`goldengit run` beside pydantic-evals, as whole processes: an instant target, and two checks an item."""

import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.prose import Prose
from benchmarks.timing import GOLDENGIT, in_turns, measure, peer

APP = """
def instant(request):
    return "A renewal can be refunded for 30 days."
"""

PEER = """
from pydantic_evals import Dataset
from app import instant

report = Dataset.from_file("cases.json").evaluate_sync(instant, progress=False)
assert report.averages().assertions == 1
"""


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
        print("| Items | goldengit run | pydantic-evals | Times faster | Goal |\n|---|---|---|---|---|")
        for size, target, repeat in ((200, 5, 5), (10_000, 7, 3)):
            folder = build(Path(scratch) / str(size), size)
            ours, theirs = in_turns(
                repeat,
                partial(measure, [GOLDENGIT, "run", "--target", "app:instant"], folder, 1),
                partial(measure, [python, "peer.py"], folder, 1),
            )
            cells = " | ".join(f"{each.seconds:.2f} s, {each.megabytes:.0f} MB" for each in (ours, theirs))
            print(f"| {size:,} | {cells} | {theirs.seconds / ours.seconds:.1f} | {target} |")


if __name__ == "__main__":
    main()
