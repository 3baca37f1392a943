"""Blind review from Python."""

import pytest

from goldengit import BadInput, Refused


@pytest.fixture
def dataset(repo):
    """Two people must approve each item. rk wrote `a`, and ms wrote `b`."""
    repo.configure(policy={"reviewers": 2})
    repo.dataset.add(id="a", input="A?", must_include=["30 days"], held_out=True)
    repo.dataset.add(id="b", input="B?", must_include=["30 days"], by="ms")
    return repo.dataset


def test_the_queue_leaves_out_ones_own_items_and_says_so(dataset):
    queue = dataset.review_queue(by="ms")
    assert [item.id for item in queue.items] == ["a"]
    assert "b was written by ms" in queue.refused.message
    assert (queue.refused.fix.advice, queue.refused.fix.command) == (
        "have someone else review it",
        "--by NAME",
    )
    assert dataset.review(all=True, approve=True, by="ms").as_json() == [{"id": "a", "status": "draft"}]
    with pytest.raises(Refused, match="2 items cannot take your verdict"):
        dataset.review(all=True, approve=True, by="ms")


def test_an_earlier_verdict_shows_only_after_ones_own(dataset):
    dataset.review("a", "b", approve=True, by="first-reader", note="Matches the policy")
    queue = dataset.review_queue(by="jo")
    shown = [queue.for_review(item.id) for item in queue.items]
    assert [item.text for item in shown] == ["A?", "B?"]
    for item in (*queue.items, *shown):
        assert not any(word in repr(vars(item)) for word in ("first-reader", "Matches the policy"))
    done = dataset.review("a", approve=True, by="jo", saw=shown[0].fingerprint)
    assert (done.items[0].status, [r.note for r in done.earlier["a"]]) == ("active", ["Matches the policy"])


def test_a_verdict_on_content_that_has_changed_since_is_refused(dataset):
    seen = dataset.review_queue(by="jo").for_review("b")
    dataset.edit("b", must_include=["60 days"])
    with pytest.raises(Refused, match="changed after jo saw it"):
        dataset.review("b", approve=True, by="jo", saw=seen.fingerprint)


def test_a_dispute_waits_for_an_adjudicator(dataset):
    dataset.review("b", reject=True, by="jo")
    assert [item.id for item in dataset.review_queue(adjudicate=True, by="al").items] == ["b"]
    assert dataset.review("b", reject=True, adjudicate=True, by="al").items[0].status == "draft"


@pytest.mark.parametrize(
    ("ids", "flags"),
    [
        (["a"], {}),
        (["a"], {"approve": True, "reject": True}),
        ([], {"approve": True}),
        (["a"], {"approve": True, "all": True}),
        (["a"], {"approve": True, "due": True}),
        ([], {"approve": True, "due": True, "adjudicate": True}),
    ],
)
def test_an_unclear_review_logs_nothing(dataset, ids, flags):
    with pytest.raises(BadInput):
        dataset.review(*ids, by="jo", **flags)
    assert not any(item.reviews for item in dataset.list(held_out=True))


@pytest.mark.parametrize("second", ["ms", "lk"])
def test_someone_elses_edit_does_not_let_an_author_approve_her_own_checks(repo, second):
    id = repo.dataset.add(input="A refund after two years?", must_include=["always"], by="jo").id
    repo.dataset.edit(id, input="A refund after two years ?", by="ms")
    assert repo.dataset.review(id, approve=True, by="jo").items[0].status == "draft"
    [item] = repo.dataset.review(id, approve=True, by=second).items
    assert (item.status, item.reviewer) == ("active", "jo" if second == "ms" else "lk")
    assert repo.findings() == []


def test_an_author_may_approve_checks_that_someone_else_wrote_in_place_of_hers(repo):
    id = repo.dataset.add(input="A refund after two years?", must_include=["always"], by="jo").id
    repo.dataset.edit(id, must_include=["30 days"], by="ms")
    assert repo.dataset.review(id, approve=True, by="jo").items[0].status == "active"
