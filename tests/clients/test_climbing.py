"""The search for a system's limit, on made-up latencies."""

import random
from statistics import mean

import pytest

from goldengit.clients.climbing import Climb


def sizes(latency, calls=3000, first=16, most=256):
    """The size at each call. `latency` is given the size and the call's number."""
    climb, seen = Climb(first, most), []
    for number in range(calls):
        seen.append(climb.size)
        climb.timed(latency(climb.size, number))
    return seen


def test_it_rises_to_the_cap_while_calls_take_no_longer():
    seen = sizes(lambda size, _: 1, most=100)
    assert set(seen[60:]) == {100}


@pytest.mark.parametrize("places", [1, 4, 32])
def test_it_settles_where_a_server_begins_to_queue(places):
    seen = sizes(lambda size, _: max(1, size / places))[500:]
    assert seen.count(places) > 0.8 * len(seen)


@pytest.mark.parametrize("seed", range(10))
def test_items_of_very_different_length_do_not_hold_it_down(seed):
    noise = random.Random(seed)
    assert mean(sizes(lambda size, _: noise.lognormvariate(0, 0.7), most=64)) > 45


def test_a_stretch_of_slow_items_is_not_taken_for_a_queue():
    assert sizes(lambda size, number: 1 if number < 300 else 10, most=64)[-1] == 64


def test_it_comes_down_when_a_server_loses_places():
    seen = sizes(lambda size, number: 1 if number < 300 else max(1, size / 4), most=64)
    assert mean(seen[1000:]) < 5


def test_quick_calls_go_one_at_a_time():
    assert sizes(lambda size, _: 0.001)[-1] == 1


def test_after_a_refusal_it_tries_one_more_and_ever_more_rarely():
    climb, refusals = Climb(16, 256), 0
    for _ in range(5000):
        while climb.size > 40:
            climb.refused(climb.size - 1)
            refusals += 1
        climb.timed(1)
    assert (climb.size, refusals < 24 + 10) == (40, True)
