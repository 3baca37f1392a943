"""What holds for both pages, whatever the items and the system say."""

import pytest
from team import question

MARKUP = """"'></script></title></svg></template><!--<i id=stray>`x`{{ 7 * 7 }}&amp;"""


def test_everyones_text_stays_text(repo, score, compared, reported, visit):
    repo.configure(decision=MARKUP, owner=MARKUP, held_out={"ignore": ["datasets/**"]})
    repo.item("ans-0001", input=f"Input {MARKUP}", slice=MARKUP, must_include=[MARKUP], author=MARKUP)
    repo.item("ans-0002")
    repo.run("bump", "-m", MARKUP)
    score(repo, "old", {"ans-0001": f"Old {MARKUP}"}, pins={MARKUP: MARKUP})
    score(repo, "new", {"ans-0001": "<i id=stray>New \u202e\x00\ud83d"})

    comparison, report = visit(compared(repo)), visit(reported(repo))
    for page in (comparison, report):
        assert page.locator("#stray").count() == 0
        assert page.locator(".fields dd").first.text_content() == f"Input {MARKUP}"
        assert page.locator("footer").is_visible()
    outputs = [f"Old {MARKUP}", r"<i id=stray>New \u202e\x00\ud83d"]
    assert comparison.locator(".side .text").all_inner_texts() == outputs
    assert comparison.locator(".forest [role=img]").first.get_attribute("aria-label").startswith(MARKUP[:40])
    report.get_by_label("Slice", exact=True).select_option(MARKUP)
    assert report.locator(".item:visible .id").all_inner_texts() == ["ans-0001"]


def test_the_policy_lets_only_the_pages_own_script_run(repo, reported, browser):
    page = browser.new_page(offline=True)
    page.set_content(reported(repo).replace("<main>", "<main><script>document.title = 'ran'</script>"))
    assert page.title() == "support (not released): dataset report"


def test_held_out_items_appear_only_in_totals(released, score, compared, reported):
    secret = {"must_include": ["zebra"], "reference": "A quagga.", "notes": "okapi", "held_out": True}
    released.item("ans-0099", **secret)
    released.run("bump", "-m", "Hold one out")
    score(released, "old", {"ans-0099": "A zebra, says the baseline."}, release=True)
    score(released, "new", {"ans-0099": "A tapir.", "ans-0001": "No."}, release=True)

    comparison, report = compared(released, release=True), reported(released)
    for word in (question("ans-0099"), "zebra", "quagga", "okapi", "tapir"):
        assert word not in comparison + report
    assert "ans-0099" not in comparison
    assert "On 1 held-out item: 100.0% → 0.0%" in comparison
    assert "Not in this file: 1 held-out item" in report


def test_an_item_that_was_held_out_after_its_runs_is_not_shown(repo, score, compared, reported):
    repo.item("ans-0001", must_include=["zebra"])
    score(repo, "old", {"ans-0001": "A zebra."})
    score(repo, "new", {"ans-0001": "A tapir."})
    assert "tapir" in compared(repo)
    repo.item("ans-0001", must_include=["zebra"], held_out=True)
    both = compared(repo) + reported(repo)
    assert not any(word in both for word in (question("ans-0001"), "zebra", "tapir"))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_they_fit_a_phone_in_either_scheme(repo, score, compared, reported, visit, scheme):
    id, long = "ans-" + "0" * 90, "w" * 300
    repo.item(id, input=long, slice=long)
    repo.item("ans-0002", slice="billing")
    score(repo, "old", pins={long: long})
    score(repo, "new", {id: long})
    for html in (compared(repo), reported(repo)):
        page = visit(html, viewport={"width": 340, "height": 700}, color_scheme=scheme)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (paper == "rgb(255, 255, 255)") == (scheme == "light")


def test_a_finding_does_not_point_at_the_open_twin_of_a_held_out_item(repo, reported):
    repo.item("ans-0001")
    repo.item("ans-0099", input=question("ans-0001"), held_out=True)
    html = reported(repo)
    assert "a held-out item has the same input as another item" in html
    assert "ans-0099 have the same input" not in html


def test_each_line_of_an_output_runs_in_its_own_direction(repo, score, compared, reported, visit):
    repo.item("ans-0001")
    score(repo, "old")
    score(repo, "new", {"ans-0001": "לא.\nNo."})
    for html in (compared(repo), reported(repo)):
        page = visit(html)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        hebrew, its_stop, latin, other_stop = page.locator(".side .text").last.evaluate(
            """text => [0, 2, 4, 6].map(at => {
                const range = new Range();
                range.setStart(text.firstChild, at);
                range.setEnd(text.firstChild, at + 1);
                return range.getBoundingClientRect().x;
            })"""
        )
        assert latin < other_stop < its_stop < hebrew
