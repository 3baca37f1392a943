"""Default settings against a slow endpoint with a limit, beside Inspect and pydantic-evals."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.endpoint import AT_ONCE, SECONDS, Endpoint, serving
from benchmarks.running import build
from benchmarks.timing import GOLDENGIT, measure, peer
from goldengit import open_dataset

ITEMS, JUDGED_ITEMS = 640, 200

APP = """
import httpx

sync_client = httpx.Client(trust_env=False, timeout=60)
unpooled = httpx.Limits(max_keepalive_connections=0)
async_client = httpx.AsyncClient(trust_env=False, timeout=60, limits=unpooled)

def blocking(request):
    return sync_client.post("URL", json={}).raise_for_status().json()["output"]

async def awaiting(request):
    return (await async_client.post("URL", json={})).raise_for_status().json()["output"]
"""

# A command has no way to report a status, so it waits and tries again by itself.
COMMAND = "curl --silent --fail --noproxy 127.0.0.1 --retry 5 --data {} URL"

INSPECT = """
import json, sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import includes, model_graded_qa

def model(name):
    return get_model(f"openai-api/bench/{name}", base_url="URL", api_key="none")

samples = [Sample(case["inputs"], target="30 days") for case in json.load(open("cases.json"))["cases"]]
judged = model_graded_qa(model=model("judge"), grade_pattern='"answer": "(yes)"')
[log] = eval(Task(samples, scorer=judged if sys.argv[1:] else includes()), model("model"), display="none")
open("scored", "w").write(str(log.results.completed_samples if log.results else 0))
"""

PYDANTIC_EVALS = """
import sys
from pydantic_evals import Dataset
from app import awaiting

dataset = Dataset.from_file("cases.json")
if sys.argv[1:]:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_evals.evaluators import LLMJudge

    model = OpenAIChatModel("judge", provider=OpenAIProvider(base_url="URL", api_key="none"))
    dataset.add_evaluator(LLMJudge("It names a period.", model=model))
report = dataset.evaluate_sync(awaiting, progress=False, max_concurrency=16 if sys.argv[1:] else None)
open("scored", "w").write(str(len(report.cases)))
"""


def main() -> None:
    python = peer("inspect-ai", "openai", "httpx", "pydantic-evals") / "python"
    with tempfile.TemporaryDirectory() as scratch, serving() as endpoint:
        targets(_built(Path(scratch, "targets"), ITEMS, endpoint), endpoint, python)
        judge(_built(Path(scratch, "judge"), JUDGED_ITEMS, endpoint), endpoint, python)


def targets(folder: Path, endpoint: Endpoint, python: Path) -> None:
    least = ITEMS * SECONDS / AT_ONCE

    def row(name: str, command: Sequence[str | Path], goal: str = "") -> None:
        endpoint.statuses.clear()
        seconds = measure(command, folder, 1).seconds
        scored = open_dataset(path=folder).runs()[-1].open.scored if goal else (folder / "scored").read_text()
        refused = endpoint.statuses.count(429)
        print(
            f"| {name} | {seconds:.1f} s | {seconds / least:.2f} | {goal} | {scored} | {refused} |",
            flush=True,
        )

    print(
        f"{ITEMS} items. The endpoint takes {SECONDS} s a call and {AT_ONCE} at once: {least:g} s at best.\n"
    )
    print("| Tool | Time | Times the limit | Goal | Scored | Calls refused |\n|---|--:|--:|--:|--:|--:|")
    for kind, target, goal in (
        ("chat", {"base_url": endpoint.url, "model": "model"}, "1.25"),
        ("URL", endpoint.url, "1.25"),
        ("async function", "app:awaiting", "1.25"),
        ("sync function", "app:blocking", "4.5"),
        ("command", COMMAND.replace("URL", endpoint.url), "4.5"),
    ):
        _configure(folder, target=target)
        row(f"goldengit, {kind}", [GOLDENGIT, "run"], goal)
    row("Inspect", [python, "with_inspect.py"])
    row("pydantic-evals", [python, "with_pydantic.py"])


def judge(folder: Path, endpoint: Endpoint, python: Path) -> None:
    chat = {"base_url": endpoint.url, "model": "model"}
    _configure(folder, target=chat, judge=chat | {"model": "judge"})
    for file in (folder / "datasets/support/items").glob("*.yaml"):
        file.write_text(file.read_text() + "rubric: It names a period.\n")
    print(
        f"\n| Judge calls on {JUDGED_ITEMS} items | First run | Identical rerun | Goal |\n|---|--:|--:|--:|"
    )
    commands: dict[str, Sequence[str | Path]] = {
        "goldengit": [GOLDENGIT, "run"],
        "Inspect": [python, "with_inspect.py", "judged"],
        "pydantic-evals": [python, "with_pydantic.py", "judged"],
    }
    for name, command in commands.items():
        cells = []
        for _ in range(2):
            endpoint.verdicts.clear()
            seconds = measure(command, folder, 1).seconds
            cells.append(f"{len(endpoint.verdicts)}, in {seconds:.1f} s")
        print(f"| {name} | {' | '.join(cells)} | {'0' * (name == 'goldengit')} |", flush=True)


def _built(folder: Path, size: int, endpoint: Endpoint) -> Path:
    build(folder, size)
    for name, code in {"app": APP, "with_inspect": INSPECT, "with_pydantic": PYDANTIC_EVALS}.items():
        (folder / f"{name}.py").write_text(code.replace("URL", endpoint.url))
    return folder


def _configure(folder: Path, **settings: object) -> None:
    (folder / "datasets/support/dataset.yaml").write_text(json.dumps({"format": 1, **settings}))


if __name__ == "__main__":
    main()
