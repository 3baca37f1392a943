"""`doctor`."""

import sys

import click

from goldengit import Probe
from goldengit.api import TIMEOUT, count
from goldengit.cli import options
from goldengit.cli.output import say, say_result


@options.command
@click.option("--target", metavar="T", help="module:function, a URL or a command. Default: dataset.yaml's.")
@click.option("--timeout", metavar="S", type=float, help=f"Seconds for one call. Default: {TIMEOUT:g}.")
def doctor(target: str | None, timeout: float | None, dataset: str | None, as_json: bool) -> None:
    """Call the target, the judge, and each verifier, scorer and remote once, and say what to fix.

    Exits with 1 if any of them fails. It sends no item that is held out or has side effects.

    \b
      goldengit doctor
      goldengit doctor --target http://localhost:8000 --timeout 10
    """

    def show(probe: Probe) -> None:
        if not as_json:
            say(f"{probe.status:9}{probe.part}: {probe.message}")
            say([f"{'':11}{probe.fix}"] if probe.fix else [])

    found = options.open(dataset).doctor(target=target, timeout=timeout, notify=show)
    say_result(
        found, as_json, "\nNothing failed" if found else f"\n{count(len(found.failed), 'check')} failed"
    )
    sys.exit(0 if found else 1)
