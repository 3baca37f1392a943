"""The kinds of target. Each is a module whose `connect(settings, host)` gives a `Call`, or `BadInput`."""

import re
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from goldengit.model.errors import BadInput, Fix

if TYPE_CHECKING:  # A worker imports this package, and must start quickly.
    from goldengit.evaluation.targets.protocol import Call, Host
    from goldengit.model.settings import Settings

Target = str | Mapping[str, Any] | Callable[..., Any]
"""`module:function`, a command or a URL; the same as spelled out in dataset.yaml; or a callable."""

KINDS = {"function": "function", "command": "command", "url": "http", "base_url": "chat"}
"""The setting that picks each kind, and its module, which is imported only when it is used."""

_NO_PARAMETERS = {"type": "object", "properties": {}}


def spelled_out(target: Target) -> Mapping[str, Any]:
    if callable(target):
        return {"function": target}
    if not isinstance(target, str):
        return target
    if re.match(r"(?i)https?://|\$\{", target := target.strip()):
        return {"url": target}
    return {"function" if re.fullmatch(r"[\w./\\-]+:[\w.]+", target) else "command": target}


def chosen(given: Target | None, settings: "Settings") -> "Settings":
    """The settings with the given target, or else their own, spelled out."""
    usual = spelled_out(settings.target or {})
    target = spelled_out(given) if given else usual
    if not target.keys() & KINDS:
        raise BadInput(
            "there is no system to run", Fix("set `target` in dataset.yaml, or name one", "--target")
        )
    if any(key in target and target[key] == usual.get(key) for key in ("function", "command", "url")):
        target = {**usual, **target}
    elif "url" in target and "url" in usual:
        from goldengit.evaluation.targets.other_url import with_usual_shapes

        target = with_usual_shapes(target, usual, settings)
    is_started = "command" in target or isinstance(target.get("function"), str)
    shared = ("output", "cwd") if is_started else ("output",)
    target = {**{key: usual[key] for key in shared if key in usual}, **target}
    if "base_url" in target and settings.tools:
        offered = [
            {"type": "function", "function": {"name": name, "parameters": _NO_PARAMETERS, **tool}}
            for name, tool in settings.tools.items()
        ]
        target["parameters"] = {"tools": offered, **target.get("parameters", {})}
    return type(settings)({**settings.values, "target": target})


def kind_of(settings: Mapping[str, Any]) -> str:
    return next(kind for key, kind in KINDS.items() if key in settings)


def connect(settings: Mapping[str, Any], host: "Host") -> "Call":
    call: Call = import_module(f"{__name__}.{kind_of(settings)}").connect(settings, host)
    return call
