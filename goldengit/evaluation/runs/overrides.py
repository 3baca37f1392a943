"""Settings that are overridden for one run."""

import re
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from goldengit.clients.redaction import Secrets
from goldengit.evaluation import targets
from goldengit.model.errors import BadInput, Fix
from goldengit.model.items.fingerprint import digest
from goldengit.model.items.item import as_text
from goldengit.model.settings import SETTINGS_SCHEMA, Settings

_MAY_BE_SET = ("target", "judge", "profiles", "prices", "trials")
_is_plain = re.compile(
    r"trials|(?:target|judge)\.(?:model|function|system_prompt|parameters\..*)|prices\..*"
).fullmatch
"""Git keeps a run's pins, and an address, a header or a command may be private."""


def overridden(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    if not overrides:
        return settings
    values = deepcopy(dict(settings.values))
    if "target" in values:
        values["target"] = dict(targets.spelled_out(values["target"]))
    was_withheld = values.get("target", {}).pop("headers_withheld", False)  # No file may set that.
    for name, value in overrides.items():
        *path, last = name.split(".")
        if path[1:] and path[0] == "prices":  # A model's name may have a dot, as gpt-4.1 does.
            path = [path[0], ".".join(path[1:])]
        is_chat = "base_url" in values.get("target", ()) or "target.base_url" in overrides
        if name == "target.model" and not is_chat:
            fix = Fix(
                "only a chat endpoint has one; pick your system's own model, and pin it", "--pin model=NAME"
            )
            raise BadInput("this target has no `model` to set", fix)
        if name.partition(".")[0] not in _MAY_BE_SET:
            raise BadInput(
                f"`{name}` cannot be set for one run", f"those that can are under {', '.join(_MAY_BE_SET)}"
            )
        place = values
        for key in path:
            if not isinstance(place := place.setdefault(key, {}), dict):
                raise BadInput(f"`{name}` cannot be set, since `{key}` has no fields")
        place[last] = value
    accepted = dict(SETTINGS_SCHEMA.accept(values))
    if was_withheld and "url" in accepted["target"] and "headers" not in accepted["target"]:
        accepted["target"] = {**accepted["target"], "headers_withheld": True}
    return Settings(accepted)


def pins_for(overrides: Mapping[str, Any], secrets: Secrets) -> dict[str, str]:
    hidden = secrets.hide(dict(overrides)).items()
    return {name: as_text(value) if _is_plain(name) else digest(value, 8) for name, value in hidden}


def safe_to_store(overrides: Mapping[str, Any], secrets: Secrets) -> dict[str, Any]:
    """The others have to be given again to resume the run."""
    return {
        name: value for name, value in overrides.items() if _is_plain(name) and secrets.hide(value) == value
    }
