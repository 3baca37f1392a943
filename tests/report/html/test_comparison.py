"""What a release board reads when a candidate is held against the baseline."""

import re
import shutil

import pytest
from playwright.sync_api import expect


@pytest.fixture
def shop(repo):
    repo.item("ans-0001", input="Can I return it?", slice="refunds", risk="high")
    repo.item("ans-0002", slice="refunds")
    repo.item("ans-0003", slice="billing")
    repo.item("ans-0004", slice="account")
    repo.run("bump", "-m", "The first set")
    return repo


def test_a_block_shows_the_verdict_then_the_split_then_both_outputs(shop, score, compared, visit):
    score(shop, "old", {"ans-0003": "No idea."}, pins={"model": "m-1"})
    shop.item("ans-0005")
    score(shop, "new", {"ans-0001": "You have 60 days.", "ans-0002": "Ask later."}, pins={"model": "m-2"})
    page = visit(compared(shop))

    assert page.locator("h1").inner_text().startswith("Blocked\n2 items broke and 1 was fixed")
    assert page.locator(".figures b").all_inner_texts() == ["−25.0", "+10.0", "75.0% → 60.0%"]
    titles = ["Broke 2", "Fixed 1", "Slices", "Changed in the dataset", "What was compared"]
    assert page.locator("h2").all_inner_texts() == titles
    first = page.locator(".flip").first
    assert "Can I return it?" in first.locator(".fields").inner_text()
    old, new = first.locator(".side").all()
    assert (old.locator(".text").inner_text(), old.locator(".check").count()) == ("You have 30 days.", 0)
    assert new.locator(".text").inner_text() == "You have 60 days."
    assert new.locator(".check").inner_text() == 'Must include failed: missing "30 days"'
    assert old.bounding_box()["y"] == new.bounding_box()["y"]
    assert page.get_by_role("row", name="model").inner_text().split() == ["model", "m-1", "m-2"]


