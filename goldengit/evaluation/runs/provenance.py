"""Saying which system a run scored, with no secret in it, and telling whether it is still the same."""

import re
from collections.abc import Mapping, Sequence, Set
from typing import Any

from goldengit.clients.redaction import Secrets
from goldengit.evaluation import targets
from goldengit.evaluation.runs.code import Code, settings_hash
from goldengit.evaluation.runs.options import RunOptions
from goldengit.evaluation.runs.overrides import safe_to_store
from goldengit.model.items.fingerprint import digest
from goldengit.model.run import Run
from goldengit.model.settings import Settings
from goldengit.model.words import some
from goldengit.storage.dvc import objects
from goldengit.storage.git.repository import Repository

ANSWERED_BY = "answered_by"
_OURS = (
    "target",
    "parameters",
    "prompt",
    "profile",
    "cwd",
    "grader",
    "assertions",
    "resumed",
    "edited",
    ANSWERED_BY,
)
_NOT_THE_SYSTEM = ("output", "isolated", "headers_withheld")
_MAY_HOLD_SECRET = re.compile(r"(?i)://\S*[@?]|key|token|secret|passw|auth|bearer").search


def pins(repo: Repository, settings: Settings, secrets: Secrets) -> dict[str, str]:
    """What the settings say about the system, less what they pin by name. Their target is spelled out."""
    target = settings.values["target"]
    found = {"target": named(target, secrets)}
    if "model" in target:
        found["model"] = target["model"]
    if "cwd" in target:
        found["cwd"] = target["cwd"]
    if "parameters" in target:
        found["parameters"] = digest(target["parameters"], 12)
    if "system_prompt" in target and (file := repo.root / target["system_prompt"]).is_file():
        found["prompt"] = objects.pointer_to(file).md5[:12]
    if settings.profiles:
        found["profile"] = _profiles(settings.profiles)
    return {key: pin for key, pin in found.items() if key == "model" or key not in settings.pins}


def answered_by(models: Set[str]) -> dict[str, str]:
    """The pin for the models that the replies name, since one name may stand for another model tomorrow."""
    return {ANSWERED_BY: ", ".join(sorted(models)[:10])} if models else {}


def remembered(options: RunOptions, secrets: Secrets) -> dict[str, Any]:
    """For `Run.options`. A target that may hold a secret has to be given again."""
    given = options.target
    safe = isinstance(given, str) and (
        "function" in targets.spelled_out(given)
        or (secrets.hide(given) == given and not _MAY_HOLD_SECRET(given))
    )
    return {
        "target": given if safe else None,
        "at": options.at,
        "pins": secrets.hide(dict(options.pins)),
        "overrides": safe_to_store(options.overrides, secrets),
        "overridden": list(options.overrides),
        "jobs": options.jobs,
        "timeout": options.timeout,
        "baseline": secrets.hide(options.why or "") if options.promote else None,
    }


def changed_pins(then: Run, now: Run, settings: Settings) -> list[str]:
    """Setting up what was lacking is no change: a pin, or a profile, that only one run has."""
    current = dict(now.pins)
    names = then.pins.get("profile", "").rpartition("@")[0].split(",")
    if earlier := {name: profile for name, profile in settings.profiles.items() if name in names}:
        current["profile"] = _profiles(earlier)
    return [key for key, pin in then.pins.items() if current.get(key, pin) != pin]


def given_pins(run: Run, settings: Settings) -> dict[str, str]:
    """What a person said about the system, which the repository may know nothing of."""
    ours = {*_OURS, *settings.pins, *(["model"] if run.pins.get("target", "").startswith("chat@") else [])}
    return {key: pin for key, pin in run.pins.items() if key not in ours}


def edits(repo: Repository, code: Code, commit: str | None) -> dict[str, str]:
    """Each file that differs from the commit in the work tree, with the hash of its content."""
    files = {path: repo.root / path for path in code.changed_from(commit)} if commit else {}
    return {path: objects.pointer_to(file).md5 if file.is_file() else "" for path, file in files.items()}


def edited_since(repo: Repository, code: Code, run: Run) -> list[str]:
    """The files of the system that are not as the run saw them."""
    then, now = run.options.get("edits", {}), edits(repo, code, run.commit)
    return sorted({path for path, _ in then.items() ^ now.items()})


def committed_since(repo: Repository, run: Run, paths: Sequence[str]) -> list[str]:
    """Those of the paths that later commits changed."""
    if not (paths and run.commit):
        return []
    return sorted(set(paths) & set(repo.records("diff", "--name-only", "-z", run.commit, "HEAD", "--")))


def other_code(repo: Repository, code: Code, settings: Settings, run: Run) -> str:
    """Why the run may not be of the work tree's code; empty if it is."""
    if not set(run.code).isdisjoint(code.hashes(settings)):
        return ""
    if run.code and not run.code[0].endswith(settings_hash(settings)):
        return f"the system's settings changed since {run.name} began"
    if not (run.commit and repo.commit(run.commit)) or (run.dirty and "edits" not in run.options):
        return f"{run.name} was made with other code, or with code that this clone does not have"
    changed = edited_since(repo, code, run)
    return f"{some(changed)} changed since {run.name} began" if changed else ""


def named(target: Mapping[str, Any], secrets: Secrets) -> str:
    """Git keeps the pins, and any part of a command or a URL may be private, so those are hashed."""
    if "function" not in target:
        system = {key: value for key, value in target.items() if key not in _NOT_THE_SYSTEM}
        return f"{targets.kind_of(target)}@{digest(secrets.hide(system), 8)}"
    if isinstance(function := target["function"], str):
        return function
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"


def _profiles(profiles: Mapping[str, Any]) -> str:
    return f"{','.join(sorted(profiles))}@{digest(profiles, 8)}"
