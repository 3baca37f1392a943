"""`serve`."""

import click

from goldengit.cli import options
from goldengit.cli.output import note, say
from goldengit.report.terminal.table import table
from goldengit.web import server
from goldengit.web.invites import Invites


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="Default: 8765. With 0, any free port."
)
@click.option("--host", metavar="H", help="The address to listen on. Default: 127.0.0.1, this machine alone.")
@click.option("--url", metavar="URL", help="The address that people use, where a proxy stands in front.")
@click.option("--invite", metavar="NAME", help="Print a personal link, and exit. NAME may end in <ADDRESS>.")
@click.option("--held-out", is_flag=True, help="With --invite: the link also shows held-out items.")
@click.option("--revoke", metavar="NAME", help="End a personal link at once, and exit.")
@click.option("--invited", is_flag=True, help="List who has a personal link, and exit.")
@options.dataset
def serve(
    port: int | None,
    host: str | None,
    url: str | None,
    invite: str | None,
    held_out: bool,
    revoke: str | None,
    invited: bool,
    dataset: str | None,
) -> None:
    """Serve the web app, in which people write, review and send items without git. It prints its link.

    \b
      goldengit serve
      goldengit serve --invite "ms <ms@example.com>"
      goldengit serve --url https://golden.example.com
    """
    if held_out and invite is None:
        raise click.UsageError("Held-out items are shown only through a personal link: add --invite NAME.")
    if (invite is not None) + (revoke is not None) + invited > 1:
        raise click.UsageError("Give only one of --invite, --revoke and --invited.")
    opened = options.open(dataset)
    if invite is not None:
        say(server.invite(opened, invite, held_out, host, port, url))
        note("It works whenever `goldengit serve` runs, until you revoke it. It is not shown again.")
    elif revoke is not None:
        Invites(opened).revoke(revoke)
        say(f"The link of {revoke} no longer works")
    elif invited:
        people = Invites(opened).by_hash().values()
        rows = [(each.name, each.address, "sees held-out items" if each.held_out else "") for each in people]
        say(table(rows) or "Nobody has a personal link")
    else:

        def listening(link: str) -> None:
            say(link)
            note(f"Serving {opened.name}. Whoever has this link can change items. Ctrl-C stops it.")
            if host not in (None, server.HOST, "localhost", "::1") and not link.startswith("https:"):
                note("warning: this is not encrypted; put a proxy with TLS in front, and give its --url")

        server.serve(opened, host or server.HOST, server.PORT if port is None else port, url, listening)
