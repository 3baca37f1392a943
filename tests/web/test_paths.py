"""The main paths, with only a browser."""

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=20_000)

BOT = """
def answer(request):
    turns = request.get("state", 0) + 1
    said = len(request["history"]) // 2 + 1
    return {"output": f"Turn {turns} of {said}: you have 30 days.", "state": turns}
"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def key(page, name, then):
    page.wait_for_load_state()
    with page.expect_navigation():
        page.keyboard.press(name)
    sees(page, then)


def draft(clone, id, **fields):
    clone.item(id, status="draft", reviewer=None, reviewed=None, **fields)


def test_a_new_item_goes_from_writing_through_review_to_a_pushed_branch(released, start_app, follow):
    released.publish()
    released.dataset.edit("ans-0002", notes="The engineer is not done")
    app = start_app(released)
    writer = follow(app.invite("ms"))
    writer.get_by_role("link", name="New item").click()
    writer.get_by_label("Question", exact=True).fill("Can I return a lamp that was on sale?")
    writer.get_by_label("Must include", exact=True).first.fill("30 days\nreceipt")
    writer.get_by_label("Try an answer").fill("Yes, within 30 days.")
    sees(writer, 'missing "receipt"')
    key(writer, "Control+Enter", "Saved as a draft")
    writer.get_by_role("link", name="Review").click()
    sees(writer, "Nothing waits for your review")

    reviewer = follow(app.invite("jo <jo@example.com>"))
    with reviewer.expect_navigation():
        reviewer.get_by_text("1 item waits for your review").click()
    key(reviewer, "a", "That was the last one")
    key(reviewer, "c", "The next release would be 1.1.0")
    reviewer.get_by_label("What is this about?").fill("Cover sales")
    press(reviewer, "Send the ticked changes")
    sees(reviewer, "Sent, and waiting to be merged")

    other = released.clone("other", "--branch", reviewer.locator(".next code").first.inner_text())
    other.run("check", "--since", "origin/main")
    assert other.git("log", "--format=%an %ae %s", "origin/main..").out == "jo jo@example.com Cover sales\n"
    assert other.git("diff", "--name-only", "origin/main").out.split() == [other.path_of("ans-0004")]
    wanted = {"must_include": ["30 days", "receipt"], "status": "active", "author": "ms", "reviewer": "jo"}
    assert other.fields("ans-0004").items() >= wanted.items()

    other.git("push", "--quiet", "origin", "HEAD:main")
    press(reviewer, "See if it is merged")
    sees(reviewer, "now part of the shared set")
    released.run("pull", "--commits")
    reviewer.reload()
    expect(reviewer.locator(".card")).to_have_count(0)


def test_a_refusal_to_send_says_what_to_fix(released, start_app, follow):
    question = "How long does the courier wait at the door before taking a parcel back?"
    released.write("prompt.txt", question)
    released.commit()
    released.item("courier", input=question)
    page = follow((app := start_app(released)).link)
    page.goto(f"{app.url}/changes")
    press(page, "Send the ticked changes")
    sees(page, "No change is ticked")
    page.get_by_label(question).check()
    press(page, "Send the ticked changes")
    expect(page.get_by_role("alert")).to_contain_text("prompt.txt")
    expect(page.get_by_role("alert")).to_contain_text("Reword the item")


def test_a_review_by_keyboard_is_blind_and_can_be_undone_and_a_dispute_settled(released, start_app, follow):
    released.configure(policy={"reviewers": 2})
    released.write("datasets/support/GUIDELINES.md", "# Refunds\n\n- Check the policy of July\n")
    for id in "abc":
        draft(released, id)
    released.dataset.review("a", approve=True, note="Looks fine to me", by="lk")
    untouched, app = released.read(released.path_of("a")), start_app(released)
    page = follow(app.invite("ms"))
    page.goto(f"{app.url}/items/a")
    assert "Looks fine" not in page.content()
    page.goto(f"{app.url}/review")
    sees(page, "Check the policy of July")
    assert "Looks fine" not in page.content()

    key(page, "a", "2 of 3")
    assert released.fields("a")["status"] == "active"
    key(page, "s", "3 of 3")
    key(page, "u", "2 of 3")
    key(page, "u", "1 of 3")
    assert released.read(released.path_of("a")) == untouched
    page.keyboard.press("r")
    page.keyboard.type("It is 60 days, as said")
    key(page, "Enter", "Rejected a")
    assert released.fields("a")["reviews"][-1]["note"] == "It is 60 days, as said"

    released.dataset.edit("b", must_include=["a week"])
    page.keyboard.press("a")
    sees(page, "changed while you were looking at it")
    assert "reviews" not in released.fields("b")
    key(page, "l", "a week")

    third = follow(app.invite("jo"))
    third.goto(f"{app.url}/review?mode=disputes")
    sees(third, "It is 60 days, as said")
    key(third, "a", "That was the last one")
    assert released.fields("a")["status"] == "active"
    page.keyboard.press("u")
    sees(page, "so the verdict stays")


def test_old_reviews_are_renewed_and_what_another_has_done_leaves_the_queue(released, start_app, follow):
    released.configure(audit={"review_days": 1})
    page = follow(start_app(released).invite("jo"))
    page.get_by_role("link", name="Review them").click()
    sees(page, "1 of 3")
    page.wait_for_load_state()
    released.dataset.review("ans-0002", approve=True, by="lk")
    key(page, "a", "2 of 2")
    sees(page, "ans-0003")
    assert released.fields("ans-0001")["reviewer"] == "jo"


def test_a_chat_becomes_a_draft_whose_checks_are_tried_at_once(released, start_app, follow):
    released.write("bot.py", BOT)
    released.configure(target="bot:answer")
    page = follow((app := start_app(released)).link)
    page.goto(f"{app.url}/try")
    for number, said in enumerate(("Can I return it?", "Even when opened?"), 1):
        page.get_by_label("Your message").fill(said)
        page.keyboard.press("Enter")
        sees(page, f"Turn {number} of {number}")
    press(page, "Make this a test")
    second = page.locator(".turns > .row").nth(1)
    second.get_by_text("Check this reply").click()
    press(second, "Must include")
    page.keyboard.type("60 days")
    sees(page, 'missing "60 days"')
    key(page, "Control+Enter", "Saved as a draft")
    turns = [{"input": "Can I return it?"}, {"input": "Even when opened?", "must_include": ["60 days"]}]
    assert released.fields("con-0001")["turns"] == turns


def test_an_item_shows_its_results_and_tries_new_checks_on_them(released, start_app, follow):
    released.dataset.run(lambda request: "You have 30 days.", name="first")
    page = follow((app := start_app(released)).link)
    page.goto(f"{app.url}/items/ans-0001")
    sees(page, "Added in release 1.0.0")
    expect(page.locator("summary", has_text="first")).to_contain_text("pass")
    key(page, "e", "Run first")
    page.get_by_label("Must include", exact=True).first.fill("a month")
    sees(page, 'missing "a month"')
    page.get_by_text("Add a check").click()
    press(page, "Must match the pattern")
    page.keyboard.type("(")
    sees(page, "is not a regular expression")


def test_a_spreadsheet_is_previewed_and_its_claims_of_review_do_not_count(released, start_app, follow):
    rows = "Ticket text,Answer,author,reviewer,reviewed\nDo you ship to Norway?,In 5 days,jo,lk,2026-09-09\n"
    page = follow((app := start_app(released)).invite("ms"))
    page.goto(f"{app.url}/import")
    page.get_by_label("File", exact=True).set_input_files(released.write("../rows.csv", rows))
    sees(page, "has no column for the input")
    page.get_by_label("Ticket text").select_option(label="Question")
    sees(page, "1 new draft")
    assert len(released.dataset.list()) == 3
    press(page, "Import 1 item")
    sees(page, "Added 1 draft")
    fields = released.fields("ans-0004")
    assert (fields["reference"], fields["status"], fields["author"]) == ("In 5 days", "draft", "ms")
    assert "reviewer" not in fields


def test_a_document_is_uploaded_with_its_item_and_sent_with_it(released, start_app, follow):
    page = follow((app := start_app(released)).link)
    page.goto(f"{app.url}/new?type=extraction")
    page.get_by_label("The document").set_input_files(released.write("../Rechnung März.txt", "Total: 18.40"))
    page.locator('[name="item.expected.first.name"]').fill("total")
    page.locator('[name="item.expected.first.value"]').fill("18.40")
    key(page, "Control+Enter", "Saved as a draft")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Rechnung März.txt").click()
    sees(opened.value, "Total: 18.40")
    assert released.fields("ext-0001")["expected"] == {"total": "18.40"}
    page.goto(f"{app.url}/changes")
    press(page, "Send the ticked changes")
    sees(page, "Committed, and waiting to be merged")
    sent = released.git("diff", "-z", "--name-only", "HEAD", released.dataset.pending().branch).out
    assert sent == f"datasets/support/files/Rechnung März.txt.dvc\0{released.path_of('ext-0001')}\0"


def test_search_finds_what_the_command_line_added_and_an_item_is_retired(released, start_app, follow):
    page = follow((app := start_app(released)).link)
    page.goto(f"{app.url}/items")
    released.run("add", "--input", "Where’s my <b>parcel</b>?")
    page.keyboard.press("/")
    page.keyboard.type("where's")
    sees(page, "1 of 4 items")
    page.get_by_text("Where’s my <b>parcel</b>?").click()
    sees(page, "It is new")
    page.get_by_text("Retire this item").click()
    page.get_by_label("Why does it no longer apply?").fill("Asked twice")
    press(page, "Retire")
    sees(page, "Its history stays")
    assert released.fields("ans-0004")["retired"]["reason"] == "Asked twice"


@pytest.mark.parametrize(
    "text", ["هل يمكنني إرجاع الطلب رقم 5521؟ " * 9, "x" * 400], ids=["arabic", "unbroken"]
)
def test_every_screen_fits_a_phone(released, start_app, follow, text):
    draft(
        released,
        "long",
        input=text,
        slice=text[:60],
        author="jo",
        must_call=[{"name": "f", "arguments": {"a": text}}],
    )
    page = follow(
        (app := start_app(released)).link, viewport={"width": 360, "height": 640}, color_scheme="dark"
    )
    for path in (
        "/",
        "/items",
        "/items/long",
        "/items/long/edit",
        "/new",
        "/import",
        "/try",
        "/changes",
        "/review",
    ):
        assert page.goto(app.url + path).ok
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        expect(page.get_by_role("alert")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    direction = page.locator(".card .text").first.evaluate("text => getComputedStyle(text).direction")
    assert direction == ("ltr" if text.isascii() else "rtl")


def test_a_failed_push_is_told_in_plain_words(released, start_app):
    released.publish()
    client = start_app(released).client()
    client.post("/items/ans-0001/retire", data={"reason": "Closed"})
    origin = released.root.parent / "origin.git"
    origin.rename(origin.with_name("away"))
    [change] = released.dataset.pending().items
    client.post("/changes", data={"change": f"ans-0001:{change.digest}"})
    said = client.get("/changes").text + client.post("/changes/push").text
    assert "has not reached the team yet" in said and "fatal" not in said and "has been sent" not in said
