"""The page that a dataset's owner opens."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from goldengit.report.html import dataset


def test_the_default_file_stays_out_of_git_and_another_comes_with_a_warning(released):
    path = Path(released.json("report")["path"])
    assert path.samefile(released.folder / "runs/local/report.html")
    assert released.git("status", "--porcelain").out == ""
    assert "keep it out of git" in released.run("report", "-o", "site/report.html").err
    assert (released.root / "site/report.html").read_bytes() == path.read_bytes()


def test_a_new_dataset_says_what_to_do_in_each_empty_place(repo, reported, visit):
    page = visit(reported(repo))
    commands = [each.split()[1] for each in page.locator(".empty code").all_inner_texts()]
    assert commands == ["run", "record", "review", "bump", "add", "import"]
    assert page.locator("svg, table, input").count() == 0


def test_it_has_the_findings_the_runs_the_coverage_and_the_releases(released, score, reported, visit):
    score(released, "first", baseline=True)
    released.item("ans-0004", slice="refunds", risk="high")
    released.run("bump", "-m", "Cover refunds")
    released.item("ans-0003", notes="Seen in a ticket")
    released.run("bump", "-m", "Add a note")
    score(released, "second", {"ans-0001": "No."})
    score(released, "third", {"ans-0001": "No.", "ans-0002": "No."})
    score(released, "partial", filters={"id": ["ans-0003"]})
    page = visit(reported(released))

    findings = released.dataset.audit().findings
    assert findings
    assert all(each.message.replace("`", "") in page.text_content("#findings") for each in findings)

    assert page.locator(".figures b").all_inner_texts()[:2] == ["4", "50.0%"]
    dots = [each.bounding_box() for each in page.locator(".trend .dot").all()]
    assert len(dots) == 3
    assert dots[1]["y"] - dots[0]["y"] == pytest.approx(dots[2]["y"] - dots[1]["y"], abs=0.1)
    assert dots[0]["y"] < dots[1]["y"]
    assert page.locator(".release").all_text_contents() == ["1.0.0", "1.1.0", "1.1.1"]
    assert dots[0]["x"] < page.locator(".release").last.bounding_box()["x"] < dots[1]["x"]
    assert page.locator(".trend .join").count() == 1

    row = page.locator("#coverage").get_by_role("row", name="refunds")
    assert row.inner_text().split() == ["refunds", "1", "1", "–", "–", "–"]
    assert "Cover refunds" in page.locator("#releases .entry").nth(1).inner_text()


def test_items_are_searched_and_filtered_a_page_at_a_time(repo, score, reported, visit):
    for number in range(200):
        repo.item(f"ans-{number:04}", slice="odd" if number % 2 else None)
    repo.item("ans-0199", input="Wysyłka do ŁODZI?", must_include=["kurier"])
    score(repo, "first")
    page = visit(reported(repo))
    ids, status = page.locator(".item:visible .id"), page.locator("output")

    assert (ids.count(), status.inner_text()) == (25, "Showing 25 of 200")
    page.get_by_role("button", name="Show more").press("Enter")
    page.keyboard.press("Enter")
    assert (ids.count(), page.locator(".item[open] .id").inner_text()) == (125, "ans-0025")

    page.get_by_role("searchbox").fill("kurier łodzi")
    assert ids.all_inner_texts() == ["ans-0199"]
    page.get_by_label("Slice", exact=True).select_option("odd")
    assert page.get_by_text("No item matches.").is_visible()
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Slice", exact=True).select_option(label="no slice")
    assert status.inner_text() == "Showing 25 of 101"
    page.get_by_label("Result").select_option("fail")
    assert ids.all_inner_texts() == ["ans-0199"]


def test_a_redefined_item_does_not_keep_its_old_pass(released, score, reported, visit):
    score(released, "first")
    released.item("ans-0002", must_include=["60 days"], status="draft")
    assert visit(reported(released)).locator(".item:has(.result.pass) .id").all_inner_texts() == [
        "ans-0001",
        "ans-0003",
    ]


def test_a_long_input_is_cut_and_leaves_room_for_its_criteria(repo, reported):
    repo.item("ans-0001", input="word " * 20_000, must_include=["the criterion"])
    html = reported(repo)
    assert "characters not shown" in html
    assert "the criterion" in html
    assert html.partition('class="fields"')[2].count("word ") <= dataset.ITEM_ROOM / 5


def latest_rate(page):
    return page.locator(".figures > div", has_text="Latest pass rate").locator("dd").all_inner_texts()


def test_results_for_a_few_items_are_not_the_latest_rate(released, score, reported, visit):
    score(released, "full", {"ans-0001": "No."})
    released.dataset.record([{"id": "ans-0001", "verdict": "pass"}], name="few")
    page = visit(reported(released))
    rate, caption = latest_rate(page)
    assert (rate.split()[0], caption) == ("66.7%", "full, on 1.0.0")
    assert page.locator(".trend .dot").count() == 1
    assert "Left out: 1 run" in page.inner_text("#runs")


def test_a_run_that_the_set_has_outgrown_gives_no_headline(released, score, reported, visit):
    score(released, "early")
    for number in range(4, 37):
        released.item(f"ans-{number:04}")
    assert latest_rate(visit(reported(released))) == ["–", "early covers only 3 of today’s 36 open items"]


def test_it_says_why_an_item_was_retired_disputed_or_failed(released, score, reported, visit):
    released.dataset.retire("ans-0001", reason="The policy changed", replaced_by="ans-0002")
    released.item("ans-0004", status="draft", reviewer=None, reviewed=None)
    released.run("review", "ans-0004", "--reject", "--note", "It is 14 days for sale items", "--by", "ms")
    score(released, "first", {"ans-0002": "Ask kim.lee@mailbox.org."})
    page = visit(reported(released))
    retired, failed, passed, disputed = page.locator(".item").all()
    today = released.fields("ans-0001")["retired"]["date"]

    assert disputed.locator(".remark").text_content().split() == (
        f"Disputed on {today} by ms. It is 14 days for sale items".split()
    )
    retired.locator("summary").click()
    assert retired.locator(".remark").inner_text().split() == (
        f"Retired on {today} by rk. Replaced by ans-0002. The policy changed".split()
    )
    retired.get_by_role("link", name="ans-0002").click()
    expect(failed.locator(".side")).to_be_visible()
    shown = ["Ask [EMAIL].", 'Must include failed: missing "30 days"']
    assert failed.locator(".side p").all_inner_texts() == shown
    assert passed.locator(".side").count() == 0


@pytest.mark.parametrize("width", [340, 1200])
def test_the_current_release_keeps_its_label_among_many(released, score, reported, visit, width):
    for number in range(8):
        score(released, f"run-{number}")
    for number in range(4):
        released.item("ans-0003", notes=f"Note {number}")
        released.run("bump", "-m", "Add a note")
    page = visit(reported(released), viewport={"width": width, "height": 700})
    box = page.locator(".trend text", has_text="1.0.4").bounding_box()
    assert box["x"] + box["width"] <= width


def test_the_filters_and_the_list_agree_after_back(repo, reported, visit):
    repo.item("ans-0001", slice="billing", input="Where is my invoice?")
    repo.item("ans-0002", slice="billing")
    repo.item("ans-0003", slice="refunds", input="Where is my money?")
    page = visit(reported(repo))
    page.get_by_label("Slice", exact=True).select_option("billing")
    page.get_by_role("searchbox").fill("where")
    for leave in (lambda: page.goto("about:blank"), page.get_by_role("link", name="Runs").click):
        leave()
        page.go_back()
        expect(page.locator(".item:visible .id")).to_have_text(["ans-0001"])
        assert page.get_by_label("Slice", exact=True).input_value() == "billing"
        assert page.get_by_role("searchbox").input_value() == "where"


def test_the_search_ignores_typography(repo, reported, visit):
    texts = {
        "can't": "I can’t log in",
        "won’t": "It won't start",
        '"pro" e-mail': "The “Pro” e‑mail",
        "cafe": "Un café",
        "مرحبا": "مَرْحَبًا",
    }
    for number, text in enumerate(texts.values()):
        repo.item(f"ans-{number:04}", input=text)
    page = visit(reported(repo))
    for typed, text in texts.items():
        page.get_by_role("searchbox").fill(typed)
        assert page.locator(".item:visible .question").all_inner_texts() == [text]
