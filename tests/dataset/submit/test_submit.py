"""Sending items to a branch from a work tree in which an engineer is at work, and what follows the merge."""

import pytest

from goldengit import Refused

ONE, TWO = "ans-0001", "ans-0002"


@pytest.fixture
def shared(released):
    released.write("app.py", "one\n")
    released.commit()
    released.publish()
    return released


def add(clone, question="Can I return a lamp that was on sale?"):
    item = clone.dataset.add(input=question, must_include=["30 days"], by="ms")
    clone.dataset.review(item.id, approve=True, by="jo")
    return item.id


def state(clone):
    """All that an engineer would notice."""
    asked = (
        "symbolic-ref HEAD",
        "rev-parse HEAD",
        "ls-files --stage",
        "status --porcelain",
        "diff",
        "stash list",
    )
    return [clone.git(*each.split()).out for each in (*asked, "worktree list")]


def pending(clone):
    return {each.item.id: each.change for each in clone.dataset.pending().items}


def merge(clone, branch, how, name="host"):
    """As the git host would."""
    host = clone.clone(name)
    if how == "squash":
        host.git("merge", "--squash", f"origin/{branch}")
        host.commit()
    else:
        host.git("merge", "--no-ff", "--no-edit", f"origin/{branch}")
    host.git("push", "--quiet", "origin", "main", f":{branch}")
    return host


def test_only_the_named_items_go_and_the_engineers_work_stays(shared):
    shared.write("private.py", "not pushed\n")
    shared.commit()
    shared.write("app.py", "staged\n")
    shared.git("add", "app.py")
    shared.write("app.py", "not staged\n")
    shared.configure(owner="half an idea")
    shared.dataset.edit(TWO, notes="The engineer's")
    id = add(shared)
    before = state(shared)

    done = shared.dataset.submit(
        [id], message="Cover sales", by="ms", co_authors=["jo", "ms"], addresses={"ms": "ms@example.com"}
    )

    assert (done.pushed, state(shared)) == (True, before)
    other = shared.clone("other", "--branch", done.branch)
    log = other.git(
        "log", "--format=%an <%ae>|%cn|%s|%(trailers:valueonly)", "--name-only", "origin/main.."
    ).out
    assert log.split("\n") == [
        "ms <ms@example.com>|rk|Cover sales|jo <nobody@goldengit.invalid>",
        "",
        "",
        shared.path_of(id),
        "",
    ]
    assert other.findings("--since", "origin/main") == []
    now = shared.dataset.pending()
    assert (pending(shared), now.waiting, now.pushed, shared.dataset.next_version()) == (
        {TWO: "edited"},
        [id],
        True,
        "1.1.0",
    )


@pytest.mark.parametrize("file", [".git/hooks/pre-commit.local", "untracked-hooks/pre-commit"])
def test_the_teams_own_hook_runs_and_may_refuse(shared, file):
    shared.git("config", "core.hooksPath", file.rpartition("/")[0])
    hook = shared.write(file, "#!/bin/sh\ngit diff --cached --name-only\nexit 1\n")
    hook.chmod(0o755)
    id = add(shared)
    before = state(shared)
    with pytest.raises(Refused, match=f"{id}.yaml"):
        shared.dataset.submit([id])
    assert (state(shared), pending(shared)) == (before, {id: "added"})
    assert shared.git("branch", "--all", "--list", "*goldengit*").out == ""


def test_the_rules_hold_in_a_clone_without_the_hook(shared):
    question = "How long does the courier wait at the door before taking a parcel back?"
    shared.write("prompt.txt", f"Example: {question}\n")
    shared.commit()
    shared.git("push", "--quiet")
    (shared.root / ".git/hooks/pre-commit").unlink()
    done = shared.dataset.submit([id := add(shared, question)])
    assert (done.branch, [(f.rule, f.item, f.path) for f in done.findings]) == (
        None,
        [("leak", id, "prompt.txt")],
    )


def test_what_changed_after_it_was_shown_is_not_sent(shared):
    id = add(shared)
    saw = {each.item.id: each.digest for each in shared.dataset.pending().items}
    shared.dataset.edit(id, must_include=["60 days"])
    with pytest.raises(Refused, match="meanwhile"):
        shared.dataset.submit(saw)


