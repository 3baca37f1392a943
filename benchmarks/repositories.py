"""Real repositories of any size to time commands in."""

import json
import subprocess
import sys
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from benchmarks.prose import Prose, gsm8k_questions, write_training_data
from benchmarks.timing import ENVIRONMENT, GOLDENGIT
from goldengit import Dataset
from goldengit.dataset.items import attach
from goldengit.storage.runs import files as run_files
from goldengit.storage.runs import store as runs
from goldengit.storage.workspace import Workspace
from goldengit.storage.yaml import writer as yaml_writer

SYSTEM = """
def answer(request):
    return "It takes 30 days." if int(request["id"][4:]) % 10 else "It takes a while."
"""


@dataclass(frozen=True)
class Bench:
    root: Path

    def call(self, *command: str) -> None:
        subprocess.run(command, cwd=self.root, env=ENVIRONMENT, check=True, capture_output=True)

    def write(self, path: str, text: str) -> None:
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def commit(self) -> None:
        self.call("git", "add", "--all")
        self.call("git", "commit", "--quiet", "--no-verify", "--allow-empty", "--message=Grow")

    def reset(self) -> None:
        """Back to the state in which it was built."""
        self.call("git", "reset", "--quiet", "--hard", "built")
        self.call("git", "clean", "--quiet", "-fd", "datasets")
        for tag in subprocess.check_output(["git", "tag", "--no-merged"], cwd=self.root, text=True).split():
            self.call("git", "tag", "--delete", tag)

    def unseen(self) -> dict[str, object]:
        """For a new item: an input in the wording of the others, if that is not made up."""
        return {"input": next(islice(gsm8k_questions(), 200_000, None))} if "gsm8k" in self.root.name else {}

    def add_item(self, number: int, prose: Prose, **more: object) -> None:
        fields = {
            "id": f"ans-{number:06}",
            "input": prose.sentence(),
            "must_include": ["30 days"],
            "must_not_claim": [prose.sentence(2, 3)],
            "slice": f"slice-{number % 8}",
            "risk": "high" if number % 25 == 1 else "medium",
            "source": "expert",
            "status": "active",
            "author": "rk",
            "reviewer": "ms",
            "created": "2026-09-02",
            "reviewed": "2026-09-09",
        }
        self.write(f"datasets/bench/items/{fields['id']}.yaml", yaml_writer.dump(fields | more))


def build(folder: Path, kind: str, items: int) -> Bench:
    """A released dataset with a baseline beside five prompts, which is all that a `plain` repository has.

    A `crowded` one has 100 releases, 100 kept runs, 1,000 attachments and 50,000 other files. `data` has
    100 MB of training data in git, and `dvc` has it in DVC. The inputs of `gsm8k` have GSM8K's wording.
    """
    root, crowded = folder / f"{kind}-{items}", kind == "crowded"
    bench, prose = Bench(root), Prose(items)
    if root.exists():
        return bench
    root.mkdir(parents=True)
    bench.call("git", "init", "--quiet", "--initial-branch=main")
    for key, value in {"user.name": "rk", "user.email": "rk@example.com", "gc.auto": "0"}.items():
        bench.call("git", "config", key, value)
    bench.call(GOLDENGIT, "init", "bench")
    workspace = Workspace.find("bench", root)
    bench.write("system.py", SYSTEM)
    bench.write(".gitignore", "__pycache__/\n")
    bench.write("datasets/bench/dataset.yaml", "format: 1\ntarget: system:answer\n")
    for number in range(5):
        bench.write(f"prompts/{number}.md", "\n".join(prose.sentence() for _ in range(30)))
    early = 99 if crowded else 0
    for number in range(early):
        bench.add_item(number, prose)
        Dataset(workspace).bump(by="rk")
    files = _store_attachments(workspace, prose) if crowded else []
    inputs = gsm8k_questions() if kind == "gsm8k" else None
    for number in range(early, items):
        own = files[number - early :: 100] if number < early + 100 else []
        more = {"attachments": own} if own else {"input": next(inputs)} if inputs else {}
        bench.add_item(number, prose, **more)
    Dataset(workspace).bump(by="rk")
    bench.call(GOLDENGIT, "run", "--name=first", "--baseline")
    bench.call(GOLDENGIT, "run", "--name=second", "--keep")
    if crowded:
        run = runs.load(workspace, "second")
        for number in range(98):
            copy = replace(
                run, name=f"run-{number}", created=f"{run.created[:-9]}{number:03}{run.created[-6:]}"
            )
            bench.write(f"datasets/bench/runs/{copy.name}.json", run_files.record(copy).decode())
        for number in range(50_000):
            bench.write(f"src/{number % 500}/{number}.txt", "\n".join(prose.sentence() for _ in range(8)))
    if kind in ("data", "dvc"):
        write_training_data(root / "train.jsonl", 100, prose)
    if kind == "dvc":
        bench.call(sys.executable, "-m", "dvc", "add", "train.jsonl")
    _write_inputs(bench, workspace, prose)
    bench.commit()
    bench.call("git", "gc", "--quiet")
    bench.call("git", "tag", "built")
    return bench


def _store_attachments(workspace: Workspace, prose: Prose) -> list[str]:
    files = {f"files/{number}.bin": workspace.path / f"files/{number}.bin" for number in range(1000)}
    (workspace.path / "files").mkdir()
    for file in files.values():
        file.write_text(prose.sentence() * 20)
    workspace.write(attach.store_files(workspace, workspace.snapshot(), files)[1])
    return list(files)


def _write_inputs(bench: Bench, workspace: Workspace, prose: Prose) -> None:
    """Files for `record`, `import` and `capture`, where git does not see them."""
    ids = list(workspace.snapshot().items)
    bench.write(".git/verdicts.csv", "id,verdict\n" + "".join(f"{id},pass\n" for id in ids))
    rows = (json.dumps({"input": prose.sentence(), "reference": prose.sentence()}) + "\n" for _ in range(200))
    bench.write(".git/rows.jsonl", "".join(rows))
    bench.write(".git/scan.bin", prose.sentence())
    bench.write(
        ".dvc/config.local", f"[core]\nremote = near\n['remote \"near\"']\nurl = {bench.root}/.git/remote\n"
    )
