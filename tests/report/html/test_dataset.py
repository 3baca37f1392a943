"""The page that a dataset's owner opens."""

from pathlib import Path

import pytest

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
    assert page.locator(".join").count() == 1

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
    assert visit(reported(released)).locator(".item .result").all_inner_texts() == ["pass", "", "pass"]


def test_a_long_input_is_cut_and_leaves_room_for_its_criteria(repo, reported):
    repo.item("ans-0001", input="word " * 20_000, must_include=["the criterion"])
    html = reported(repo)
    assert "characters not shown]" in html
    assert "the criterion" in html
    assert html.partition('class="fields"')[2].count("word ") <= dataset.ITEM_ROOM / 5
