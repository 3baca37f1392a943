"""`compare` and `gate`."""

import os
import sys
from pathlib import Path

import click

from goldengit.cli import options
from goldengit.cli.output import say, say_json
from goldengit.cli.runs import release_option
from goldengit.evaluate.comparison import EXIT_CODES, Comparison
from goldengit.evaluate.lookup import compare_stored
from goldengit.report import comparison as report
from goldengit.report import junit, markdown

_FILE = click.Path(dir_okay=False, path_type=Path)
markdown_option = click.option(
    "--markdown", "markdown_file", type=_FILE, help="Write a pull request's comment."
)
junit_option = click.option("--junit", "junit_file", type=_FILE, help="Write JUnit XML.")


@click.command()
@click.argument("old", metavar="A")
@click.argument("new", metavar="B")
@release_option
@markdown_option
@junit_option
@options.dataset
@options.as_json
def compare(
    old: str,
    new: str,
    release: bool,
    markdown_file: Path | None,
    junit_file: Path | None,
    dataset: str | None,
    as_json: bool,
) -> None:
    """Compare run B with run A, item by item. Each is a name, `baseline`, `latest` or a version.

    Exits with 0 for a pass, 1 if blocked, and 3 if inconclusive.

    \b
      goldengit compare baseline latest
      goldengit compare v1.0.0 v2.0.0 --markdown comparison.md
    """
    comparison = compare_stored(options.workspace(dataset, old, new), old, new, release=release)
    _show(comparison, markdown_file, junit_file, as_json)
    sys.exit(EXIT_CODES[comparison.verdict])


def _show(comparison: Comparison, markdown_file: Path | None, junit_file: Path | None, as_json: bool) -> None:
    if as_json:
        say_json(comparison.as_json())
    else:
        say(report.page(comparison))
    _write_markdown(markdown_file, markdown.page(comparison))
    if junit_file:
        _write(junit_file, junit.page(comparison))


def _write_markdown(file: Path | None, text: str) -> None:
    if file:
        _write(file, text)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        _write(Path(summary), f"\n{text}", mode="a")


def _write(file: Path, text: str, mode: str = "w") -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open(mode, encoding="utf-8", newline="\n") as stream:
        stream.write(text)