@pytest.mark.parametrize("how", ["merge", "squash"])
def test_changes_join_one_branch_until_it_is_merged_and_pulled(shared, how):
    id = shared.dataset.add(input="Do you ship to Norway?", must_include=["5 days"], by="ms").id
    first = shared.dataset.submit([id])
    shared.dataset.review(id, approve=True, by="jo")
    shared.dataset.retire(ONE, reason="Closed")
    assert pending(shared) == {ONE: "retired", id: "reviewed"}
    assert shared.dataset.submit([id, ONE]).branch == first.branch

    host = merge(shared, first.branch, how)
    host.run("bump", "-m", "Norway")
    host.run("push")
    now = shared.dataset.pending(fetch=True)
    assert (now.items, now.branch, now.merged) == ([], None, [ONE, id])
    assert shared.dataset.status().next.command == "goldengit pull --commits"

    # This work tree has not pulled, so it lacks the release's `added_in`. The new branch must not lose that.
    shared.dataset.edit(id, notes="Asked often")
    second = shared.dataset.submit([id])
    assert second.branch != first.branch
    sent = shared.git("show", f"origin/{second.branch}:{shared.path_of(id)}").out
    assert "added_in: 1.1.0" in sent and "Asked often" in sent

    shared.dataset.edit(ONE, notes="Not sent yet")
    shared.write("app.py", "staged\n")
    shared.git("add", "app.py")
    shared.run("pull", "--commits")
    assert shared.git("rev-parse", "HEAD").out == host.git("rev-parse", "HEAD").out
    assert shared.fields(ONE).items() >= {"notes": "Not sent yet", "retired_in": "1.1.0"}.items()
    now = shared.dataset.pending()
    assert (pending(shared), now.waiting, now.merged) == ({ONE: "edited"}, [id], [])

    merge(shared, second.branch, how, "host-again")
    shared.run("pull", "--commits")
    assert shared.git("status", "--porcelain").out.splitlines() == ["M  app.py", f" M {shared.path_of(ONE)}"]
    assert shared.dataset.pending().branch is None


def test_an_engineer_may_also_clean_up_with_git_alone(shared):
    merge(shared, shared.dataset.submit([id := add(shared)]).branch, "squash")
    shared.git("stash", "--include-untracked")
    shared.git("pull", "--quiet")
    now = shared.dataset.pending()
    assert (now.items, now.branch, now.merged, shared.fields(id)["status"]) == ([], None, [], "active")


def test_an_item_that_the_team_changed_meanwhile_is_not_overwritten(shared):
    other = shared.clone("other")
    other.dataset.edit(ONE, risk="high")
    other.commit()
    other.git("push", "--quiet")
    shared.dataset.edit(ONE, risk="low")
    assert [(each.rule, each.item) for each in shared.dataset.submit([ONE]).findings] == [("conflict", ONE)]
    before = state(shared)
    assert "in different ways" in shared.run("pull", "--commits", code=1).err
    assert state(shared) == before


def test_a_pull_that_git_refuses_puts_everything_back(shared):
    host = merge(shared, shared.dataset.submit([add(shared)]).branch, "merge")
    host.write("app.py", "theirs\n")
    host.commit()
    host.git("push", "--quiet")
    shared.write("app.py", "mine\n")
    before = state(shared)
    assert "app.py" in shared.run("pull", "--commits", code=2).err
    assert state(shared) == before


def test_a_commit_that_someone_added_to_the_branch_stays(shared):
    branch = shared.dataset.submit([add(shared)]).branch
    other = shared.clone("other", "--branch", branch)
    other.write("app.py", "fixed\n")
    other.commit()
    other.git("push", "--quiet")
    shared.dataset.edit(ONE, notes="Later")
    assert shared.dataset.submit([ONE]).pushed
    assert shared.git("show", f"origin/{branch}:app.py").out == "fixed\n"


def test_a_branch_that_someone_has_checked_out_does_not_move(shared):
    branch = shared.dataset.submit([id := add(shared)]).branch
    shared.git("worktree", "add", "--quiet", "../look", branch)
    tip = shared.git("rev-parse", branch).out
    shared.dataset.edit(ONE, notes="Later")
    assert shared.dataset.submit([ONE]).branch != branch
    assert (shared.git("rev-parse", branch).out, shared.dataset.pending().waiting) == (tip, [ONE, id])


def test_the_items_of_a_deleted_branch_are_pending_again(shared):
    shared.git("branch", "-D", shared.dataset.submit([id := add(shared)]).branch)
    assert pending(shared) == {id: "added"}


