"""The retrieval metrics, as trec_eval defines them: the gain is the grade, and any above 0 is relevant."""

from collections.abc import Callable, Mapping, Sequence
from math import log2

from goldengit.model.items.fields import Fields, steps
from goldengit.model.items.item import Item
from goldengit.model.reply import Reply
from goldengit.model.score import Score, unverified
from goldengit.scorers.agent import names_of, unreported
from goldengit.scorers.registry import scorer

Metric = Callable[[Sequence[float], Sequence[float], int | None], float]
"""Takes the gain at each rank up to the cut-off, the grades of all relevant sources from the best, and k."""


def _dcg(gains: Sequence[float]) -> float:
    return sum(gain / log2(rank + 1) for rank, gain in enumerate(gains, 1))


def _hits(gains: Sequence[float]) -> list[int]:
    return [rank for rank, gain in enumerate(gains, 1) if gain]


_METRICS: dict[str, Metric] = {
    "recall": lambda gains, best, k: len(_hits(gains)) / len(best),
    "precision": lambda gains, best, k: len(_hits(gains)) / (k or 1),
    "mrr": lambda gains, best, k: next((1 / rank for rank in _hits(gains)), 0),
    "map": lambda gains, best, k: sum(n / rank for n, rank in enumerate(_hits(gains), 1)) / len(best),
    "ndcg": lambda gains, best, k: _dcg(gains) / _dcg(best[:k]),
}


@scorer("relevant_sources", reads="sources", applies=lambda step: False)
def relevant_sources(step: Fields, replies: Sequence[Reply]) -> Score:
    return unverified("relevant_sources is read only by the metrics under `scorers`")


def has_relevant(item: Item) -> bool:
    return any(map(_grades, steps(item.fields)))


def measure(metric: str, item: Item, replies: Sequence[Reply]) -> Score:
    """The mean over the turns that name sources. Those of a whole conversation are about its last reply."""
    name, _, cut_off = metric.partition("@")
    k, values = int(cut_off) if cut_off else None, []
    for turn, step in enumerate(steps(item.fields)):
        if grades := _grades(step):
            reply = replies[turn - 1]
            if lacking := unreported("sources", [reply]):
                return lacking
            best = sorted(grades.values(), reverse=True)
            values.append(_METRICS[name](_gains(reply["sources"][:k], grades), best, k))
    return Score(value=sum(values) / len(values))


def _grades(step: Fields) -> dict[str, float]:
    grades = step.get("relevant_sources") or dict.fromkeys(step.get("expected_sources", ()), 1)
    return {str(source).strip(): grade for source, grade in grades.items() if grade > 0}


def _gains(sources: Sequence[object], grades: Mapping[str, float]) -> list[float]:
    """A source that comes again, as another chunk of one document does, takes a rank and gains nothing."""
    left = dict(grades)
    return [next((left.pop(name) for name in names_of(source) if name in left), 0) for source in sources]
