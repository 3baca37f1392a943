"""The corrected figures, on real grades."""

import pytest

from benchmarks.grades import measured, simulate
from goldengit.stats.agreement import Agreement, stratified


def test_kappa_is_cohens():
    assert Agreement(1810, 268, 158, 724).kappa == pytest.approx(0.66792, abs=1e-5)
    assert (Agreement(tp=5).kappa, Agreement(tp=5, fp=5).kappa) == (None, 0)


def test_a_sample_that_always_agreed_is_not_certain_and_a_census_is():
    low, high = stratified({"pass": 100}, {"pass": [1] * 20}, (0, 1)).interval
    assert (0.85 < low < 0.95, high) == (True, 1)
    assert stratified({"pass": 3}, {"pass": [1, 1, 0]}, (0, 1), (0, 1))[:2] == (0.5, (0.5, 0.5))


@pytest.mark.parametrize(("together", "widest"), [(1, 0.21), (2, 0.175)])
def test_fifty_grades_cover_what_people_said_of_all(data, together, widest):
    intervals, truths, _ = simulate(data / "nq301-judged" / "grades.csv", together, 270)
    covered, width = measured(intervals, truths)
    assert covered >= 0.92
    assert width < widest
