"""Leaks in a team's repository: the hook, `check` and `bump` agree."""

import json
import random
import shutil
from dataclasses import replace

import pytest
from team import question

from goldengit.dataset.checks.commit import rule_context, snapshots
from goldengit.rules.leaks import rule
from goldengit.storage.git.trees import commit_in_making

QUESTION = "Will you refund my annual plan?"
ROW = json.dumps({"messages": [{"role": "user", "content": QUESTION}]}) + "\n"
TEMPLATE = "Read the ticket below and answer in the tone of our style guide, citing the policy on {}"


def places(repo, *args, **options):
    found = repo.json("check", *args, code=None, **options)["findings"]
    return [(each["rule"], each["item"], each["path"], each["line"]) for each in found]


@pytest.fixture
def asked(repo):
    repo.item("ans-0001", input=QUESTION)
    repo.commit()
    return repo


def test_a_pasted_question_is_refused_everywhere_and_never_quoted(repo):
    repo.item("ans-0001", input=QUESTION, held_out=True)
    repo.commit()
    repo.write("prompt.txt", f"Be kind.\nQ: {QUESTION}\nQ: {QUESTION}\n")
    said = repo.commit(code=1).text
    assert "prompt.txt:2: the input of ans-0001" in said
    assert "retire ans-0001" in said and "waivers" in said and "refund" not in said
    assert "prompt.txt:2" in repo.run("bump", code=1).err
    repo.commit("--no-verify")
    assert places(repo) == places(repo, "--since", "HEAD~") == [("leak", "ans-0001", "prompt.txt", 2)]


def test_the_hook_reads_what_is_staged(asked):
    asked.write("prompt.txt", QUESTION)
    asked.git("add", "prompt.txt")
    asked.write("prompt.txt", "Be kind.")
    asked.git("commit", "-m", "A prompt", code=1)


def test_only_an_active_item_meets_the_old_files(repo):
    repo.write("prompt.txt", QUESTION)
    repo.item("ans-0001", input=QUESTION, status="draft")
    repo.commit()
    repo.item("ans-0001", input=QUESTION)
    assert "prompt.txt:1" in repo.commit(code=1).text
    repo.run("retire", "ans-0001", "--to-training", "train.jsonl")
    repo.commit()


def test_a_waiver_covers_one_item_and_file_until_it_is_dropped(asked):
    asked.configure(waivers=[{"item": "ans-0001", "path": "faq.md", "reason": "It is a heading of the FAQ"}])
    asked.write("faq.md", QUESTION)
    asked.commit()
    asked.write("prompt.txt", QUESTION)
    assert "faq.md" not in asked.commit(code=1).text
    asked.write("prompt.txt", "Be kind.")
    asked.configure(waivers=[])
    assert "faq.md:1" in asked.commit(code=1).text


def test_one_waiver_covers_the_open_items_of_a_file_and_no_held_out_one(repo):
    for id in ("a", "b", "c"):
        repo.item(id)
    repo.write("faq.md", "\n".join(map(question, "abc")))
    assert "without `item`" in repo.commit(code=1).text
    repo.configure(waivers=[{"path": "./faq.md", "reason": "The public FAQ"}])
    repo.commit()
    repo.item("c", held_out=True)
    said = repo.commit(code=1).text
    assert "faq.md:3: the input of c" in said and "without `item`" not in said
    repo.item("c")
    repo.write("prompt.txt", question("a"))
    repo.git("add", "--all")
    assert places(repo, "--staged") == [("leak", "a", "prompt.txt", 1)]


@pytest.mark.parametrize("waiver", [{}, {"rule": "personal_data", "path": "faq.md"}])
def test_only_a_waiver_for_a_leak_in_one_file_may_leave_the_item_out(repo, waiver):
    repo.configure(waivers=[{"reason": "Trust me", **waiver}])
    assert "item` is missing" in repo.run("check", code=1).out


def other_item(repo, **fields):
    fields = {"id": "x", "input": f"Hello! {QUESTION}", "status": "draft", "author": "rk", **fields}
    repo.write("datasets/other/items/x.yaml", json.dumps(fields, indent=1))


@pytest.mark.parametrize("comes_last", ["open", "held out"])
def test_a_held_out_item_is_not_open_in_another_dataset(repo, comes_last):
    repo.run("init", "other")
    steps = [lambda: repo.item("ans-0001", input=QUESTION, held_out=True), lambda: other_item(repo)]
    first, last = steps if comes_last == "open" else reversed(steps)
    first()
    repo.commit()
    last()
    assert "datasets/other/items/x.yaml:3: the input of ans-0001" in repo.commit(code=1).text
    assert "x.yaml:3" in repo.run("bump", "-d", "support", code=1).err
    repo.commit("--no-verify")
    leak = [("leak", "ans-0001", "datasets/other/items/x.yaml", 3)]
    assert places(repo) == places(repo, "-d", "support") == places(repo, "--since", "HEAD~") == leak
    other_item(repo, held_out=True)
    assert places(repo) == []


