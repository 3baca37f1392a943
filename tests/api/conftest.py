import pytest


@pytest.fixture
def team(repo):
    """Version 1.0.0: `a` and `b` about refunds, `c` about orders, and one held-out item."""
    for id, slice in (("a", "refunds"), ("b", "refunds"), ("c", "orders")):
        repo.item(id, input=f"{id.upper()}?", slice=slice, risk="high")
    repo.item("secret", held_out=True)
    repo.item("unready", status="draft")
    repo.run("bump", "-m", "The first set")
    return repo
