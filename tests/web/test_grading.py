"""Grading outputs, with only a browser."""

import json
import re

import pytest
from fixtures.gating import ids
from playwright.sync_api import expect

expect.set_options(timeout=20_000)

ALL = {"run": "first", "what": "all"}


def start(client, **choice):
    """The address of the queue."""
    return client.post("/grade/start", data=choice).headers["Location"]


def shown(client, address):
    """The id and the key of the next output."""
    text = client.get(address).text
    return re.search(r'kicker"><b>(.*?)<', text)[1], re.search(r'name="key" value="(\w+)"', text)[1]


def press(client, address, action, key=""):
    return client.post(address.replace("/next", ""), data={"action": action, "key": key})


def ticked(client):
    return re.findall(r'name="grades" value="([^"]+)" checked', client.get("/changes").text)


def verdicts(clone):
    return [each.trials[0].verdict for each in clone.dataset.show_run("first").results.values()]


def test_from_a_sample_by_keyboard_to_a_merged_branch(bot, start_app, follow):
    bot.write("datasets/support/GUIDELINES.md", "- A month is 30 days.")
    bot.begin(3, wrong=ids(3))
    bot.publish()
    bot.write("mine.txt", "staged")
    bot.git("add", "mine.txt")
    index = bot.git("ls-files", "--stage").out
    page = follow(start_app(bot).invite("ms"))
    page.get_by_role("link", name="Grade", exact=True).click()
    page.get_by_label("How many").fill("3")
    page.keyboard.press("Enter")

    def step(key, then):
        page.wait_for_load_state()
        page.keyboard.press(key)
        expect(page.locator("main")).to_contain_text(then)

    expect(page.locator(".side")).to_contain_text("never")
    expect(page.locator(".guidelines")).to_contain_text("A month is 30 days.")
    assert page.locator(".state, .check").count() == 0
    first = page.locator(".kicker b").inner_text()
    step("f", f"Failed {first}")
    step("u", "1 of 3")
    step("n", "1 of 3")
    page.keyboard.type("<b>fine</b> as it is")
    page.keyboard.press("Escape")
    step("p", f"Passed {first}")
    step("s", "3 of 3")
    step("f", "You skipped 1")
    assert sorted(verdicts(bot)) == ["fail", "fail", "pass"]

    step("c", "2 grades by ms")
    page.get_by_role("button", name="Send the ticked").click()
    expect(page.locator(".card")).to_contain_text("Grades of outputs")
    assert bot.git("ls-files", "--stage").out == index
    branch = bot.dataset.pending().branch
    assert bot.git("log", "-1", "--format=%an: %s", branch).out.strip() == "ms: Grade outputs"
    sent = bot.git("diff", "--name-only", "HEAD", branch).out.split()
    assert [path.split("/")[2] for path in sent] == ["grades"] * 3
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("link", name="The random sample of first lacks 1 grade")).to_be_visible()
    page.get_by_role("link", name="Grade", exact=True).click()
    page.get_by_role("link", name="against people").click()
    expect(page.locator(".matrix td.number")).to_have_text(["0", "1", "0", "1"])
    expect(page.locator(".finding")).to_contain_text("<b>fine</b> as it is")

    bot.git("push", "origin", f"{branch}:main")
    assert bot.dataset.catch_up() == 1
    assert bot.git("status", "--short").out.split() == ["A", "mine.txt"]


def test_a_second_opinion_is_blind_and_a_third_person_settles_it(bot, start_app):
    bot.begin(2, wrong=ids(2))
    bot.dataset.grade("first", "ans-0000", verdict="fail", note="Far too curt", by="jo")
    app = start_app(bot)
    second, third = (app.client(app.invite(name)) for name in ("ms", "rk"))
    address = start(second, run="first", what="again")
    assert "curt" not in second.get(address).text + second.get("/changes").text
    assert "disagree" not in third.get("/grade/attention").text
    press(second, address, "pass", shown(second, address)[1])
    assert "People disagree" in second.get(address).text
    assert "disagree" not in second.get("/grade/attention").text
    assert "People disagree on 1 output" in third.get("/grade/attention").text
    address = start(third, run="first", what="disputes")
    assert "1 of 1" in third.get(address).text
    press(third, address, "pass", shown(third, address)[1])
    assert verdicts(bot) == ["pass", "fail"]


def test_flips_do_not_tell_their_run(bot, start_app):
    bot.begin(3)
    bot.answers(ids(1))
    bot.run("run", "--name", "later")
    client = start_app(bot).client()
    assert "has 2 outputs without a grade" in client.get("/grade/attention").text
    assert client.post("/grade/start", data={"run": "later", "what": "flips"}).status_code == 422
    address, seen = start(client, run="later", what="flips", against="first"), set()
    for _ in range(2):
        assert not re.search("first|later", re.sub("<[^>]*>", "", client.get(address).text))
        seen.add(found := shown(client, address))
        press(client, address, "pass", found[1])
    assert [id for id, _ in seen] == ["ans-0000"] * 2
    assert bot.dataset.compare("first", "later").lost == []


