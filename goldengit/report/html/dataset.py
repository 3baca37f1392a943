"""A dataset as a page: its findings, pass rate and scores over runs, coverage, releases and items."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from goldengit.dataset.audit.finding import AuditFinding
from goldengit.evaluation.comparison.trends import Trend
from goldengit.evaluation.runs.summary import Summary
from goldengit.model.grouping import grouped
from goldengit.model.held_out import visible
from goldengit.model.items.item import Item, Retirement, Review
from goldengit.model.items.review import current_reviews, dispute_state
from goldengit.model.run import WHOLE, Listed, Result, Run, Tally
from goldengit.model.score import SOUND
from goldengit.model.snapshot import Snapshot
from goldengit.report.html import excerpts
from goldengit.report.html.excerpts import Excerpt, Output
from goldengit.report.html.render import Shown, render
from goldengit.report.masking import Mask, for_sharing

MOST_ROWS = 100
"""Of slices, of releases, and of one rule's findings."""
ITEM_ROOM, LIST_ROOM = 4_000, 20_000_000
"""The characters of one item or output, and of all the items."""


@dataclass(frozen=True)
class Entry:
    """An item in the list, with its result in the latest run."""

    id: str
    risk: str
    slice: str
    status: str
    question: str
    fields: Sequence[Excerpt]
    about: str
    retirement: Retirement | None
    dispute: Sequence[Review]
    """The rejections of its current content that still stand."""
    result: str
    output: Output | None
    """A trial that did not pass."""
    scores: str
    """Its numbers, on one line."""


@dataclass(frozen=True)
class Latest:
    """The latest run of a whole dataset, and how much of today's it speaks for."""

    listed: Listed
    covered: int
    items: int
    """The open, active items; `covered` are those that the run scored as they now are."""

    @classmethod
    def of(cls, snapshot: Snapshot, listed: Listed, run: Run) -> "Latest":
        items = visible(snapshot.active)
        results = (_result_of(item, run) for item in items)
        return cls(listed, Tally.of(filter(None, results)).covered, len(items))

    @property
    def is_current(self) -> bool:
        return self.covered >= WHOLE * self.items > 0


def page(
    snapshot: Snapshot,
    unreleased: str | None,
    findings: Sequence[AuditFinding],
    runs: Sequence[Listed],
    latest: Run | None,
    trends: Mapping[str, Trend],
    summary: Summary | None = None,
) -> str:
    """`latest` is the last of the whole runs, with its results and outputs, and `summary` is of that run."""
    items, whole = visible(snapshot.items.values()), [each for each in runs if each.is_whole]
    room = min(ITEM_ROOM, LIST_ROOM // (len(items) or 1))
    slices = grouped(snapshot.active, lambda item: item.slice).items()
    mask = for_sharing()
    # Masking every item of a large set would take longer than the rest of the page.
    personal = {item.id for each in findings if each.rule == "personal_data" for item in each.items}
    return render(
        "dataset.html",
        mask,
        snapshot=snapshot,
        unreleased=unreleased,
        statuses=Counter(item.status for item in snapshot.items.values()),
        findings=findings,
        by_rule=grouped(findings, lambda finding: (finding.risk, finding.rule)),
        listed=runs,
        whole=whole,
        latest=Latest.of(snapshot, whole[-1], latest) if latest else None,
        trends=trends,
        summary=summary,
        drawn=len({each.listed.run.name for trend in trends.values() for each in trend.readings}),
        leading=next((each for each in trends.values() if each.readings[-1].listed == whole[-1]), None),
        coverage=sorted(slices, key=lambda each: (-len(each[1]), each[0])),
        void={version for release in snapshot.releases.values() for version in release.void},
        hidden=len(snapshot.items) - len(items),
        entries={i.id: _entry(i, latest, room, mask if i.id in personal else str, mask) for i in items},
        most_rows=MOST_ROWS,
    )


def _entry(item: Item, run: Run | None, room: int, item_mask: Mask, output_mask: Mask) -> Entry:
    result = _result_of(item, run) if run else None
    trials = result.trials if result else ()
    failed = next((trial for trial in trials if trial.verdict not in SOUND), None)
    return Entry(
        Shown(item_mask(item.id)),
        item.risk,
        item.slice,
        item.status,
        excerpts.question(item, item_mask),
        excerpts.of_item(item, item_mask, room),
        excerpts.about(item, item_mask),
        item.retired if item.status == "retired" else None,
        [each for each in current_reviews(item) if each.verdict == "reject"] if dispute_state(item) else (),
        excerpts.outcome(trials),
        excerpts.of_trial(failed, output_mask, room) if failed else None,
        excerpts.numbers(trials),
    )


def _result_of(item: Item, run: Run) -> Result | None:
    """A verdict on other criteria says nothing of the item as it is."""
    result = run.results.get(item.id)
    return result if result and result.fingerprint == item.fingerprint else None
