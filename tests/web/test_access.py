"""Who gets in, under which name, and what they can reach."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect

from goldengit.web.app import SCREENS

SECRET = "Which zebra crossing leads to the warehouse gate?"
ROUTES = [(min(route.methods), route.path_format) for screen in SCREENS for route in screen.routes]


def filled(path, id):
    return re.sub(r"\{\w+\}", "a", path.replace("{id}", id))


@pytest.fixture
def app(released, start_app):
    released.item(
        "secret",
        input=SECRET,
        must_include=["giraffe"],
        held_out=True,
        status="draft",
        author="jo",
        reviewer=None,
        reviewed=None,
    )
    return start_app(released)


def test_every_route_needs_the_token(app):
    assert app.link.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=app.url, trust_env=False) as stranger:
        for method, path in [*ROUTES, ("GET", "/static/app.js")]:
            assert stranger.request(method, filled(path, "ans-0001")).status_code == 401
        assert stranger.get("/?token=wrong").status_code == 401
        cookie = stranger.get(app.link).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=lax" in cookie
        assert stranger.get("/items").status_code == 200


def test_the_token_leaves_the_address_bar(app, follow):
    page = follow(app.link)
    assert (page.url, page.evaluate("document.cookie")) == (f"{app.url}/", "")


def test_another_host_name_is_refused_unless_it_is_the_proxys(released, start_app):
    app = start_app(released, "--url", "https://golden.example")
    assert app.link.startswith("https://golden.example/?token=")
    assert app.invite("ms").startswith("https://golden.example/?token=")
    token = {"token": app.link.partition("=")[2]}
    with httpx.Client(base_url=app.listening, params=token, trust_env=False) as client:
        assert client.get("/", headers={"Host": "other.example"}).status_code == 400
        assert "Secure" in client.get("/", headers={"Host": "golden.example"}).headers["set-cookie"]
        headers = {"Host": "golden.example", "Origin": "https://golden.example"}
        assert client.post("/name", data={"name": "jo"}, headers=headers).status_code == 303


def test_a_page_on_another_port_cannot_write(app, follow, tmp_path):
    form = f'<form method="post" action="{app.url}/items/ans-0001/retire"><button name="reason" value="x">Go'
    (tmp_path / "index.html").write_text(form)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page = follow(app.link)
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        page.get_by_text("Go").click()
        expect(page.get_by_text("came from another site")).to_be_visible()
        other.shutdown()
    sent = app.client().post("/items/ans-0001/retire", data={"reason": "x"}, headers={"Origin": "null"})
    assert (sent.status_code, app.clone.fields("ans-0001")["status"]) == (403, "active")


def test_a_personal_link_vouches_for_a_name_until_it_is_revoked(app, follow):
    link = app.invite("Łukasz <lk@example.com>")
    assert link.partition("=")[2] not in app.clone.read(".git/goldengit/web/support/invites.json")
    assert app.clone.run("serve", "--invited").out.split() == ["Łukasz", "lk@example.com"]
    page = follow(link)
    expect(page.locator(".who")).to_have_text("Łukasz")
    assert app.client(link).post("/name", data={"name": "ms"}).status_code == 409

    shared = app.client()
    assert "has a personal link" in shared.post("/name", data={"name": " łukasz "}).text
    shared.cookies.set(f"goldengit-{shared.base_url.port}-name", "%C5%81ukasz")
    assert "<bdi>rk</bdi>" in shared.get("/").text

    app.clone.run("serve", "--revoke", "łukasz")
    assert page.reload().status == 401


def test_held_out_content_is_only_for_those_invited_to_it(app, follow):
    before, client = app.clone.read(app.clone.path_of("secret")), app.client(app.invite("ms"))
    asked = {
        "id": "secret",
        "ids": "secret",
        "q": "secret",
        "change": "secret:0",
        "action": "approve",
        "reason": "x",
    }
    for method, path in ROUTES:
        for params in ({}, asked):
            answer = client.request(method, filled(path, "secret"), params=params, data=asked)
            assert answer.status_code < 500 and "zebra" not in answer.text and "giraffe" not in answer.text
    assert "0 of 4 items" in client.get("/items?q=zebra").text
    sheet = {"file": ("a.csv", "id,input\nsecret,Something else?\n")}
    assert client.post("/import", files=sheet, data={"update": "on", "confirm": "yes"}).status_code == 403
    client.post("/items/ans-0001/edit", data={"item.held_out": "yes", "item.status": "retired"})
    assert app.clone.read(app.clone.path_of("secret")) == before
    assert app.clone.git("status", "--porcelain", "--untracked-files=no").out == ""

    page = follow(app.invite("lk", "--held-out"))
    for path in ("/items?q=zebra", "/items/secret", "/review", "/changes"):
        page.goto(app.url + path)
        expect(page.get_by_text(SECRET)).to_be_visible()


def test_uploads_are_limited_and_never_run(app, follow):
    client = app.client()
    page = b"<script>document.title = 'ran'</script>"
    for name in ("../../page.html", "picture.png"):
        assert client.post("/items/ans-0001/attach", files={"file": (name, page)}).status_code == 204
    assert app.clone.fields("ans-0001")["attachments"] == ["files/page.html", "files/picture.png"]
    for name in ("page.html", "picture.png"):
        served = client.get(f"/items/ans-0001/files/{name}")
        assert (served.content, served.headers["content-type"]) == (page, "application/octet-stream")
        assert "sandbox" in served.headers["content-security-policy"]
    assert client.get("/items/ans-0001/files/..%2Fdataset.yaml").status_code == 404
    assert (
        client.post("/items/ans-0001/attach", files={"file": ("a.bin", bytes(26_000_000))}).status_code == 413
    )
    with (tab := follow(f"{app.url}/items/ans-0001?{app.link.partition('?')[2]}")).expect_download():
        tab.get_by_role("link", name="page.html").click()


def test_no_page_reads_a_file_outside_the_dataset(app):
    outside = app.clone.write("../outside.txt", "not for the app")
    (app.clone.folder / "items" / "secret.yaml").unlink()
    client = app.client()
    client.post("/new", data={"item.input": "files/../../../../outside.txt"})
    client.post(
        "/import",
        files={"file": ("a.csv", f"input,attachments\nRead it,{outside}\n")},
        data={"confirm": "yes"},
    )
    assert not list(app.clone.folder.glob("files/*"))
    (app.clone.folder / "GUIDELINES.md").symlink_to(outside)
    assert app.clone.dataset.guidelines() == ""


def test_a_held_out_items_file_cannot_be_named_or_read_through_an_open_item(app):
    dataset, client = app.clone.dataset, app.client()
    dataset.attach("secret", app.clone.write("../scan.txt", "Total 99"))

    def answers(name):
        sheet = {"file": ("q.csv", f"Question,Must include\nfiles/{name},a\n")}
        form = {"item.input": f"files/{name}", "item.must_include": "a"}
        done = [
            client.post("/new", data=form),
            client.post("/items/ans-0001/edit", data=form),
            client.post("/import", data={"confirm": "yes"}, files=sheet),
        ]
        return [(each.status_code, each.text.replace(name, "")) for each in done]

    assert answers("scan.txt") == answers("none.txt")
    assert [each.item.id for each in dataset.pending().items] == ["secret"]
    dataset.edit("ans-0001", attachments=["files/scan.txt"])
    assert client.get("/items/ans-0001/files/scan.txt").status_code == 404
    app.clone.commit()  # The team has decided that both splits share it.
    assert client.get("/items/ans-0001/files/scan.txt").text == "Total 99"
