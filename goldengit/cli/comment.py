"""A CI job's last step: keep one comment on the pull request up to date with the gate's report.

    python comment.py github|gitlab DATASET REPORT

It uses only the standard library, since it also has to work where goldengit could not be installed.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPException
from itertools import count
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

MARKER = "<!-- goldengit report: "
TOKEN = "GOLDENGIT_COMMENT_TOKEN"
_PAGE = 100


@dataclass(frozen=True)
class Thread:
    """The comments of a pull request."""

    url: str
    edit: tuple[str, str]
    """The method that edits a comment, and the URL that its id is added to."""
    author: tuple[str, str, object]
    """Where a comment names its author, and what stands there in ours."""
    tested: str
    head: str
    """The commit that the pull request is at now."""
    log: str

    def ours(self) -> Iterator[dict[str, Any]]:
        person, key, us = self.author
        for page in count(1):
            comments = _call("GET", f"{self.url}?per_page={_PAGE}&page={page}")
            yield from (each for each in comments if (each[person] or {}).get(key) == us)
            if len(comments) < _PAGE:
                return


def _github() -> Thread:
    env = os.environ
    pull = json.loads(Path(env["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]
    api = f"{env['GITHUB_API_URL']}/repos/{env['GITHUB_REPOSITORY']}"
    return Thread(
        url=f"{api}/issues/{pull['number']}/comments",
        edit=("PATCH", f"{api}/issues/comments"),
        author=("user", "login", "github-actions[bot]"),
        tested=pull["head"]["sha"],
        head=_call("GET", f"{api}/pulls/{pull['number']}")["head"]["sha"],
        log=f"{env['GITHUB_SERVER_URL']}/{env['GITHUB_REPOSITORY']}/actions/runs/{env['GITHUB_RUN_ID']}",
    )


def _gitlab() -> Thread:
    env, api = os.environ, os.environ["CI_API_V4_URL"]
    merge = (
        f"{api}/projects/{env['CI_MERGE_REQUEST_PROJECT_ID']}/merge_requests/{env['CI_MERGE_REQUEST_IID']}"
    )
    return Thread(
        url=f"{merge}/notes",
        edit=("PUT", f"{merge}/notes"),
        author=("author", "id", _call("GET", f"{api}/user")["id"]),
        tested=env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or env["CI_COMMIT_SHA"],
        head=_call("GET", merge)["sha"],
        log=env["CI_JOB_URL"],
    )


def _call(method: str, url: str, body: str | None = None) -> Any:
    data = None if body is None else json.dumps({"body": body}).encode()
    request = Request(url, data, {"Content-Type": "application/json"}, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ[TOKEN]}")
    with urlopen(request, timeout=30) as response:
        return json.load(response)


def update(thread: Thread, dataset: str, report: str) -> None:
    """Without a report or a dataset's name, any of our comments may be the stale one, so all are replaced."""
    marker = f"{MARKER}{dataset} -->" if dataset else ""
    if report.startswith(MARKER):
        marker, _, report = report.partition("\n")
    report = report.strip() or "## NO VERDICT\n\nThe gate could not start, or did not finish."
    report = re.sub("(?m)^/", r"\\/", report)  # GitLab would take such a line for a command, as `/merge`.
    text = f"{report}\n\nFor commit {thread.tested}. [The job's log]({thread.log})"
    earlier = [each for each in thread.ours() if each["body"].startswith(marker or MARKER)]
    method, url = thread.edit
    for comment in earlier:
        _call(method, f"{url}/{comment['id']}", f"{comment['body'].splitlines()[0]}\n{text}")
    if marker and not earlier:
        _call("POST", thread.url, f"{marker}\n{text}")


def main(host: str, dataset: str, report: str) -> str:
    """Says what became of the comment. The gate alone decides the job's result, so no refusal fails it."""
    if not os.environ.get(TOKEN):
        return f"No comment was written, since {TOKEN} is not set."
    failed = f"{'::warning::' if host == 'github' else ''}The comment could not be written"
    try:
        thread = {"github": _github, "gitlab": _gitlab}[host]()
        if thread.tested != thread.head:
            return "The comment is left to the job of a newer commit."
        update(thread, dataset, Path(report).read_text("utf-8") if Path(report).is_file() else "")
    except HTTPError as error:
        hint = (
            " The token may not write to pull requests, as in one from a fork." if error.code == 403 else ""
        )
        return f"{failed}: HTTP {error.code}.{hint}"
    except (OSError, HTTPException, ValueError) as error:  # Its text may quote the token.
        return f"{failed}: {type(error).__name__}."
    return "The comment is up to date."


if __name__ == "__main__":
    sys.stderr.write(f"{main(*sys.argv[1:])}\n")
