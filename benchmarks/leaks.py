"""The leak scanner: its accuracy on public data, and its speed and memory beside lm-eval's Janitor.

python -m benchmarks.leaks                         speed and memory
python -m benchmarks.leaks DATA [--paraphrases]    accuracy; DATA holds gsm8k, gsm8k-rephrased and bbh
python -m benchmarks.leaks --source FOLDER         false alarms of short inputs in a tree of source code
"""

import argparse
import json
import random
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from benchmarks.prose import GSM8K, Prose, gsm8k_questions, write_training_data
from benchmarks.timing import GOLDENGIT, Timing, in_turns, measure, peer
from goldengit.dataset.checks.extra_scans import DEFAULT_MODEL
from goldengit.model.items.item import Item
from goldengit.rules.leaks.passages import Passage, passages
from goldengit.rules.leaks.scanner import Wanted, scan

ITEMS = 1_319
OURS = (GOLDENGIT, "check", "--against", "train.jsonl")
GENERIC = (
    *(
        "It does not work",
        "This is not working",
        "It is not possible",
        "I need some help",
        "That is not correct",
    ),
    *("This is not what I want", "Something went wrong again", "The file is missing", "There is an error"),
    *(
        "Can you help me?",
        "What does this mean?",
        "How does this work?",
        "Is this a bug?",
        "What should I do?",
    ),
    *("Where is my order?", "I don't know why", "The connection was closed", "Please try again later"),
    *(
        "The value is wrong",
        "It is too slow",
        "How do I use it?",
        "Why does this happen?",
        "It does not exist",
    ),
    *("The password is incorrect", "This is a test", "It should be fixed", "The request has failed"),
    *("I want to cancel", "Is there a better way?", "That does not make sense"),
)
"""Model-written."""
# The module is loaded by its path, since importing the package would take lm-eval's dependencies.
JANITOR = """
import json, runpy, sys, sysconfig
module = runpy.run_path(sysconfig.get_path("purelib") + "/lm_eval/decontamination/janitor.py")
janitor = module["Janitor"]()
for question in json.load(open(sys.argv[1])):
    janitor.register_contaminant(question)
for line in open(sys.argv[2], encoding="utf-8"):
    janitor.clean_python(line)
"""


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--paraphrases", action="store_true")
    parser.add_argument("--source", type=Path)
    options = parser.parse_args(arguments)
    if options.source:
        false_alarms(options.source)
    elif options.data:
        print("| Items | Scanned | Flagged |\n|---|---|--:|")
        for items, scanned, flagged, total in accuracy(options.data, options.paraphrases):
            print(f"| {items} | {scanned} | {flagged:,} of {total:,} ({flagged / total:.1%}) |", flush=True)
    else:
        with tempfile.TemporaryDirectory() as folder:
            speed(Path(folder))


def accuracy(data: Path, paraphrases: bool = False) -> Iterator[tuple[str, str, int, int]]:
    rows = (data / "gsm8k/test.jsonl").read_bytes().splitlines()
    questions = [json.loads(row)["question"] for row in rows]
    train, total = (data / "gsm8k/train.jsonl").read_bytes(), len(questions)
    yield "GSM8K test", "the same questions", _flagged(questions, b"\n".join(rows)), total
    for share in (0.1, 0.2):
        changed = "".join(f"{json.dumps(text)}\n" for text in _altered(questions, share)).encode()
        yield "GSM8K test", f"with {share:.0%} of their words replaced", _flagged(questions, changed), total
    yield "GSM8K test", "GSM8K train", _flagged(questions, train), total

    tasks = {
        path: [example["input"] for example in json.loads(path.read_bytes())["examples"]]
        for path in sorted((data / "bbh").glob("*.json"))
    }
    for scanned, suffix in (("the same items", ".json"), ("each task's few-shot prompt", ".txt")):
        flagged = sum(
            _flagged(inputs, path.with_suffix(suffix).read_bytes()) for path, inputs in tasks.items()
        )
        yield "BIG-Bench Hard", scanned, flagged, sum(map(len, tasks.values()))

    rephrased = (data / "gsm8k-rephrased/rephrase_gsm8k.jsonl").read_bytes()
    yield "GSM8K test", "the questions rephrased", _flagged(questions, rephrased), total
    if paraphrases:
        from goldengit.clients.embeddings import Embedder
        from goldengit.rules.leaks.paraphrases import rewordings

        files = [("rephrased", iter([rephrased])), ("train", iter([train]))]
        paths = [path for _, path in rewordings(files, _passages(questions), Embedder(DEFAULT_MODEL))]
        yield "GSM8K test", "the questions rephrased, with `--paraphrases`", paths.count("rephrased"), total
        yield "GSM8K test", "GSM8K train, with `--paraphrases`", paths.count("train"), total


