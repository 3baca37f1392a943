"""The hook and `check` beside check-jsonschema, and the commands about one item at two sizes."""

import json
import shlex
import shutil
from functools import partial
from pathlib import Path

from benchmarks.commands import HOOK, ITEM, new_criterion, new_item, new_prompt, staged
from benchmarks.prose import GSM8K
from benchmarks.repositories import Bench, build
from benchmarks.timing import GOLDENGIT, in_turns, measure, peer
from goldengit.model.items.fields import ITEM_SCHEMA

# What is committed, the kind and size of repository, and how many times as fast as the peer is the goal.
COMMITS = [
    ("a new item among 200", new_item, "plain", 200, 2),
    ("a new item among 10,000", new_item, "plain", 10_000, 1.5),
    ("the same, with GSM8K's wording", new_item, "gsm8k", 10_000, 1.5),
    ("a new item beside 50,000 files", new_item, "crowded", 200, 1),
    ("a new item beside 100 MB in git", new_item, "data", 200, 1),
    ("a new item beside 100 MB in DVC", new_item, "dvc", 200, 1),
    ("a changed criterion among 10,000", new_criterion, "plain", 10_000, ""),
    ("a changed prompt beside 200 items", new_prompt, "plain", 200, ""),
    ("a changed prompt beside 10,000 items", new_prompt, "plain", 10_000, ""),
]
ONE_ITEM = ("show ans-000007", "add --input Hello", "edit ans-000007 --set risk=low", "retire ans-000007")


def hook(folder: Path) -> None:
    checker = _checker(folder)
    print("| Hook | With no index yet | goldengit | check-jsonschema on one file | Times as fast | Goal |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, prepare, kind, size, goal in COMMITS:
        if _is_at_hand(kind):
            bench = build(folder, kind, size)
            with staged(bench, prepare):
                cold = measure(HOOK, bench.root, 1, partial(_forget, bench))
                timers = (partial(measure, command, bench.root, 1) for command in (HOOK, [*checker, ITEM]))
                ours, theirs = in_turns(15, *timers)
            print(
                f"| {name} | {cold} | {ours} | {theirs} | {theirs.seconds / ours.seconds:.2f} | {goal} |",
                flush=True,
            )


def one_item(folder: Path) -> None:
    print("| Command | 200 items | 10,000 items | Times as long | Goal |\n|---|--:|--:|--:|--:|")
    benches = [build(folder, "plain", size) for size in (200, 10_000)]
    for command in ONE_ITEM:
        words = [GOLDENGIT, *shlex.split(command)]
        few, many = in_turns(9, *(partial(measure, words, bench.root, 1, bench.reset) for bench in benches))
        print(
            f"| `{command}` | {few} | {many} | {many.seconds / few.seconds:.2f} | 1.5 at most |", flush=True
        )
    for bench in benches:
        bench.reset()


def check(folder: Path) -> None:
    checker = _checker(folder)
    print("| `check`, 10,000 items, no index | goldengit | check-jsonschema | Times as fast | Goal |")
    print("|---|--:|--:|--:|--:|")
    for name, kind in (("GSM8K's wording", "gsm8k"), ("made-up prose", "plain")):
        if _is_at_hand(kind):
            bench = build(folder, kind, 10_000)
            items = bench.root / "datasets/bench/items"
            ours, theirs = in_turns(
                3,
                partial(measure, [GOLDENGIT, "check"], bench.root, 1, partial(_forget, bench)),
                partial(measure, [*checker, *(path.name for path in items.iterdir())], items, 1),
            )
            print(f"| {name} | {ours} | {theirs} | {theirs.seconds / ours.seconds:.1f} | 10 |", flush=True)


def _checker(folder: Path) -> list[str | Path]:
    folder.mkdir(parents=True, exist_ok=True)
    (schema := folder / "item.schema.json").write_text(json.dumps(ITEM_SCHEMA.root))
    return [peer("check-jsonschema") / "check-jsonschema", "--schemafile", schema]


def _is_at_hand(kind: str) -> bool:
    if kind == "gsm8k" and not GSM8K.is_dir():
        print("| not measured: `BENCH_DATA` names no folder that holds gsm8k/ |")
        return False
    return True


def _forget(bench: Bench) -> None:
    shutil.rmtree(bench.root / ".git/goldengit/cache", ignore_errors=True)
