"""`record`."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import click

from goldengit.cli import options
from goldengit.cli.commands import runs
from goldengit.cli.output import note


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.File("rb"))
@options.columns
@options.scores
@click.option("--system", metavar="NAME", help="The system to record, where the results have several.")
@options.part
@options.encoding
@runs.name_option
@options.at
@runs.pin_option
@runs.release_option
@click.option("--drafts", is_flag=True, help="Record drafts too. Such a run is never a baseline.")
@runs.keep_option
@runs.baseline_option
@runs.why_option
@options.dataset
@options.as_json
def record(
    files: Sequence[BinaryIO],
    at: str | None,
    keep: bool,
    baseline: bool,
    dataset: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Make a run from saved verdicts, scores or outputs. An item without a result is unverified.

    FILE is a table of {id, verdict}, {id, scores} or {id, output} rows, or the results of promptfoo,
    Inspect, pydantic-evals, DeepEval or Copilot Studio, or JUnit XML, or traces from OpenTelemetry,
    Langfuse or LangSmith. `-` is standard input.

    \b
      goldengit record results.jsonl --baseline
      goldengit record promptfoo.json --system candidate --pin model=my-model-2
      goldengit record scores.csv --map id=ticket --map verdict=grade
      goldengit record ratings.csv --score helpful=rating
    """
    opened = options.open(dataset, at=at)
    run = opened.record(*files, for_baseline=baseline, notify=note, **given)
    runs.conclude(opened, run, keep, baseline, given["why"], as_json)
