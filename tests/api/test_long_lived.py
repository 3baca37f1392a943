"""One `Dataset` over many calls, while editors and git change its files."""

import os
import time

import pytest

from goldengit import BadInput


def settled():
    """A file that was written within the last tick of its clock is always read again."""
    time.sleep(0.15)


def test_an_unchanged_file_is_not_read_again(released):
    dataset = released.dataset
    settled()
    first, second, _ = dataset.items()
    released.replace(second.path, "30 days", "60 days")
    again = dataset.items()
    assert again[0] is first
    assert again[1].fields["must_include"] == ["60 days"]


def test_an_edit_is_seen_even_if_it_keeps_size_and_time(released):
    dataset, file = released.dataset, released.root / released.path_of("ans-0001")
    settled()
    assert dataset.version == "1.0.0"
    before = file.stat()
    released.replace(released.path_of("ans-0001"), "30 days", "60 days")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    settled()
    assert dataset.version is None
    assert dataset.diff().ids["redefined"] == ["ans-0001"]


def test_what_git_pull_brings_is_seen(released):
    other = released.clone("other")
    dataset = other.dataset
    settled()
    assert len(dataset.items()) == 3
    released.item("new")
    released.run("retire", "ans-0001")
    released.run("bump")
    other.git("pull", "--quiet")
    assert [item.id for item in dataset.items()] == ["ans-0002", "ans-0003", "new"]
    assert dataset.version == "1.1.0"


def test_a_file_that_breaks_and_one_that_goes_are_seen(released):
    dataset = released.dataset
    settled()
    assert len(dataset.list()) == 3
    file = released.write(released.path_of("ans-0003"), "id: [")
    with pytest.raises(BadInput, match="not valid YAML"):
        dataset.list()
    file.unlink()
    assert len(dataset.list()) == 2


def test_ids_may_come_as_a_list(released):
    dataset, ids = released.dataset, ["ans-0001", "ans-0002"]
    assert [item.status for item in dataset.edit(ids, must_include=["soon"])] == ["draft"] * 2
    assert len(dataset.review_queue(ids, by="ms").items) == 2
    assert [item.status for item in dataset.review(ids, approve=True, by="ms").items] == ["active"] * 2
    assert [item.id for item in dataset.retire(ids, "ans-0003")] == [*ids, "ans-0003"]
    with pytest.raises(BadInput, match="id is text, not Item"):
        dataset.edit(dataset.list(), risk="low")


def test_a_misspelt_filter_value_is_refused(repo):
    repo.item("a", slice="Refunds", status="draft")
    repo.item("b", tags=["secret-topic"], held_out=True)
    repo.configure(slices={"billing": {"minimum": 5}})
    dataset = repo.dataset
    assert dataset.items(slice="refunds") == dataset.list(slice="billing") == dataset.list(risk="low") == []
    for command in ("list", "export"):
        assert "did you mean `refunds`?" in repo.run(command, "--slice", "refnds", code=2).err
    with pytest.raises(BadInput, match="did you mean `high`"):
        dataset.items(risk="hihg")
    with pytest.raises(BadInput) as refused:
        dataset.list(tags="secret")
    assert "topic" not in str(refused.value)


def test_status_names_an_attachment_that_was_edited_in_place(released):
    released.run("attach", "ans-0001", released.write("../a.txt", "first"))
    assert released.dataset.status().edited_attachments == {}
    path = "datasets/support/files/a.txt"
    released.write(path, "other")
    assert f"{path} (ans-0001)" in released.run("status").out
    released.run(*released.json("status")["next"].split()[1:])
    assert released.dataset.status().edited_attachments == {}
    assert released.dataset.attachment(released.dataset.show("ans-0001").item, "files/a.txt") == b"other"
