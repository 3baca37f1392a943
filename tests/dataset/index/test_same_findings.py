"""Seeded histories of one repository, in which the index must never change a finding."""

import gzip
import hashlib
import random
import shutil
from collections import Counter

import pytest
import yaml

from goldengit import GoldengitError
from goldengit.dataset.checks import commit
from goldengit.dataset.index import bands, files, items, staged, work_tree
from goldengit.dataset.items import write
from goldengit.rules.registry import check, in_order
from goldengit.storage import parse_cache
from goldengit.storage.git.trees import commit_in_making

WORDS = [f"{a}{b}{c}" for a in "bkmst" for b in ("a", "é", "ong", "ernational") for c in "lrn"]


class History:
    """Few words, ids and phrases, so that templates, duplicates, links and leaks keep coming and going."""

    def __init__(self, repo, seed):
        self.repo, self.chance = repo, random.Random(seed)
        self.phrases = [self.words(self.chance.randint(3, 9)) for _ in range(25)]
        self.texts = [self.text() for _ in range(14)]

    def words(self, number):
        return " ".join(self.chance.choices(WORDS, k=number))

    def text(self):
        return " ".join(self.chance.sample(self.phrases, self.chance.randint(1, 3)))

    def id(self):
        return self.chance.choice("qqqqqqqqqqqqQ") + str(self.chance.randrange(30))

    def fields(self):
        pick = self.chance.choice
        text = pick(
            [pick(self.texts), pick(self.texts).upper() + "?", self.text(), f"{self.words(2)} {self.text()}"]
        )
        rare = {
            "held_out": True,
            "status": pick(["draft", "retired"]),
            "derived_from": self.id(),
            "notes": pick(self.texts),
            "attachments": [f"files/{pick('abc')}.txt"],
            "input": {"first": text, "second": self.text()},
        }
        fields = {"input": text} | {key: each for key, each in rare.items() if self.chance.random() < 0.15}
        if fields.get("status") == "retired":
            fields["retired"] = {"date": "2026-09-10", "by": "rk", "replaced_by": self.id()}
        return fields

    def set_item(self):
        self.repo.item(self.id(), **self.fields())

    def remove_item(self):
        (self.repo.root / self.repo.path_of(self.id())).unlink(missing_ok=True)

    def point(self, path, content):
        out = {"md5": hashlib.md5(content).hexdigest(), "size": len(content), "hash": "md5"}
        self.repo.write(f"{path}.dvc", yaml.safe_dump({"outs": [out | {"path": path.rpartition("/")[2]}]}))

    def set_attachment(self):
        self.point(f"datasets/support/files/{self.chance.choice('abc')}.txt", self.attachment())

    def attachment(self):
        return b"attachment %d" % self.chance.randrange(3)

    def set_file(self):
        pick = self.chance.choice
        lines = [pick([self.words(400), self.words(9), pick(self.texts), self.text()]) for _ in range(6)]
        text = "\n".join(lines)
        content = pick([
            *[text.encode()] * 4, text.encode("cp1252"), gzip.compress(text.encode()), self.attachment(),
            gzip.compress(text.encode())[:-30], b"\x80\x04\0\xff" * 99, b"",
        ])  # fmt: skip
        path = f"{pick(['src', 'src', 'docs', 'data'])}/{self.chance.randrange(6)}"
        self.repo.write(path, content)
        if path.startswith("data/") and self.chance.random() < 0.8:
            self.point(path, content)

    def set_other_dataset(self):
        self.repo.write("datasets/other/dataset.yaml", "format: 1\n")
        item = {"id": "o", "input": self.chance.choice(self.texts), "status": "draft", "author": "rk"}
        self.repo.write("datasets/other/items/o.yaml", yaml.safe_dump(item))

    def set_settings(self):
        self.repo.configure(held_out={"ignore": self.chance.choice([[], ["docs"]])})

    def break_or_fix_a_file(self):
        file = self.repo.root / self.repo.path_of("broken")
        file.unlink() if file.exists() else file.write_text("id: [")

    def damage_the_index(self):
        for file in sorted((self.repo.root / ".git/goldengit/cache").iterdir()):
            content = file.read_bytes()
            file.write_bytes(self.chance.choice([content] * 4 + [content[:-9], bytes(len(content))]))

    def step(self):
        steps = (
            [self.set_item] * 24 + [self.remove_item] * 5 + [self.set_file] * 7 + [self.set_attachment] * 2
        )
        steps += [self.set_other_dataset, self.set_settings, self.damage_the_index]
        if (self.repo.root / self.repo.path_of("broken")).exists() or self.chance.random() < 0.02:
            self.break_or_fix_a_file()
        for step in self.chance.choices(steps, k=self.chance.choice([1, 1, 2, 3])):
            step()


def without_index(repo):
    trees = commit_in_making(repo)
    both = commit.snapshots(*trees, None)
    return in_order(each for pair in both for each in check(commit.commit_context(*trees, *pair)))


def refusal(workspace, snapshot, fields):
    try:
        write.save(workspace, snapshot, [write.create(snapshot, fields, "rk")])
    except GoldengitError as error:
        return str(error)


@pytest.mark.parametrize("seed", range(4))
def test_the_index_changes_no_finding(repo, seed, monkeypatch):
    for module, name, value in (
        (files, "WORTH_INDEXING", 3000),
        (bands, "BAND_BYTES", 3000),
        (items, "MOST_OUTDATED", 8),
        (parse_cache, "WORTH_SAVING", 0),
    ):
        monkeypatch.setattr(module, name, value)
    history, git, seen = History(repo, seed), repo.workspace.repo, Counter()
    repo.write(".gitignore", "/data/*\n!/data/*.dvc\n")
    for number in range(12):
        repo.item(f"q{number}", input=f"{history.words(5)} {history.phrases[number]}", held_out=number < seed)
    repo.run("bump")
    monkeypatch.setattr(type(repo.workspace), "write", lambda self, writes: None)
    for _ in range(12):
        history.set_file()
    for _ in range(50):
        repo.commit("--no-verify", "--allow-empty")
        history.step()
        repo.git("add", "--all")
        findings = commit.check_commit(*commit_in_making(git))
        assert findings == without_index(git)
        seen.update({finding.rule for finding in findings})
        seen["in part"] += bool(staged.part_of(*commit_in_making(git), "support"))

        fields, whole = (
            {"id": "new", **history.fields()},
            commit.snapshots(None, commit.WorkTree(git), "support"),
        )
        part = work_tree.around(repo.workspace, [])
        assert refusal(repo.workspace, part, fields) == refusal(repo.workspace, whole[0][1], fields)
    assert seen["in part"] > 20 and seen["leak"] > 10 and len(seen) > 7, seen

    findings = repo.json("check", code=1)
    shutil.rmtree(repo.root / ".git/goldengit/cache")
    assert repo.json("check", code=1) == findings
