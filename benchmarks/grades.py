"""What 50 grades by people can say of a whole run, beside ppi_py: `python -m benchmarks.grades`.

The data is 296 Natural Questions with ten systems' answers, graded by GPT-4 and by the annotators of
Kamalloo, Dziri, Clarke and Rafiei (ACL 2023). The truth is what people said of all 296.
"""

import csv
import json
import random
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from statistics import fmean

from benchmarks.timing import ENVIRONMENT, peer
from goldengit.evaluation.people.samples import Population
from goldengit.model.grades import GradeFile, Grades, Row
from goldengit.model.items.fingerprint import digest
from goldengit.model.run import Result, Run, Trial
from goldengit.stats.intervals import wilson

DATA = Path(__file__).parents[2] / "shared" / "data" / "nq301-judged" / "grades.csv"
GRADES, DRAWS, SEED = 50, 4500, 16
PPI = """
import json, sys, numpy, ppi_py
cases = ([numpy.array(each, float) for each in case] for case in json.load(sys.stdin))
print(json.dumps([[float(end[0]) for end in ppi_py.ppi_mean_ci(*case, alpha=0.05)] for case in cases]))
"""


def systems(file):
    found = {}
    for row in csv.DictReader(file.read_text("utf-8").splitlines()):
        found.setdefault(row["system"], []).append(row)
    return found


def ours(tables, salt):
    """The product's own draw and estimate. The salt changes the hashes, and with them the draw."""
    runs, people = [], {}
    for rows in tables:
        results = {}
        for row in rows:
            trial = Trial(row["gpt4"], output_hash=digest([salt, row["output"]]))
            results[row["id"]] = Result(row["id"], row["id"], [trial])
            people[row["id"], trial.output_hash] = row["human"]
        runs.append(Run("", "nq", None, False, "", "", None, False, results))
    population = Population.of(*runs) if len(runs) == 1 else Population.between(*runs)
    drawn = [answer.key for unit in population.shuffled[:GRADES] for answer in unit]
    rows = tuple(Row(key[0], *key, people[key]) for key in drawn)
    return population.estimate(
        Grades({"": GradeFile(1, "people", "", rows, {population.identity: GRADES})})
    ).interval


def values(tables, column):
    """Each item's pass, or the difference between its two."""
    passes = [[row[column] == "pass" for row in rows] for rows in tables]
    return [int(each[-1]) - sum(each[:-1]) for each in zip(*passes, strict=True)]


def measured(intervals, truths):
    covered = fmean(
        low - 1e-9 <= truth <= high + 1e-9 for (low, high), truth in zip(intervals, truths, strict=True)
    )
    return covered, fmean(high - low for low, high in intervals)


def simulate(file, together, draws):
    """For one system or a pair: our intervals, the truths, and samples that are drawn from all items."""
    chance, groups = random.Random(SEED), list(combinations(systems(file).values(), together))
    intervals, truths, samples = [], [], []
    for number in range(draws):
        tables = groups[number % len(groups)]
        people, machine = values(tables, "human"), values(tables, "gpt4")
        order = chance.sample(range(len(people)), len(people))
        intervals.append(ours(tables, [SEED, number]))
        truths.append(fmean(people))
        parts = ((people, order[:GRADES]), (machine, order[:GRADES]), (machine, order[GRADES:]))
        samples.append([[column[index] for index in indices] for column, indices in parts])
    return intervals, truths, samples


def main(draws):
    print("| Estimate | Method | Coverage | Width in points |\n|---|---|--:|--:|")
    for title, together in (("one run's pass rate", 1), ("the difference between two", 2)):
        intervals, truths, samples = simulate(DATA, together, draws)
        given = {"input": json.dumps(samples), "env": ENVIRONMENT, "text": True}
        methods = {
            "goldengit": intervals,
            "ppi_py": json.loads(
                subprocess.check_output([peer("ppi-python") / "python", "-c", PPI], **given)
            ),
        }
        methods |= (
            {"people alone": [wilson(sum(each[0]), GRADES) for each in samples]} if together == 1 else {}
        )
        for method, found in methods.items():
            covered, width = measured(found, truths)
            print(f"| {title} | {method} | {covered:.1%} | {100 * width:.1f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else DRAWS)
