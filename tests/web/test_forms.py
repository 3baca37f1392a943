"""A form changes what the person changed, and loses nobody's text."""

import pytest
from playwright.sync_api import expect

from goldengit.api import FIELDS, LIFECYCLE

expect.set_options(timeout=20_000)

AWKWARD = {
    "input": "\n  Padded,\r\nwith \u202ea turn\u202c, a NUL \0 and </textarea> &amp;\n",
    "language": "de\nCH",
    "tool_results": {"get_order": [{"status": "open"}, {"error": "down"}, "7", 7]},
    "must_include": [" 30 days ", "007"],
    "must_include_any": ["two\nlines", "one"],
    "must_not_claim": [],
    "must_match": ["^\\d+ $"],
    "reference": "1.50",
    "expected": {
        "total": "1840.00",
        "count": "3",
        "n": 3,
        "paid": False,
        "none": None,
        "blank": "",
        " a.b ": [1.0],
    },
    "tolerance": {"n": 0.5, "total": "1%"},
    "relevant_sources": {"policy": 2, "faq": 0.5},
    "call_order": ["get_order", "refund"],
    "requires_escalation": True,
    "pass_score": 0.7,
    "output_schema": {"type": "object", "required": ["total"]},
    "must_call": ["get_order", {"name": "refund"}, {"name": "cancel", "arguments": {}}],
    "max_calls": {"refund": 1},
    "end_state": [{"read": "status", "key": "", "expect": None}],
    "expected_files": {"out.txt": " a\n"},
    "requires_refusal": False,
    "quality": ["coherence", "relevance"],
    "tags": ["true"],
    "metadata": {},
}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def field(page, name):
    return page.locator(f'[name="item.{name}"]')


def save(page):
    press(page, "Save")
    expect(page.get_by_role("status")).to_be_visible()


@pytest.fixture
def editing(released, start_app, follow):
    app = start_app(released)

    def editing(id, link=None):
        page = follow(link or app.link)
        page.goto(f"{app.url}/items/{id}/edit" if id else f"{app.url}/new?type=agent_action")
        return page

    editing.app = app
    return editing


@pytest.mark.parametrize(
    "fields",
    [
        AWKWARD,
        {"input": {"order": 7, "note": "x"}, "max_calls": 0, "expected_files": ["a.txt"]},
        {"input": "", "turns": []},
        {
            "input": None,
            "turns": [{"input": "42", "must_include": ["a"]}, {"input": 42, "requires_refusal": True}],
        },
    ],
    ids=["awkward", "structured", "empty", "conversation"],
)
def test_only_the_touched_field_changes(released, editing, fields):
    file = released.item("odd", **fields)
    file.write_bytes(before := b"# A comment\n" + file.read_bytes())
    page = editing("odd")
    save(page)
    assert file.read_bytes() == before
    page.get_by_role("link", name="Edit").click()
    field(page, "notes").fill("Looked at")
    save(page)
    assert file.read_bytes().replace(b"notes: Looked at\n", b"") == before != file.read_bytes()


def test_one_value_changes_and_its_neighbours_keep_their_types(released, editing):
    released.item("odd", **AWKWARD)
    page = editing("odd")
    field(page, "expected.0.value").fill("1841.00")
    field(page, "tolerance.0.value").fill("0.25")
    field(page, "must_include").fill(" 30 days \n007\nreceipt")
    page.locator('[data-field="item.must_call"] > .repeat > .row > .remove').first.click()
    save(page)
    changed = {
        "expected": AWKWARD["expected"] | {"total": "1841.00"},
        "must_include": [" 30 days ", "007", "receipt"],
        "tolerance": {"n": 0.25, "total": "1%"},
        "must_call": AWKWARD["must_call"][1:],
    }
    saved = released.dataset.show("odd").item.fields
    assert repr({name: saved[name] for name in AWKWARD}) == repr(AWKWARD | changed)


