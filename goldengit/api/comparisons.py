"""Comparing runs, and gating a change."""

import os
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from goldengit.api.runs import Runs, name_of
from goldengit.evaluation.runs.options import Progress, RunKeywords
from goldengit.model.errors import Inconclusive

if TYPE_CHECKING:
    from goldengit.evaluation.comparison.ranking import Ranking
    from goldengit.evaluation.comparison.result import Comparison
    from goldengit.evaluation.comparison.stored import Details
    from goldengit.evaluation.runs.runner import Started
    from goldengit.evaluation.targets import Target
    from goldengit.model.decisions import Acceptance
    from goldengit.model.run import Run

File = str | os.PathLike[str] | None


class Comparisons(Runs):
    def compare(
        self,
        baseline: "Run | str",
        candidate: "Run | str",
        *,
        release: bool = False,
        rescore: bool = True,
        markdown: File = None,
        junit: File = None,
        html: File = None,
    ) -> "Comparison":
        """Compare two runs item by item. Each is a run, its name, `baseline`, `latest` or a version.

        `release` tests the held-out items too. With `rescore=False` no scorer or judge is run, and the
        result's `outdated` says where one would have been. The other keywords are files to write reports to.

            comparison = dataset.compare("baseline", "latest", html="comparison.html")
            print(comparison.verdict, [pair.id for pair in comparison.lost])
        """
        from goldengit.evaluation.comparison.stored import compare_stored

        remove_reports(markdown, junit, html)
        comparison = compare_stored(
            self.workspace, name_of(baseline), name_of(candidate), release=release, rescore=rescore
        )
        self._write_reports(comparison, markdown, junit, html)
        return comparison

    def rank(
        self,
        *runs: "Run | str",
        by: str | None = None,
        rescore: bool = True,
        markdown: File = None,
        html: File = None,
    ) -> "Ranking":
        """Rank runs on the items that they share, by the pass rate or by the score named `by`.

        `rescore` is as for `compare`.

            ranking = dataset.rank("small", "medium", "large", by="ndcg")
            print([each.run.name for each in ranking.runs if each.tied])
        """
        from goldengit.evaluation.comparison.stored import rank_stored

        remove_reports(markdown, html)
        ranking = rank_stored(self.workspace, list(map(name_of, runs)), by, rescore)
        if markdown:
            from goldengit.report.markdown import ranking_page

            write_report(markdown, ranking_page(self.name, ranking))
        if html:
            from goldengit.report.html.ranking import page

            write_report(html, page(ranking))
        return ranking

    def details(self, comparison: "Comparison") -> "Details":
        """The baseline with its outputs, and each item as it was scored, for a page to show."""
        from goldengit.evaluation.comparison.stored import details_of

        return details_of(self.workspace, comparison, comparison.pairs)

    def stamp(self, *names: str) -> Hashable:
        """A key for a cache. It changes with these runs, the items' tests, the settings and the scorers."""
        from goldengit.evaluation.comparison.staleness import stamp

        return stamp(self.workspace, names)

    def gate(
        self,
        run: "Run | str | None" = None,
        *,
        target: "Target | None" = None,
        base: str | None = None,
        base_target: "Target | None" = None,
        base_run: "Run | str | None" = None,
        confirm: int | None = None,
        fail_fast: bool = False,
        keep: bool = False,
        baseline: bool = False,
        why: str | None = None,
        markdown: File = None,
        junit: File = None,
        html: File = None,
        progress: Progress | None = None,
        started: "Started | None" = None,
        notify: Callable[[str], object] = lambda notice: None,
        **keywords: Unpack[RunKeywords],
    ) -> "Comparison":
        """Run the system as `run` does, or take a saved run of this code, and compare it with the baseline.

        It is also held against `base`, by default the release branch, whose code is run where needed.
        `base_target` or `base_run` stands for a base whose code git does not hold. `confirm` caps the reruns
        of a flip. With `baseline`, a run that passes becomes the baseline; `notify` is told what was kept.
        `fail_fast` ends the run once it is certain to block. It raises `Inconclusive` where there is nothing
        to compare with.

            assert dataset.gate(target="app:answer").verdict == "pass"
        """
        from goldengit.evaluation.gate.gate import GateOptions, gate
        from goldengit.evaluation.gate.standard import promote

        remove_reports(markdown, junit, html)
        how = self._run_options(target, baseline, why, keywords)
        candidate_run, run_of_base = (name_of(each) if each else None for each in (run, base_run))
        options = GateOptions(candidate_run, base, base_target, run_of_base, confirm, fail_fast)
        write = partial(self._write_reports, markdown=markdown, junit=junit, html=html)
        try:
            comparison = gate(self.workspace, how, options, progress, started)
        except Inconclusive as error:
            write(error)
            raise
        write(comparison)
        candidate = comparison.candidate
        if baseline and comparison:
            promote(self.workspace, candidate, why, passed=comparison)
            notify(kept_notice(candidate.name, baseline=True))
            return comparison
        if baseline:
            notify(f"{candidate.name} did not pass, so the baseline stays as it is")
        if keep and candidate.finished:
            notify(kept_notice(self.keep(candidate.name).name, baseline=False))
        return comparison

    def accept(self, *ids: str, why: str, all: bool = False, by: str | None = None) -> "Acceptance":
        """Record that a second person accepts a regression of these items, as they now are.

        It also covers a change to both the system and these items, and `all` takes every active item.
        Its file is staged for the next commit.

            dataset.accept("ans-0001", why="The policy changed", by="reviewer")
        """
        from goldengit.evaluation.gate.acceptances import accept

        named = [*ids, *(item.id for item in self.snapshot.active)] if all else ids
        return accept(self._work_tree, named, why, self.person(by))

    def _write_reports(
        self, found: "Comparison | Inconclusive", markdown: File, junit: File, html: File
    ) -> None:
        """Also where there was nothing to compare, so that no earlier verdict is left in a file."""
        if markdown:
            from goldengit.report.markdown import page

            write_report(markdown, page(self.name, found))
        if junit:
            from goldengit.report import junit as xml

            write_report(junit, xml.page(self.name, found))
        if html:
            from goldengit.evaluation.comparison.stored import details_of
            from goldengit.report.html import comparison as pages

            if isinstance(found, Inconclusive):
                write_report(html, pages.undecided(found))
            else:
                details = details_of(self.workspace, found, pages.listed_pairs(found))
                write_report(html, pages.page(found, details))


def kept_notice(run: str, baseline: bool) -> str:
    return f"Kept {run}{' as the baseline' if baseline else ''}; its files are staged for your next commit"


def remove_reports(*files: File) -> None:
    """So that a comparison which never ends leaves no earlier verdict behind."""
    for file in files:
        if file and os.path.isfile(file):
            if not os.path.islink(file):
                os.remove(file)
            elif not os.path.abspath(file).startswith("/dev/"):
                os.truncate(file, 0)


def write_report(file: str | os.PathLike[str], text: str) -> None:
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(text, encoding="utf-8", newline="\n")
