"""Every test gets a clean home folder, and most get a real repository."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from team import Clone

pytest_plugins = [
    f"fixtures.{name}"
    for name in ("gating", "imports", "people", "recording", "running", "saved_runs", "serving", "team_set")
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def clean_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(
        "[user]\nname = rk\nemail = rk@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
    )
    # A hook's GIT_* variables would turn these tests on the repository that is being committed to.
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "OPENAI_", "XDG_")) or name in ("EDITOR", "VISUAL"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("DVC_NO_ANALYTICS", "1")
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(home / "dvc"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def repo(tmp_path):
    """A repository with an empty dataset named `support`, its hooks, and no commit. Git's user is rk."""
    return Clone.start(tmp_path / "repo")


@pytest.fixture
def released(repo):
    """The same with ans-0001 to ans-0003 released as 1.0.0."""
    for number in (1, 2, 3):
        repo.item(f"ans-{number:04}")
    repo.run("bump", "-m", "The first set")
    return repo


@pytest.fixture
def data():
    """Public data sets that lie beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data is not beside this checkout")
    return SHARED_DATA


@pytest.fixture
def program():
    """Finds a program on the PATH, or skips the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")
