"""`compare`, `gate` and `accept`."""

import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

from goldengit import Comparison, Dataset, Inconclusive
from goldengit.api import remove_reports, some, undecided_json
from goldengit.cli import options
from goldengit.cli.commands.run import run_options, running
from goldengit.cli.commands.runs import release_option
from goldengit.cli.output import note, say, say_json, say_result
from goldengit.report import comparison as report
from goldengit.report import every_dataset, markdown, ranking

_EXIT_CODES = {"pass": 0, "blocked": 1, "inconclusive": 3}


def _report_option(flag: str, text: str) -> Callable[[options.Command], options.Command]:
    def removed(context: click.Context, parameter: click.Parameter, file: Path | None) -> Path | None:
        if not context.resilient_parsing:
            remove_reports(file)
        return file

    # Eager, so that an earlier report goes even if another option is wrong.
    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option(flag, type=kind, is_eager=True, callback=removed, help=text)


markdown_option = _report_option("--markdown", "Write a pull request's comment.")
junit_option = _report_option("--junit", "Write JUnit XML.")
html_option = _report_option("--html", "Write one offline page, with both outputs of each flip.")


@click.command()
@click.argument("old", metavar="A")
@click.argument("new", metavar="B")
@click.argument("more", metavar="[C]...", nargs=-1)
@click.option("--by", metavar="SCORE", help="Rank the runs by this score. Default: the pass rate.")
@release_option
@markdown_option
@junit_option
@html_option
@options.dataset
@options.as_json
def compare(
    old: str,
    new: str,
    more: tuple[str, ...],
    by: str | None,
    dataset: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Compare run B with run A, item by item. Each is a name, `baseline`, `latest` or a version.

    Exits with 0 for a pass, 1 if blocked, and 3 if inconclusive. Three or more runs are ranked.

    \b
      goldengit compare baseline latest
      goldengit compare small medium large --by ndcg
      goldengit compare v1.0.0 v2.0.0 --html comparison.html
    """
    opened = options.open(dataset, old, new)
    if not (more or by):
        _conclude(opened, opened.compare(old, new, **given), as_json)
    if given.pop("release") or given.pop("junit"):
        raise click.UsageError("a ranking has no verdict, so it takes neither --release nor --junit")
    found = opened.rank(old, new, *more, by=by, **given)
    say_result(found, as_json, ranking.page(found))


@click.command()
@click.argument("ref", metavar="[RUN]", required=False)
@click.option("--all", "every", is_flag=True, help="Gate every dataset, and exit with the worst verdict.")
@click.option("--base", metavar="REF", help="What the change is held against. Default: the release branch.")
@click.option("--base-target", metavar="T", help="The base's system, where git does not hold its code.")
@click.option("--base-run", metavar="RUN", help="A run of the base, in place of calling it.")
@click.option(
    "--confirm", metavar="N", type=click.IntRange(0), help="The most reruns of a flip. Default: 10."
)
@click.option("--fail-fast", is_flag=True, help="Stop as soon as the whole run is certain to block.")
@run_options
@markdown_option
@junit_option
@html_option
@options.dataset
@options.as_json
def gate(
    ref: str | None, every: bool, at: str | None, dataset: str | None, as_json: bool, **given: Any
) -> None:
    """Run the system, or take RUN, and hold it against the baseline and the base.

    Exits with 0 for a pass, 1 if blocked, and 3 if inconclusive. A flip or a large drop is run again on
    both sides before it blocks. `--baseline` acts only on a pass.

    \b
      goldengit gate --markdown gate.md
      goldengit gate --all --max-cost 5
      goldengit gate --target http://localhost:8001 --base-target http://localhost:8000
    """
    if every:
        _gate_all({**given, "ref": ref, "at": at, "dataset": options.chosen(dataset)}, as_json)
    opened = options.open(dataset, ref, at=at)
    try:
        with running(given) as keywords:
            comparison = opened.gate(ref, notify=note, **keywords)
    except Inconclusive as error:
        _conclude(opened, error, as_json)
    _conclude(opened, comparison, as_json)


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every active item, as for a new judge.")
@click.option("--why", metavar="TEXT", required=True, help="The reason, which the gate's report shows.")
@click.option("--by", metavar="NAME", help="Who accepts: not the change's author. Default: git's user.")
@options.dataset
@options.as_json
def accept(
    ids: tuple[str, ...], every: bool, why: str, by: str | None, dataset: str | None, as_json: bool
) -> None:
    """Accept a regression of some items, or a change to both the system and those items.

    \b
      goldengit accept ans-0001 --why "Refunds now take 14 days" --by reviewer
    """
    accepted = options.open(dataset, *ids).accept(*ids, why=why, all=every, by=by)
    note(f"{accepted.by} accepted {some(accepted.items)}; the record is staged for your next commit")
    if as_json:
        say_json(accepted.as_json())


def _gate_all(given: dict[str, Any], as_json: bool) -> NoReturn:
    from goldengit import gate_all

    shared = inspect.signature(gate_all).parameters
    for each in click.get_current_context().command.params:
        if each.name not in shared and given.get(each.name or ""):
            flag = each.opts[-1] if isinstance(each, click.Option) else "RUN"
            raise click.UsageError(f"{flag} is about one dataset, so it does not go with --all")
    with running(given, several_datasets=True) as keywords:
        gated = gate_all(notify=note, **{key: value for key, value in keywords.items() if key in shared})
    say_result(gated, as_json, every_dataset.page(gated))
    _add_to_summary(lambda: markdown.page_of_all(gated))
    sys.exit(_EXIT_CODES[gated.verdict])


def _add_to_summary(page: Callable[[], str]) -> None:
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8", newline="\n") as file:
            file.write(f"\n{page()}")


def _conclude(dataset: Dataset, found: Comparison | Inconclusive, as_json: bool) -> NoReturn:
    """An error stands in where there was nothing to compare."""
    if isinstance(found, Inconclusive):
        say_json(undecided_json(found)) if as_json else say(f"INCONCLUSIVE  {found}")
    else:
        say_json(found.as_json()) if as_json else say(report.page(found))
    _add_to_summary(lambda: markdown.page(dataset.name, found))
    sys.exit(found.exit_code if isinstance(found, Inconclusive) else _EXIT_CODES[found.verdict])
