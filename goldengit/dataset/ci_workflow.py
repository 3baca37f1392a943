"""Writing the workflow that gates a repository's datasets on GitHub or GitLab."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from goldengit.model.errors import BadInput, Fix
from goldengit.storage import transaction
from goldengit.storage.git import history
from goldengit.storage.git.repository import Repository
from goldengit.storage.package_data import shipped
from goldengit.storage.workspace import Workspace, names_in

_GITHUB = ".github/workflows/golden.yml"
_GITLAB = ".gitlab-ci.yml"
_INCLUDED = ".gitlab/golden.yml"


@dataclass(frozen=True)
class Workflow:
    """What `init_ci` did."""

    path: str
    """From the repository root."""
    written: bool
    """False if the file was there already. It is left as it is."""
    next_steps: Sequence[str]
    """What a person still has to do."""


def write_workflow(repo: Repository, host: str) -> Workflow:
    if host not in ("github", "gitlab"):
        raise BadInput(f"there is no workflow for {host}", "choose github or gitlab")
    with transaction.locked(repo):
        names = names_in(repo)
        if not names:
            fix = Fix("start one", f"goldengit init NAME --ci {host}")
            raise BadInput("this repository has no dataset", fix)
        branches = {history.release_branch(repo, Workspace(repo, name).without_items()) for name in names}
        path, text, steps = _github(sorted(branches)) if host == "github" else _gitlab(repo, sorted(branches))
        if _is_taken(repo, path):
            return Workflow(path, False, [f"Make sure that {path} gates {', '.join(names)}."])
        transaction.write(repo, {path: text.replace('["support"]', json.dumps(names)).encode()})
    return Workflow(path, True, steps)


def _github(branches: Sequence[str]) -> tuple[str, str, list[str]]:
    patterns = [re.sub("[+!]", r"\\\g<0>", branch) for branch in branches]
    text = _template("workflow.yml").replace('["main"]', json.dumps(patterns, ensure_ascii=False))
    steps = [
        f"In {_GITHUB}, replace _REPLACE_WITH_YOUR_COPY_/goldengit@COMMIT with your copy of goldengit.",
        f"Make each `gate` job a required check of {', '.join(branches)}.",
    ]
    return _GITHUB, text, steps


def _gitlab(repo: Repository, branches: Sequence[str]) -> tuple[str, str, list[str]]:
    rule = "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME == {}".format
    rules = " || ".join(rule(f"'{branch}'" if '"' in branch else f'"{branch}"') for branch in branches)
    text = _template("gitlab-ci.yml").replace(rule('"main"'), rules)
    main = repo.root / _GITLAB
    has_job = main.is_file() and re.search(rb"(?m)^goldengit:", main.read_bytes())
    path = _INCLUDED if _is_taken(repo, _GITLAB) and not has_job else _GITLAB
    steps = [f"In {path}, set GOLDENGIT_SOURCE to the URL of your copy of goldengit."]
    if path == _INCLUDED:
        steps += [
            f"{_GITLAB} is left as it is. Add `- local: {path}` under its `include:`.",
            "Have your other jobs run in merge request pipelines too, since only those then decide a merge.",
        ]
    return path, text, [*steps, 'Turn on "Pipelines must succeed" in the merge request settings.']


def _template(name: str) -> str:
    return shipped(f"examples/{name}").read_text("utf-8")


def _is_taken(repo: Repository, path: str) -> bool:
    """A broken link is the team's file too, and so is one that a sparse checkout leaves out."""
    file = repo.root / path
    return file.exists() or file.is_symlink() or repo.git("ls-files", "-t", "--", path).startswith("S")
