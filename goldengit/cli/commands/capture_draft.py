"""`capture` and `draft`."""

from collections.abc import Sequence
from typing import Any

import click

from goldengit import Drafted, DraftingFailed
from goldengit.api import DEFAULT_COUNT, DEFAULT_LIMIT, REAL_SOURCES, parse
from goldengit.cli import options
from goldengit.cli.output import note, on_terminal, say_result
from goldengit.report.terminal import capture_draft as report

_existing = click.Path(exists=True)


@click.command()
@options.table_file
@click.option("--source", type=click.Choice(REAL_SOURCES), help="Where FILE came from. Default: production.")
@click.option("--limit", type=int, metavar="N", help=f"The most drafts to add. Default: {DEFAULT_LIMIT}.")
@click.option("--all", is_flag=True, help="Add every new question.")
@click.option("--separate", is_flag=True, help="Make an item of each user message in a transcript.")
@click.option("--failed", is_flag=True, help="Take the traces with an error or bad feedback first.")
@options.columns
@options.assignments
@options.encoding
@options.part
@click.option("--dry-run", is_flag=True, help="Show the themes and the sample, and write nothing.")
@options.by
@options.dataset
@options.as_json
def capture(pairs: Sequence[str], dataset: str | None, as_json: bool, **flags: Any) -> None:
    """Turn logs, tickets, transcripts and traces into drafts, sampled across their themes. Works offline.

    FILE is any table that `import` reads, OpenAI-style messages, traces from OpenTelemetry, Langfuse or
    LangSmith, or - for standard input. Names, contact details, payment numbers and keys are replaced. What
    the set already has is dropped.

    \b
      goldengit capture chats.jsonl --dry-run
      goldengit capture traces.json --failed
      goldengit capture tickets.csv --map input=Body --source ticket --limit 20
    """
    done = options.open(dataset).capture(fields=parse(pairs), **flags)
    say_result(done, as_json, report.capture_summary(done))
    note(report.capture_notes(done))


@click.command()
@click.argument("documents", nargs=-1, type=_existing)
@click.option("--description", metavar="TEXT", default="", help="What the agent is for.")
@click.option("--agent", type=_existing, multiple=True, help="The agent's instructions, tool list or code.")
@click.option("--topic", "topics", metavar="TEXT", multiple=True, help="A subject to ask about.")
@click.option("--conversations", is_flag=True, help="Write conversations of several turns.")
@click.option(
    "--variants",
    type=click.Choice(["paraphrase", "adversarial", "edge-case"]),
    multiple=True,
    help="Vary reviewed items in this way.",
)
@options.filters("id", "slice", "risk")
@click.option(
    "--count",
    type=int,
    metavar="N",
    help=f"The number of drafts in all. Default: {DEFAULT_COUNT}, or one of each kind for each --id.",
)
@options.assignments
@options.encoding
@click.option("--dry-run", is_flag=True, help="Say what would be sent, and send nothing.")
@options.dataset
@options.as_json
def draft(
    documents: Sequence[str], pairs: Sequence[str], dataset: str | None, as_json: bool, **flags: Any
) -> None:
    """Have the judge's model write drafts, each of which needs two people's approval.

    DOCUMENTS are text, Markdown, PDF, Word or Excel files, or folders of them. Questions made from a
    document cannot reveal what the document lacks. Personal data is replaced, and a held-out item is never
    sent.

    \b
      goldengit draft --agent prompts/system.md --agent tools.json
      goldengit draft handbook.pdf --count 40 --set slice=policy
      goldengit draft --variants paraphrase --variants adversarial --id ans-0142
    """
    opened = options.open(dataset, *flags["id"])
    try:
        _show(opened.draft(*documents, fields=parse(pairs), progress=_progress, **flags), as_json)
    except DraftingFailed as error:
        _show(error.drafted, as_json)
        raise


def _show(done: Drafted, as_json: bool) -> None:
    say_result(done, as_json, report.draft_summary(done))
    note(report.draft_notes(done))


def _progress(done: int, wanted: int) -> None:
    if on_terminal():
        note(f"{done:,} of {wanted:,} written")
