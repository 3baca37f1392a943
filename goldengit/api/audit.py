"""The health of a dataset: the audit, the number of items that it needs, and its report."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import goldengit
from goldengit.api.runs import Runs, name_of
from goldengit.model.errors import BadInput
from goldengit.model.held_out import open_part, withheld

if TYPE_CHECKING:
    from goldengit.dataset.audit import Audit
    from goldengit.dataset.checks.leak_warning import Exposure


@dataclass(frozen=True)
class Report:
    path: Path
    exposure: "Exposure | None"
    """Whether the file is `tracked` by git or could be (`untracked`). The hook refuses to commit it."""

    def as_json(self) -> dict[str, Any]:
        return {"path": str(self.path)}


class Health(Runs):
    def audit(self) -> "Audit":
        """Find where the set is thin, stale or saturated. The thresholds are in dataset.yaml.

        Each finding has a risk, a message and a fix.

            for finding in dataset.audit().findings:
                print(finding.risk, finding.message, finding.fix)
        """
        from goldengit.dataset.audit import audit

        return audit(self._work_tree, self.snapshot)

    def size(
        self,
        drop: float = 0.05,
        churn: float | None = None,
        *,
        runs: "Sequence[goldengit.Run | str] | None" = None,
    ) -> "goldengit.SampleSize":
        """As `goldengit.size`, with what this set can catch. Two `runs` of one system measure the churn."""
        from goldengit.api.sample_size import size_for
        from goldengit.evaluation.comparison import sample_size
        from goldengit.storage.runs import store

        if not runs:
            return size_for(drop, churn, self.snapshot, None)
        if churn is not None or len(runs) != 2:
            raise BadInput("give either the churn, or two runs to measure it from")
        names = (store.resolve(self.workspace, name_of(run)).name for run in runs)
        measured = sample_size.churn_between(*(store.load(self.workspace, name) for name in names))
        return size_for(drop, None, self.snapshot, measured)

    def report(self, output: str | os.PathLike[str] | None = None) -> Report:
        """Write the findings, scores, coverage, releases and open items as one offline HTML page.

        The page holds items, so by default it goes to runs/local/report.html, which git ignores.
        """
        from goldengit.dataset.audit.duplicates import for_sharing
        from goldengit.dataset.checks.leak_warning import exposure
        from goldengit.evaluation.runs.summary import summarise
        from goldengit.report.html.dataset import page

        workspace, snapshot, runs = self._work_tree, self.snapshot, self.runs()
        whole = [each.run.name for each in runs if each.is_whole]
        latest = self.show_run(whole[-1]) if whole else None
        html = page(
            replace(snapshot, items={item.id: item for item in withheld(snapshot.items.values())}),
            unreleased=snapshot.unreleased.level,
            findings=[for_sharing(finding) for finding in self.audit().findings],
            runs=runs,
            latest=latest and open_part(latest),
            trends=self.trends(),
            summary=summarise(latest) if latest else None,
        )
        path = Path(output or workspace.path / "runs" / "local" / "report.html")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(html.encode())
        return Report(path, exposure(workspace, snapshot, path))
