"""Seeded text for benchmarks: made-up words with the frequencies of real language, or GSM8K's wording."""

import json
import os
import random
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

GSM8K = Path(os.environ.get("BENCH_DATA", Path(__file__).parents[2] / "shared" / "data")) / "gsm8k"
"""A folder with train.jsonl and test.jsonl from github.com/openai/grade-school-math."""


class Prose:
    def __init__(self, seed: int) -> None:
        shared = random.Random(0)  # One vocabulary, so that items and other files have words in common.
        syllables = [c + v for c in "bcdfghklmnprstvw" for v in "aeiou"]
        lengths = (1 + min(3, len(str(rank)) - 1) for rank in range(30_000))
        self.words = ["".join(shared.choices(syllables, k=length)) for length in lengths]
        self.weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self.random = random.Random(seed)

    def sentence(self, shortest: int = 8, longest: int = 30) -> str:
        length = self.random.randint(shortest, longest)
        words = self.random.choices(self.words, cum_weights=self.weights, k=length)
        return " ".join(words).capitalize() + self.random.choice("..?")


def write_training_data(path: Path, megabytes: int, prose: Prose) -> None:
    sentences = [prose.sentence() for _ in range(100_000)]
    with path.open("w") as file:
        while file.tell() < megabytes * 1e6:
            rows = ({"text": "\n".join(prose.random.choices(sentences, k=5))} for _ in range(1000))
            file.writelines(f"{json.dumps(row)}\n" for row in rows)


def gsm8k_questions() -> Iterator[str]:
    """Its 8,792 questions, and then others that are put together from their sentences."""
    rows = (row for part in ("test", "train") for row in (GSM8K / f"{part}.jsonl").read_bytes().splitlines())
    questions = [json.loads(row)["question"] for row in rows]
    yield from questions
    chance, sentences = random.Random(0), re.split(r"(?<=[.?])\s+", " ".join(questions))
    while True:
        yield " ".join(chance.sample(sentences, 3))