def test_a_held_out_attachment_is_not_the_input_of_another_datasets_open_item(repo, tmp_path):
    repo.run("init", "other")
    repo.item("ext-0001", status="draft", held_out=True, input="Total?")
    other_item(repo, input="Total?")
    for dataset, id in (("support", "ext-0001"), ("other", "x")):
        repo.run("attach", id, repo.write("../scan.png", b"\x89PNG\0"), "-d", dataset)
    repo.run("review", "ext-0001", "--approve", "--by", "ms", "-d", "support")
    assert "x.yaml:1: this is an attachment of ext-0001" in repo.commit(code=1).text


def test_a_path_that_is_no_longer_ignored_is_scanned(asked):
    asked.configure(held_out={"ignore": ["docs/"]})
    asked.write("docs/faq.md", QUESTION)
    asked.commit()
    asked.configure(held_out={"ignore": []})
    assert "docs/faq.md:1" in asked.commit(code=1).text


@pytest.mark.parametrize("folder", ["docs/*", "docs/"])
def test_an_exception_to_what_is_ignored_is_scanned(asked, folder):
    asked.configure(held_out={"ignore": [folder]})
    asked.write("docs/faq.md", QUESTION)
    asked.write("docs/prompt.md", QUESTION)
    asked.commit()
    asked.configure(held_out={"ignore": [folder, "!docs/prompt.md"]})
    said = asked.commit(code=1).text
    assert "docs/prompt.md:1" in said and "docs/faq.md" not in said


def test_only_goldengits_own_files_are_spared(asked):
    asked.run("init", "other")
    spared = ["support/CHANGELOG.md", "other/CHANGELOG.md"]
    scanned = ["raw/items/a.yaml", "support/README.md", "support/few_shot.txt", "support/releases/a.txt"]
    for path in spared + scanned:
        asked.write(f"datasets/{path}", QUESTION)
    asked.write("datasets/other/items/a.yaml", f"{{id: a, input: '{QUESTION}', status: draft, author: rk}}")
    asked.git("add", "--all")
    assert places(asked, "--staged") == [("leak", "ans-0001", f"datasets/{path}", 1) for path in scanned]


def test_many_hits_in_one_file_are_shown_as_one(repo):
    for number in range(8):
        repo.item(f"ans-{number}")
    repo.write("train.txt", "\n".join(repo.fields(f"ans-{number}")["input"] for number in range(8)))
    said = repo.commit(code=1).text
    assert said.count("train.txt:") == 1 and "7 more items" in said
    assert len(places(repo)) == 8


def test_retiring_a_sibling_turns_a_template_into_evidence(repo):
    for id in ("refunds", "seats", "invoices"):
        repo.item(id, input=TEMPLATE.format(id))
    repo.write("prompt.txt", TEMPLATE)
    repo.commit()
    repo.run("retire", "seats")
    assert "prompt.txt:1: the input of refunds" in repo.commit(code=1).text


def test_the_hook_misses_nothing_new_that_a_full_check_finds(repo):
    chance = random.Random(3)
    phrases = [" ".join(f"w{phrase}x{word}" for word in range(6)) for phrase in range(7)]
    git, known, seen = repo.workspace.repo, set(), 0
    repo.commit()
    for _ in range(60):
        text, name = " ".join(chance.sample(phrases, chance.randint(1, 3))), chance.randrange(7)
        if chance.random() < 0.3:
            repo.write(f"prompt{name}.txt", text)
        else:
            repo.item(f"ans-{name}", input=text, status=chance.choice(["active", "active", "draft"]))
        repo.git("add", "--all")
        head, staged = commit_in_making(git)
        [(base, new)] = snapshots(head, staged, None)
        whole = rule_context(git, base, new)
        full, quick = (
            {(found.item, found.path) for found in rule.check(each)}
            for each in (whole, replace(whole, touched=staged.changed_since(head)))
        )
        assert full - known <= quick <= full
        known, seen = full, seen + len(full - known)
        repo.commit("--no-verify", "--allow-empty")
    assert seen > 10


def test_a_copy_of_an_attachment_is_refused(repo, tmp_path):
    (tmp_path / "invoice.pdf").write_bytes(scan := b"%PDF\0\xff" * 100)
    repo.item("ext-0001", status="draft")
    repo.run("attach", "ext-0001", tmp_path / "invoice.pdf")
    repo.run("review", "ext-0001", "--approve", "--by", "ms")
    repo.commit()
    repo.write("examples/one.bin", scan)
    assert "examples/one.bin:1: this is an attachment of ext-0001" in repo.commit(code=1).text
    repo.git("rm", "--cached", "examples/one.bin")
    repo.call("dvc", "add", "examples/one.bin")
    (repo.root / "examples/one.bin").unlink()
    assert "examples/one.bin:1: this is an attachment" in repo.commit(code=1).text


