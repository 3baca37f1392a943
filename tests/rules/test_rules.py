from datetime import date, timedelta

import pytest
from team import question

RECORD = "datasets/support/releases/1.0.0.yaml"
NEXT_WEEK = (date.today() + timedelta(days=7)).isoformat()


@pytest.mark.parametrize(
    ("fields", "rule"),
    [
        ({"reviewer": None}, "review"),
        ({"reviewed": None}, "review"),
        ({"reviewer": " RK"}, "review"),
        ({"reviewer": "model:large"}, "review"),
        ({"must_include": []}, "review"),
        ({"must_include": None, "must_includ": ["30 days"]}, "schema"),
        ({"must_match": ["(unclosed"]}, "schema"),
        ({"output_schema": {"type": "objekt"}}, "schema"),
        ({"reviewed": NEXT_WEEK}, "date"),
        ({"created": "2026-09-10"}, "date"),
        ({"attachments": ["files/lost.pdf"]}, "attachment"),
        ({"input": "files/../../../etc/passwd"}, "attachment"),
        ({"derived_from": "ans-0001", "held_out": True}, "held_out"),
        ({"input": question("ans-0001").upper(), "held_out": True}, "duplicate"),
    ],
)
def test_the_hook_refuses_a_new_item_that_breaks_a_rule(released, fields, rule):
    released.item("ans-0004", **fields)
    assert "datasets/support/items/ans-0004.yaml:" in released.commit(code=1).err
    assert released.findings("--staged") == [(rule, "ans-0004")]


def test_two_open_items_with_one_input_are_only_a_warning(released):
    released.item("ans-0004", input=question("ans-0001"))
    assert "warning: ans-0001 has the same input" in released.commit().err


def test_one_input_asked_under_two_profiles_is_no_duplicate(released):
    released.item("ans-0004", input=question("ans-0001"), profile="guest")
    assert released.findings() == []


def test_files_under_items_are_items_named_by_their_id(released):
    released.write("datasets/support/items/notes.txt", "Ideas")
    released.write("datasets/support/items/ans-0005.yml", "id: ans-0005")
    released.write(released.path_of("copy"), released.read(released.path_of("ans-0001")))
    said = released.commit(code=1).err
    assert "copy.yaml:1: datasets/support/items/ans-0001.yaml has the id ans-0001 too" in said
    assert said.count("not an item file") == 2


def test_ids_may_not_differ_only_in_case(released):
    released.item("ANS-0001")
    assert released.findings() == [("id", "ANS-0001")]


def test_a_link_cannot_bring_in_a_file_from_outside(released):
    outside = released.write("../outside.yaml", "secret: hunter2")
    (released.folder / "items/ans-0004.yaml").symlink_to(outside)
    assert "holds no links" in released.commit(code=1).err
    assert "hunter2" not in released.run("list", code=2).text


def test_a_changed_criterion_needs_a_later_review(released):
    path = released.path_of("ans-0001")
    released.replace(path, "30 days", "60 days")
    assert f"{path}:3: must_include changed after ms approved it" in released.commit(code=1).err
    released.git("commit", "--no-verify", "-m", "Slip it past the hook")
    assert released.findings() == [("stale_approval", "ans-0001")]
    released.replace(path, "2026-09-09", "2026-09-10")
    released.commit()


def test_an_unreleased_approval_goes_stale_too(repo):
    repo.item("ans-0001")
    repo.commit()
    repo.item("ans-0001", input="Something else entirely")
    repo.commit(code=1)
    repo.item("ans-0001", input="Something else entirely", status="draft")
    repo.commit()


def test_with_a_log_a_new_date_is_not_a_new_review(repo):
    repo.item("ans-0001", status="draft")
    repo.run("review", "ans-0001", "--approve", "--by", "ms")
    repo.replace(repo.path_of("ans-0001"), "30 days", "60 days")
    assert repo.findings() == [("stale_approval", "ans-0001")]


def test_a_roster_binds_new_approvals_and_spares_released_ones(released):
    released.configure(policy={"roster": ["Jo"]})
    released.item("ans-0004")
    released.item("ans-0005", reviewer="jo")
    assert released.findings() == [("roster", "ans-0004")]


def test_a_released_item_is_never_deleted_or_renamed(released):
    released.git("mv", released.path_of("ans-0001"), released.path_of("ans-0009"))
    released.replace(released.path_of("ans-0009"), "ans-0001", "ans-0009")
    (released.root / released.path_of("ans-0002")).unlink()
    released.commit(code=1)
    assert released.findings() == [("released_item", "ans-0001"), ("released_item", "ans-0002")]


def test_a_released_dataset_cannot_be_deleted_whole(released):
    released.git("rm", "-rq", "datasets")
    assert "is published" in released.git("commit", "-m", "Gone", code=1).err


def test_a_retirement_can_be_undone_until_it_is_released(released):
    released.run("retire", "ans-0001")
    released.run("edit", "ans-0001", "--set", "status=active")
    assert released.git("status", "--porcelain").out == ""
    released.run("retire", "ans-0001")
    released.run("bump")
    released.replace(released.path_of("ans-0001"), "status: retired", "status: active")
    assert "is final" in released.commit(code=1).err


def test_an_item_released_in_the_open_is_never_held_out(released):
    released.item("ans-0001", held_out=True)
    assert released.findings() == [("held_out", "ans-0001")]


def test_an_altered_record_is_seen_even_without_history(released):
    released.replace(RECORD, "The first set", "Another story")
    released.commit(code=1)
    released.git("commit", "--no-verify", "-m", "Slip it past the hook")
    assert ("record", None) in released.clone("shallow", "--depth=1", "--no-tags").findings()


def test_a_published_record_cannot_be_removed(released):
    released.git("rm", "-q", RECORD)
    released.git("commit", "-m", "Forget it", code=1)
    released.git("commit", "--no-verify", "-m", "Forget it")
    assert released.findings() == [("tag", None)]


def test_an_attachments_bytes_stay_out_of_git(released):
    released.write("datasets/support/files/invoice.pdf", b"%PDF")
    released.git("add", "--force", "datasets/support/files/invoice.pdf")
    assert "belong in DVC" in released.git("commit", "-m", "Bytes", code=1).err
