"""Gating every dataset of a repository."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from goldengit.api.comparisons import File, kept_notice, remove_reports, write_report
from goldengit.api.dataset import Dataset
from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.gate import every_dataset
from goldengit.evaluation.gate.gate import GateOptions
from goldengit.evaluation.gate.gated import Gated
from goldengit.evaluation.runs.options import Progress, RunOptions
from goldengit.storage.git.repository import Repository
from goldengit.storage.workspace import Workspace

if TYPE_CHECKING:
    from goldengit.evaluation.runs.runner import Started


def gate_all(
    *,
    base: str | None = None,
    confirm: int | None = None,
    fail_fast: bool = False,
    name: str | None = None,
    trials: int | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    pins: Mapping[str, str] = {},
    release: bool = False,
    drafts: bool = False,
    max_cost: float | None = None,
    keep: bool = False,
    markdown: File = None,
    junit: File = None,
    html: File = None,
    progress: Progress | None = None,
    started: "Started | None" = None,
    notify: Callable[[str], object] = lambda notice: None,
    path: str | os.PathLike[str] = ".",
) -> Gated:
    """Gate every dataset of the repository around `path`, each with its own target, as `Dataset.gate` does.

    One that cannot be gated, or that the branch removes, is inconclusive. `max_cost` is for all together.

        gated = goldengit.gate_all(markdown="gate.md")
        print(gated.verdict, list(gated.datasets))
    """
    remove_reports(markdown, junit, html)
    repo, options = Repository.around(path), GateOptions(base=base, confirm=confirm, fail_fast=fail_fast)
    how = RunOptions(
        name=name,
        trials=trials,
        jobs=jobs,
        timeout=timeout,
        pins=pins,
        release=release,
        drafts=drafts,
        max_cost=max_cost,
    )
    gated = every_dataset.gate_all(repo, how, options, progress, started, notify)
    _write_reports(repo, gated, markdown, junit, html)
    for dataset, found in gated.datasets.items():
        if keep and isinstance(found, Comparison) and found.candidate.finished:
            kept = Dataset(Workspace(repo, dataset)).keep(found.candidate.name)
            notify(kept_notice(f"{kept.name} of {dataset}", baseline=False))
    return gated


def _write_reports(repo: Repository, gated: Gated, markdown: File, junit: File, html: File) -> None:
    if markdown:
        from goldengit.report.markdown import page_of_all

        write_report(markdown, page_of_all(gated))
    if junit:
        from goldengit.report import junit as xml

        write_report(junit, xml.page_of_all(gated))
    if html:
        from goldengit.evaluation.comparison.stored import details_of
        from goldengit.report.html import comparison as pages

        details = {
            name: details_of(Workspace(repo, name), found, pages.listed_pairs(found))
            for name, found in gated.datasets.items()
            if isinstance(found, Comparison)
        }
        write_report(html, pages.page_of_all(gated, details))
