"""`runs`, and what every command that makes a run shares."""

import click

from goldengit import Dataset, Run, summarise
from goldengit.api import kept_notice, parse_pins
from goldengit.cli import options
from goldengit.cli.output import note, say, say_json, say_result
from goldengit.report.terminal import outputs
from goldengit.report.terminal import run as report

name_option = click.option("--name", metavar="RUN", help="The run's name. Default: the date and time.")
pin_option = click.option(
    "--pin",
    "pins",
    metavar="KEY=VALUE",
    multiple=True,
    callback=lambda context, parameter, pairs: parse_pins(pairs),
    help="Record a fact about the system, such as its model; may be repeated.",
)
release_option = click.option("--release", is_flag=True, help="Include the held-out slice.")
keep_option = click.option("--keep", is_flag=True, help="Track the run: verdicts in git, outputs in DVC.")
baseline_option = click.option("--baseline", is_flag=True, help="Keep the run, and make it the baseline.")
why_option = click.option("--why", metavar="TEXT", help="With --baseline: why the standard may fall.")


def conclude(dataset: Dataset, run: Run, keep: bool, baseline: bool, why: str | None, as_json: bool) -> None:
    """Print a saved run, then keep it if asked. A refusal to keep it leaves it in runs/local/."""
    summary = summarise(run)
    if as_json:
        say_json(summary.as_json())
    else:
        say(report.page(summary))
    if keep or baseline or why:
        note(kept_notice(dataset.keep(run, baseline=baseline, why=why).name, baseline))


@click.group(invoke_without_command=True)
@options.dataset
@options.as_json
@click.pass_context
def runs(context: click.Context, dataset: str | None, as_json: bool) -> None:
    """List, show, keep and merge runs. RUN is a name, `baseline`, `latest` or a version.

    \b
      goldengit runs
      goldengit runs keep latest --baseline
    """
    if context.invoked_subcommand is None:
        context.invoke(list_runs, dataset=dataset, as_json=as_json)
    else:  # The two options may stand before the subcommand too.
        context.default_map = {context.invoked_subcommand: context.params}


@runs.command("list")
@options.dataset
@options.as_json
def list_runs(dataset: str | None, as_json: bool) -> None:
    """List the runs, oldest first."""
    listed = options.open(dataset).runs()
    if as_json:
        say_json([each.as_json() for each in listed])
    elif listed:
        say(report.listing(listed))
    else:
        note("No runs yet; make one with `goldengit run` or `goldengit record`")


@runs.command()
@click.argument("ref", metavar="[RUN]", default="latest")
@click.option("--id", "ids", metavar="ID", multiple=True, help="Show this item's input, output and scores.")
@click.option("--failed", is_flag=True, help="Show those of every item that did not pass.")
@options.dataset
@options.as_json
def show(ref: str, ids: tuple[str, ...], failed: bool, dataset: str | None, as_json: bool) -> None:
    """Summarise a run, by default the latest, or show what the system said.

    \b
      goldengit runs show --failed
      goldengit runs show baseline --id ans-0001
    """
    opened = options.open(dataset, ref, *ids)
    if ids or failed:
        found = opened.outputs(ref, *ids, failed=failed)
        say_result(found, as_json, outputs.page(found) if found else "No open item failed")
    else:
        conclude(opened, opened.show_run(ref), False, False, None, as_json)


@runs.command("keep")
@click.argument("ref", metavar="RUN")
@baseline_option
@why_option
@options.dataset
@options.as_json
def keep_run(ref: str, baseline: bool, why: str | None, dataset: str | None, as_json: bool) -> None:
    """Track a run: its verdicts are staged in git, and its outputs go to DVC."""
    opened = options.open(dataset, ref)
    name = opened.keep(ref, baseline=baseline, why=why).name
    note(kept_notice(name, baseline))
    if as_json:
        is_baseline = any(each.run.name == name and each.baseline == "current" for each in opened.runs())
        say_json({"name": name, "kept": True, "baseline": is_baseline})


@runs.command()
@click.argument("shards", metavar="RUN...", nargs=-1, required=True)
@name_option
@keep_option
@baseline_option
@why_option
@options.dataset
@options.as_json
def merge(
    shards: tuple[str, ...],
    name: str | None,
    keep: bool,
    baseline: bool,
    why: str | None,
    dataset: str | None,
    as_json: bool,
) -> None:
    """Join the runs that `run --shard` made into one.

    \b
      goldengit runs merge part-1 part-2 --name whole
    """
    opened = options.open(dataset)
    conclude(opened, opened.merge(*shards, name=name), keep, baseline, why, as_json)
