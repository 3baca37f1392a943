import json

import pytest

from goldengit import open_dataset


@pytest.fixture
def record(repo):
    """Save a file beside the repository and record it through the library. Data is written as JSON."""

    def record(content, file="results.csv", at=None, **options):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        return open_dataset(path=repo.root, at=at).record(repo.write(f"../{file}", content), **options)

    return record


@pytest.fixture
def three(repo):
    """Three approved items, `a`, `b` and `c`, that ask `A?`, `B?` and `C?`."""
    for id in "abc":
        repo.item(id, input=f"{id.upper()}?")
    return repo


@pytest.fixture
def verdicts():
    """A run's verdicts, as one line of words for each item."""
    return lambda run: {id: " ".join(t.verdict for t in each.trials) for id, each in run.results.items()}
