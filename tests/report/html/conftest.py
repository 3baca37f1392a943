from dataclasses import replace

import pytest

from goldengit import open_dataset
from goldengit.evaluation.gate.standard import promote
from goldengit.evaluation.grading.grader import Grader
from goldengit.evaluation.runs.create import begin
from goldengit.evaluation.runs.options import RunOptions
from goldengit.storage.runs import store as runs


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page from a file. The test fails if the page asks for anything, or the browser complains."""
    contexts, trouble = [], []

    def visit(html, **options):
        file = tmp_path / f"page-{len(contexts)}.html"
        file.write_text(html, encoding="utf-8")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request.url))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.message))
        page.goto(file.as_uri())
        return page

    yield visit
    for context in contexts:
        context.close()
    assert trouble == []


@pytest.fixture
def score():
    """Saves a run of a system that answers well, but for `answers`. A list has an answer for each trial."""

    def score(clone, name, answers=(), baseline=False, outputs=True, **options):
        workspace, answers = clone.workspace, dict(answers)
        snapshot = workspace.snapshot()
        run, items = begin(workspace, snapshot, RunOptions(name=name, **options))
        grader, results = Grader.of(snapshot.settings), {}
        for item in items:
            given = answers.get(item.id, "You have 30 days.")
            trials = [
                grader.grade(item, [each if isinstance(each, dict) else {"output": each}] * len(item.inputs))
                for each in (given if isinstance(given, list) else [given] * run.trials)
            ]
            trials = trials if outputs else [type(trial)(trial.verdict) for trial in trials]
            results[item.id] = replace(run.results[item.id], trials=tuple(trials))
        run = replace(run, results=results, finished=True)
        runs.save(workspace, run)
        if baseline:
            promote(workspace, run, "The test says so")

    return score


@pytest.fixture
def compared():
    """The page that compares a clone's runs `old` and `new`."""

    def compared(clone, **options):
        file = clone.root.parent / "comparison.html"
        open_dataset(path=clone.root).compare("old", "new", html=file, **options)
        return file.read_text(encoding="utf-8")

    return compared


@pytest.fixture
def reported():
    return lambda clone: clone.dataset.report().path.read_text(encoding="utf-8")
