"""Adding, changing and looking at items from Python."""

from datetime import date

import pytest

import goldengit
from goldengit import BadInput, Refused

SECRET = "Does the loyalty discount stack with a voucher?"


def test_a_dataset_sees_its_own_writes_and_those_of_another_handle(released):
    dataset = released.dataset
    assert (dataset.version, len(dataset.items())) == ("1.0.0", 3)
    dataset.retire("ans-0001", reason="The plan is gone")
    assert (dataset.version, len(dataset.items())) == (None, 2)
    released.dataset.bump()
    assert dataset.version == "1.1.0"


def test_an_old_version_is_read_only(released):
    old = goldengit.open_dataset(path=released.root, at="1.0.0")
    file = released.write("../notes.txt", "text")
    for change in (
        lambda: old.add(input="New?"),
        lambda: old.edit("ans-0001", risk="high"),
        lambda: old.edit("ans-0001", rename="other"),
        lambda: old.write_source("ans-0001", b"", opened=b""),
        lambda: old.attach("ans-0001", file),
        lambda: old.retire("ans-0001"),
        lambda: old.review("ans-0001", reject=True, by="jo"),
        lambda: old.review_sheet(file),
        old.bump,
        old.tag,
        old.push,
    ):
        with pytest.raises(Refused, match=r"opened at 1\.0\.0"):
            change()
    assert released.git("status", "--porcelain").out == ""


def test_add_takes_fields_as_a_python_user_writes_them(repo):
    item = repo.dataset.add(input="Refund?", must_include="30 days", tags=("vip",), notes=None)
    assert (item.id, item.status, item.author) == ("ans-0001", "draft", "rk")
    saved = repo.fields(item.id)
    assert (saved["must_include"], saved["tags"], "notes" in saved) == (["30 days"], ["vip"], False)
    assert repo.dataset.add(id="own", input={"order": 7, "tier": None}, by="jo").author == "jo"
    assert repo.fields("own")["input"] == {"order": 7, "tier": None}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"input": "A?", "must_includ": ["x"]}, "must_include"),
        ({"input": "A?", "created": date(2026, 9, 9)}, "not JSON data"),
        ({"input": float("nan")}, "not JSON data"),
        ({"input": "A?", "id": "../up"}, "id"),
        ({"risk": "high"}, "input"),
    ],
)
def test_a_bad_field_is_an_error_and_writes_nothing(repo, fields, message):
    with pytest.raises(BadInput, match=message):
        repo.dataset.add(**fields)
    assert repo.dataset.list() == []


def test_edit_sets_removes_and_renames(released):
    dataset = released.dataset
    assert [i.status for i in dataset.edit("ans-0001", "ans-0002", risk="high", notes="n")] == ["active"] * 2
    [item] = dataset.edit("ans-0001", must_include=["60 days"], notes=None, by="jo")
    assert (item.status, item.author, "notes" in released.fields("ans-0001")) == ("draft", "jo", False)
    added = dataset.add(input="New?")
    with pytest.raises(BadInput, match="sets no field"):
        dataset.edit(added.id, rename="new", risk="low")
    assert dataset.edit(added.id, rename="new")[0].id == released.fields("new")["id"] == "new"
    with pytest.raises(BadInput) as raised:
        dataset.edit("new", status="retired")
    assert (raised.value.fix.advice, raised.value.fix.command) == (
        "retire the item instead",
        "goldengit retire ID",
    )


def test_an_edited_file_is_saved_unless_someone_else_came_first(released):
    dataset = released.dataset
    opened = dataset.read_source("ans-0001")
    assert (
        dataset.write_source("ans-0001", opened.replace(b"30 days", b"60 days"), opened=opened).status
        == "draft"
    )
    with pytest.raises(Refused, match="changed while"):
        dataset.write_source("ans-0001", opened, opened=opened)
    with pytest.raises(BadInput, match="has no item"):
        dataset.write_source("../dataset", opened, opened=opened)


def test_attach_and_retire_take_paths_as_text(released):
    dataset = released.dataset
    attached = dataset.attach("ans-0001", str(released.write("../invoice.pdf", b"%PDF")))
    assert attached.as_json() == {"id": "ans-0001", "status": "draft", "path": "files/invoice.pdf"}
    assert dataset.attachment(attached.item, attached.path) == b"%PDF"
    [item] = dataset.retire(
        "ans-0002", replaced_by="ans-0003", to_training=str(released.root / "train.jsonl")
    )
    assert (item.retired.replaced_by, item.retired.to_training) == ("ans-0003", "train.jsonl")
    assert '"id": "ans-0002"' in released.read("train.jsonl")


def test_held_out_content_comes_only_on_request(repo):
    repo.item("secret", input=SECRET, held_out=True, slice="offers", status="draft")
    dataset = repo.dataset
    assert dataset.list(search="loyalty") == dataset.list(search="held out") == []
    assert dataset.list(search="LOYALTY", held_out=True)[0].text == dataset.show("secret").item.text == SECRET
    for [item] in (
        dataset.list(),
        dataset.edit("secret", risk="high"),
        dataset.review_queue(by="ms").items,
        dataset.review("secret", approve=True, by="ms").items,
        [dataset.attach("secret", repo.write("../a.txt", "a")).item],
        dataset.retire("secret"),
    ):
        assert (item.id, item.slice, item.text) == ("secret", "offers", "(held out)")
        assert not any(word in repr(vars(item)) for word in ("loyalty", "30 days"))


def test_results_give_the_commands_json(released):
    dataset = released.dataset
    dataset.edit("ans-0001", must_include=["60 days"])
    dataset.retire("ans-0002")
    assert [item.as_json() for item in dataset.list(status="draft")] == released.json(
        "list", "--status", "draft"
    )
    details, status = dataset.show("ans-0001"), dataset.status()
    assert details.as_json() == released.json("show", "ans-0001")
    assert [release["version"] for release in details.history["releases"]] == ["1.0.0"]
    assert status.as_json() == released.json("status")
    assert (status.awaiting_review, status.next.command) == (["ans-0001"], "goldengit review")
    assert dataset.diff().as_json() == released.json("diff")
    assert list(dataset.diff().ids["retired"]) == ["ans-0002"]
