"""The fast paths against plain enumeration, and at the largest sizes."""

from itertools import product
from math import comb, sqrt
from statistics import NormalDist

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from goldengit.stats import power
from goldengit.stats.paired import sign_flip


@given(st.lists(st.integers(-6, 6), max_size=10))
def test_the_sign_flip_test_equals_trying_every_sign(differences):
    sums = [sum(signed) for signed in product(*((each, -each) for each in differences))]
    seen = sum(differences)
    test = sign_flip(differences)
    assert test.p_worse == approx(sum(each <= seen for each in sums) / len(sums))
    assert test.p_value == approx(sum(abs(each) >= abs(seen) for each in sums) / len(sums))


def test_p_values_that_other_tools_get_wrong():
    assert sign_flip([-1] * 550 + [1] * 550).p_value == 1
    assert sign_flip([-5] * 3).p_value == 0.25
    assert sign_flip([-1] * 12 + [1] * 3).p_value == 0.03515625
    assert sign_flip([-1] * 100_000).p_value == 0


def test_a_hundred_thousand_flips_of_mixed_sizes_agree_with_the_normal_limit():
    differences = [sign * size for size in (1, 2, 3, 4) for sign in (-1, 1) for _ in range(12_000)]
    differences += [-1] * 1_700
    normal = NormalDist(0, sqrt(sum(each**2 for each in differences))).cdf(sum(differences) + 1)
    assert sign_flip(differences).p_worse == approx(normal, abs=1e-5)


@pytest.mark.parametrize(("drop", "churn", "alpha"), [(0.2, 0.1, 0.025), (0.5, 0.25, 0.5), (0.3, 0, 0.001)])
def test_power_equals_summing_over_every_outcome(drop, churn, alpha):
    n, total = 30, 0
    for lost in range(n + 1):
        for gained in range(n - lost + 1):
            if sum(comb(lost + gained, k) for k in range(gained + 1)) / 2 ** (lost + gained) <= alpha:
                ways, same = comb(n, lost) * comb(n - lost, gained), n - lost - gained
                total += ways * (churn + drop) ** lost * churn**gained * (1 - drop - 2 * churn) ** same
    assert power.power(n, drop, churn, alpha) == approx(total)


def test_sizes_and_drops_agree_at_a_hundred_thousand_items():
    assert power.items_needed(power.smallest_drop(100_000, 0.1), 0.1) == approx(100_000, abs=5)


def test_some_drops_are_out_of_reach():
    assert power.items_needed(0) is None
    assert power.smallest_drop(5) is None
    assert power.smallest_drop(1000, churn=0.5) is None
    with pytest.raises(ValueError, match="at most 1"):
        power.power(10, 0.5, 0.3)
