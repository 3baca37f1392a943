"""`show`, `list`, `status` and `diff`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import click

from goldengit import Fix, Status
from goldengit.api import count, some
from goldengit.cli import options
from goldengit.cli.output import note, say_result
from goldengit.report.terminal.dataset import change_rows, item_page, listing


@options.command
@click.argument("id", shell_complete=options.complete_id)
@options.at
def show(id: str, at: str | None, dataset: str | None, as_json: bool) -> None:
    """Show one item, with the releases and commits that changed it."""
    details = options.open(dataset, id, at=at).show(id)
    say_result(details, as_json, item_page(details.item, details.history))


@options.command
@options.filters("status", "slice", "risk", "type", "source", "scenario", "tags", "author")
@click.option("--search", metavar="TEXT", help="Only items whose input holds this text.")
@click.option("--held-out", is_flag=True, help="Show the content of held-out items too.")
@options.at
def list_(at: str | None, dataset: str | None, as_json: bool, **flags: Any) -> None:
    """List items of every status.

    \b
      goldengit list --status draft --slice refunds
    """
    items = options.open(dataset, at=at).list(**flags)
    say_result(items, as_json, listing(items))
    note([] if as_json else count(len(items), "item"))


@options.command
def status(dataset: str | None, as_json: bool) -> None:
    """Say what is unreleased, what awaits review, and which command comes next."""
    found = options.open(dataset).status()
    found = replace(found, next=Fix(found.next.advice, found.next.command + options.dataset_flag(dataset)))
    say_result(found, as_json, _status_page(found))


def _status_page(status: Status) -> Iterator[str]:
    counts = ", ".join(f"{number:,} {name}" for name, number in sorted(status.counts.items()))
    held_out = f"; {status.held_out:,} held out" if status.held_out else ""
    yield f"{status.dataset} {status.version or '(not released)'}: {counts or 'no items'}{held_out}"
    if status.unreleased.level:
        yield f"\nUnreleased, a {status.unreleased.level} change" if status.version else "\nUnreleased"
        yield from change_rows(status.unreleased, 5)
    for title, ids in (("Awaiting review", status.awaiting_review), ("Disputed", status.disputed)):
        if ids:
            yield f"\n{title}: {count(len(ids), 'item')}\n  {some(ids, 8)}"
    if status.edited_attachments:
        yield "\nEdited but not attached again, so runs still send the old file"
        yield from (f"  {path} ({some(ids, 3)})" for path, ids in status.edited_attachments.items())
    if status.cannot_be_checked:
        yield "\nChecks that need setting up"
        yield from (f"  {missing}" for missing in status.cannot_be_checked)
    if status.hook:
        yield f"\n{status.hook}"
    yield f"\nNext: {status.next.command}"


@options.command
@click.argument("old", metavar="[A]", required=False, shell_complete=options.complete_version)
@click.argument("new", metavar="[B]", required=False, shell_complete=options.complete_version)
def diff(old: str | None, new: str | None, dataset: str | None, as_json: bool) -> None:
    """Show what changed from version A (default: the last) to B (default: the work tree)."""
    changes = options.open(dataset, old, new).diff(old, new)
    head = f"A {changes.level} change" if changes.level else "No changes"
    say_result(changes, as_json, [head, *change_rows(changes, 50)])
