"""The base: what the release branch does now, asked in a temporary work tree."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from fixtures.gating import BOT, ids

HIGH = {"ans-0000": {"risk": "high"}}


@pytest.fixture
def mended(bot):
    """The baseline has 80%, a merged fix has taken main to 100%, and a branch has begun."""

    def mended(items=50, **settings):
        bot.begin(items, ids(items // 5), **settings)
        bot.answers()
        bot.merge()
        bot.branch()
        return bot

    return mended


def test_a_branch_that_undoes_a_merged_fix_is_blocked_and_the_base_is_asked_once(mended):
    bot = mended()
    assert bot.gate(verdict="pass")["extra_calls"] == 0
    bot.answers(ids(10))
    found = bot.gate(verdict="blocked")
    assert (found["lost"], found["reasons"]) == (ids(10), ["drop"])
    assert [(each["role"], each["verdict"]) for each in found["references"]] == [
        ("baseline", "pass"),
        ("base", "blocked"),
    ]
    assert bot.calls("old") == ids(50)
    assert "10 items broke against the base" in bot.run("gate", "--html", "../gate.html", code=1).out
    assert bot.calls("old") == []
    assert not bot.git("worktree", "list").out.splitlines()[1:]


def test_gains_since_the_baseline_do_not_pay_for_thirty_other_items(mended):
    bot = mended(100)
    bot.answers(ids(20, 50))
    assert bot.gate(verdict="blocked")["lost"] == ids(20, 50)


@pytest.mark.parametrize("system_moved", [True, False])
def test_items_added_since_the_baseline_are_guarded_by_the_base(bot, system_moved):
    bot.begin(60)
    for id in ids(60, 66):
        bot.item(id)
    if system_moved:
        bot.write("notes.md", "A change")
    bot.merge()
    bot.branch()
    bot.answers(ids(60, 66))
    assert bot.gate(verdict="blocked")["blocked_by"] == {"drop": ids(60, 66)}


def test_retiring_an_item_that_only_the_base_has_is_no_way_out(bot):
    bot.begin(20)
    bot.item("ans-0020", risk="high")
    bot.merge()
    bot.branch()
    bot.answers(["ans-0020"])
    bot.item("ans-0020", risk="high", status="retired")
    assert "goldengit accept ans-0020" in bot.gate(verdict="inconclusive")["said"]


def test_the_base_is_asked_only_what_can_alter_the_verdict(bot):
    bot.begin(50, ids(3), HIGH)
    bot.write("notes.md", "A change")
    bot.merge()
    bot.branch()
    bot.write("notes.md", "Another")
    found = bot.gate(verdict="pass")
    assert (bot.calls("old"), found["failing_high_risk"]) == (["ans-0000"] * 3, ["ans-0000"])


def test_what_broke_on_main_is_named_as_such(bot):
    bot.begin(20, special=HIGH)
    bot.answers(["ans-0000"])
    bot.merge()
    bot.branch()
    bot.write("notes.md", "A change")
    assert "ans-0000 broke before this branch" in bot.gate(verdict="blocked")["said"]


def test_what_broke_outside_git_is_not_flaky(bot):
    bot.replace(
        "bot.py", "    assert said", "    said = os.environ.get(request['id'], said)\n    assert said"
    )
    bot.begin(20, special=HIGH)
    found = bot.gate(verdict="inconclusive", env={"ans-0000": "never"})
    assert (found["flaky"], found["extra_calls"]) == ([], 20)
    assert "broke before this branch" in found["doubts"][0]["cause"]


def as_package(bot, folder, target):
    (bot.root / "bot.py").unlink()
    bot.write(f"{folder}/shop/__init__.py", "")
    bot.write(f"{folder}/shop/bot.py", BOT.replace('(HERE / "answers.json")', 'pathlib.Path("answers.json")'))
    bot.write("main.py", "import json, sys, shop.bot\nprint(shop.bot.answer(json.load(sys.stdin)))\n")
    bot.begin(10, ["ans-0000"], HIGH, target=target)
    bot.answers()
    bot.merge()
    bot.branch()
    bot.replace(
        f"{folder}/shop/bot.py",
        "    assert said",
        "    said = 'no' if request['id'] == 'ans-0000' else said\n    assert said",
    )


@pytest.mark.parametrize("target", ["shop.bot:answer", f"{sys.executable} main.py"])
def test_an_editable_install_does_not_lend_the_base_the_candidates_code(bot, tmp_path, monkeypatch, target):
    site = tmp_path / "site-packages"
    site.mkdir()
    (site / "shop").symlink_to(bot.root / "libs/shop")
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=":")
    as_package(bot, "libs", target)
    assert bot.gate(verdict="blocked")["blocked_by"] == {"high_risk": ["ans-0000"]}


def test_a_base_that_reads_the_candidates_files_is_no_evidence(bot, mended):
    bot.replace("bot.py", '(HERE / "answers.json")', f"pathlib.Path({str(bot.root / 'answers.json')!r})")
    mended().run("run", "--name", "on-main")
    bot.answers(ids(10))
    assert "reads answers.json from this branch" in bot.gate(verdict="inconclusive")["doubts"][0]["cause"]
    assert bot.gate("--base-run", "on-main", verdict="blocked")["references"][1]["text"] == "the run on-main"


def test_a_named_run_that_lacks_the_failing_items_is_no_evidence(mended):
    bot = mended()
    bot.run("run", "--name", "part", "--id", "ans-0020")
    bot.answers(ids(10))
    assert "against the base" in bot.gate("--base-run", "part", verdict="inconclusive")["doubts"][0]["cause"]


def test_the_base_gets_the_ignored_settings(bot, mended):
    bot.write(".env", "MODE=on\n")
    bot.replace(
        "bot.py", "    assert said", "    said = said if os.path.exists('.env') else 'no'\n    assert said"
    )
    mended().answers(ids(10))
    bot.gate(verdict="blocked")


@pytest.mark.parametrize(
    ("needs", "cause"),
    [
        ("open('index/all.bin').close()", "needs index/all.bin"),
        ("said = said if os.path.exists('index') else 'no'", "passes nothing"),
    ],
)
def test_a_base_that_lacks_an_ignored_file_is_no_evidence(bot, mended, needs, cause):
    bot.write("index/all.bin", "Built from the code")
    bot.replace("bot.py", "    assert said", f"    {needs}\n    assert said")
    mended().answers(ids(10))
    assert cause in bot.gate(verdict="inconclusive")["doubts"][0]["cause"]


def test_a_branch_that_mends_a_base_which_cannot_start_passes_and_says_so(bot):
    bot.begin(20, ids(8))
    bot.write("bot.py", "import no_such_module\n")
    bot.merge()
    bot.branch()
    bot.write("bot.py", BOT + "\n")
    found = bot.gate(verdict="pass")
    assert found["references"][1]["verdict"] == "unknown"
    assert "no_such_module" in found["said"]


@pytest.fixture
def undone(bot):
    """The baseline fails a high-risk item, main mends it, and a branch breaks it again."""

    def undone(on_main=None, **settings):
        bot.begin(20, ["ans-0000"], HIGH, **settings)
        bot.answers(**on_main or {})
        bot.merge()
        bot.branch()
        bot.answers(["ans-0000"])
        return bot

    return undone


def test_one_miss_of_the_base_excuses_no_high_risk_item(undone):
    bot = undone({"ans_0000": ["never", *["30 days"] * 20]})
    for _ in ("asked", "cached"):
        assert [each["verdict"] for each in bot.gate(verdict="blocked")["references"]] == ["pass", "blocked"]


def test_a_pin_does_not_keep_the_base_from_being_asked(undone):
    undone().gate("--pin", "build=123", verdict="blocked")


def test_a_run_of_the_branch_cannot_stand_for_the_base(undone):
    bot = undone()
    bot.run("run", "--name", "mine")
    assert "this branch's code" in bot.gate("--base-run", "mine", verdict="inconclusive")["said"]


def test_a_base_that_cannot_start_excuses_no_high_risk_item(bot, undone):
    bot.replace("bot.py", "\nHERE", "\nassert 'goldengit-' not in __file__\nHERE")
    assert "cannot start" in undone().gate(verdict="inconclusive")["doubts"][0]["cause"]


def test_a_variable_that_names_the_repository_names_the_bases_work_tree(bot, undone, monkeypatch):
    monkeypatch.setenv("APP_HOME", str(bot.root))
    bot.replace("bot.py", '(HERE / "answers.json")', 'pathlib.Path(os.environ["APP_HOME"], "answers.json")')
    undone().gate(verdict="blocked")


def test_a_setting_that_may_be_generated_from_the_branch_is_not_lent_to_the_base(bot, undone):
    bot.write(".gitignore", "__pycache__/\nbuilt.json\n")
    bot.replace("bot.py", '"answers.json"', '"built.json"')
    bot.write("built.json", '{"ans-0000": "never"}')
    undone().write("built.json", bot.read("answers.json"))
    assert "needs built.json" in bot.gate(verdict="inconclusive")["doubts"][0]["cause"]


def test_the_base_gets_its_own_commit_of_a_submodule(bot):
    def answer(text):
        bot.write("prompts/answers.json", text)
        bot.git("add", "--all", cwd="prompts")
        bot.git("commit", "--quiet", "-m", "Answers", cwd="prompts")

    bot.git("init", "--quiet", "prompts")
    answer('{"ans-0000": "never"}')
    bot.git("submodule", "add", "--quiet", "./prompts", "prompts")
    bot.replace("bot.py", '"answers.json"', '"prompts/answers.json"')
    bot.begin(20, special=HIGH)
    answer("{}")
    bot.merge()
    bot.branch()
    answer('{"ans-0000": "no"}')
    bot.merge()
    bot.gate(verdict="blocked")


def test_a_baseline_from_a_squashed_branch_is_still_asked(bot):
    bot.begin(5)
    bot.branch("better")
    bot.write("notes.md", "A change")
    bot.merge()
    bot.run("run", "--baseline")
    bot.merge()
    bot.git("switch", "--quiet", "main")
    bot.git("merge", "--squash", "better")
    bot.merge()
    bot.write("notes.md", "Another")
    bot.merge()
    ci = bot.clone("ci", "--single-branch")
    ci.git("switch", "--quiet", "--create", "change")
    ci.write("answers.json", json.dumps(dict.fromkeys(ids(2), "never")))
    found = ci.json("gate", code=1)
    assert (found["reasons"], len(found["references"])) == (["max_drop"], 1)


class Service(BaseHTTPRequestHandler):
    def do_POST(self):
        id = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["id"]
        self.server.asked.append(self.path)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"never" if id in self.server.wrong[self.path] else b"30 days")

    def log_message(self, *args):
        pass


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        server.url, server.wrong, server.asked = f"http://127.0.0.1:{server.server_port}", {}, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_url_is_held_against_a_named_base_or_the_newest_kept_run(bot, service):
    service.wrong = {"/new": ids(10), "/main": []}
    bot.begin(50, target=f"{service.url}/new")
    assert "cannot be asked" in bot.gate(verdict="pass")["references"][1]["text"]
    assert set(service.asked) == {"/new"}
    bot.gate("--base-target", f"{service.url}/main", verdict="blocked")
    service.wrong["/new"] = []
    bot.run("run", "--name", "nightly", "--keep")
    bot.merge()
    bot.branch()
    service.wrong["/new"] = ids(10)
    assert "the kept run nightly" in bot.gate(verdict="blocked")["references"][1]["text"]


def test_where_only_the_candidate_can_be_asked_a_flip_blocks_and_a_large_drop_is_open(bot, service):
    service.wrong = {"/": []}
    bot.begin(20, special=HIGH, target=f"{service.url}/")
    service.wrong["/"] = ["ans-0000"]
    assert bot.gate(verdict="blocked")["reasons"] == ["high_risk"]
    service.wrong["/"] = ids(1, 5)
    assert "could not be run again" in bot.gate(verdict="inconclusive")["doubts"][0]["cause"]


@pytest.mark.parametrize("reset", [True, False])
def test_items_with_side_effects_are_asked_again_only_with_a_reset(bot, reset):
    bot.answers(ans_0000=["30 days"])
    special = {"ans-0000": {"risk": "high", "type": "agent_action"}}
    bot.begin(20, special=special, **{"reset": f"{sys.executable} -c pass"} if reset else {})
    bot.branch()
    bot.answers(ans_0000=["never", *["30 days"] * 20])
    found = bot.gate(verdict="pass" if reset else "blocked")
    assert bool(found["extra_calls"]) == bool(bot.calls("old")) == reset


def test_the_items_of_an_incident_hold_up_no_branch_that_did_not_break_them(bot):
    bot.answers(["ans-0020", "ans-0021"], ans_0023="crash")
    bot.begin(10)
    bot.branch()
    bot.item("ans-0023")
    bot.merge()
    bot.gate(verdict="pass")
    (bot.root / bot.path_of("ans-0023")).unlink()
    for id in ids(20, 23):
        bot.item(id, risk="high")
    bot.merge()
    assert "on one that changes only items" in bot.gate(verdict="inconclusive")["said"]
    bot.git("branch", "--force", "main")
    bot.write("notes.md", "Another change")
    bot.merge()
    bot.gate(verdict="pass")
    bot.answers(ids(20, 23))
    assert bot.gate(verdict="blocked")["blocked_by"]["high_risk"] == ["ans-0022"]


def test_the_bases_cached_verdicts_are_not_those_of_another_model(bot, serve):
    judge = {"model": "j-1", "passes": ["30 days"]}

    def answer(heard):
        said = (
            "yes"
            if any(
                f'"reply": "{each}"' in str(heard.body["messages"][-1]["content"]) for each in judge["passes"]
            )
            else "no"
        )
        heard.reply(
            {"model": judge["model"], "choices": [{"message": {"content": f'{{"answer": "{said}"}}'}}]}
        )

    judged = {id: {"must_include": None, "rubric": "Kind"} for id in ids(16)}
    bot.begin(16, ids(8), judged, judge={"base_url": serve(answer).url, "model": "j"})
    bot.answers(**dict.fromkeys(ids(8), "fine"))
    bot.merge()
    bot.branch()
    bot.answers(**dict.fromkeys(ids(8), "poor"))
    bot.gate(verdict="pass")
    judge.update(model="j-2", passes=["30 days", "fine"])
    bot.answers(**dict.fromkeys(ids(8), "awful"))
    assert bot.gate(verdict="blocked")["references"][-1]["role"] == "base"