def test_every_field_of_the_schema_has_a_control_and_an_action_needs_no_json(released, editing):
    page = editing(None, editing.app.invite("ms", "--held-out"))
    offered = page.locator(".writing > section > [data-field]").evaluate_all(
        "all => all.map(e => e.dataset.field)"
    )
    assert {name.removeprefix("item.") for name in offered} == FIELDS.keys() - {
        *LIFECYCLE,
        "id",
        "type",
        "attachments",
        "turns",
    }
    field(page, "input").fill("Cancel order 5521")
    calls = page.locator('[data-field="item.must_call"]')
    calls.get_by_label("Name").fill("get_order")
    press(calls, "+ Add another")
    page.keyboard.type("cancel_order")
    calls.get_by_text("+ Add an argument").last.click()
    page.keyboard.type("id")
    page.keyboard.press("Tab")
    page.keyboard.type("5521")
    page.get_by_text("Add a check").click()
    press(page, "Most calls allowed")
    page.keyboard.type("3")
    press(page, "Save as a draft")
    expect(page.get_by_role("status")).to_be_visible()
    calls = ["get_order", {"name": "cancel_order", "arguments": {"id": 5521}}]
    saved = released.fields("act-0001")
    assert (saved["must_call"], saved["max_calls"], saved["author"]) == (calls, 3, "ms")


def test_the_second_of_two_editors_sees_the_conflict_and_keeps_their_text(released, editing):
    first, second = (
        editing("ans-0001", editing.app.invite("ms")),
        editing("ans-0001", editing.app.invite("jo")),
    )
    field(first, "must_include").fill("45 days")
    field(first, "notes").fill("From the new policy")
    field(second, "must_include").fill("60 days")
    save(first)
    press(second, "Save")
    expect(second.get_by_role("alert")).to_contain_text("ms changed this item")
    expect(second.get_by_role("alert")).to_contain_text("45 days")
    expect(field(second, "must_include")).to_have_value("60 days")
    assert released.fields("ans-0001")["must_include"] == ["45 days"]
    save(second)
    wanted = {"must_include": ["60 days"], "notes": "From the new policy", "status": "draft", "author": "jo"}
    assert released.fields("ans-0001").items() >= wanted.items()


def test_a_save_that_fails_keeps_the_text(released, editing):
    page = editing("ans-0001")
    field(page, "input").fill("")
    field(page, "notes").fill("A long thought")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("“Question” is missing")
    editing.app.stop()
    press(page, "Save")
    expect(page.locator(".outcome")).to_contain_text("cannot be reached")
    expect(field(page, "notes")).to_have_value("A long thought")


def test_edits_to_different_turns_are_both_kept(released, editing):
    released.item("talk", input=None, turns=[{"input": "Hello"}, {"input": "Order 7"}])
    first, second = editing("talk"), editing("talk")
    field(first, "turns.0.input").fill("Good morning")
    field(second, "turns.1.input").fill("Order 8")
    save(first)
    press(second, "Save")
    expect(second.get_by_role("alert")).to_contain_text("Turn 1: Question Good morning This stays")
    save(second)
    assert released.fields("talk")["turns"] == [{"input": "Good morning"}, {"input": "Order 8"}]


def test_ones_own_change_can_be_discarded_and_an_engineers_is_pointed_out(released, editing):
    before = released.fields("ans-0001")
    released.dataset.edit("ans-0002", risk="low")
    for id in ("ans-0001", "ans-0002"):
        field(page := editing(id), "notes").fill("Mine")
        save(page)
    page.goto(f"{editing.app.url}/changes")
    expect(page.locator("#ans-0002")).not_to_be_checked()
    expect(page.get_by_text("Changed outside this app: Risk")).to_be_visible()
    press(page, "Discard ans-0001")
    expect(page.get_by_role("alert")).to_contain_text("ans-0001 goes back")
    assert released.fields("ans-0001")["notes"] == "Mine"
    press(page, "Yes, discard")
    expect(page.get_by_role("status")).to_contain_text("Discarded 1 change")
    assert released.fields("ans-0001") == before
    [mixed] = released.dataset.pending().items
    refused = editing.app.client().post("/changes/discard", data={"confirmed": f"ans-0002:{mixed.digest}"})
    assert (refused.status_code, released.fields("ans-0002")["risk"]) == (409, "low")


def test_a_refusal_of_a_new_item_names_no_id_and_no_file(editing):
    form = {"item.input": "Write to jo.smith@gmail.com", "item.must_include": "a"}
    said = editing.app.client().post("/new", data=form).text
    assert "This item holds" in said and "ans-0" not in said and "yaml" not in said
