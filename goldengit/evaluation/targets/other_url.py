"""A URL that is given in place of the usual one: the same app, at another address."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from goldengit.clients import env_vars
from goldengit.model.errors import BadInput, Fix
from goldengit.model.items.item import as_text
from goldengit.model.settings import Settings

_PORTS = {"http": 80, "https": 443}


def with_usual_shapes(
    given: Mapping[str, Any], usual: Mapping[str, Any], settings: Settings
) -> dict[str, Any]:
    """Headers and a body's variables may hold keys, so they go to no other server."""
    target = {**usual, **given}
    per_profile = {name for profile in settings.profiles.values() for name in profile}
    varies = per_profile.intersection(env_vars.VARIABLE.findall(f"{given['url']} {usual['url']}"))
    if not varies and _is_same_server(given["url"], usual["url"]):
        return target
    if "body" not in given and (secret := env_vars.VARIABLE.search(as_text(usual.get("body", "")))):
        fix = Fix("to send it there, make a run with that address set", "--set target.url=URL")
        raise BadInput(f"`target.body` holds {secret[0]}, which goes to no other server", fix)
    if "headers" not in given and target.pop("headers", None):
        target["headers_withheld"] = True
    return target


def _is_same_server(given: str, usual: str) -> bool:
    """This machine counts as one. A URL with a login of its own needs no other."""
    with suppress(BadInput, ValueError):
        urls = [urlsplit(env_vars.expanded(each, "a `url`")) for each in (given, usual)]
        origins = {(each.scheme, each.hostname, each.port or _PORTS.get(each.scheme)) for each in urls}
        is_same = len(origins) == 1 or all(_is_loopback(each.hostname or "") for each in urls)
        return is_same and "@" not in urls[0].netloc
    return False


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