def test_the_items_of_a_branch_that_the_team_closed_are_pending_again(shared):
    branch = shared.dataset.submit([id := add(shared)]).branch
    shared.clone("other").git("push", "--quiet", "origin", f":{branch}")
    assert shared.dataset.pending(fetch=True).branch is None
    assert pending(shared) == {id: "added"}


def test_a_correction_made_before_the_merge_stands(shared):
    branch = shared.dataset.submit([id := add(shared)]).branch
    other = shared.clone("other", "--branch", branch)
    other.dataset.edit(id, must_include=["60 days"])
    other.commit()
    other.git("push", "--quiet")
    merge(shared, branch, "squash")
    shared.run("pull", "--commits")
    assert (shared.fields(id)["must_include"], pending(shared)) == (["60 days"], {})


def test_a_commit_that_cannot_be_pushed_is_kept_for_the_next_try(shared):
    origin = shared.root.parent / "origin.git"
    away = origin.rename(origin.with_name("away"))
    done = shared.dataset.submit([add(shared)])
    assert done.not_pushed and not shared.dataset.pending().pushed
    away.rename(origin)
    assert shared.dataset.submit().pushed and shared.dataset.pending().pushed


def test_an_attachments_bytes_reach_the_remote_before_its_pointer(shared):
    shared.dataset.attach(ONE, shared.write("../label.txt", "Parcel 7"))
    done = shared.dataset.submit([ONE])
    assert "no shared storage" in done.not_pushed.message
    assert shared.git("ls-remote", "origin", done.branch).out == ""
    shared.add_dvc_remote()
    assert shared.dataset.submit().pushed
    other = shared.clone("other", "--branch", done.branch)
    other.add_dvc_remote()
    assert other.dataset.attachment(other.dataset.show(ONE).item, "files/label.txt") == b"Parcel 7"


def test_without_a_remote_the_branch_is_merged_here(released):
    done = released.dataset.submit([add(released)])
    assert (done.pushed, done.not_pushed) == (False, None)
    released.run("pull", "--commits")
    assert released.git("status", "--porcelain").out == ""
    assert released.git("rev-parse", "HEAD").out == released.git("rev-parse", done.branch).out


def test_a_dataset_that_was_never_committed_is_left_to_an_engineer(repo):
    with pytest.raises(Refused, match="not on main yet"):
        repo.dataset.submit([add(repo)])


def test_a_pull_merges_past_an_unpushed_commit_and_keeps_unsent_and_staged_work(shared):
    shared.write("private.py", "not pushed\n")
    shared.commit()
    merge(shared, shared.dataset.submit([id := add(shared)]).branch, "squash")
    shared.dataset.edit(id, notes="Not sent yet")
    shared.write("app.py", "staged\n")
    shared.git("add", "app.py")
    shared.run("pull", "--commits")
    assert shared.git("status", "--porcelain").out.splitlines() == ["M  app.py", f" M {shared.path_of(id)}"]
    assert (shared.fields(id)["notes"], pending(shared)) == ("Not sent yet", {id: "edited"})
    assert shared.read("private.py") == "not pushed\n"


def test_commits_that_conflict_change_nothing_and_the_advice_works(shared):
    host = merge(shared, shared.dataset.submit([id := add(shared)]).branch, "squash")
    host.write("app.py", "theirs\n")
    host.commit()
    host.git("push", "--quiet")
    shared.write("app.py", "mine\n")
    shared.git("commit", "--quiet", "-m", "Mine", "app.py")
    shared.dataset.edit(id, notes="Not sent yet")
    before = state(shared)
    with pytest.raises(Refused, match=r"app\.py: commits made here conflict") as refusal:
        shared.dataset.catch_up()
    assert state(shared) == before
    first, second = (command.split()[1:] for command in refusal.value.fix.command.split("&&"))
    shared.git(*first)
    shared.git(*second, "-X", "ours", "--no-edit")
    shared.git("-C", "../merging", "push", "--quiet", "origin", "HEAD:main")
    shared.dataset.catch_up()
    assert pending(shared) == {id: "edited"}


