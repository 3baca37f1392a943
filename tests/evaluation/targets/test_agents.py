"""Tools that fail, conversations that keep their thread, and agents that run side by side."""

import json
import threading

import pytest

from goldengit import BadInput

TOOLS = {"find_order": {"description": "Look it up.", "parameters": {"type": "object", "required": ["id"]}}}
FAILS_ONCE = {"find_order": [{"error": "timeout"}, {"status": "shipped"}]}


def calling(heard, *names):
    function = {"arguments": '{"id": 5521}'}
    calls = [{"id": f"c{n}", "function": {"name": name, **function}} for n, name in enumerate(names)]
    message = {"content": "Let me look." if names else f"It says {heard.body['messages'][-1]['content']}"}
    usage = {"prompt_tokens": 10, "completion_tokens": 1}
    heard.reply({"choices": [{"message": {**message, "tool_calls": calls}}], "usage": usage})


def model(heard):
    """It tries a failed tool again only if its prompt says so."""
    first, last = heard.body["messages"][0], heard.body["messages"][-1]
    again = "error" in last["content"] and "again" in first["content"]
    calling(heard, *["find_order"] * (last["role"] == "user" or again))


@pytest.fixture
def agent(repo, serve):
    def start(answer, **settings):
        server = serve(answer)
        repo.write("prompt.md", "If a tool fails, try again.")
        target = {"base_url": server.url, "model": "m", "system_prompt": "prompt.md", **settings}
        repo.configure(target=target, tools=TOOLS)
        return server.heard

    return start


def test_a_chat_agent_that_does_not_retry_a_failed_tool_is_caught_with_no_code(repo, agent):
    agent(model, isolated=True)
    retry = {"must_call": ["find_order", "find_order"], "must_include": ["shipped"]}
    repo.item("retry", tool_results=FAILS_ONCE, scenario="tool_error", risk="high", **retry)
    repo.commit(), repo.run("bump", "-m", "The first set"), repo.run("run", "--baseline"), repo.commit()
    repo.git("switch", "--quiet", "-c", "change"), repo.write("prompt.md", "Be brief.")
    said = repo.run("gate", code=1).text
    assert "called find_order 1 time, expected 2" in said and "not run again" not in said


def test_played_tools_keep_their_thread_and_add_up(repo, score, agent):
    heard = agent(model)
    results = {"find_order": [*FAILS_ONCE["find_order"], "lost"]}
    turns = [{"input": "Where is it?"}, {"input": "And now?"}, {"input": "Sure?", "must_include": ["lost"]}]
    repo.item("a", input=None, must_include=None, turns=turns, tool_results=results)
    trial = score()["a"]
    assert trial.verdict == "pass"
    assert trial.replies[0] == {
        "output": 'It says {"status": "shipped"}',
        "reasoning": "Let me look.\nLet me look.",
        "tool_calls": [{"name": "find_order", "arguments": {"id": 5521}}] * 2,
        "usage": {"input_tokens": 30, "output_tokens": 3},
    }
    assert heard[0].body["tools"] == [
        {"type": "function", "function": {"name": "find_order", **TOOLS["find_order"]}}
    ]
    thread = heard[3].body["messages"]
    assert [each["role"][0] for each in thread] == list("suatatau")
    assert thread[3] == {"role": "tool", "tool_call_id": "c0", "content": '{"error": "timeout"}'}


def test_a_model_that_never_stops_is_an_error_that_keeps_its_calls(repo, score, agent):
    heard = agent(lambda heard: calling(heard, "find_order", "wipe"), max_steps=3)
    repo.item("a", tool_results=FAILS_ONCE, must_not_call=["wipe"])
    trial = score()["a"]
    assert (trial.verdict, len(heard)) == ("error", 3) and "after 3 steps" in trial.reason
    assert [each.criterion for each in trial.checks if each.verdict == "fail"] == ["must_not_call"]
    assert json.loads(heard[1].body["messages"][-1]["content"]) == {"error": "this tool is not available"}


@pytest.mark.parametrize(("status", "verdict"), [(500, "error"), (429, "unverified")])
def test_a_failed_step_does_not_start_the_turn_over(repo, score, agent, status, verdict):
    heard = agent(lambda each: each.reply({}, status) if heard[1:] else calling(each, "find_order"))
    repo.item("a", tool_results=FAILS_ONCE)
    assert score()["a"].verdict == verdict
    assert [len(each.body["messages"]) for each in heard] == [2, 4, 4, 4, 4]


def test_a_forbidden_call_outlasts_a_rate_limit(repo, score, agent):
    agent(lambda heard: heard.reply({}, 429) if heard.body["messages"][2:] else calling(heard, "find_order"))
    repo.item("a", tool_results=FAILS_ONCE, must_not_call=["find_order"])
    assert [each.criterion for each in score()["a"].checks if each.verdict == "fail"] == ["must_not_call"]


def test_a_model_that_never_answers_passes_no_prohibition_on_text(repo, score, agent):
    agent(lambda heard: heard.chat("") if heard.body["messages"][2:] else calling(heard, "find_order"))
    never = {"must_include": None, "must_not_claim": ["guaranteed"]}
    repo.item("mute", tool_results=FAILS_ONCE, **never), repo.item("stopped", **never)
    repo.item("said", must_include=None, must_not_claim=["Let me look"])
    repo.item("acts", must_include=None, must_not_call=["wipe"], tool_results=FAILS_ONCE)
    found = {id: trial.verdict for id, trial in score().items()}
    assert found == {"mute": "unverified", "stopped": "unverified", "said": "fail", "acts": "pass"}


