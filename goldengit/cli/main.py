"""The `goldengit` command. Each command's module is loaded only when it is used."""

import atexit
import gc
import io
import sys
from importlib import import_module

import click

from goldengit.cli.output import INTERRUPTED, exit_on_failure, note

COMMANDS = {
    "Start": {
        "init": ("init", "Start a dataset, and install the hooks."),
        "demo": ("demo", "Build an example repository to explore."),
        "serve": ("serve", "Serve the web app, for people who do not use git."),
        "hooks": ("init", "Install the git hooks in a clone."),
        "schema": ("init", "Print a JSON Schema for your editor."),
    },
    "Items": {
        "add": ("items", "Add a draft item."),
        "edit": ("items", "Change items."),
        "attach": ("items", "Attach a file to an item."),
        "show": ("inspect", "Show one item, with its history."),
        "list": ("inspect", "List items."),
        "review": ("review", "Approve or reject items."),
        "retire": ("items", "Take items out of the set."),
        "import": ("import_export", "Make items from a table or another tool's dataset."),
        "export": ("import_export", "Write items as a table or for another tool."),
        "capture": ("capture_draft", "Turn logs, tickets and transcripts into drafts."),
        "draft": ("capture_draft", "Have a model write drafts."),
    },
    "Versions": {
        "status": ("inspect", "Say what is unreleased, and what to do next."),
        "check": ("check", "Apply the review, release and held-out rules."),
        "diff": ("inspect", "Show what changed between versions."),
        "bump": ("releases", "Release a version."),
        "tag": ("releases", "Tag releases after their merge."),
        "push": ("releases", "Send DVC's bytes, then the branch and tags."),
        "pull": ("releases", "Fetch the bytes of every release and kept run."),
    },
    "Runs": {
        "doctor": ("doctor", "Try the target, the judge and the remotes, and say what to fix."),
        "run": ("run", "Score a system against the set."),
        "record": ("record", "Make a run from saved verdicts or outputs."),
        "regrade": ("run", "Score a run's outputs under other criteria."),
        "runs": ("runs", "List, show, keep and merge runs."),
        "compare": ("compare", "Compare two runs, item by item."),
        "gate": ("compare", "Run, compare with the baseline and the base, and exit with the verdict."),
        "accept": ("compare", "Accept a regression, as a second person."),
    },
    "Grades": {
        "grade": ("grade", "Grade a run's outputs, and overrule the machine."),
        "calibrate": ("grade", "Measure a judge, a rule or a tool against people's grades."),
    },
    "Health": {
        "audit": ("audit", "Find where the set is thin, stale or saturated."),
        "size": ("audit", "Say how many items it takes to catch a drop."),
        "report": ("report", "Write the dataset's report as one HTML page."),
    },
}
_MODULES = {name: module for group in COMMANDS.values() for name, (module, _) in group.items()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"goldengit.cli.commands.{_MODULES[cmd_name]}")
        commands = (value for value in vars(module).values() if isinstance(value, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:8}", summary) for name, (_, summary) in group.items()])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option("-d", "--dataset", metavar="NAME", help="The dataset, where a repository has several.")
@click.version_option(package_name="goldengit")
def goldengit(dataset: str | None) -> None:
    """Keep a golden dataset in git, and tell whether the system got worse or the test changed.

    Exit codes: 0 done, 1 refused or blocked, 2 bad usage or input, 3 inconclusive, 4 our bug.
    """


def main() -> None:
    gc.set_threshold(200_000)  # A snapshot is many small objects and no cycles; the default doubles its cost.
    atexit.register(gc.freeze)  # Nor need the interpreter search them as it ends.
    with exit_on_failure():
        try:
            sys.exit(goldengit.main(prog_name="goldengit", standalone_mode=False))
        except click.ClickException as error:
            error.show(said := io.StringIO())
            note(said.getvalue().rstrip())
            sys.exit(2)
        except click.Abort:
            sys.exit(INTERRUPTED)