def test_each_slice_is_drawn_where_the_axis_says(shop, score, compared, visit):
    score(shop, "old", {"ans-0003": "No idea."})
    score(shop, "new", {"ans-0001": "No."})
    page = visit(compared(shop))
    plot = page.locator(".forest").first

    def centre(locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2

    assert plot.locator("tbody th").all_inner_texts() == ["refunds", "billing"]
    for dot, tick in zip(plot.locator("circle").all(), ("−50", "+100"), strict=True):
        assert centre(dot) == pytest.approx(centre(plot.locator("svg text", has_text=tick)), abs=1)
    assert not page.get_by_role("rowheader", name="account").is_visible()
    page.get_by_text("1 slice with no flip").press("Enter")
    assert page.get_by_role("rowheader", name="account").is_visible()


def test_a_pass_with_no_flip_is_short(shop, score, compared, visit):
    score(shop, "old")
    score(shop, "new")
    page = visit(compared(shop))
    assert page.locator(".verdict").inner_text() == "Pass"
    assert page.locator(".flip").count() == 0
    assert "too few to be sure" in page.inner_text("main")


def test_an_inconclusive_page_gives_the_command_that_settles_it(shop, score, compared, visit):
    score(shop, "old")
    shop.item("ans-0005", risk="high")
    score(shop, "new", {"ans-0005": "No."})
    page = visit(compared(shop))
    assert page.locator(".verdict").inner_text() == "Inconclusive"
    assert page.locator(".causes code").all_inner_texts() == ["goldengit run --baseline"]
    assert "This run does not have the item." in page.locator(".side").first.inner_text()


def test_of_several_trials_it_shows_those_that_explain_the_flip(shop, score, compared, visit):
    score(shop, "old", {"ans-0001": ["No.", "30 days.", "30 days."]}, trials=3)
    score(shop, "new", {"ans-0001": ["30 days!", "Never.", "Never."]}, trials=3)
    page = visit(compared(shop))
    assert page.locator(".side .text").all_inner_texts() == ["30 days.", "Never."]
    assert page.locator(".side h3 .soft").all_inner_texts() == ["trial 2 of 3"] * 2
    assert page.locator(".why").inner_text().startswith("2 → 1 of 3 passed")


def test_a_conversation_shows_every_turn_and_its_tool_calls(repo, score, compared, visit):
    turns = [{"input": "Hello"}, {"input": "Cancel it", "must_not_call": ["delete"]}]
    repo.item("con-0001", input=None, must_include=None, turns=turns)
    score(repo, "old", {"con-0001": {"output": "Sure?", "tool_calls": []}})
    score(repo, "new", {"con-0001": {"output": "Done.", "tool_calls": [{"name": "delete", "arguments": {}}]}})
    side = visit(compared(repo)).locator(".side").last
    lines = side.locator("p").all_inner_texts()
    turn = ["Done.", "Tool calls", "delete"]
    assert lines[:-1] == ["Turn 1", "Hello", *turn, "Turn 2", "Cancel it", *turn]
    assert lines[-1].startswith("Must not call failed")


def test_recorded_verdicts_make_a_page_that_says_what_it_lacks(shop, score, compared, visit):
    score(shop, "old", outputs=False)
    score(shop, "new", {"ans-0001": "No."}, outputs=False)
    text = visit(compared(shop)).inner_text("main")
    assert "The outputs of old and new are not available" in text
    assert "Can I return it?" in text


def test_a_clone_without_the_dvc_remote_still_gets_its_page(shop, score, compared):
    score(shop, "old", baseline=True)
    for folder in (
        shop.folder / "runs/local",
        shop.root / ".dvc/cache",
        shop.root / ".git/goldengit/archive",
    ):
        shutil.rmtree(folder)
    score(shop, "new", {"ans-0001": "Not any more."})
    html = compared(shop)
    assert "The outputs of old are not available" in html
    assert "Not any more." in html


def test_an_item_is_shown_as_it_was_scored(shop, score, compared):
    score(shop, "old")
    score(shop, "new", {"ans-0001": "No."})
    shop.item("ans-0001", input="Is shipping free?", status="draft")
    html = compared(shop)
    assert "Can I return it?" in html
    assert "Is shipping free?" not in html


def test_long_outputs_are_cut_and_counted(repo, score, compared):
    ids = [f"ans-{number:04}" for number in range(121)]
    for id in ids:
        repo.item(id, risk="high" if id == ids[-1] else "low")
    score(repo, "old", {ids[0]: "No."})
    score(repo, "new", dict.fromkeys(ids[1:], "x" * 50_000))
    html = compared(repo)
    shown = re.findall('class="id">(.*?)<', html)
    assert (len(shown), shown[0], shown[-1]) == (121, ids[-1], ids[0])
    assert "44,000 characters not shown" in html
    assert len(html) < 1_000_000


def test_flips_open_by_keyboard_and_for_print(shop, score, compared, visit):
    score(shop, "old")
    score(shop, "new", dict.fromkeys(("ans-0001", "ans-0002", "ans-0003"), "No."))
    page = visit(compared(shop))
    opened = page.locator(".flip[open]")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert opened.count() == 3
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert opened.count() == 1
    page.get_by_role("combobox").last.press("Tab")
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.keyboard.press("Enter")
    assert opened.count() == 3


def test_compare_and_gate_write_the_page_and_keep_their_exit_codes(shop, score):
    shop.write("page.html", "An earlier pass")
    score(shop, "old")
    shop.run("gate", "old", "--html", "page.html", code=3)
    assert "support has no baseline" in shop.read("page.html")

    score(shop, "accepted", {"ans-0001": "Within 30 days, yes."}, baseline=True)
    shop.git("commit", "--quiet", "-m", "Keep the baseline")
    score(shop, "new", {"ans-0001": "Not any more."})
    for command in (("compare", "baseline"), ("gate",)):
        shop.run(*command, "new", "--html", f"out/{command[0]}.html", code=1)
        html = shop.read(f"out/{command[0]}.html")
        assert "Within 30 days, yes." in html
        assert "Not any more." in html


def visible_ids(page):
    return page.locator(".flip:visible .id").all_inner_texts()


def test_every_flip_can_be_searched_filtered_and_linked_to(repo, score, compared, visit):
    ids = [f"ans-{number:04}" for number in range(140)]
    for number, id in enumerate(ids):
        repo.item(id, slice="odd" if number % 2 else "even")
    score(repo, "old", dict.fromkeys(ids[:3], "No."))
    score(repo, "new", dict.fromkeys(ids[3:], "No.") | {"ans-0139": "We don’t refund."})
    page = visit(compared(repo))
    assert page.locator("output").first.inner_text() == "Showing 25 of 137"

    page.get_by_role("searchbox").fill("don't")
    assert visible_ids(page) == ["ans-0139"]
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Outcome").select_option("Fixed")
    assert visible_ids(page) == ids[:3]
    page.locator(".forest").get_by_role("link", name="odd").click()
    expect(page.locator("output").first).to_have_text("Showing 25 of 69")
    page.get_by_label("Outcome").select_option("Fixed")
    page.reload()
    assert visible_ids(page) == ["ans-0001"]

    page.goto(page.url.partition("#")[0] + "#item=ans-0139")
    expect(page.locator(".flip:visible .side").last).to_be_in_viewport()
    assert visible_ids(page) == ["ans-0139"]
    assert page.get_by_role("link", name="Link to this item").get_attribute("href") == "#item=ans-0139"


def test_without_javascript_every_flip_shows(repo, score, compared, visit):
    ids = [f"ans-{number:04}" for number in range(30)]
    for id in ids:
        repo.item(id)
    score(repo, "old")
    score(repo, "new", dict.fromkeys(ids, "No."))
    page = visit(compared(repo), java_script_enabled=False)
    assert visible_ids(page) == ids
    assert not page.get_by_role("searchbox").is_visible()


def test_the_page_has_plain_words_a_date_and_the_question_in_a_closed_row(shop, score, compared, visit):
    call = {"name": "refund", "arguments": {"order": "5521", "full": True}}
    shop.item("act-0001", input="Refund 5521", must_include=["done", "5521"], must_call=[call])
    score(shop, "old", {"act-0001": {"output": "Done: 5521", "tool_calls": [call]}})
    score(shop, "new", {"act-0001": "No.", "ans-0001": "No."})
    page = visit(compared(shop))

    created = shop.dataset.runs()[-1].run.created
    assert page.locator(".kicker").inner_text().endswith(f"{created[:10]} {created[11:16]} UTC")
    assert "High risk" in page.locator(".reason b").all_inner_texts()
    closed = page.locator(".flip:not([open])")
    assert closed.locator(".question").inner_text() == "Refund 5521"
    assert closed.locator("dt").all_text_contents() == ["Input", "Must include", "Must call"]
    shown = ["Refund 5521", "• done\n• 5521", 'refund(order: "5521", full: true)']
    assert closed.locator("dd").all_text_contents() == shown
    assert not re.search(r"[a-z]_[a-z]|\{", page.inner_text("main"))

    page.locator(".causes").get_by_role("link", name="ans-0001").first.click()
    expect(page.locator(".flip:visible .id")).to_have_text(["ans-0001"])


@pytest.mark.parametrize("kept_by", ["a release", "a commit", "nothing"])
def test_each_side_of_a_redefined_item_has_its_own_question(shop, score, compared, visit, kept_by):
    shop.item("ans-0005", input="Can I return a sofa?")
    if kept_by == "a release":
        shop.run("bump", "-m", "Sofas")
    if kept_by == "a commit":
        shop.commit("--no-verify")
    score(shop, "old")
    shop.item("ans-0005", input="Can I return a bed?", must_include=["90 days"], reviewed="2026-10-10")
    score(shop, "new")
    row = visit(compared(shop)).locator(".flip")
    old, new = row.locator(".side").all()

    assert row.locator(".body > .fields").count() == 0
    assert new.locator("dd").all_inner_texts() == ["Can I return a bed?", "90 days"]
    assert [side.locator("h3 .state").inner_text() for side in (old, new)] == ["pass", "fail"]
    if kept_by == "nothing":
        assert "The item as it was scored is not in this clone" in old.inner_text()
        assert "bed" not in old.inner_text()
    else:
        assert old.locator("dd").all_inner_texts() == ["Can I return a sofa?", "30 days"]
        assert new.locator("mark").all_inner_texts() == ["bed", "90"]


def test_a_redefined_item_that_passes_is_listed_unless_it_is_now_held_out(shop, score, compared):
    shop.item("ans-0005", input="Can I return a sofa?")
    shop.commit("--no-verify")
    score(shop, "old")
    shop.item("ans-0005", input="Can I return a bed?")
    score(shop, "new")
    assert all(word in compared(shop) for word in ("<h2>Redefined", "sofa", "bed?"))
    shop.item("ans-0005", input="Can I return a bed?", held_out=True)
    assert not re.search(r"\b(sofa|bed)\b", compared(shop))


def test_long_outputs_show_where_they_differ(shop, score, compared, visit):
    terms = " ".join(f"Clause {number} applies." for number in range(2_000))
    score(shop, "old", {"ans-0001": f"Hello. {terms} It is 30 days. {terms} Bye."})
    score(shop, "new", {"ans-0001": f"Hi. {terms} It is 60 days. {terms} Ciao."})
    old, new = visit(compared(shop)).locator(".side").all()
    assert old.locator("mark").all_inner_texts() == ["Hello", "30", "Bye"]
    assert new.locator("mark").all_inner_texts() == ["Hi", "60", "Ciao"]
    assert new.locator(".gap").first.inner_text().endswith("characters the same in both …")


def test_marking_a_difference_does_not_split_an_address_past_the_mask(shop, score, compared, visit):
    score(shop, "old", {"ans-0001": "You have 30 days. Write to us at kim.lee@mailbox.org today."})
    score(shop, "new", {"ans-0001": "You have 60 days. Write to us at kim.roe@mailbox.org today."})
    text = visit(compared(shop)).text_content("main")
    assert "[EMAIL]" in text
    assert "kim." not in text


def test_an_added_call_is_marked_and_a_flag_is_one_line(shop, score, compared, visit):
    look, refund = {"name": "look", "arguments": {"id": 1}}, {"name": "refund", "arguments": {"sum": 40}}
    score(shop, "old", {"ans-0001": {"output": "30 days", "tool_calls": [look]}})
    score(shop, "new", {"ans-0001": {"output": "No.", "tool_calls": [look, refund], "refused": True}})
    new = visit(compared(shop)).locator(".side").last
    assert new.locator("mark").all_text_contents() == ["\nrefund(sum: 40)"]
    assert new.locator(".flag").inner_text() == "Refused"
