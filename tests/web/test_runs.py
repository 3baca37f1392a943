"""Digging through runs, with only a browser."""

import select
import socket

from fixtures.scored import SCORER, retrieve, scored
from playwright.sync_api import expect
from team import question

__all__ = ["scored"]
expect.set_options(timeout=20_000)

MARKUP = "\"'><i id=stray>{{ 7 * 7 }}"


def ids(page):
    return page.locator("#found .id")


def answer(clone, name, outputs, **options):
    rows = [{"id": item.id, "output": "You have 30 days."} for item in clone.dataset.items(held_out=True)]
    clone.dataset.record([row | outputs.get(row["id"], {}) for row in rows], name=name, **options)


def test_from_the_list_to_a_comparison_its_filters_and_one_item(scored, start_app, follow):
    app = start_app(scored)
    page = follow(app.invite("ms"))
    expect(page.locator("[data-measure=mrr] .trend .dot")).to_have_count(3)
    page.get_by_role("link", name="Runs", exact=True).click()
    for name in ("new", "old"):
        page.get_by_label(name, exact=True).check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("h1")).to_contain_text("Blocked mrr fell from 1 to 0.6042, cost rose")

    page.get_by_label("Score", exact=True).select_option("mrr")
    expect(ids(page).first).to_have_text("q03")
    page.get_by_label("At least").fill("0.6")
    expect(ids(page)).to_have_text(["q09", "q10", "q11"])
    page.reload()
    expect(ids(page)).to_have_count(3)
    page.get_by_label("At least").fill("")
    page.get_by_role("searchbox").fill("OTHER-3")
    expect(ids(page)).to_have_text(["q03"])
    ids(page).click()
    expect(page.locator(".side").last.locator("mark").first).to_have_text("4")
    page.get_by_role("link", name="Link to this item").click()
    expect(page).to_have_url(f"{app.url}/runs/old/new?item=q03")
    expect(page.locator(".flip[open] .side")).to_have_count(2)


def test_three_runs_are_ranked_by_any_score(scored, start_app, follow):
    app = start_app(scored)
    page = follow(app.invite("ms"))
    page.goto(f"{app.url}/runs")
    expect(page.get_by_role("row", name="cheap")).to_contain_text("mrr 0.9583")
    for box in page.get_by_role("checkbox").all():
        box.check()
    page.get_by_role("button", name="Compare").click()
    for by, order in {"mrr": ["old", "cheap", "new"], "cost": ["cheap", "old", "new"]}.items():
        page.get_by_label("Rank by").select_option(by)
        expect(page.locator(".headline")).to_contain_text(by)
        expect(page.locator(".forest a")).to_have_text(order)


def test_every_output_of_a_run_a_page_at_a_time(repo, start_app, follow):
    for n in range(30):
        repo.item(f"ans-{n:04}", risk="high" if n == 7 else None, slice=MARKUP if n > 27 else None)
    answer(repo, "one", {"ans-0007": {"output": MARKUP}, "ans-0029": {"output": "It’s too late."}})
    app = start_app(repo)
    page = follow(app.invite("ms"))
    page.goto(f"{app.url}/runs/one")
    assert ids(page).all_inner_texts()[:3] == ["ans-0007", "ans-0029", "ans-0000"]
    assert (page.locator("#stray").count(), page.locator(".side .text").first.text_content()) == (0, MARKUP)
    page.get_by_role("link", name="Next").click()
    expect(ids(page)).to_have_count(5)
    page.get_by_label("Outcome").select_option("fail")
    expect(ids(page)).to_have_text(["ans-0007", "ans-0029"])
    page.get_by_label("Risk").select_option("high")
    expect(ids(page)).to_have_text(["ans-0007"])
    page.get_by_role("link", name=MARKUP).click()
    expect(ids(page)).to_have_text(["ans-0029", "ans-0028"])
    page.get_by_role("searchbox").fill("it's")
    expect(ids(page)).to_have_text(["ans-0029"])


