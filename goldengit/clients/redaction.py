"""The one place where secrets are masked, before a text is stored or shown."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast
from urllib.parse import quote, quote_plus

from goldengit.clients import secret_values
from goldengit.model.errors import BadFile, Fix, GoldengitError
from goldengit.model.privacy import keys
from goldengit.model.reply import Reply

T = TypeVar("T")

HIDDEN = "[secret]"
WORD = 6
"""A shorter secret is hidden only where it stands as a word of its own."""
LONGEST_LINE = 1_000_000


class Secrets:
    def __init__(self, settings: Mapping[str, Any] = {}, folder: Path | None = None) -> None:
        """Those of dataset.yaml, the environment and the `.env` files around `folder`, and any key's form."""
        self._patterns: dict[str, str] = {}
        """By the text that must be there for the pattern to match, which is far quicker to look for."""
        self._variables = -1
        self._learn(secret_values.in_settings(settings))
        with suppress(OSError):  # The working directory may be gone.
            target = settings.get("target")
            cwd = target.get("cwd", "") if isinstance(target, Mapping) else ""
            self._learn(secret_values.in_env_files((folder or Path.cwd()) / cwd))

    def hide(self, data: T) -> T:
        """JSON data with every secret replaced."""
        if self._variables != len(os.environ):  # A system in this process may set its own as it starts.
            self._variables = len(os.environ)
            self._learn(secret_values.in_variables(dict(os.environ)))
        return cast(T, self._hidden(data))

    def hide_values(self, reply: Reply) -> Reply:
        return cast(Reply, {key: self.hide(value) for key, value in reply.items()})

    @contextmanager
    def hidden_in_errors(self) -> Iterator[None]:
        """For work whose errors quote a user's file."""
        try:
            yield
        except GoldengitError as error:
            for each in (error, *error.problems):
                each.message, each.args = self.hide(each.message), (self.hide(str(each)),)
                each.fix = Fix(self.hide(each.fix.advice), self.hide(each.fix.command))
                if isinstance(each, BadFile):
                    each.cause = self.hide(each.cause)
            raise error from None

    def relay(self, pipe: IO[bytes]) -> None:
        """Copy what another process prints to our stderr. By lines, as a secret may come in parts."""
        waiting = b""
        with pipe:
            while True:
                waiting += (piece := os.read(pipe.fileno(), 65_536))
                is_due = not piece or len(waiting) > LONGEST_LINE
                end = len(waiting) if is_due else max(waiting.rfind(b"\n"), waiting.rfind(b"\r")) + 1
                text, waiting = self.hide(waiting[:end].decode(errors="surrogateescape")), waiting[end:]
                # If nobody reads on, the other process must still not block.
                with suppress(OSError), open(2, "wb", closefd=False) as stderr:
                    stderr.write(text.encode(errors="surrogateescape"))
                if not piece:
                    return

    def _learn(self, values: Iterable[str]) -> None:
        patterns = dict(self._patterns)  # Other threads are reading the old one.
        for value in values:
            raw = value.encode(errors="replace")
            for form in (value, quote(raw, ""), quote_plus(raw), json.dumps(value)[1:-1], repr(value)[1:-1]):
                exact = re.escape(form)
                patterns[form.casefold()] = exact if len(value) >= WORD else rf"(?<![^\W_]){exact}(?![^\W_])"
        self._patterns = patterns

    def _hidden(self, value: Any, key: Any = "") -> Any:
        if isinstance(value, str):
            return self._text(value, f"{key}: " if key else "")
        if isinstance(value, dict):
            return {self._hidden(name): self._hidden(entry, name) for name, entry in value.items()}
        if type(value) in (list, tuple):
            return type(value)(self._hidden(entry, key) for entry in value)
        return HIDDEN if type(value) is int and str(value) in self._patterns else value

    def _text(self, text: str, label: str) -> str:
        """The label, such as `api_key: `, may be all that gives a key away."""
        folded, places = text.casefold(), list[tuple[int, int]]()
        for needle in filter(folded.__contains__, self._patterns):
            places += (found.span() for found in re.finditer(self._patterns[needle], text, re.IGNORECASE))
        if len(text) >= keys.SHORTEST:
            found = ((start - len(label), end - len(label)) for start, end in keys.find(label + text))
            places += (place for place in found if place[0] >= 0)
        parts, done = [], 0
        for start, end in sorted(places):
            if start >= done:
                parts += [text[done:start], HIDDEN]
            done = max(done, end)
        return "".join([*parts, text[done:]]) if parts else text
