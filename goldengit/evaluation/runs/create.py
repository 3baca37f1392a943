"""The start of every run: its items, its pins and its name."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import sha256

from goldengit.clients.redaction import Secrets
from goldengit.evaluation.runs import provenance
from goldengit.evaluation.runs.code import Code
from goldengit.evaluation.runs.labels import labels_among, with_answers
from goldengit.evaluation.runs.options import RunOptions
from goldengit.model.errors import BadInput, Fix, Refused
from goldengit.model.items.item import Item
from goldengit.model.items.selection import Filters, select
from goldengit.model.parsing import globs
from goldengit.model.pointer import stays_inside
from goldengit.model.run import Result, Run, Trial
from goldengit.model.score import GRADED, scorer_of
from goldengit.model.snapshot import Snapshot
from goldengit.storage.dvc import objects
from goldengit.storage.git.trees import WorkTree
from goldengit.storage.runs import baselines
from goldengit.storage.runs import store as runs
from goldengit.storage.workspace import Workspace

UNTRIED = Trial("unverified")
MAX_TRIALS = 1000


def begin(
    workspace: Workspace, snapshot: Snapshot, options: RunOptions, code: Code | None = None
) -> tuple[Run, list[Item]]:
    """An unfinished run whose trials are all unverified, and its items. Nothing is written yet."""
    trials, release, drafts, pins = (
        1 if options.trials is None else options.trials,
        options.release,
        options.drafts,
        options.pins,
    )
    if not 1 <= trials <= MAX_TRIALS:
        raise BadInput(f"a run has 1 to {MAX_TRIALS:,} trials, not {trials}")
    if release and not snapshot.is_released:
        raise Refused(
            "held-out items are scored only on a released version", baselines.release_first(snapshot.version)
        )
    statuses = ("active", "draft") if drafts else ("active",)
    visible = [item for item in snapshot.items.values() if release or not item.held_out]
    eligible = [item for item in visible if item.status in statuses]
    items = _share(_chosen(snapshot, eligible, options.filters), options.shard)
    retired = [item for item in visible if item.status == "retired"]
    name, created = identity(workspace, options.name)
    # The pins describe the system, which is today's even when the items are an old version's.
    settings = (
        snapshot.settings if isinstance(snapshot.tree, WorkTree) else workspace.without_items().settings
    )
    usual = {key: _pin(workspace, key, value) for key, value in settings.pins.items() if key not in pins}
    secrets = Secrets(folder=workspace.repo.root)
    code = code or Code(workspace.repo)
    run = Run(
        name,
        snapshot.name,
        str(snapshot.version) if snapshot.version else None,
        snapshot.is_released,
        snapshot.manifest.digest,
        created,
        code.commit,
        workspace.repo.is_dirty(),
        {item.id: Result.of(item, snapshot, (UNTRIED,) * trials) for item in items},
        secrets.hide({**usual, **pins}),
        trials,
        finished=False,
        release=release,
        drafts=drafts,
        retired=tuple(item.id for item in retired if not item.held_out),
        left_out=len(eligible) - len(items),
        options={"edits": provenance.edits(workspace.repo, code, code.commit)},
        code=code.hashes(settings),
        withdrawn=_withdrawn(snapshot, {item.id for item in (*eligible, *retired)}, release),
        retired_held_out=tuple(item.id for item in retired if item.held_out),
        lower_is_better=tuple(name for name, lower in settings.directions.items() if lower),
        labels=labels_among(eligible),
    )
    if options.baseline:
        baselines.require_eligible(run)
    return run, items


def finished(run: Run, items: Iterable[Item]) -> Run:
    """The run with what only all its trials can tell: the labels given, and which scorers give verdicts."""
    results, unsure = dict(run.results), [each for each in run.results.values() if each.scores_only]
    scores = (score for each in unsure for trial in each.trials for score in trial.checks)
    deciding = {scorer_of(score.criterion) for score in scores if score.verdict in GRADED}
    results |= {
        each.id: replace(each, scores_only=False)
        for each in unsure
        if deciding & each.declared.keys() and "measured" not in (trial.verdict for trial in each.trials)
    }
    if run.labels:
        results |= {item.id: with_answers(results[item.id], item, run.labels) for item in items}
    return replace(run, results=results, finished=True)


def identity(workspace: Workspace, name: str | None) -> tuple[str, str]:
    """A free name and the time of creation. A name of ours has a random part, as clones share no clock."""
    now = datetime.now(UTC)
    name = f"{now:%Y%m%d-%H%M%S}-{os.urandom(2).hex()}" if name is None else name
    runs.require_free(workspace, name)
    return name, now.isoformat(timespec="microseconds")


def _chosen(snapshot: Snapshot, eligible: list[Item], filters: Filters) -> list[Item]:
    items = select(eligible, filters)
    ids = {item.id.casefold() for item in eligible}
    for id in filters.get("id", ()):
        if id.casefold() not in ids:
            item = snapshot.item(id)
            state = "held out" if item.status == "active" else item.status
            flag = {"held out": "--release", "draft": "--drafts"}.get(state)
            raise BadInput(
                f"{id} is outside this run: it is {state}", Fix("include such items", flag) if flag else ""
            )
    if eligible and not items:
        raise BadInput("no item fits these filters", Fix("see which items there are", "goldengit list"))
    if not items:
        fix = Fix("approve some, or score the drafts", "--drafts")
        fix = Fix("its active items are held out, so include those", "--release") if snapshot.active else fix
        raise BadInput(f"{snapshot.name} has no item to score", fix)
    return items


def _share(items: list[Item], shard: tuple[int, int] | None) -> list[Item]:
    index, shards = shard or (1, 1)
    if not 1 <= index <= shards:
        raise BadInput(f"there is no shard {index}/{shards}", "count them from 1, as in 1/4")
    return items[index - 1 :: shards]


def _withdrawn(snapshot: Snapshot, accounted: set[str], release: bool) -> tuple[Result, ...]:
    return tuple(
        Result(id, entry.fingerprint, (), entry.slice, entry.risk, held_out=entry.split != "open")
        for id, entry in snapshot.released.entries.items()
        if id not in accounted and entry.status == "active" and (release or entry.split == "open")
    )


def _pin(workspace: Workspace, key: str, value: str) -> str:
    """A hash of the files that the value names, or else the value itself."""
    repo = workspace.repo
    listed = repo.records("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    # The value may be any text, so little is special in it: brackets only where it looks like a path.
    special = r"[\\!\s]" if re.search(r"[/*]|\.\w+$", value) else r"[\\!\s\[]"
    glob = re.sub(special, r"\\\g<0>", value.rstrip("/"))
    paths = set(filter(globs.matcher([glob]), listed))
    if not paths and stays_inside(value.removeprefix("./").rstrip("/")):
        # A retrieval index is often ignored by git. Only from the root, or a name could match inside .venv.
        glob = "/" + glob.removeprefix("./")
        others = ("--no-literal-pathspecs", "ls-files", "-z", "--others", "--", globs.pathspec_for(glob))
        paths = set(filter(globs.matcher([glob]), repo.records(*others)))
    files = [path for path in sorted(paths) if (repo.root / path).is_file()]
    if not files and "*" in value:
        fix = f"fix `pins` in {workspace.folder}/dataset.yaml; globs start at the repository root"
        raise BadInput(f"the pin `{key}: {value}` matches no file", fix)
    rows = "".join(f"{path}\0{objects.pointer_to(repo.root / path).md5}\n" for path in files)
    return sha256(rows.encode(errors="surrogateescape")).hexdigest()[:12] if files else value