def test_a_conversation_is_followed_turn_by_turn_on_a_phone(repo, start_app, follow):
    turns = [{"input": "Hello"}, {"input": "Cancel it", "must_not_call": ["delete"]}]
    repo.item("con-0001", input=None, must_include=None, turns=turns)
    call = {"name": "delete", "arguments": {"order": 7}}
    repo.dataset.run(
        lambda request: {"output": "Done.", "tool_calls": [call] * bool(request["history"])},
        name="one",
        trials=2,
    )
    app = start_app(repo)
    page = follow(app.invite("ms"), viewport={"width": 340, "height": 700})
    page.goto(f"{app.url}/runs/one?item=con-0001")
    expect(page.locator(".side h3 .soft")).to_have_text(["trial 1 of 2", "trial 2 of 2"])
    lines = page.locator(".side").first.locator("p").all_inner_texts()
    assert lines[:8] == [
        "Turn 1",
        "Hello",
        "Done.",
        "Turn 2",
        "Cancel it",
        "Done.",
        "Tool calls",
        "delete(order: 7)",
    ]
    for path in ("/runs", "/runs/one", "/runs/one/one"):
        page.goto(app.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_no_page_runs_a_scorer_and_each_says_when_that_matters(scored, start_app):
    client, trace = start_app(scored).client(), scored.root / "scorer-ran"
    paths = ("/runs/old/new", "/ranking?run=old&run=new&run=cheap")
    warning = "may differ from the gate"
    assert not any(warning in client.get(path).raise_for_status().text for path in paths)
    scored.write("evals.py", SCORER.format(2))
    trace.unlink()
    assert all(warning in client.get(path).text for path in paths)
    for path in ("/runs", "/runs/new", "/trends"):
        client.get(path).raise_for_status()
    assert not trace.exists()

    retrieve(scored, "later", lambda n: 1)
    trace.unlink()
    stored = scored.dataset.compare("old", "later", rescore=False)
    assert (stored.outdated, stored.verdict, trace.exists()) == (["old"], "inconclusive", False)
    again = scored.dataset.compare("old", "later")
    assert (list(again.outdated), again.verdict, trace.exists()) == ([], "pass", True)


def test_a_page_follows_the_settings_and_a_run_made_anew(scored, start_app):
    client = start_app(scored).client()
    assert 'verdict blocked"' in client.get("/runs/old/new").text
    scored.configure(gate={"scores": {"mrr": {"tolerance": 0.9}}})
    assert 'verdict pass"' in client.get("/runs/old/new").text
    assert "0.6042" in client.get("/runs/new").text
    for file in (scored.folder / "runs/local").glob("new.*"):
        file.unlink()
    assert client.get("/runs/new").status_code == 404
    retrieve(scored, "new", lambda n: 1)
    assert "0.6042" not in client.get("/runs/new").text + client.get("/trends").text


def test_held_out_items_are_totals_and_only_the_invited_test_them(repo, start_app):
    repo.item("ans-0001")
    repo.item("ans-0099", held_out=True)
    repo.dataset.bump(by="rk")
    for name, said in {"old": "A zebra in 30 days.", "new": "A tapir."}.items():
        answer(repo, name, {id: {"output": said} for id in ("ans-0001", "ans-0099")}, release=True)
    app = start_app(repo)
    guest, invited = (app.client(app.invite(*who)) for who in (["ms"], ["jo", "--held-out"]))
    assert "tapir" in guest.get("/runs/new").text
    assert "tapir" in guest.get("/runs/old/new").text
    assert guest.get("/runs/old/new?release=1").status_code == 403
    assert "On 1 held-out item" in invited.get("/runs/old/new?release=1").text
    assert "On 1 held-out item" not in guest.get("/runs/old/new").text
    assert (
        "about the open items only" in (page := guest.get("/runs/old/new").text) and "--release" not in page
    )
    assert "about the open items only" not in invited.get("/runs/old/new?release=1").text
    assert guest.get("/runs/new?item=ans-0099").status_code == 404

    repo.item("ans-0001", held_out=True)
    paths = ("/runs/new", "/runs/old", "/runs/old/new", "/runs/old/new?item=ans-0001", "/trends")
    seen = "".join(guest.get(path).raise_for_status().text for path in paths)
    assert not any(word in seen for word in ("zebra", "tapir", question("ans-0001"), "ans-0099"))
    assert "No item fits" in guest.get("/runs/old/new?q=tapir").text


def test_a_wrong_address_gets_a_clear_answer(scored, start_app):
    client = start_app(scored).client()
    for path in ("/runs/latest", "/runs/old/nothing", "/runs/old?item=nothing"):
        assert client.get(path).status_code == 404
    rankings = ("/ranking", "/ranking?run=old&run=old", "/ranking?run=old&run=new&by=x")
    for path in ("/compare?run=old", "/runs/old?least=nan", "/runs/old?most=few", *rankings):
        assert client.get(path).status_code == 422
    assert "No item fits" in client.get("/runs/old?score=x&page=99").text


def test_the_runs_show_where_a_scorers_code_and_the_judges_key_are_absent(scored, start_app):
    (scored.root / "evals.py").unlink()
    scorers = {"brevity": {"function": "evals:brevity", "files": ["gone.txt"]}, "tone": {"rubric": "Warm"}}
    with socket.create_server(("127.0.0.1", 0)) as judge:
        url = f"http://127.0.0.1:{judge.getsockname()[1]}/v1"
        scored.configure(scorers=scorers, judge={"model": "m", "base_url": url, "api_key_env": "ABSENT_KEY"})
        client = start_app(scored).client()
        for path in ("/runs", "/runs/new", "/trends", "/ranking?run=old&run=new", "/runs/old/new"):
            page = client.get(path).raise_for_status().text
        assert "may differ from the gate" in page
        assert select.select([judge], [], [], 0)[0] == []


def test_a_grade_shows_on_the_next_load_with_who_gave_it(released, start_app, follow):
    answer(released, "old", {"ans-0001": {"output": "A month."}})
    answer(released, "new", {"ans-0001": {"output": "Never."}})
    app = start_app(released)
    page, client = follow(app.invite("ms")), app.client()
    assert "100.0%" not in "".join(client.get(path).text for path in ("/runs", "/runs/old"))
    released.dataset.grade("old", "ans-0001", verdict="pass", note="The same thing", by="jo")

    assert "100.0% of 3" in client.get("/runs").text
    said = "Graded pass by jo, where the machine said fail: The same thing"
    for path in ("/runs/old?outcome=overruled", "/runs/old/new?item=ans-0001"):
        page.goto(app.url + path)
        expect(ids(page)).to_have_text(["ans-0001"])
        expect(page.locator(".side .text").first).to_have_text("A month.")
        expect(page.locator(".people")).to_have_text(said)
    readings = released.dataset.trends()["pass_rate"].readings
    assert [(each.value, each.change) for each in readings] == [(1, ""), (2 / 3, "grades")]
    released.item("ans-0001", held_out=True)
    assert "The same thing" not in client.get("/runs/old/new").raise_for_status().text