def test_dvc_data_is_scanned_when_present_and_named_when_not(asked):
    rows = asked.write("data/train.jsonl", "{}\n" + ROW)
    asked.write("data/notes.txt", "Nothing here.")
    asked.call("dvc", "add", "data")
    assert "data/train.jsonl:2" in asked.commit(code=1).text
    assert "data/train.jsonl:2" in asked.run("bump", code=1).err
    asked.commit("--no-verify")
    rows.unlink()
    assert places(asked) == [("leak", "ans-0001", "data/train.jsonl", 2)]  # From DVC's cache.
    shutil.rmtree(asked.root / ".dvc/cache")
    assert places(asked) == [("not_scanned", None, "data", 1)]
    (asked.root / "data/notes.txt").unlink()
    assert "data:1: warning: not scanned for leaks: DVC tracks it" in asked.run("check").out
    asked.configure(held_out={"ignore": ["data"]})
    assert places(asked) == []


def test_the_output_of_a_dvc_pipeline_is_scanned(asked):
    asked.write("ml/train.jsonl", ROW)
    asked.write("dvc.yaml", "stages:\n  prepare: {cmd: git --version, wdir: ml, outs: [train.jsonl]}\n")
    asked.call("dvc", "commit", "--force")
    assert "ml/train.jsonl:1" in asked.commit(code=1).text


@pytest.mark.parametrize("pointer", ["outs: [{path: ../outside.jsonl}]", "outs: [", "outs: 3", ""])
def test_a_pointer_that_cannot_be_followed_is_named(asked, pointer):
    asked.write("../outside.jsonl", ROW)
    asked.write("train.dvc", pointer)
    assert "inconclusive: not scanned" in asked.commit(code=1).text


def test_against_scans_files_and_folders_outside_git(asked):
    train = asked.write("../corpus/deep/train.jsonl", "{}\n" + ROW).resolve()
    more = asked.write("../corpus/more.bin", b"\x80\x04\0\xff" * 99).resolve()
    (train.parent / "loop").symlink_to(train.parent.parent)
    leak = ("leak", "ans-0001", train.as_posix(), 2)
    assert places(asked, "--against", train) == [leak]
    unread = ("not_scanned", None, more.as_posix(), 1)
    assert places(asked, "--against", "../../corpus", cwd="datasets") == [leak, unread]
    assert places(asked, "--against", ".") == []


def test_against_never_passes_what_it_could_not_read(asked):
    asked.write("train.bin", b"\x80\x04\0\xff" * 99)
    (asked.root / "empty").mkdir()
    for path in ("train.bin", "empty", "absent"):
        assert path in asked.run("check", "--against", path, code=2).err
    asked.write("failed.jsonl", "")
    assert places(asked, "--against", "failed.jsonl") == [("not_scanned", None, "failed.jsonl", 1)]


def test_an_item_that_went_back_to_draft_is_still_guarded(released):
    released.run("edit", "ans-0001", "--set", "must_include=later")
    released.item("new", input=QUESTION, status="draft", held_out=True)
    released.commit()
    released.write("prompt.txt", f"{released.fields('ans-0001')['input']}\n{QUESTION}")
    released.commit(code=1)
    assert places(released) == [("leak", "ans-0001", "prompt.txt", 1), ("leak", "new", "prompt.txt", 2)]


@pytest.mark.parametrize("field", ["input", "notes", "reference"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_open_item_does_not_quote_a_held_out_one(repo, field, order):
    repo.item("near", input="Will you refund my annual fee?")
    items = [("secret", {"input": QUESTION, "held_out": True}), ("open", {field: f"Hi! {QUESTION} Thanks"})]
    (first, fields), (last, others) = items[::order]
    repo.item(first, **fields)
    repo.commit()
    repo.item(last, **others)
    assert "the input of secret" in repo.commit(code=1).text
    assert [place[:3] for place in places(repo)] == [("leak", "secret", repo.path_of("open"))]
    repo.configure(waivers=[{"item": "secret", "path": repo.path_of("open"), "reason": "It asks more"}])
    repo.commit()
    repo.configure(waivers=[])
    repo.commit(code=1)


@pytest.mark.parametrize("name", ["examples.json", "prompt.yaml", "train.jsonl", "old/run.json"])
def test_a_stray_file_among_the_runs_is_scanned(asked, name):
    asked.write(path := f"datasets/support/runs/{name}", ROW)
    asked.git("add", "--force", path)
    assert f"{path}:1" in asked.commit(code=1).text


def test_a_run_that_quotes_an_input_is_no_leak(asked):
    results = asked.write("../results.csv", f'id,verdict,reason\nans-0001,fail,"{QUESTION}"\n')
    asked.run("record", results, "--name", "first", "--pin", f"about={QUESTION}", "--keep")
    assert QUESTION in asked.read("datasets/support/runs/first.json")
    asked.commit()
    assert places(asked, "--against", ".") == []
