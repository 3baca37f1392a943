"""A repository that goldengit 0.1.0 wrote. Every later version must open it whole: never regenerate it."""

import shutil
from pathlib import Path

import pytest
from team import Clone

import goldengit

STORED = Path(__file__).with_name("format-1")


@pytest.fixture
def old(tmp_path):
    Clone(tmp_path).git("clone", "--quiet", STORED / "repository.bundle", "old")
    clone, url = Clone(tmp_path / "old"), shutil.copytree(STORED / "objects", tmp_path / "objects").as_posix()
    remotes = "".join(f"['remote \"{name}\"']\nurl = {url}\n" for name in ("storage", "vault"))
    clone.write(".dvc/config.local", f"[core]\nremote = storage\n{remotes}")
    return clone


def test_its_approvals_and_records_still_hold(old):
    assert old.findings() == []
    assert old.json("diff")["level"] is None
    changes = old.json("diff", "1.0.0", "2.0.0")
    assert (changes["retired"], changes["redefined"]) == (["ans-0005"], ["ext-0001"])
    assert old.json("show", "ext-0001")["expected"] == {"fee": "12.50"}


@pytest.mark.parametrize(
    ("version", "items", "card"), [("1.0.0", 7, b"one"), ("1.1.0", 6, b"one"), ("2.0.0", 6, b"two")]
)
def test_every_version_opens_with_its_attachment(old, version, items, card):
    dataset = goldengit.open_dataset(at=version, path=old.root)
    assert len(dataset.items(held_out=True)) == items
    [item] = dataset.items(type="extraction")
    assert dataset.attachment(item, "files/card.txt") == b"card " + card + b"\r\n"


def test_its_runs_compare_and_pair_with_new_ones(old):
    assert old.json("runs", "show", "baseline")["verdicts"]["ans-0003"] == ["pass", "fail"]
    compared = old.json("compare", "v1.0.0", "v2.0.0", "--release", code=None)
    assert (compared["paired"], compared["lost"], compared["held_out"]["paired"]) == (4, ["ans-0003"], 1)
    old.run("regrade", "two", "--name", "again")
    assert old.json("compare", "two", "again")["paired"] == 5


def test_it_can_be_released_further(old):
    old.run("retire", "ans-0002")
    assert old.json("bump")["version"] == "2.1.0"
