"""Changes that make the gate or the rules easier to pass. They may be right, but a reviewer must see them."""

from collections.abc import Callable, Iterator
from operator import gt, lt, ne
from typing import Any

from goldengit.model.finding import Finding
from goldengit.model.parsing.globs import may_match_more
from goldengit.model.settings import GateSettings
from goldengit.model.words import some
from goldengit.rules.context import RuleContext

_FIX = "make sure that the reviewers of this change mean to allow it"


def _longer(old: Any, new: Any) -> bool:
    return any(entry not in old for entry in new)


def _schemas(tools: Any) -> list[tuple[str, Any]]:
    return [(name, tool.get("parameters")) for name, tool in tools.items()]


def _any_changed(old: Any, new: Any) -> bool:
    return any(new.get(name) != entry for name, entry in old.items() if entry is not False)


# For each setting, a test of (old, new).
_LOOSER: dict[str, Callable[[Any, Any], bool]] = {
    **{f"gate.{name}": gt for name in GateSettings.__annotations__},  # False is lower than True.
    "gate.max_new_errors": lt,
    "gate.confirm": lambda old, new: new not in (0, old),  # Either way, some flip may now be called flaky.
    "gate.max_drop": lt,
    "gate.max_lost": lambda old, new: old is not None and (new is None or new > old),
    "gate.scores": lambda old, new: (
        _any_changed(old, new) or any(new[name] is False for name in new.keys() - old.keys())
    ),
    "scorers": _any_changed,
    "prices": _any_changed,
    "trials": gt,
    "tools": lambda old, new: old is not None and (new is None or _longer(_schemas(old), _schemas(new))),
    "policy.reviewers": gt,
    "policy.roster": lambda old, new: bool(old) and (not new or _longer(old, new)),
    "held_out.ignore": may_match_more,
    "waivers": _longer,
    "personal_data.allow": _longer,
    "release_branch": ne,
}


def check(context: RuleContext) -> Iterator[Finding]:
    base, new = context.base, context.new
    if base is None:
        return
    before, after = base.settings.get, new.settings.get
    if looser := [name for name, is_looser in _LOOSER.items() if is_looser(before(name), after(name))]:
        message, line = f"this change loosens {some(looser)}", new.settings.line(looser[0])
        yield Finding("loosened", new.settings_path, message, _FIX, line=line, level="warning")
    for path in sorted(base.tree.files(f"{base.folder}/runs").keys() & new.tree.changed_since(base.tree)):
        what = "swaps the baseline" if path.endswith("/baselines.yaml") else "alters or removes a kept run"
        yield Finding("baseline", path, f"this change {what}", _FIX, level="warning")
