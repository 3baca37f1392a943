"""Every test and interval against values from scipy, statsmodels and published tables."""

import json

import pytest
from pytest import approx

from goldengit.model.run import Result, Tally, Trial
from goldengit.stats import power
from goldengit.stats.intervals import bonett_price, wilson
from goldengit.stats.paired import sign_flip, tarone
from goldengit.stats.reliability import kappa, pass_hat_k


@pytest.fixture
def reference(data):
    return json.loads((data / "stats-reference.json").read_bytes())


def mcnemar(lost, gained):
    return sign_flip([-1] * lost + [1] * gained)


def table(case):
    same = case["n"] - case["lost"] - case["gained"]
    return [(-1, 1)] * case["lost"] + [(1, 1)] * case["gained"] + [(0, 1)] * same


def close(value):
    return approx(value, abs=1e-9)


def test_mcnemar(reference):
    for case in reference["mcnemar"]["cases"]:
        assert mcnemar(case["lost"], case["gained"])[:2] == close((case["p_worse"], case["p_two_sided"]))


def test_fewest_losses_to_block(reference):
    for case in reference["fewest_losses_to_block"]["cases"]:
        lost, gained = case["lost"], case["gained"]
        assert mcnemar(lost, gained).p_worse <= 0.025 < mcnemar(lost - 1, gained).p_worse


def test_published_values(reference):
    for case in reference["published"]["paired"]:
        printed = 0.5 * 10 ** -case["digits"]
        if "bonett_price" in case:
            assert bonett_price(table(case)) == approx(tuple(case["bonett_price"]), abs=printed)
        if "p_two_sided" in case:
            assert mcnemar(case["lost"], case["gained"]).p_value == approx(case["p_two_sided"], abs=printed)
    for case in reference["published"]["single_rate"]:
        assert wilson(case["passes"], case["n"]) == approx(tuple(case["wilson"]), abs=5e-5)


def test_intervals(reference):
    for case in reference["rate_interval"]["cases"]:
        assert wilson(case["passes"], case["n"]) == close(tuple(case["wilson"]))
    for case in reference["difference_interval"]["cases"]:
        assert bonett_price(table(case)) == close(tuple(case["bonett_price"]))


def test_trials_and_families(reference):
    for case in reference["sign_flip"]["cases"]:
        names = case["cluster"] or [str(index) for index in range(len(case["baseline_passes"]))]
        sizes = [names.count(name) * case["trials"] for name in dict.fromkeys(names)]
        assert sign_flip(case["unit_differences"]).p_worse == close(case["p_worse"])
        families = list(zip(case["unit_differences"], sizes, strict=True))
        assert bonett_price(families) == close(tuple(case["padded_wald"]))
        tally = Tally.of(Result("", "", [Trial("pass")] * case["trials"], family=name) for name in names)
        assert tally.effective == close(case["effective_n"])
        found = wilson(case["candidate_rate"] * tally.effective, tally.effective)
        assert found == close(tuple(case["candidate_wilson"]))


def test_tarone(reference):
    for case in reference["tarone"]["cases"]:
        tests = {str(index): mcnemar(*flips) for index, flips in enumerate(case["lost_gained"])}
        level = tarone(tests, case["alpha"])
        assert level == close(case["threshold"])
        assert [test.p_worse <= level for test in tests.values()] == case["blocks"]


def test_sizing(reference):
    for case in reference["sizing"]["power"]:
        assert power.power(case["n"], case["drop"], case["churn"]) == close(case["power"])
    for case in reference["sizing"]["items_needed"]:
        assert power.items_needed(case["drop"], case["churn"]) == case["n"]
    for case in reference["sizing"]["min_detectable_drop"]:
        assert power.smallest_drop(case["n"], case["churn"]) == approx(case["drop"], abs=1e-6)


def test_kappa(reference):
    for case in reference["agreement"]["cases"]:
        cells = [(a, b) for a in (0, 1) for b in (0, 1) for _ in range(case["table"][a][b])]
        assert kappa(cells) == close(case["kappa"])


def test_pass_hat_k(reference):
    case = reference["pass_hat_k"]
    for k, value in case["values"].items():
        assert pass_hat_k([(passes, case["trials"]) for passes in case["passes"]], int(k)) == close(value)
