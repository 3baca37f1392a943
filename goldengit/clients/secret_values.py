"""Which values are secrets: those that the settings send, and those of variables that are named like one."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from goldengit.clients.env_vars import VARIABLE

SHORTEST = 4
"""A shorter value, such as `x` or `1`, guards nothing, and hiding it would garble every answer."""
SHORTEST_SETTING = 6
"""For a header or a profile's value that is not named like a secret, such as a region."""

_SURE = (
    r"(?:PASSWORD|PASSWD|PASSPHRASE|SECRET|CREDENTIAL|(?:API|ACCESS|PRIVATE)_?KEY)S?\d*(?:_|$)"
    r"|(?:TOKEN|_PASS|_PWD|_PIN|_PAT)_?\d*$"
)
_LIKELY = r"(?:KEYS?|_TOKENS?|_AUTH|_AUTHORIZATION|_COOKIE|_SALT|_SIG|_SIGNATURE|_JWT)\d*(?:_|$)"
_ABOUT_ONE = (
    r"_(?:FILE|PATH|DIR|SOCK|UR[LI]|HOST|DOMAIN|ENDPOINT|REGION|NAME|USER|USERNAME|EMAIL|ID|TYPE|MODE|METHOD"
    r"|PROVIDER|BACKEND|MANAGER|STORE|HELPER|MODEL|ENCODING|ALGORITHM|HEADER|PREFIX|ENV|VERSION|SCOPE|AUDIENCE"
    r"|LIMIT|LENGTH|SIZE|COUNT|BUDGET|TTL|TIMEOUT|EXPIRY|SECONDS|MINUTES|DAYS|ENABLED|REQUIRED)S?$"
    r"|_(?:MAX|MIN|NUM|PER|USE|ENABLE|DISABLE)_|^_(?:OLD_?)?PWD$"
    r"|_(?:SORT|CACHE|PARTITION|ROUTING|CONFIG|PUBLIC|EOS|BOS|PAD|STOP)_(?:KEY|TOKEN)"
)
_STAND_INS = (
    r"(?i)true|false|none|null|empty|unset|unused|default|local|test|testing|dummy|fake|example|changeme"
    r"|placeholder|secret|password|token|admin|root|guest|user|postgres|mysql|redis|ollama|x+|\*+"
)
_PAIR = r"""([A-Za-z][\w-]{0,60})(?:=|": ?")([^\s;&"]+)"""
_TEMPLATES = (".example", ".sample", ".template", ".dist")


def in_variables(variables: Mapping[str, str]) -> Iterator[str]:
    """Also the password in a URL or a connection string, whatever its variable is called."""
    for name, value in variables.items():
        if _is_secret(name, value := value.strip()):
            yield value
            # What follows `Bearer`, each key of a list, and each line of a private key.
            yield from (part for part in re.split(r"[\s,]+", value) if _looks_random(part))
        for inner, part in re.findall(_PAIR, value):
            if _is_secret(inner, part) or (inner.lower() == "pwd" and _guards(part)):
                yield from (part, unquote(part))
        for user, password in re.findall(r"://([^\s/:]*)(?::([^\s/]*))?@", value):
            if _guards(password):
                yield from (password, unquote(password), _basic(unquote(user), unquote(password)))
            elif not password and len(user) >= 16:
                yield user


def in_env_files(folder: Path) -> Iterator[str]:
    """A system may load these itself: those of the repository, to two folders deep, and of its parents."""
    for file in _env_files(folder):
        from dotenv.parser import parse_stream  # `dotenv_values` would print warnings.

        with suppress(OSError), open(file, encoding="utf-8-sig", errors="replace") as stream:
            for entry in parse_stream(stream):
                yield from in_variables({entry.key or "": entry.value or ""})


def in_settings(settings: Mapping[str, Any]) -> Iterator[str]:
    """Keys, header and profile values, the variables in a body, and a URL's credentials and query."""
    reads = [read for tool in settings.get("verifiers", {}).values() for read in tool.values()]
    target: Any = settings.get("target") or {}
    # A target given as one line is looked at as a URL, the only kind that has secrets.
    target = {"url": target} if isinstance(target, str) else target
    values = []
    for profile in settings.get("profiles", {}).values():
        values += [each for value in profile.values() for each in _filled(value)]
        yield from in_variables({name: _filled(value)[-1] for name, value in profile.items()})
    for endpoint in (target, settings.get("judge", {}), *reads):
        yield from in_variables({"API_KEY": os.environ.get(endpoint.get("api_key_env", ""), "")})
        for name, value in endpoint.get("headers", {}).items():
            if name.lower() not in ("accept", "content-type"):
                values += [*_filled(value), value.rpartition(" ")[2]]  # What follows `Bearer`.
                yield from in_variables({name: _filled(value)[-1]})
        values += _filled(json.dumps(endpoint.get("body")))[:-1]
        *variables, url = _filled(endpoint.get("url") or endpoint.get("base_url", ""))
        values += variables
        yield from in_variables({"URL": url})
        with suppress(ValueError):
            values += _in_url(url)
    yield from (value.strip() for value in values if len(value.strip()) >= SHORTEST_SETTING)


def _is_secret(name: str, value: str) -> bool:
    name = "_" + re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).upper()
    if "_WEBHOOK" in name and "://" in value:
        return True
    if not re.search(f"{_SURE}|{_LIKELY}", name) or re.search(_ABOUT_ONE, name) or not _guards(value):
        return False
    if os.path.sep in value and os.path.exists(value):
        return False
    return bool(re.search(_SURE, name)) or _looks_random(value)


def _guards(value: str) -> bool:
    return len(value) >= SHORTEST and not re.fullmatch(_STAND_INS, value)


def _looks_random(value: str) -> bool:
    return len(value) >= 12 or (len(value) >= 8 and any(map(str.isdigit, value)) and not value.isdigit())


def _env_files(folder: Path) -> Iterator[Path]:
    around = (folder, *folder.parents)
    root = next((each for each in around if os.path.exists(each / ".git")), None)
    files = [each / ".env" for each in around]
    for here, folders, names in os.walk(root) if root else ():
        is_deepest = len(Path(here).parts) - len(Path(root or "").parts) == 2
        folders[:] = [] if is_deepest else [each for each in folders if each not in (".git", "node_modules")]
        files += [Path(here, name) for name in names if name.startswith(".env") or name.endswith(".env")]
    return (file for file in dict.fromkeys(files) if file.suffix not in _TEMPLATES and os.path.isfile(file))


def _filled(text: str) -> list[str]:
    """The value of each variable in a setting, and then the setting as a whole."""
    values = {name: os.environ.get(name, "") for name in VARIABLE.findall(text)}
    return [*values.values(), VARIABLE.sub(lambda found: values[found[1]], text)]


def _in_url(url: str) -> Iterator[str]:
    parts = urlsplit(url)
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    yield from (user, password, parts.query, _basic(user, password))
    for pair in parts.query.split("&"):
        yield from (value := pair.partition("=")[2], unquote(value))


def _basic(user: str, password: str) -> str:
    return b64encode(f"{user}:{password}".encode(errors="replace")).decode()
