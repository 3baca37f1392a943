from dataclasses import replace

import pytest

from goldengit.evaluate.start import begin
from goldengit.model.run import Trial
from goldengit.store import runs


@pytest.fixture
def score():
    """Saves a run of a clone's items, in which all but those in `unlike` pass."""

    def score(clone, name, unlike=(), baseline=False, options=(), **how):
        workspace, unlike = clone.workspace, dict(unlike)
        run, _ = begin(workspace, workspace.snapshot(), name=name, **how)
        results = {
            id: replace(result, trials=(unlike.get(id, Trial("pass")),) * run.trials)
            for id, result in run.results.items()
        }
        run = replace(run, results=results, finished=True, options=dict(options))
        runs.save(workspace, run)
        if baseline:
            runs.keep(workspace, run, baseline=True)
        return run

    return score
