"""`compare` and `gate`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import click

from goldengit.api import Dataset
from goldengit.cli import options
from goldengit.cli.output import note, say, say_json
from goldengit.cli.run import perform, run_options
from goldengit.cli.runs import keep_and_tell, release_option
from goldengit.evaluate import gate as gating
from goldengit.evaluate.comparison import EXIT_CODES, Comparison, undecided_json
from goldengit.evaluate.doubts import Doubt
from goldengit.evaluate.runner import RunOptions
from goldengit.model.errors import Inconclusive
from goldengit.report import comparison as report
from goldengit.report import junit, markdown
from goldengit.report.html import comparison as html
from goldengit.store import runs
from goldengit.store.workspace import Workspace

_FILE = click.Path(dir_okay=False, path_type=Path)
markdown_option = click.option(
    "--markdown", "markdown_file", type=_FILE, help="Write a pull request's comment."
)
junit_option = click.option("--junit", "junit_file", type=_FILE, help="Write JUnit XML.")
html_option = click.option(
    "--html", "html_file", type=_FILE, help="Write one offline page, with both outputs of each flip."
)


@click.command()
@click.argument("old", metavar="A")
@click.argument("new", metavar="B")
@release_option
@markdown_option
@junit_option
@html_option
@options.dataset
@options.as_json
def compare(
    old: str,
    new: str,
    release: bool,
    markdown_file: Path | None,
    junit_file: Path | None,
    html_file: Path | None,
    dataset: str | None,
    as_json: bool,
) -> None:
    """Compare run B with run A, item by item. Each is a name, `baseline`, `latest` or a version.

    Exits with 0 for a pass, 1 if blocked, and 3 if inconclusive.

    \b
      goldengit compare baseline latest
      goldengit compare v1.0.0 v2.0.0 --html comparison.html
    """
    workspace = options.workspace(dataset, old, new)
    comparison = Dataset(workspace).compare(old, new, release=release)
    _show(workspace, comparison, markdown_file, junit_file, html_file, as_json)
    sys.exit(EXIT_CODES[comparison.verdict])


@click.command()
@click.argument("ref", metavar="[RUN]", required=False)
@click.option("--base", metavar="REF", help="What the change is held against. Default: the release branch.")
@click.option(
    "--confirm", metavar="N", type=click.IntRange(0), help="Rerun a flip that blocks by itself N times."
)
@run_options
@markdown_option
@junit_option
@html_option
@options.dataset
@options.as_json
def gate(
    ref: str | None,
    base: str | None,
    confirm: int | None,
    how: RunOptions,
    keep: bool,
    markdown_file: Path | None,
    junit_file: Path | None,
    html_file: Path | None,
    dataset: str | None,
    as_json: bool,
) -> None:
    """Run the system, or take RUN, and compare it with the baseline.

    Exits with 0 for a pass, 1 if blocked, and 3 if inconclusive. If the branch changes more than the
    dataset's items, the baseline and the settings are the base's. `--baseline` acts only on a pass.

    \b
      goldengit gate --confirm 2 --markdown gate.md
      goldengit gate --base HEAD    # accept a joint change to the system and its items
    """
    workspace = options.workspace(dataset, ref, how.at)
    try:
        comparison = gating.gate(workspace, how, ref, base=base, confirm=confirm, perform=perform)
    except Inconclusive as error:
        doubt = Doubt(error.message, error.fix)
        _show_doubt(workspace.name, doubt, markdown_file, junit_file, html_file, as_json)
        sys.exit(error.exit_code)
    _show(workspace, comparison, markdown_file, junit_file, html_file, as_json)
    name, promoted = comparison.candidate.name, how.baseline and comparison.verdict == "pass"
    if how.baseline and not promoted:
        note(f"{name} did not pass, so the baseline stays as it is")
    if promoted or (keep and comparison.candidate.finished):
        keep_and_tell(workspace, runs.load(workspace, name), promoted)
    sys.exit(EXIT_CODES[comparison.verdict])


def _show_doubt(
    dataset: str,
    doubt: Doubt,
    markdown_file: Path | None,
    junit_file: Path | None,
    html_file: Path | None,
    as_json: bool,
) -> None:
    if as_json:
        say_json(undecided_json(doubt))
    else:
        say(f"INCONCLUSIVE  {doubt.cause}\n  {doubt.fix}")
    _write_markdown(markdown_file, lambda: markdown.undecided(doubt))
    if junit_file:
        _write(junit_file, junit.undecided(dataset, doubt))
    if html_file:
        _write(html_file, html.undecided(doubt))


def _show(
    workspace: Workspace,
    comparison: Comparison,
    markdown_file: Path | None,
    junit_file: Path | None,
    html_file: Path | None,
    as_json: bool,
) -> None:
    if as_json:
        say_json(comparison.as_json())
    else:
        say(report.page(comparison))
    _write_markdown(markdown_file, lambda: markdown.page(comparison))
    if junit_file:
        _write(junit_file, junit.page(comparison))
    if html_file:
        _write(html_file, html.page(workspace, comparison))


def _write_markdown(file: Path | None, page: Callable[[], str]) -> None:
    if file:
        _write(file, page())
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        _write(Path(summary), f"\n{page()}", mode="a")


def _write(file: Path, text: str, mode: str = "w") -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open(mode, encoding="utf-8", newline="\n") as stream:
        stream.write(text)
