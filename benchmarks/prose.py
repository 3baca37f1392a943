"""Seeded text for benchmarks: made-up words with the long-tailed frequencies of real language."""

import random
from itertools import accumulate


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
