"""`run` and `regrade`, and the options of `run`, which `gate` shares."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from goldengit import Inconclusive, Run
from goldengit.api import TIMEOUT, NothingFailed, parse_overrides
from goldengit.cli import options
from goldengit.cli.commands import runs
from goldengit.cli.output import note, say_json

_FILTERS = ("slice", "risk", "scenario", "id")


def _shard(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (parts := re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)):
        raise click.BadParameter("write it like 1/4")
    return int(parts[1]), int(parts[2])


_OPTIONS = (
    click.option(
        "--target", metavar="T", help="module:function, a URL or a command. Default: dataset.yaml's."
    ),
    runs.name_option,
    options.at,
    click.option("--trials", metavar="K", type=int, help="Try each item K times. Default: dataset.yaml's."),
    click.option("--jobs", metavar="N", type=int, help="The most calls at once. Default: as many as help."),
    click.option("--timeout", metavar="S", type=float, help=f"Seconds for one call. Default: {TIMEOUT:g}."),
    options.filters(*_FILTERS),
    click.option(
        "--shard", metavar="I/N", callback=_shard, help="Run the I-th of N parts; see `runs merge`."
    ),
    runs.pin_option,
    runs.release_option,
    click.option("--drafts", is_flag=True, help="Score drafts too. Such a run is never a baseline."),
    click.option("--resume", metavar="RUN", help="Run what is unfinished, errored or unverified in a run."),
    click.option(
        "--set",
        "overrides",
        metavar="SETTING=VALUE",
        multiple=True,
        callback=lambda context, parameter, pairs: parse_overrides(pairs),
        help="Override a setting for this run, such as target.model; may be repeated.",
    ),
    click.option(
        "--max-cost", metavar="X", type=float, help="Stop, ready to resume, once this much is spent."
    ),
    runs.keep_option,
    runs.baseline_option,
    runs.why_option,
)


def run_options(command: options.Command) -> options.Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@contextmanager
def running(given: dict[str, Any], several_datasets: bool = False) -> Iterator[dict[str, Any]]:
    """The options as the API's keywords, with callbacks that say how the run goes, and how to resume it."""
    names: list[str] = []

    def started(run: Run, missing: Sequence[object]) -> None:
        names[:] = [f"{run.name} -d {run.dataset}" if several_datasets else run.name]
        note(f"Note: {each}" for each in missing)

    filters = {field: values for field in _FILTERS if (values := given.pop(field))}
    try:
        with _progress_bar() as progress:
            yield {**given, "filters": filters, "progress": progress, "started": started}
    except KeyboardInterrupt:
        note(f"\nInterrupted. Go on with `goldengit run --resume {name}`" for name in names)
        raise


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    with ExitStack() as stack:
        bar: Any = None

        def progress(done: int, total: int) -> None:
            nonlocal bar
            if bar is None:
                bar = stack.enter_context(click.progressbar(length=total, show_pos=True, file=sys.stderr))
            bar.update(done - bar.pos)
            if done == total:
                stack.close()

        yield progress if sys.stderr.isatty() else None


@click.command()
@run_options
@click.option("--failed", metavar="RUN", help="Try only the items that did not pass in a run.")
@options.dataset
@options.as_json
def run(at: str | None, keep: bool, baseline: bool, dataset: str | None, as_json: bool, **given: Any) -> None:
    """Score a system against the active items. It exits with 3 if it had to stop early.

    \b
      goldengit run --target app:answer --baseline
      goldengit run --target "python bot.py" --trials 3 --jobs 8
      goldengit run --set target.model=my-model-2 --max-cost 5
      goldengit run --failed latest
    """
    opened = options.open(dataset, at=at)
    try:
        with running(given) as keywords:
            made = opened.run(for_baseline=baseline, **keywords)
    except NothingFailed as error:
        note(error.message)
        if as_json:
            say_json({"fixed": [], "verdicts": {}})
        return
    if made.stopped:
        runs.conclude(opened, made, False, False, None, as_json)
        sys.exit(Inconclusive.exit_code)
    runs.conclude(opened, made, keep, baseline or made.is_for_baseline, given["why"], as_json)


@click.command()
@click.argument("ref", metavar="RUN")
@options.at
@runs.name_option
@runs.release_option
@runs.keep_option
@runs.baseline_option
@runs.why_option
@options.dataset
@options.as_json
def regrade(
    ref: str, at: str | None, keep: bool, baseline: bool, dataset: str | None, as_json: bool, **given: Any
) -> None:
    """Score a run's stored outputs under another version's criteria, without calling the system.

    \b
      goldengit regrade baseline --at 2.0.0 --baseline
    """
    opened = options.open(dataset, ref, at=at)
    with _progress_bar() as progress:
        made = opened.regrade(ref, baseline=baseline, progress=progress, **given)
    runs.conclude(opened, made, keep, baseline, None, as_json)
