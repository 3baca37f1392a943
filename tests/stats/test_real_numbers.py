"""The tests and intervals for scores that are any numbers, against scipy."""

import random

import numpy as np
import pytest
from scipy import stats

from goldengit.stats.intervals import clustered
from goldengit.stats.paired import holm, sign_flip_real


def drawn(size, seed, shift=0.1):
    chance = random.Random(seed)
    return [chance.gauss(shift, 1) for _ in range(size)]


@pytest.mark.parametrize("values", [drawn(2, 0), drawn(7, 1), drawn(13, 2), [0.1, 0.2, -0.3, 0.1, 0.1, -0.2]])
def test_few_differences_are_tested_exactly(values):
    found = sign_flip_real([*values, 0])
    for side, ours in (("less", found.p_worse), ("two-sided", found.p_value)):
        whole = np.round(np.array(values) * 1e9)  # scipy would split ties by rounding.
        theirs = stats.permutation_test([whole], np.sum, permutation_type="samples", alternative=side)
        assert ours == pytest.approx(theirs.pvalue)


@pytest.mark.parametrize("size", [36, 37, 203, 5000])
def test_many_differences_agree_with_students_test_and_in_any_order(size):
    values = drawn(size, size, shift=-1.5 / size**0.5)
    found = sign_flip_real(values)
    assert found.p_worse == pytest.approx(stats.ttest_1samp(values, 0, alternative="less").pvalue, abs=0.01)
    assert sign_flip_real(values[::-1]) == found


def test_steps_of_a_rating_are_tested_exactly_however_many():
    assert sign_flip_real([-0.25] * 209 + [0.25] * 152).p_value == pytest.approx(0.00315066)


@pytest.mark.parametrize("size", [2, 3, 5, 6, 9, 40, 1000])
def test_the_interval_of_single_items_is_students(size):
    values = drawn(size, size)
    theirs = stats.ttest_1samp(values, 0).confidence_interval()
    assert clustered([(value, 1) for value in values]) == pytest.approx(tuple(theirs), abs=5e-4)


def test_copies_in_a_family_do_not_narrow_the_interval():
    values = drawn(8, 3)
    assert clustered([(value * 5, 5) for value in values]) == pytest.approx(
        clustered([(v, 1) for v in values])
    )
    assert clustered([(3.0, 5)]) is None


def test_holms_correction():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
