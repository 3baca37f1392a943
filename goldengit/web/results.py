"""Runs as the screens need them, kept until something that they rest on changes. No scorer is run here."""

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from goldengit import Dataset, Listed, Ranking, Trend, summarise
from goldengit.report.html.browsing import ComparedRows, RunRows

KEPT = 4
"""Of each kind. A run of 10,000 items takes some tens of megabytes."""


def run(dataset: Dataset, name: str) -> RunRows:
    return _run(dataset, name, dataset.stamp(name))


def comparison(dataset: Dataset, old: str, new: str, release: bool) -> ComparedRows:
    return _comparison(dataset, old, new, release, dataset.stamp(old, new))


def ranking(dataset: Dataset, names: tuple[str, ...], by: str | None) -> Ranking:
    return _ranking(dataset, names, by, dataset.stamp(*names))


class History(NamedTuple):
    trends: Mapping[str, Trend] = {}
    releases: Sequence[object] = ()


def listing(dataset: Dataset) -> list[Listed]:
    """Newest first. People's grades change the totals, and it takes reading every run to know how."""
    stored = dataset.runs(graded=False)
    graded = {each.run.name: each for each in _graded(dataset, _stamp_of_finished(dataset))}
    return [graded.get(each.run.name, each) if each.run.finished else each for each in reversed(stored)]


def history(dataset: Dataset) -> History:
    return _history(dataset, _stamp_of_finished(dataset))


def _stamp_of_finished(dataset: Dataset) -> Hashable:
    """The growing files of a run that is under way must not outdate what is known of the others."""
    finished = {each.run.name: each.baseline for each in dataset.runs(graded=False) if each.run.finished}
    return (*finished.items(), dataset.stamp(*finished)) if finished else ()


@lru_cache(1)
def _graded(dataset: Dataset, stamp: Hashable) -> list[Listed]:
    return dataset.runs()


@lru_cache(KEPT)
def _run(dataset: Dataset, name: str, stamp: Hashable) -> RunRows:
    return RunRows(summarise(dataset.show_run(name)), dataset.outputs(name), dataset.snapshot.settings)


@lru_cache(KEPT)
def _comparison(dataset: Dataset, old: str, new: str, release: bool, stamp: Hashable) -> ComparedRows:
    found = dataset.compare(old, new, release=release, rescore=False)
    return ComparedRows(found, dataset.details(found), dataset.snapshot.settings)


@lru_cache(KEPT)
def _ranking(dataset: Dataset, names: tuple[str, ...], by: str | None, stamp: Hashable) -> Ranking:
    return dataset.rank(*names, by=by, rescore=False)


@lru_cache(1)
def _history(dataset: Dataset, stamp: Hashable) -> History:
    return History(dataset.trends(), list(dataset.snapshot.releases))