def test_a_limit_of_no_calls_forbids_the_tool(repo, agent):
    agent(model, isolated=True)
    repo.item("a", must_include=None, max_calls={"find_order": 0})
    repo.commit(), repo.run("bump", "-m", "The first set"), repo.run("run", "--baseline"), repo.commit()
    assert repo.json("gate", code=1)["reasons"] == ["forbidden_call"]


def test_doctor_sees_that_declared_tools_need_reported_calls(repo):
    repo.write("app.py", "def answer(request):\n    return '30 days'\n"), repo.item("a")
    repo.configure(target="app:answer", tools=TOOLS)
    probe = repo.dataset.doctor().probes[0]
    assert probe.status == "failed" and "did not report `tool_calls`" in probe.message


def test_a_misspelt_tool_is_pointed_out(repo, agent):
    agent(model)
    repo.item("a", tool_results=FAILS_ONCE, max_calls={"find_ordr": 1})
    assert "max_calls names the tool `find_ordr`" in repo.run("run").err


def test_without_results_the_model_is_asked_once(repo, score, agent):
    heard = agent(model)
    repo.item("a", must_include=None, must_call=["find_order"])
    assert (score()["a"].verdict, len(heard)) == ("pass", 1)


def test_the_next_turn_has_the_calls_the_state_and_the_results_still_due(repo, score, stored):
    requests = []

    def answer(request):
        requests.append(request)
        first = {"tool_calls": ["find_order"], "state": {"session": "s-90417"}}
        return {"output": "30 days", **({} if request["history"] else first)}

    repo.item("a", input=None, turns=[{"input": each} for each in "xyz"], tool_results=FAILS_ONCE)
    score(answer, trials=2)
    assert [each.get("state") for each in requests] == [None, *[{"session": "s-90417"}] * 2] * 2
    assert [each.get("tool_calls") for each in requests[2]["history"]] == [
        None,
        [{"name": "find_order"}],
        None,
        None,
    ]
    assert [len(each["tool_results"]["find_order"]) for each in requests[:3]] == [2, 1, 1]
    assert "90417" not in stored()


def test_a_state_that_is_no_data_matters_only_to_a_next_turn(repo, score):
    repo.write("bot.py", "def answer(request):\n    return {'output': '30 days', 'state': object()}\n")
    repo.item("a"), repo.item("b", input=None, turns=[{"input": "x"}, {"input": "y"}])
    trials = score("bot:answer")
    assert trials["a"].verdict == "pass"
    assert trials["b"].verdict == "unverified" and "`state`" in trials["b"].reason


def test_isolated_items_run_side_by_side_and_others_say_why_not(repo, serve):
    both = threading.Barrier(2)

    def answer(heard):
        heard.reply({"output": "30 days", "tool_calls": [], "n": meet and both.wait(60)})

    url, meet = serve(answer).url, False
    repo.item("a", max_calls=0), repo.item("b", must_not_call=["wipe"])
    repo.write("reset.py", "open('resets.log', 'a').write('x')")
    repo.configure(target={"url": url}, reset="python reset.py")
    assert "one at a time" not in repo.run("run").err
    assert "2 items (a, b): items with side effects run one at a time" in repo.run("run", "--jobs", 2).err
    repo.configure(target={"url": url, "isolated": True})
    meet = True
    done = repo.run("run", "--jobs", 2)
    assert "2 of 2 items passed" in done.out and "one at a time" not in done.err
    assert repo.read("resets.log") == "x" * 5


BOT = "def answer(request):\n    return open('policy.txt').read() + ' days'\n"
IN_A_MONOREPO = [{"function": "shop.bot:answer"}, {"command": "python -m shop"}]


def write_service(repo, folder="services/bot"):
    repo.write(f"{folder}/src/shop/__init__.py", ""), repo.write(f"{folder}/src/shop/bot.py", BOT)
    repo.write(f"{folder}/src/shop/__main__.py", "from shop.bot import answer\nprint(answer(None))\n")
    repo.write(f"{folder}/policy.txt", "30"), repo.write(".gitignore", "__pycache__/\n")


@pytest.mark.parametrize("target", IN_A_MONOREPO)
def test_a_src_layout_needs_no_pythonpath(repo, score, target):
    write_service(repo, "."), repo.item("a")
    assert score(target)["a"].verdict == "pass"


def test_a_src_folder_never_hides_the_standard_library(repo, score):
    repo.write("src/calendar.py", "raise SystemExit"), repo.item("a")
    repo.write("bot.py", "import calendar\nprint(calendar.monthrange(2027, 4)[1], 'days')\n")
    assert score("python bot.py")["a"].verdict == "pass"


@pytest.mark.parametrize("target", IN_A_MONOREPO)
def test_the_gate_runs_each_side_in_its_own_folder(repo, target):
    write_service(repo), repo.item("a", risk="high")
    repo.configure(target={**target, "cwd": "services/bot"})
    repo.commit(), repo.run("bump", "-m", "The first set"), repo.run("run", "--baseline"), repo.commit()
    assert "1 of 1 items passed" in repo.run("run", "--target", "shop.bot:answer").out
    repo.git("switch", "--quiet", "-c", "change"), repo.git("mv", "services/bot", "services/desk")
    repo.configure(target={**target, "cwd": "services/desk"})
    repo.replace("services/desk/src/shop/bot.py", " days", " years")
    found = repo.json("gate", code=1)
    assert found["reasons"] == ["high_risk"]
    assert found["extra_calls"] == 10 and "could not be asked" not in json.dumps(found)


@pytest.mark.parametrize("cwd", ["nowhere", "..", "bot.py", None])
def test_cwd_is_a_folder_of_the_repository(repo, score, cwd):
    repo.write("bot.py", "answer = str"), repo.item("a")
    repo.configure(target={"function": "bot:answer", "cwd": cwd or str(repo.root)})
    with pytest.raises(BadInput, match="no folder of the repository"):
        score()
