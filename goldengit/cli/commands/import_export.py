"""`import` and `export`."""

import sys
from collections.abc import Sequence
from typing import Any

import click

from goldengit.api import FORMATS, parse
from goldengit.cli import options
from goldengit.cli.output import note, say, say_json, say_result
from goldengit.report.terminal import import_export as report


@click.command("import")
@options.table_file
@options.columns
@options.assignments
@click.option("--update", is_flag=True, help="Also update the items whose rows were edited. Retire nothing.")
@click.option("--sync", is_flag=True, help="Also update changed items, and retire those without a row.")
@click.option("--overwrite", is_flag=True, help="Let the file undo what has changed since it was exported.")
@click.option("--yes", is_flag=True, help="Let --sync retire most of the set.")
@click.option("--redact", is_flag=True, help="Replace personal data with placeholders, as `capture` does.")
@options.encoding
@options.part
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
@options.by
@options.dataset
@options.as_json
def import_(pairs: Sequence[str], dataset: str | None, as_json: bool, **flags: Any) -> None:
    """Make drafts from CSV, TSV, xlsx, JSONL, JSON or YAML, or from another tool's dataset.

    Usual column names need no --map, and other columns go to metadata. A row finds its item by id, or
    without one by its input. FILE may be - for standard input.

    \b
      goldengit import questions.csv
      goldengit import corrections.xlsx --update
      goldengit import questions.xlsx --map "reference=Best Answer" --set risk=high --sync
    """
    done = options.open(dataset).import_file(fields=parse(pairs), **flags)
    say_result(done, as_json, report.import_summary(done))


@click.command()
@click.option(
    "--format",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="Default: by the file's suffix, else jsonl.",
)
@click.option("-o", "--output", metavar="FILE", help="Default: standard output.")
@options.at
@click.option("--files", metavar="DIR", type=click.Path(), help="Write attachments under DIR.")
@click.option("--held-out", is_flag=True, help="Include the held-out items.")
@click.option("--overwrite", is_flag=True, help="Replace FILE even if it is not an earlier export.")
@options.filters("id", "status", "type", "slice", "risk", "tags")
@options.dataset
@options.as_json
def export(
    format: str | None, output: str | None, at: str | None, dataset: str | None, as_json: bool, **flags: Any
) -> None:
    """Write the active items as a table or for another tool, or the drafts as a review sheet.

    \b
      goldengit export -o items.xlsx
      goldengit export --format promptfoo -o tests.yaml
      goldengit export --at 1.0.0 -o old/items.jsonl --files old
    """
    path = None if output == "-" else output
    if as_json and not path:
        if format not in (None, "json"):
            raise click.UsageError("With --json the summary takes standard output, so give `-o FILE`.")
        format = "json"
    done = options.open(dataset, at=at).export(path, format=format, **flags)
    if sys.stdout.isatty() and done.content:
        say(done.content.decode().replace("\r\n", "\n").removesuffix("\n"))
    else:
        sys.stdout.buffer.write(done.content)
        sys.stdout.flush()
    if as_json and path:
        say_json(done.as_json())
    else:
        note(report.export_summary(done))
