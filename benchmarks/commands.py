"""Every command and the Python API at each size."""

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.prose import Prose
from benchmarks.repositories import Bench, build
from benchmarks.timing import GOLDENGIT, Timing, measure

ITEM = "datasets/bench/items/ans-000007.yaml"
HOOK = ("git", "hook", "run", "pre-commit")
API = "import goldengit; d = goldengit.open_dataset(); "

Prepare = Callable[[Bench], object]


def new_item(bench: Bench) -> None:
    bench.add_item(999_999, Prose(1), **bench.unseen())


def new_criterion(bench: Bench) -> None:
    text = (bench.root / ITEM).read_text()
    bench.write(ITEM, text.replace("30 days", "60 days").replace("2026-09-09", "2026-09-10"))


def new_prompt(bench: Bench) -> None:
    prose = Prose(2)
    bench.write("prompts/0.md", "\n".join(prose.sentence() for _ in range(30)))


def new_draft(bench: Bench) -> None:
    bench.add_item(999_999, Prose(1), status="draft")


HOOKS: dict[str, Prepare] = {
    "hook, new item": new_item,
    "hook, changed criterion": new_criterion,
    "hook, changed prompt": new_prompt,
}
READS = [
    *("--help", "status", "list", "show ans-000007", "diff", "check", "check --since HEAD~1", "tag"),
    *(
        "list --at 1.0.0",
        "export --overwrite -o .git/out.jsonl",
        "run",
        "record .git/verdicts.csv",
        "regrade first",
    ),
    *("runs list", "compare first second", "gate", "audit", "size --drop 0.05 --churn 0.02", "report"),
    *("push", "pull"),
]
WRITES: dict[str, Prepare | None] = {
    "add --input Hello": None,
    "edit ans-000007 --set risk=low": None,
    "attach ans-000007 .git/scan.bin": None,
    "review --all --approve --by ms": new_draft,
    "retire ans-000007": None,
    "import .git/rows.jsonl": None,
    "capture .git/rows.jsonl": None,
    "bump": new_item,
}
PYTHON = {
    "API: open, iterate": API + "list(d.items())",
    "API: run": API + "d.run(lambda request: '30 days')",
    "API: compare": API + "d.compare('first', 'second')",
}


def hook(bench: Bench, prepare: Prepare, repeat: int) -> Timing:
    with staged(bench, prepare):
        return measure(HOOK, bench.root, repeat)


@contextmanager
def staged(bench: Bench, prepare: Prepare) -> Iterator[None]:
    bench.reset()
    prepare(bench)
    bench.call("git", "add", "--all")
    yield
    bench.reset()


def everything(bench: Bench, repeat: int) -> dict[str, Timing]:
    bench.call(GOLDENGIT, "diff")  # A clone that is in use has its cache.
    timings = {name: hook(bench, prepare, repeat) for name, prepare in HOOKS.items()}
    for command in READS:
        timings[f"`{command}`"] = measure([GOLDENGIT, *shlex.split(command)], bench.root, repeat)
    for command, prepare in WRITES.items():

        def before(prepare: Prepare | None = prepare) -> None:
            bench.reset()
            if prepare:
                prepare(bench)

        timings[f"`{command}`"] = measure([GOLDENGIT, *shlex.split(command)], bench.root, repeat, before)
    bench.reset()
    for name, program in PYTHON.items():
        timings[name] = measure([sys.executable, "-c", program], bench.root, repeat)
    return timings


def at_each_size(folder: Path, sizes: Sequence[int]) -> None:
    kinds = [("plain", sizes[0]), *(("crowded", size) for size in sizes)]
    columns = [everything(build(folder, kind, size), 5 if size < 10_000 else 1) for kind, size in kinds]
    print(
        f"| Command | {' | '.join(f'{size:,}, {kind}' for kind, size in kinds)} |\n|---|{'--:|' * len(kinds)}"
    )
    for name in columns[0]:
        print(f"| {name} | {' | '.join(str(column[name]) for column in columns)} |")
