"""The GitLab job's scripts, in bash, in each kind of merge request pipeline."""

from pathlib import Path

import pytest
import yaml

JOB = yaml.safe_load((Path(__file__).parents[2] / "examples/gitlab-ci.yml").read_bytes())["goldengit"]
PREPARE = JOB["before_script"][0]  # The rest of it installs.


@pytest.fixture
def job(host, program):
    def run(clone, lines, **variables):
        env = JOB["variables"] | host.variables("") | {"GOLDENGIT_DATASET": "support", "CI_PROJECT_ID": "5"}
        env |= {"GOLDENGIT_COMMENT_TOKEN": host.token, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
        env |= {"CI_COMMIT_SHA": clone.git("rev-parse", "HEAD").out.strip(), **variables}
        bash = (program("bash"), "-eo", "pipefail", "-c")
        done = clone.call(*bash, "\n".join(lines), env=env, code=None)
        clone.call(*bash, "\n".join(JOB["after_script"]), env=env)
        return done

    return run


@pytest.mark.parametrize("kind", ["detached", "merge train", "fork"])
def test_a_break_is_blocked_with_a_note_and_a_junit_report(team, pull, checkout, job, host, kind):
    base, host.head = pull("never")
    variables = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": team.git("merge-base", "main", "change").out.strip()}
    if kind == "merge train":
        variables |= {
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": base,
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": host.head,
        }
    if kind == "fork":
        team.git("branch", "--force", "main", "change")
        variables |= {"CI_PROJECT_ID": "6"}
    ci = checkout("refs/pull/7/merge" if kind == "merge train" else "refs/pull/7/head")
    done = job(ci, [PREPARE, *JOB["script"]], **variables)
    assert done.code == 1, done.text
    assert "No findings" in done.out
    assert "ans-0001" in ci.read(JOB["artifacts"]["reports"]["junit"])
    [note] = host.bodies
    assert "BLOCKED" in note


def test_the_job_passes_only_if_the_rules_hold_too(team, pull, checkout, job, host):
    pull("Within 30 days")
    done = job(checkout("change"), [PREPARE, *JOB["script"]], GOLDENGIT_COMMENT_TOKEN="")
    assert (done.code, host.bodies) == (0, []), done.text
    team.git("switch", "--quiet", "change")
    team.write("prompt.md", team.fields("ans-0001")["input"])
    team.commit("--no-verify")
    done = job(checkout("change"), [PREPARE, *JOB["script"]])
    assert (done.code, done.out[:4]) == (1, "PASS")
    assert "the input of ans-0001" in done.out


def test_a_star_gates_every_dataset(pull, checkout, job, host):
    _, host.head = pull("never")
    assert job(checkout("change"), [PREPARE, *JOB["script"]], GOLDENGIT_DATASET="*").code == 1
    [note] = host.bodies
    assert note.startswith("<!-- goldengit report: * -->\n## BLOCKED: 1 dataset")


def test_a_forgotten_source_fails_clearly_and_leaves_no_stale_note(team, job, host):
    host.head = team.git("rev-parse", "HEAD").out.strip()
    host.add("<!-- goldengit report: support -->\n## PASS")
    team.write("goldengit-reports/gate.md", "## PASS")
    done = job(team, JOB["before_script"], PIP_NO_INDEX="1")
    assert done.code
    assert "GOLDENGIT_SOURCE: set it to the URL of your copy of goldengit" in done.err
    [note] = host.bodies
    assert "NO VERDICT" in note
