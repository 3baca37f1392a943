"""Listening on a port, and the links that lead there."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from goldengit import BadInput, Dataset, Fix
from goldengit.web.invites import Invites
from goldengit.web.state import StateFile

HOST, PORT = "127.0.0.1", 8765


def serve(
    dataset: Dataset, host: str, port: int, url: str | None, listening: Callable[[str], object]
) -> None:
    """Serve until interrupted. `listening` is told the shared link."""
    import uvicorn

    from goldengit.web.access import Access
    from goldengit.web.app import create

    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        fix = Fix("stop the program that has the port, or choose another", "--port N")
        raise BadInput(f"cannot listen on port {port} of {host}: {error.strerror}", fix) from None
    os.environ["GIT_TERMINAL_PROMPT"] = "0"  # Whoever sends changes is not at this terminal.
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port, name = listener.getsockname()[1], ""
        with suppress(BadInput):
            name = dataset.workspace.repo.person()
        access = Access(Invites(dataset), _address(host, port, url), port, name)
        with StateFile(dataset, "server").changing() as state:
            state["url"] = access.url
        # The log of requests is off because a link's token would be in it.
        config = uvicorn.Config(
            create(dataset, access),
            log_level="warning",
            access_log=False,
            ws="none",
            timeout_graceful_shutdown=5,
        )
        listening(f"{access.url}/?token={access.token}")
        uvicorn.Server(config).run([listener])


def invite(
    dataset: Dataset, who: str, held_out: bool, host: str | None, port: int | None, url: str | None
) -> str:
    """A personal link. Without an address of its own, it leads to where the app was last served."""
    last = None if host or port or url else StateFile(dataset, "server").read().get("url")
    address = last or _address(host or HOST, port or PORT, url)
    return f"{address}/?token={Invites(dataset).add(who, held_out)}"


def _address(host: str, port: int, url: str | None) -> str:
    if url is None:
        name = socket.gethostname().lower() if host in ("0.0.0.0", "::") else host
        return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
    with suppress(ValueError):
        parts = urlsplit(url.lower())
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and not (parts.path.strip("/") or parts.query)
        ):
            return f"{parts.scheme}://{parts.netloc}".removesuffix(
                ":443" if parts.scheme == "https" else ":80"
            )
    raise BadInput(f"{url} is not the address of a whole site", "write it as https://golden.example.com")
