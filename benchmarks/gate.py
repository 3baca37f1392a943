"""How often the gate errs on a noisy agent, and what asking again costs: `python -m benchmarks.gate`.

The gate's own decisions run on a simulated agent. Its 50 tasks have the pass rates of GPT-4o in the four
published airline trials of tau-bench (Yao et al., 2024), and every fifth task is high risk.

The arguments are the number of gates, and a word that picks the stories.
"""

import random
import sys
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

from goldengit.evaluation.comparison.pairing import BaseTest
from goldengit.evaluation.comparison.result import HeldAgainst
from goldengit.evaluation.gate.base_run import base_run, second_look
from goldengit.evaluation.gate.verdict import Judgement, Reference
from goldengit.model.run import Result, Run, Trial
from goldengit.model.settings import Settings

TASKS_BY_PASSES = {0: 14, 1: 12, 2: 10, 3: 4, 4: 10}
GATES = 4000
SEED = 12


@dataclass(frozen=True)
class Story:
    base_moved: bool = False
    slices: int = 0
    breaks: bool = False
    scores: int = 0
    score_drop: float = 0


STORIES = {
    "unchanged": Story(),
    "unchanged, five slices": Story(slices=5),
    "unchanged, base has moved on": Story(base_moved=True),
    "unchanged, base has moved on, five slices": Story(base_moved=True, slices=5),
    "one high-risk item falls from 100% to 10%": Story(breaks=True),
    "the same, base has moved on, five slices": Story(base_moved=True, slices=5, breaks=True),
    "unchanged, five gated scores": Story(scores=5),
    "unchanged, five gated scores, base has moved on": Story(base_moved=True, scores=5),
    "one of five scores falls by its own noise": Story(scores=5, score_drop=1),
}


class Agent:
    def __init__(self, rates, chance, scores, drop=0):
        self.rates, self.chance, self.scores, self.drop, self.calls = rates, chance, scores, drop, 0

    def __call__(self, ids):
        self.calls += len(ids)
        return {id: self.trial(id) for id in ids}

    def trial(self, id):
        """The scores are skewed, and independent, which is the worst case for false alarms."""
        verdict = "pass" if self.chance.random() < self.rates[id] else "fail"
        values = {name: self.rates[id] - self.chance.expovariate(1) for name in self.scores}
        return Trial(verdict, values=values | {name: values[name] - self.drop for name in self.scores[:1]})

    def run(self, name, tasks):
        results = {id: replace(tasks[id], trials=(trial,)) for id, trial in self(list(tasks)).items()}
        self.calls = 0
        return Run(name, "airline", "1.0.0", True, "", name, None, False, results)


def one_gate(story, chance):
    """Whether it passed, and its extra calls."""
    shares = [passes / 4 for passes in Counter(TASKS_BY_PASSES).elements()]
    chance.shuffle(shares)
    if story.breaks:
        shares.insert(0, shares.pop(shares.index(1)))
    rates = {f"task-{number}": share for number, share in enumerate(shares)}
    tasks = {
        id: Result(
            id, "", (), f"slice-{n * story.slices // 50}" if story.slices else "", "low" if n % 5 else "high"
        )
        for n, id in enumerate(rates)
    }
    scores = [f"score-{number}" for number in range(story.scores)]
    old, base = Agent(rates, chance, scores), Agent(rates, chance, scores)
    new = Agent(rates | {"task-0": 0.1} if story.breaks else rates, chance, scores, story.score_drop)
    baseline, candidate = old.run("baseline", tasks), new.run("candidate", tasks)
    settings = Settings({"gate": {"scores": dict.fromkeys(scores, True)}})
    judgement = Judgement(candidate, new, settings, False, settings.gate.confirm)

    def references():
        yield Reference(HeldAgainst("baseline", ""), baseline, own=old)
        if story.base_moved:
            look, asked = partial(judgement.look, test=BaseTest(scores=set())), []

            def answers(ids):
                asked.extend(ids)
                return {id: [trial] for id, trial in base(ids).items()}

            whole = answers(list(tasks)) if scores else {}
            known = {id: replace(tasks[id], trials=trials) for id, trials in whole.items()}
            run = base_run(candidate, known, answers, look)
            yield Reference(HeldAgainst("base", ""), run, BaseTest(scores=set(scores)), own=base)
            if again := second_look(candidate, run, asked, base, look):
                yield Reference(
                    HeldAgainst("base", ""), again, BaseTest(scores=set()), own=base, flips_only=True
                )

    return bool(judgement.verdict(references())), old.calls + base.calls + new.calls


def simulate(story, gates, chance):
    passed, calls = zip(*(one_gate(story, chance) for _ in range(gates)), strict=True)
    return sum(passed) / gates, sum(calls) / gates


if __name__ == "__main__":
    gates = int(sys.argv[1]) if sys.argv[1:] else GATES
    print("| Story | Passes | Extra calls |\n|---|--:|--:|")
    for name, story in STORIES.items():
        if sys.argv[2:] and sys.argv[2] not in name:
            continue
        passed, calls = simulate(story, gates, random.Random(SEED))
        print(f"| {name} | {passed:.1%} | {calls:.0f} |", flush=True)