def false_alarms(folder: Path) -> None:
    suffixes = (".py", ".pyi", ".js", ".ts", ".h", ".c", ".md", ".rst", ".txt")
    paths = [path for path in sorted(folder.rglob("*")) if path.suffix in suffixes and path.is_file()]
    print(
        f"| {len(GENERIC)} short inputs in {len(paths):,} files | Inputs flagged | Findings |\n|---|--:|--:|"
    )
    for split in ("held out", "open"):
        everyone = passages(
            Item({"id": text, "input": text, "held_out": split != "open"}) for text in GENERIC
        )
        files = ((str(path), iter([path.read_bytes()])) for path in paths)
        copies = scan(files, Wanted(everyone, everyone, {})).copies
        print(f"| {split} | {len({id for id, _ in copies})} | {len(copies):,} |")


def _passages(inputs: Iterable[str]) -> list[Passage]:
    return passages(Item({"id": str(number), "input": text}) for number, text in enumerate(inputs))


def _flagged(inputs: Iterable[str], content: bytes) -> int:
    everyone = _passages(inputs)
    return len(scan([("file", iter([content]))], Wanted(everyone, everyone, {})).copies)


def _altered(texts: Sequence[str], share: float) -> Iterator[str]:
    chance, vocabulary = random.Random(0), " ".join(texts).split()
    for words in map(str.split, texts):
        for position in chance.sample(range(len(words)), round(share * len(words))):
            words[position] = chance.choice(vocabulary)
        yield " ".join(words)


def speed(folder: Path) -> None:
    print("| 1,319 items against JSONL | File | goldengit | lm-eval's Janitor | Times as fast | Goal |")
    print("|---|--:|--:|--:|--:|--:|")
    prose, train = Prose(1), folder / "train.jsonl"
    _hold(folder, [" ".join(prose.sentence() for _ in range(3)) for _ in range(ITEMS)])
    write_training_data(train, 100, prose)
    _race(folder, "made-up prose")
    text = train.read_bytes()
    with train.open("wb") as file:
        file.writelines([text] * 10)
    print(
        f"| the same | 1,000 MB | {_speed(measure(OURS, folder, 1), train)} | | | flat memory |", flush=True
    )
    if GSM8K.is_dir():
        _hold(folder, list(islice(gsm8k_questions(), ITEMS)))
        text = (GSM8K / "train.jsonl").read_bytes()
        train.write_bytes(text * round(100e6 / len(text)))
        _race(folder, "GSM8K test, against GSM8K train repeated")


def _hold(folder: Path, questions: Sequence[str]) -> None:
    (folder / "questions.json").write_text(json.dumps(questions))
    items = folder / "datasets/bench/items"
    if not items.exists():
        for command in (["git", "init"], [GOLDENGIT, "init", "bench"]):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        items.mkdir(exist_ok=True)
    approved = {"status": "active", "author": "a", "reviewer": "b", "reviewed": "2026-01-01"}
    for number, question in enumerate(questions):
        fields = {"id": f"q{number}", "input": question, "must_include": ["x"], **approved}
        (items / f"q{number}.yaml").write_text(json.dumps(fields, ensure_ascii=False), "utf-8")


def _race(folder: Path, name: str) -> None:
    janitor = [peer("lm-eval", no_deps=True) / "python", "-c", JANITOR, "questions.json", "train.jsonl"]
    # GSM8K's two parts have a few near copies, for which `check` exits with 1.
    ours, theirs = in_turns(
        3, lambda: measure(OURS, folder, 1, codes=(0, 1)), lambda: measure(janitor, folder, 1)
    )
    train = folder / "train.jsonl"
    cells = f"{train.stat().st_size / 1e6:.0f} MB", _speed(ours, train), _speed(theirs, train)
    print(f"| {name} | {' | '.join(cells)} | {theirs.seconds / ours.seconds:.1f} | 15 |", flush=True)


def _speed(timing: Timing, file: Path) -> str:
    return f"{file.stat().st_size / 1e6 / timing.seconds:.1f} MB/s, {timing.megabytes:.0f} MB"


if __name__ == "__main__":
    import sys

    main(sys.argv[1:])