def test_a_queue_follows_what_happens_beside_it(bot, start_app):
    bot.begin(4, wrong=ids(4))
    app = start_app(bot)
    link = app.invite("ms")
    client = app.client(link)
    address = start(client, **ALL)
    bot.dataset.grade("first", graded := shown(client, address)[0], verdict="fail", by="jo", stage=False)
    hidden = shown(client, address)[0]
    assert hidden != graded
    bot.item(hidden, held_out=True)
    id, key = shown(client, address)
    assert id not in (graded, hidden)
    app.stop()
    app = start_app(bot)
    client = app.client(f"{app.url}/?{link.partition('?')[2]}")
    assert press(client, address, "pass", key).status_code == 204
    assert client.post("/changes", data={"grades": ticked(client)}).status_code == 204
    assert "has been sent" in press(client, address, "undo").text
    assert verdicts(bot).count("pass") == 1
    assert [each.by for each in bot.dataset.pending().grades] == ["jo"]
    address = start(client, run="first", what="one", item=id)
    press(client, address, "fail", shown(client, address)[1])
    assert "pass" not in verdicts(bot)
    assert (
        client.post("/grade/start", data={"run": "first", "what": "one", "item": hidden}).status_code == 403
    )


@pytest.mark.parametrize("wrong", [{"size": "0"}, {"size": "many"}, {"run": "gone"}, {"against": "first"}])
def test_a_bad_choice_is_refused_and_notes_nothing(bot, start_app, wrong):
    bot.begin(1)
    answer = start_app(bot).client().post("/grade/start", data={"run": "first", "what": "sample", **wrong})
    assert (answer.status_code, (bot.folder / "grades").exists()) == (422, False)


def test_held_out_outputs_are_for_those_invited_and_their_grades_stay_private(bot, start_app):
    bot.add_dvc_remote("vault", default=False)
    bot.begin(1, (), {"ans-0000": {"held_out": True}}, "--release", held_out={"remote": "vault"})
    bot.publish()
    app = start_app(bot)
    outsider, insider = app.client(app.invite("ms")), app.client(app.invite("jo", "--held-out"))
    address = start(insider, **ALL, release="on")
    key = shown(insider, address)[1]
    assert outsider.post("/grade/start", data={**ALL, "release": "on"}).status_code == 403
    assert (outsider.get(address).status_code, press(outsider, address, "fail", key).status_code) == (
        403,
        403,
    )
    assert press(outsider, "/grade?run=first&what=all", "fail", key).is_client_error
    press(insider, address, "fail", key)
    [path] = ticked(insider)
    assert path not in outsider.get("/changes").text
    assert outsider.post("/changes", data={"grades": path}).status_code == 403
    assert insider.post("/changes", data={"grades": path}).text == ""
    pending = bot.dataset.pending()
    assert pending.pushed
    md5 = re.search(r"md5: '?(\w+)", bot.git("show", f"{pending.branch}:{path}").out)[1]
    assert list((bot.root.parent / "vault").rglob(md5[2:]))


def test_every_page_of_a_run_shows_who_overruled_what(bot, start_app):
    bot.begin(12, wrong=ids(1))
    bot.run("run", "--name", "later")
    for output in bot.dataset.grade_queue("later", sample=12).outputs:
        bot.dataset.grade(output, verdict="pass", note="Right after all", by="jo")
    client, file = start_app(bot).client(), bot.root.parent / "page.html"

    def of_the_run():
        return [bot.dataset.report(file).path.read_text(), client.get("/runs/later").text]

    assert all("By people’s grades: 100" in page for page in of_the_run())
    bot.run("compare", "first", "later", "--html", str(file))
    for page in (file.read_text(), client.get("/runs/first/later").text, *of_the_run()):
        assert re.search(r"(?s)Overruled by people.*ans-0000.*jo.*Right after all", page)
    assert "jo overruled 1 verdict" in client.get("/ranking?run=first&run=later").text
    bot.item("ans-0000", held_out=True)
    assert not any("Overruled by people" in page for page in of_the_run())


def test_no_page_asks_the_judge(repo, serve, start_app):
    server = serve(lambda heard: heard.chat(json.dumps({"reason": "Fine", "answer": "yes"})))
    repo.item("ans-0001", rubric="Is polite")
    repo.configure(judge={"model": "my-judge", "base_url": server.url})
    rows = [{"id": "ans-0001", "output": "You have 30 days."}]
    repo.dataset.record(rows, name="first")
    asked = len(server.heard)
    client = start_app(repo).client()
    assert "Nobody has checked the judge my-judge" in client.get("/grade/attention").text
    assert "Nobody has graded" in client.get("/grade/judge/figures").text
    repo.dataset.grade("first", "ans-0001", verdict="fail", by="jo")
    for file in (
        repo.folder / "grades"
    ).iterdir():  # As if the output had been graded before this judge came.
        file.write_text(re.sub(r"(?m)^ +(judge|judged|checks):.*\n", "", file.read_text()))
    repo.dataset.record(rows, name="spared")
    before = repo.git("status", "--short").out
    assert "has no verdict on 1 graded output" in client.get("/grade/judge/figures?run=spared").text
    assert (len(server.heard), repo.git("status", "--short").out) == (asked, before)


def test_the_preview_of_an_import_says_what_is_not_taken(repo, start_app):
    checks = [{"type": "contains", "value": "30 days"}, {"type": "javascript", "value": "output.length < 9"}]
    tests = [{"vars": {"question": "How long?"}, "assert": checks}]
    rows = [
        {"id": id, "status": id, "input": "Why?", "expectedOutput": "So"} for id in ("ACTIVE", "ARCHIVED")
    ]
    client = start_app(repo).client()
    for content, said in (
        ({"prompts": ["{{question}}"], "tests": tests}, "<bdi>javascript</bdi> (1)"),
        ({"data": rows, "meta": {}}, "Left out, since it is archived (line 1)"),
    ):
        assert said in client.post("/import", files={"file": ("set.json", json.dumps(content))}).text
