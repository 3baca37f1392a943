"""The GitHub Action's scripts, in bash, on the clones that a runner makes."""

import json
import os
import re
from functools import reduce
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

PROJECT = Path(__file__).parents[2]
ACTION = yaml.safe_load((PROJECT / "action.yml").read_bytes())
STEPS = yaml.safe_load((PROJECT / "examples/workflow.yml").read_bytes())["jobs"]["gate"]["steps"]


def evaluate(text, context):
    """As much of GitHub's expressions as these files use."""

    def value(term):
        if call := re.fullmatch(r"format\('(.*)', (.*)\)", term):
            return call[1].format(value(call[2]))
        if " == " in term:
            return value(term.partition(" == ")[0]) == term.partition(" == ")[2].strip("'")
        return term == "always()" or reduce(lambda at, key: (at or {}).get(key), term.split("."), context)

    if not text.startswith("${{"):
        return text
    for option in text[3:-2].split("||"):
        if all(values := [value(term.strip()) for term in option.split("&&")]):
            return str(values[-1])
    return ""


@pytest.fixture
def action(host, tmp_path, program):
    """Runs the steps that follow the install, as a runner does, and then the workflow's `check` if asked."""

    def run(clone, event, check=False, env=None, **inputs):
        defaults = {name: each["default"] for name, each in ACTION["inputs"].items()}
        github = {"event": event, "token": host.token, "base_ref": "main" * ("pull_request" in event)}
        context = {"inputs": defaults | inputs, "github": github, "steps": {}}
        (tmp_path / "event.json").write_text(json.dumps(event))
        outputs = tmp_path / "outputs"
        runner = {
            "RUNNER_TEMP": str(tmp_path),
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_ACTION_PATH": str(PROJECT),
        }
        runner |= host.variables(tmp_path / "event.json") | (env or {})
        checks = [{**step, "if": "always"} for step in STEPS if check and "--since" in step.get("run", "")]
        codes, log = [], ""
        for step in (*ACTION["runs"]["steps"][1:], *checks):
            if evaluate(step["if"], context) if "if" in step else not any(codes):
                outputs.write_text("")
                given = {name: evaluate(text, context) for name, text in step["env"].items()}
                done = clone.call(
                    program("bash"), "-eo", "pipefail", "-c", step["run"], env=runner | given, code=None
                )
                lines = outputs.read_text("utf-8").splitlines()
                context["steps"][step.get("id")] = {"outputs": dict(line.split("=", 1) for line in lines)}
                codes, log = [*codes, done.code], log + done.text
        found = {name: evaluate(each["value"], context) for name, each in ACTION["outputs"].items()}
        return SimpleNamespace(code=max(codes), log=log, **found)

    return run


def pull_request(head):
    return {"pull_request": {"number": 7, "head": {"sha": head}, "base": {"ref": "main"}}}


def test_the_actions_script_gates_and_treats_its_inputs_as_text(team, action):
    assert not any("${{" in step.get("run", "") for step in (*ACTION["runs"]["steps"], *STEPS))
    team.replace("app.py", "'30 days'", "'never'")
    done = action(team, {}, base="main")
    assert (done.code, done.verdict) == (1, "blocked")
    done = action(team, {}, base="main", run="two $(words)")
    assert done.code == 2
    assert "has no run two $(words)" in done.log
    assert "true or false" in action(team, {}, comment="yes").log


def test_each_input_becomes_its_flag(team, action):
    echo = team.write("../bin/goldengit", '#!/bin/sh\nprintf "%s\\n" "$@"\nexit 2\n')
    echo.chmod(0o755)
    names = ("dataset", "target", "base", "base-target", "base-run", "trials", "confirm")
    inputs = {name: f"{name} * $(x)" for name in names}
    path = {"PATH": f"{echo.parent}{os.pathsep}{os.environ['PATH']}"}
    arguments = action(team, {}, env=path, release="true", **inputs).log.splitlines()
    assert {"--release", *(f"--{name}={value}" for name, value in inputs.items())} <= set(arguments)


def test_a_star_gates_every_dataset(pull, checkout, action, host):
    _, host.head = pull("never")
    done = action(checkout("refs/pull/7/merge"), pull_request(host.head), dataset="*", comment="true")
    assert (done.code, done.verdict) == (1, "blocked"), done.log
    [body] = host.bodies
    assert body.startswith("<!-- goldengit report: * -->\n## BLOCKED: 1 dataset")


def test_a_pull_request_is_gated_after_a_shallow_checkout_and_has_one_comment(pull, checkout, action, host):
    _, host.head = pull("never")
    ci, event = checkout("refs/pull/7/merge"), pull_request(host.head)
    done = action(ci, event, dataset="support", comment="true")
    assert (done.code, done.verdict) == (1, "blocked"), done.log
    assert "ans-0001" in Path(done.junit).read_text("utf-8")
    [body] = host.bodies
    assert body.startswith("<!-- goldengit report: support -->\n")
    assert "BLOCKED" in body

    assert action(ci, event, dataset="support", comment="true", trials="many").code == 2
    [body] = host.bodies
    assert "NO VERDICT" in body


def test_a_forks_pull_request_passes_though_its_token_cannot_comment(pull, checkout, action, host):
    _, host.head = pull("Within 30 days")
    host.read_only = True
    done = action(
        checkout("refs/pull/7/merge"), pull_request(host.head), True, dataset="support", comment="true"
    )
    assert (done.code, done.verdict, host.bodies) == (0, "pass", []), done.log
    assert "::warning::The comment could not be written: HTTP 403" in done.log
    assert "No findings" in done.log


def test_a_merge_queue_is_gated_and_checked(pull, checkout, action, host):
    base, _ = pull("never")
    ci = checkout("refs/pull/7/merge")
    group = {"base_sha": base, "head_sha": ci.git("rev-parse", "HEAD").out.strip()}
    done = action(ci, {"merge_group": group}, check=True, comment="true")
    assert (done.code, done.verdict, host.bodies) == (1, "blocked", []), done.log
    assert "No findings" in done.log


def test_it_does_not_pass_where_the_base_is_what_is_checked_out(pull, checkout, action):
    _, head = pull("never")
    ci = checkout("main")
    for event in (
        pull_request(head),
        {"workflow_run": {"head_sha": head}},
        {"issue": {"number": 7, "pull_request": {"url": "its URL"}}},
    ):
        done = action(ci, event)
        assert (done.code, done.verdict) == (2, "")
        assert f"The checkout does not hold {head}" in done.log


def test_the_base_is_fetched_however_it_is_spelled(pull, checkout, action):
    commit, head = pull("never")
    for base in ("main", "origin/main", "refs/heads/main", commit):
        done = action(checkout("change"), pull_request(head), base=base)
        assert done.verdict == "blocked", done.log


def test_the_commit_of_a_baseline_from_a_squashed_branch_is_fetched(team, checkout, action):
    team.replace("app.py", "'30 days'", "'Within 30 days'")
    team.commit()
    made_at = team.dataset.run(baseline=True).commit
    team.commit()
    team.git("update-ref", "refs/pull/6/head", "HEAD")
    team.git("switch", "--quiet", "main")
    team.git("merge", "--quiet", "--squash", "change")
    team.commit()
    team.git("branch", "--quiet", "-D", "change")
    ci = checkout("main")
    assert action(ci, {}).verdict == "pass"
    assert ci.git("cat-file", "-t", made_at).out == "commit\n"