@pytest.mark.parametrize("deleted", [True, False])
@pytest.mark.parametrize("is_new", [True, False])
def test_a_squash_with_a_correction_counts_as_merged(shared, is_new, deleted):
    id = add(shared) if is_new else ONE
    shared.dataset.edit(id, must_include=["typo"], by="jo")
    branch = shared.dataset.submit([id]).branch
    host = shared.clone("host")
    host.git("merge", "--squash", f"origin/{branch}")
    host.write(host.path_of(id), host.read(host.path_of(id)).replace("typo", "fixed"))
    host.commit()
    host.git("push", "--quiet", "origin", "main", *[f":{branch}"] * deleted)
    now = shared.dataset.pending(fetch=True)
    assert (now.items, now.branch, now.merged) == ([], None, [id])
    shared.dataset.edit(id, notes="Later")
    assert shared.dataset.submit([id]).pushed
    shared.run("pull", "--commits")
    assert shared.fields(id).items() >= {"must_include": ["fixed"], "notes": "Later"}.items()


def test_what_was_sent_after_the_squash_began_is_pending_again(shared):
    branch = shared.dataset.submit([id := add(shared)]).branch
    host = shared.clone("host")
    host.git("merge", "--squash", f"origin/{branch}")
    host.commit()
    shared.dataset.edit(id, notes="Too late")
    shared.dataset.submit([id])
    host.git("push", "--quiet", "origin", "main", f":{branch}")
    shared.run("pull", "--commits")
    assert (shared.fields(id)["notes"], pending(shared)) == ("Too late", {id: "edited"})


@pytest.mark.parametrize("first", ["send", "pull"])
def test_an_unsent_item_gives_way_to_another_with_its_id(shared, first):
    other = shared.clone("other")
    taken = add(other, "Does the login work with our own provider?")
    other.commit()
    other.git("push", "--quiet")
    assert add(shared) == taken
    if first == "send":
        done = shared.dataset.submit([taken])
        assert done.pushed and done.renumbered == {taken: done.ids[0]}
        id = done.ids[0]
    said = shared.run("pull", "--commits").err
    if first == "pull":
        [id] = pending(shared)
        assert f"took the id {taken}, so the unsent one is now {id}" in said
    assert "login" in shared.fields(taken)["input"] and "lamp" in shared.fields(id)["input"]


def test_discarding_goes_back_to_what_was_committed_or_sent(shared):
    shared.dataset.attach(TWO, shared.write("../label.txt", "Parcel 7"))
    shared.commit()
    shared.git("push", "--quiet")
    shared.dataset.submit([sent := add(shared)])
    before = state(shared), shared.fields(sent)
    shared.dataset.edit(sent, notes="A mistake")
    shared.dataset.retire(ONE, reason="A mistake")
    shared.dataset.attach(TWO, shared.write("../label.txt", "Parcel 8"))
    new = add(shared, "Is this a mistake too?")
    shared.dataset.attach(new, shared.write("../other.txt", "Parcel 9"))
    with pytest.raises(Refused, match="meanwhile"):
        shared.dataset.discard({ONE: "an earlier digest"})
    shared.dataset.discard([sent, ONE, TWO, new])
    assert (state(shared), shared.fields(sent)) == before
    assert shared.read("datasets/support/files/label.txt") == "Parcel 7"


def test_changes_to_different_turns_are_combined(shared):
    id = shared.dataset.add(turns=[{"input": "Hello"}, {"input": "Order 7", "must_include": ["7"]}]).id
    shared.commit()
    shared.git("push", "--quiet")
    other = shared.clone("other")
    other.dataset.edit(id, turns=[{"input": "Hi"}, {"input": "Order 7", "must_include": ["7"]}])
    other.commit()
    other.git("push", "--quiet")
    shared.dataset.edit(id, turns=[{"input": "Hello"}, {"input": "Order 8", "must_include": ["8"]}])
    shared.run("pull", "--commits")
    assert [turn["input"] for turn in shared.fields(id)["turns"]] == ["Hi", "Order 8"]


def test_a_file_that_both_splits_send_is_a_warning_until_it_is_released(released):
    def with_file(question, name, **fields):
        id = released.dataset.add(input=question, must_include=["99"], by="ms", **fields).id
        released.dataset.attach(id, released.write(f"../{name}", "Total 99"), by="ms")
        released.dataset.review(id, approve=True, by="jo")
        return id

    secret = with_file("What is the total on this scan?", "scan.txt", held_out=True)
    released.commit()
    with_file("Which number does the paper give?", "copy.txt")
    warning = f"files/copy.txt is also a file of {secret}"
    assert warning in (done := released.run("check")).out + done.err
    released.git("add", "--all")
    assert warning in (done := released.git("commit", "-m", "Share")).out + done.err
    released.run("bump", "-m", "Share")
    with_file("How much was paid in the end?", "again.txt")
    assert "also a file" not in (done := released.run("check")).out + done.err
