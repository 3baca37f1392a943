"""Options and arguments that several commands share."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from goldengit import Dataset, GoldengitError, open_dataset
from goldengit.api import FIELDS

Command = TypeVar("Command", bound=Callable[..., Any])


def chosen(dataset: str | None) -> str | None:
    """`-d` may stand before or after the command's name."""
    name: str | None = dataset or click.get_current_context().find_root().params.get("dataset")
    return name


def dataset_flag(dataset: str | None) -> str:
    """For the end of a suggested command: the `-d` that this one was given."""
    return f" -d {name}" if (name := chosen(dataset)) else ""


def open(dataset: str | None, *hints: str | None, at: str | None = None) -> Dataset:
    """The dataset that `-d`, the current folder, or the ids and tags in `hints` pick."""
    return open_dataset(chosen(dataset), at=at, hints=[hint for hint in hints if hint])


def ask(question: str) -> str:
    """For an option that was left out. The answer may be empty."""
    return str(click.prompt(question, default="", show_default=False, prompt_suffix=" ", err=True))


def _completer(folder: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def complete(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
        try:
            found = open_dataset(context.params.get("dataset") or context.find_root().params.get("dataset"))
        except GoldengitError:
            return []
        prefix = "v" if folder == "releases" and typed.startswith("v") else ""
        names = (prefix + path.stem for path in (found.workspace.path / folder).glob("*.yaml"))
        return sorted(name for name in names if name.startswith(typed))

    return complete


def _mapping(_: click.Context, __: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        name, equals, column = (part.strip() for part in pair.partition("="))
        if not (equals and column):
            raise click.BadParameter(f"`{pair}` is not FIELD=COLUMN")
        if name in mapping:
            raise click.BadParameter(f"`{name}` is mapped twice")
        mapping[name] = column
    return mapping


complete_id = _completer("items")
complete_version = _completer("releases")

dataset = click.option("-d", "--dataset", metavar="NAME", help="The dataset, where a repository has several.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
by = click.option("--by", metavar="NAME", help="Who acts. Default: git's user name.")
at = click.option("--at", metavar="VERSION", shell_complete=complete_version, help="Read a released version.")
assignments = click.option(
    "--set", "pairs", metavar="FIELD=VALUE", multiple=True, help="Set a field; an empty value removes it."
)
columns = click.option(
    "--map",
    "columns",
    metavar="FIELD=COLUMN",
    multiple=True,
    callback=_mapping,
    help="The column or dotted path of a field.",
)
scores = click.option(
    "--score",
    "scores",
    metavar="NAME=COLUMN",
    multiple=True,
    callback=_mapping,
    help="Keep a column's numbers as a score; may be repeated.",
)
encoding = click.option("--encoding", metavar="NAME", help="The encoding of text files. Default: UTF-8.")
part = click.option("--part", metavar="NAME", help="The sheet or key that holds the rows.")
table_file = click.argument(
    "file",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    callback=lambda _, __, file: sys.stdin.buffer if file == "-" else file,
)


def command(function: Callable[..., None]) -> click.Command:
    """A command that has `-d` and `--json`, after its own options."""
    return as_json(dataset(click.command(function.__name__.rstrip("_"))(function)))


def filters(*fields: str) -> Callable[[Command], Command]:
    """A repeatable option for each field. The command takes them as `**filters`."""

    def decorate(function: Command) -> Command:
        for field in reversed(fields):
            flag = "--tag" if field == "tags" else f"--{field}"
            values = FIELDS[field].get("enum")
            option = click.option(
                flag,
                field,
                multiple=True,
                type=click.Choice(values, case_sensitive=False) if values else None,
                shell_complete=complete_id if field == "id" else None,
                help=f"Only items with this {flag[2:]}; may be repeated.",
            )
            function = option(function)
        return function

    return decorate
