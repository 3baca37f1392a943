"""The command, and the app in a repository that is not in order."""

import signal


def test_a_taken_port_and_bad_options_are_explained(released, start_app):
    app = start_app(released)
    assert "--port N" in released.run("serve", "--port", app.url.rpartition(":")[2], code=2).err
    assert "whole site" in released.run("serve", "--port", "0", "--url", "https://a.example/b", code=2).err
    assert "--invite" in released.run("serve", "--held-out", code=2).err
    assert "not a person" in released.run("serve", "--invite", "model:x", code=2).err
    assert "no personal link" in released.run("serve", "--revoke", "ms", code=2).err
    app.process.send_signal(signal.SIGINT)
    assert app.process.wait() == 130


def test_a_broken_file_is_named_and_the_app_recovers(released, start_app):
    client = start_app(released).client()
    broken = released.write(released.path_of("broken"), "id: [")
    assert "broken: " in client.get("/items").text.casefold()
    assert client.get("/items/ans-0001").status_code == 200
    broken.unlink()
    assert client.get("/items").status_code == 200
    assert [client.get(path).status_code for path in ("/items/none", "/none")] == [404, 404]


def test_someone_whom_git_does_not_know_is_asked_for_a_name(released, start_app):
    released.git("config", "--global", "--remove-section", "user")
    client = start_app(released).client()
    assert client.get("/items").headers["location"] == "/name"
    assert client.post("/new", data={"item.input": "Is it open?"}).status_code == 403
    client.post("/name", data={"name": "Łukasz"})
    client.post("/new", data={"item.input": "Is it open?"})
    [change] = released.dataset.pending().items
    client.post("/changes", data={"change": f"{change.item.id}:{change.digest}"}).raise_for_status()
    branch = released.dataset.pending().branch
    assert released.git("log", "-1", "--format=%an %cn", branch).out == "Łukasz Łukasz\n"


def test_a_target_that_fails_says_why(released, start_app):
    released.write("bot.py", "def answer(request):\n    raise KeyError('order')\n")
    released.configure(target="bot:answer")
    answer = start_app(released).client().post("/try", data={"message": "Hello"})
    assert (answer.status_code, "bot.py:2: KeyError" in answer.text) == (422, True)


def test_a_preview_runs_none_of_the_teams_scorers(released):
    released.configure(scorers={"own": {"function": "absent:score"}})
    fields = {"input": "Refund?", "must_include": ["30 days"]}
    verdicts = [released.dataset.preview(fields, [{"output": text}]).verdict for text in ("30 days", "No")]
    assert verdicts == ["pass", "fail"]
