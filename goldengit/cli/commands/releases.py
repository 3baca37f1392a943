"""`bump`, `tag`, `push` and `pull`."""

from typing import Any

import click

import goldengit
from goldengit.api import LEVELS, count, some
from goldengit.cli import options
from goldengit.cli.output import note, on_terminal, say_result
from goldengit.report.terminal import findings
from goldengit.report.terminal.dataset import change_rows


@options.command
@click.argument("level", type=click.Choice(LEVELS[::-1]), required=False)
@click.option("-m", "--message", metavar="WHY", help="Why this release; it goes into the changelog.")
@click.option("--dry-run", is_flag=True, help="Say what would be released, and change nothing.")
@click.option("--redo", is_flag=True, help="Replace a release that has not reached the release branch.")
@options.by
def bump(message: str | None, dry_run: bool, dataset: str | None, as_json: bool, **flags: Any) -> None:
    """Release a version: check, write the record and changelog, commit, and tag.

    The level is computed; a higher one may be given, a lower one is refused.

    \b
      goldengit bump minor -m "Cover the new refund window"
    """
    opened = options.open(dataset)
    if message is None and not dry_run and on_terminal():
        planned = opened.bump(dry_run=True, **flags)
        note(change_rows(planned.changes, 5))
        message = options.ask(f"Why {planned.version}?")
    made = opened.bump(message=message, dry_run=dry_run, **flags)
    note(findings.lines(made.warnings))
    note(f"{version} is void: its record does not describe what was merged" for version in made.void)
    head = f"{'Would release' if dry_run else 'Released'} {opened.name} {made.version}"
    say_result(
        made, as_json, [head + (f", tagged {made.tag}" if made.tag else ""), *change_rows(made.changes, 5)]
    )
    if not (made.tag or as_json):
        note(f"Next: merge this into {made.branch}, then run `goldengit tag{options.dataset_flag(dataset)}`")


@options.command
def tag(dataset: str | None, as_json: bool) -> None:
    """Tag each release that has reached the release branch, as after a squash merge. It can be repeated."""
    made = options.open(dataset).tag()
    lines = [f"Tagged {commit[:7]} as {name}" for name, commit in made.tags.items()]
    say_result(made, as_json, lines or "Every release has its tag")


@click.command()
@click.option("--repair", is_flag=True, help="Also read the DVC remote's copies, and replace damaged ones.")
@options.as_json
def push(repair: bool, as_json: bool) -> None:
    """Send the bytes that every release and kept run needs to DVC, then the branch and tags to git."""
    sent = goldengit.push(repair=repair)
    refs = f", and pushed {some(sent.refs)}" if sent.refs else ""
    note(sent.notices)
    say_result(sent, as_json, f"Sent {count(sent.files, 'file')} to DVC{refs}")


@click.command()
@click.option(
    "--commits", is_flag=True, help="First pull the release branch, past what the web app has sent."
)
@options.as_json
@options.dataset
def pull(commits: bool, as_json: bool, dataset: str | None) -> None:
    """Fetch the bytes that every release and kept run needs. Commits come with `git pull`.

    Items that the web app sent to a branch are still in the work tree, and git refuses to pull over them
    once they are merged. --commits does, and keeps every change that is not merged yet.
    """
    if commits:
        opened = options.open(dataset)
        note(f"Pulled {count(opened.catch_up(), 'commit')}")
        for each in opened.pending().items:
            if each.former_id:
                note(f"Another item took the id {each.former_id}, so the unsent one is now {each.item.id}")
    fetched = goldengit.pull()
    note(fetched.notices)
    say_result(fetched, as_json, f"{count(fetched.files, 'file')} here and checked")
