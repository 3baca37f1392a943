"""The audit: where a set is thin, stale or saturated. `context` reads, and the checks only judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from goldengit.dataset.audit import (
    coverage,
    duplicates,
    judge,
    personal_data,
    quality,
    reviews,
    run_trends,
    watched_files,
)
from goldengit.dataset.audit.context import gather
from goldengit.dataset.audit.finding import RISKS, AuditFinding
from goldengit.dataset.audit.item_history import ItemHistory
from goldengit.model.items.item import Item
from goldengit.model.run import Run
from goldengit.model.snapshot import Snapshot
from goldengit.storage.workspace import Workspace

CHECKS = (
    personal_data.held,
    duplicates.same,
    quality.references,
    reviews.watched,
    reviews.old,
    run_trends.drift,
    judge.unmeasured,
    run_trends.failing,
    run_trends.flaky,
    coverage.items,
    coverage.release,
    coverage.baseline,
    coverage.slice_sizes,
    coverage.adversarial,
    quality.replacements,
    reviews.disagreement,
    reviews.unwatched,
    quality.synthetic,
    run_trends.saturated,
    judge.disputes,
    coverage.purpose,
    coverage.held_out,
    coverage.scenarios,
    coverage.sources,
    duplicates.near,
)
"""Findings of equal risk keep this order."""


@dataclass(frozen=True)
class Audit:
    """The findings, and the measures that are worth knowing even when they are healthy."""

    dataset: str
    active_items: int
    findings: list[AuditFinding]
    """Highest risk first."""
    agreement: reviews.Agreement | None
    history: ItemHistory

    def as_json(self) -> dict[str, Any]:
        return {
            "findings": [row for finding in self.findings for row in finding.json_rows()],
            "agreement": self.agreement and self.agreement.as_json(),
            "kept_runs": self.history.runs,
            "always_pass": [item.id for item in self.history.always_pass],
        }


def audit(workspace: Workspace, snapshot: Snapshot, runs: Sequence[Run] | None = None) -> Audit:
    """`runs` are the kept runs, oldest first, for a caller that has already read them."""
    context = gather(workspace, snapshot, runs)
    findings = [finding for check in CHECKS for finding in check(context)]
    findings.sort(key=lambda finding: RISKS.index(finding.risk))
    agreement = reviews.agreement_in(snapshot)
    return Audit(snapshot.name, len(snapshot.active), findings, agreement, context.history)


def due(workspace: Workspace, snapshot: Snapshot) -> list[Item]:
    """The items whose review is old, or older than a watched file: high risk first, then the oldest."""
    outdated = (item for watch in watched_files.watches(workspace.repo, snapshot) for item in watch.outdated)
    items = {item.id: item for item in (*outdated, *reviews.aged(snapshot, date.today()))}
    return reviews.by_urgency(items.values())
