"""What the index spares, and what it survives."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from team import question

from goldengit.dataset.checks.commit import check_commit
from goldengit.dataset.index import bands
from goldengit.rules.leaks.index import Clue
from goldengit.storage.cache import Cache
from goldengit.storage.git.trees import commit_in_making

OLD = "Will the walrus plan still cover my second laptop next year?"
TEMPLATE = "Please read this ticket with care and then say what the customer wants most"


@pytest.fixture
def indexed(released):
    """Training data that holds `OLD` on line 9,001, and an index that has been built."""
    rows = [json.dumps({"text": question(str(number))}) for number in range(12_000)]
    released.write("train.jsonl", "\n".join([*rows[:9000], OLD, *rows[9000:]]))
    released.commit()
    released.item("first")
    released.commit()
    return released


def cache_files(repo):
    return sorted((repo.root / ".git/goldengit/cache").iterdir())


def forget(repo):
    for file in cache_files(repo):
        file.unlink()


def without_object(repo, path):
    """Git can no longer read the file, so whatever still works did not need to."""
    id = repo.git("rev-parse", f"HEAD:{path}").out.strip()
    file = repo.root / ".git/objects" / id[:2] / id[2:]
    file.unlink()
    file.write_bytes(b"damaged")


def staged_findings(repo):
    repo.git("add", "datasets")
    return [(f.rule, f.item, f.path, f.line) for f in check_commit(*commit_in_making(repo.workspace.repo))]


def test_a_new_item_reads_neither_other_items_nor_unchanged_data(indexed):
    for path in ("train.jsonl", indexed.path_of("ans-0002")):
        without_object(indexed, path)
    indexed.item("second")
    assert staged_findings(indexed) == []


def test_a_leak_in_indexed_data_is_found_with_its_line(indexed):
    indexed.item("second", input=OLD.replace("year", "spring"))
    assert "train.jsonl:9001: the input of second" in indexed.commit(code=1).text


def test_data_that_dvc_tracks_is_indexed_by_its_content(indexed):
    indexed.git("rm", "--cached", "train.jsonl")
    indexed.call("dvc", "add", "train.jsonl")
    indexed.item("second")
    indexed.commit()
    indexed.item("third", input=OLD.replace("walrus plan still", "zebra plan now").replace("laptop", "phone"))
    indexed.commit()
    before = (indexed.root / "train.jsonl").stat()
    indexed.replace("train.jsonl", question("7"), question("fourth"))
    os.utime(indexed.root / "train.jsonl", ns=(before.st_atime_ns, before.st_mtime_ns))
    indexed.item("fourth")
    assert staged_findings(indexed) == [("leak", "fourth", "train.jsonl", 8)]


def test_wording_that_stops_being_a_template_is_looked_for(indexed):
    for id in "abc":
        indexed.item(id, input=f"{TEMPLATE} {id}")
    indexed.write("prompt.txt", TEMPLATE)
    indexed.commit()
    forget(indexed)
    (indexed.root / indexed.path_of("c")).unlink()
    assert staged_findings(indexed) == [("leak", id, "prompt.txt", 1) for id in "ab"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda c: c[: len(c) // 2],
        lambda c: bytes(len(c)),
        lambda c: c[:4] + c[4:].replace(b"\1", b"\0"),
        None,
    ],
)
def test_a_damaged_index_loses_no_leak(indexed, damage):
    indexed.item("second", input=OLD)
    for place in range(len(cache_files(indexed))):
        file = cache_files(indexed)[place % len(cache_files(indexed))]
        file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
        assert staged_findings(indexed) == [("leak", "second", "train.jsonl", 9001)]


def test_hooks_that_build_the_index_at_once_agree(indexed):
    forget(indexed)
    indexed.item("second", input=OLD)
    indexed.git("add", "--all")
    for _ in range(2):
        hooks = []
        for number in range(3):  # Git lets one process at a time use an index of its own.
            own = indexed.write(f".git/index-{number}", (indexed.root / ".git/index").read_bytes())
            command, env = (
                [sys.executable, "-m", "goldengit.cli.hook"],
                os.environ | {"GIT_INDEX_FILE": str(own)},
            )
            hooks.append(subprocess.Popen(command, cwd=indexed.root, env=env, stderr=subprocess.PIPE))
        assert [hook.communicate()[1].split(b" ")[0] for hook in hooks] == [b"train.jsonl:9001:"] * 3


def test_a_clone_where_nothing_can_be_stored_is_still_checked(indexed):
    forget(indexed)
    folder = indexed.root / ".git/goldengit/cache"
    folder.rmdir()
    folder.touch()
    indexed.item("second", input=OLD)
    assert staged_findings(indexed) == [("leak", "second", "train.jsonl", 9001)]


def test_the_index_outlives_its_commit(indexed):
    indexed.git("checkout", "--quiet", "--orphan", "fresh")
    indexed.git("commit", "--quiet", "--no-verify", "-m", "Start again")
    indexed.git("branch", "-D", "main")
    indexed.git("tag", "-d", *indexed.git("tag").out.split())
    indexed.git("reflog", "expire", "--expire=all", "--all")
    indexed.git("gc", "--quiet", "--prune=now")
    assert indexed.dataset.show("first").item.id == "first"


def test_another_items_broken_file_stops_no_command_about_one_item(released):
    broken = released.write(released.path_of("ans-0004"), "id: [")
    assert released.json("show", "ans-0001")["history"]["releases"][0]["version"] == "1.0.0"
    assert released.run("add", "--input", "Hello").out == "ans-0005\n"
    released.run("edit", "ans-0001", "--set", "risk=low")
    released.run("retire", "ans-0002")
    assert "not valid YAML" in released.run("show", "ans-0004", code=2).err
    for id in ("ans-0004", "ANS-0003"):
        assert "is taken" in released.run("add", "--input", "Hello", "--set", f"id={id}", code=1).err
    assert broken.read_text() == "id: ["


@pytest.mark.parametrize("length", [4, 150, 20_000])
def test_a_copy_is_suspected_wherever_columns_and_bands_end(tmp_path, monkeypatch, length):
    monkeypatch.setattr(bands, "BAND_BYTES", 150_000)
    words = [f"w{number}" for number in random.Random(0).sample(range(10**6), 60_000)]
    builder = bands.Builder(cache := Cache(str(tmp_path)), "band.")
    builder.add("other", "some other text")
    for start in range(0, len(words), 1000):
        builder.add("file", " ".join(words[start : start + 1000]))
    built = builder.finish()
    assert len(built) == len(list(Path(tmp_path).iterdir())) == 4

    def suspects(tokens):
        query = bands.Query([Clue(tuple(tokens), range(length - 2), length - 2, length * 3 // 2)])
        return set().union(*(query.suspects(cache, band) for band in built))

    for end in (7936, 8192, 19_000, 20_000, 38_000, 39_000):
        for start in {max(0, end - back) for back in (0, 2, 5, length // 2)}:
            assert "file" in suspects(words[start : start + length])
    assert suspects(words[length:0:-1]) == set()


def test_a_held_out_item_that_is_not_read_is_still_found_in_a_new_item_or_prompt(released):
    released.item("secret", input=OLD, held_out=True)
    released.commit()
    forget(released)
    released.item("open", notes=f"Compare: {OLD}")
    released.write("datasets/support/prompt.txt", OLD)
    paths = [released.path_of("open"), "datasets/support/prompt.txt"]
    assert [found[:3] for found in staged_findings(released)] == [("leak", "secret", path) for path in paths]
    (released.root / paths[1]).unlink()
    assert [found[:3] for found in staged_findings(released)] == [("leak", "secret", paths[0])]


def test_indexed_files_give_away_an_attachment_and_text_in_a_legacy_encoding(released):
    russian, image = "Можно ли вернуть деньги за годовой тариф после оплаты?", b"\x89PNG\0\xff" * 100_000
    released.write("old.txt", russian.encode("cp1251"))
    released.write("logo.png", image)
    released.commit()
    released.item("first")
    released.commit()
    assert any(".files." in file.name for file in cache_files(released))
    released.run("attach", "ans-0001", released.write("../scan.png", image))
    released.item("second", input=russian)
    assert staged_findings(released) == [
        ("leak", "ans-0001", "logo.png", 1),
        ("leak", "second", "old.txt", 1),
    ]
