"""A team brings its spreadsheet, and keeps the dataset in step with it."""

import json

import pytest

from goldengit.model.errors import BadInput, Refused

SET = "question,answer,team\nWhy?,Because,red\nHow?,Slowly,blue\nWhen?,Soon,red\n"


def items(repo):
    return repo.workspace.snapshot().items


def approve_all(repo):
    repo.dataset.review(*items(repo), approve=True, by="ms")


def ids(found):
    return [item.id for item in found]


def test_a_spreadsheet_becomes_drafts_and_the_summary_says_what_is_left_to_do(repo):
    repo.write("set.csv", "Question,Answer,Team\n返品できますか,00420,Łódź\nHow?,,\n")
    repo.git("add", "set.csv")
    assert "Nothing was written" in repo.run("import", "set.csv", "--dry-run").out
    assert not items(repo)

    said = repo.run("import", "set.csv", "--set", "risk=high", env={"LC_ALL": "C"}).out
    for part in (
        "2 added",
        "<-  Question",
        "1 draft without criteria",
        "1 item will need a model judge",
        "leak",
    ):
        assert part in said
    assert "返品できますか" in repo.read(repo.path_of("ans-0001"))
    wanted = {"reference": "00420", "risk": "high", "status": "draft", "metadata": {"Team": "Łódź"}}
    assert wanted.items() <= repo.fields("ans-0001").items()

    repo.configure(held_out={"ignore": ["*.csv"]})
    assert repo.json("import", "set.csv")["source"] is None
    assert repo.json("import", "-", stdin='{"input": "Piped?"}')["added"] == ["ans-0003"]


def test_every_bad_row_is_named_and_nothing_is_written(repo):
    rows = ["input,risk,must_match", "a,high", "b,urgent", "c,low,x,y", "d,low,(", "e,low"]
    repo.write("set.csv", "\n".join(rows))
    said = repo.run("import", "set.csv", code=2).err
    assert [line[:10] for line in said.splitlines() if line.startswith("set")] == [
        f"set.csv:{n}:" for n in "345"
    ]
    assert not items(repo)


@pytest.mark.parametrize("sync", [False, True])
def test_importing_again_shuffled_or_padded_changes_nothing(repo, take, sync):
    rows = ["Same?,Yes,red", "Same?,No,red", "Same?,No,blue", "Same?,No,blue", '"Two\nlines",A,red']
    assert len(take("\n".join(["question,answer,team", *rows])).added) == 5
    approve_all(repo)
    before = {id: item.source for id, item in items(repo).items()}
    again = "\n ".join(["question,answer,team", *reversed(rows)]).replace("\n", "\r\n")
    assert len(take(again, sync=sync).unchanged) == 5
    assert {id: item.source for id, item in items(repo).items()} == before


def test_of_two_rows_with_one_input_only_the_changed_one_is_redefined(repo, take):
    take("question,answer\nSame?,Yes\nSame?,No")
    done = take("question,answer\nSame?,No\nSame?,Maybe", sync=True)
    assert ((done.redefined), (done.unchanged)) == (["ans-0001"], ["ans-0002"])


def test_without_sync_a_changed_row_stops_the_import(repo, take):
    take(SET)
    with pytest.raises(Refused, match=r"(?s)set.csv:3: ans-0002 differs in reference.*--update"):
        take(SET.replace("Slowly", "Fast") + "Who?,Me\n")
    assert len(items(repo)) == 3
    assert repo.fields("ans-0002")["reference"] == "Slowly"


def test_sync_changes_only_what_the_file_speaks_of(repo, take):
    take(SET)
    for id in ("ans-0001", "ans-0002"):
        repo.replace(repo.path_of(id), "metadata:\n", "must_include: [so]  # by hand\nmetadata:\n  mine: 1\n")
    approve_all(repo)
    repo.item("held", held_out=True)
    repo.item("draft", status="draft")

    done = take("question,answer,team\nWhy?,Because,green\nHow?,Fast,blue\nWho?,Me,\n", sync=True)

    assert (done.spared) == ["draft", "held"]
    statuses = [items(repo)[f"ans-000{n}"].status for n in (1, 2, 3, 4)]
    assert statuses == ["active", "draft", "retired", "draft"]
    assert repo.fields("ans-0001")["metadata"] == {"mine": 1, "team": "green"}
    assert "must_include: [so]  # by hand" in repo.read(repo.path_of("ans-0002"))
    assert len(repo.fields("ans-0002")["reviews"]) == 1


def test_sync_keeps_a_criterion_that_was_added_to_a_turn(repo, take):
    take('{"id": "c", "turns": ["Hi", "Bye"]}', "set.jsonl")
    repo.replace(repo.path_of("c"), "- input: Hi\n", "- input: Hi\n  rubric: Greets\n")
    take('{"id": "c", "turns": ["Hi", "So long"]}', "set.jsonl", sync=True)
    assert repo.fields("c")["turns"] == [{"input": "Hi", "rubric": "Greets"}, {"input": "So long"}]


def test_a_row_does_not_revive_a_retired_item(repo, take):
    take(SET)
    repo.dataset.retire("ans-0001")
    done = take(SET.replace("Because", "Since"), sync=True)
    assert ((done.not_revived), done.written) == (["ans-0001"], [])


def test_an_empty_cell_does_not_open_a_held_out_item(repo, take):
    take("input,held_out\nWhy?,yes")
    take("input,held_out\nWhy?,", sync=True)
    assert items(repo)["ans-0001"].held_out


def test_sync_retires_what_is_gone_or_marked_retired_but_an_empty_file_is_refused(repo, take):
    take(SET)
    approve_all(repo)
    with pytest.raises(BadInput, match="no rows"):
        take("question,answer\n", sync=True)
    assert len(take("question,answer\nOther?,No", sync=True, dry_run=True).retired) == 3
    done = take("question,status\nWhy?,active\nHow?,retired", sync=True, yes=True)
    assert ((done.unchanged), (done.retired)) == (["ans-0001"], ["ans-0002", "ans-0003"])


def test_a_status_in_the_teams_own_words_is_kept_and_gives_a_draft(repo, take):
    rows = ["a,x,ms,2026-09-09,active", "b,x,,,Draft", "c,x,ms,2026-09-09,Needs work"]
    added = take("\n".join(["input,reference,reviewer,reviewed,status", *rows])).added
    added = [items(repo)[id] for id in added]
    assert [item.status for item in added] == ["active", "draft", "draft"]
    assert added[2].fields["metadata"] == {"status": "Needs work"}


def test_one_column_may_hold_sentences_with_commas_but_no_unnamed_second_column(fields_of):
    asked = ["How long, roughly?", "Kostet es 3,50?"]
    for content, name in (("\n".join(["Question", *asked]), "a.csv"), (json.dumps(asked), "a.json")):
        assert fields_of(content, name) == [{"input": each} for each in asked]
    with pytest.raises(BadInput, match="2 cells under 1 header"):
        fields_of("Question\nHow long?,5 days")


def test_a_row_finds_its_item_in_either_unicode_form(take):
    take("question,answer\nCaf\u00e9?,Oui")
    assert take("question,answer\nCafe\u0301?,Oui").unchanged == ["ans-0001"]


def test_only_a_valid_review_is_kept(repo, take):
    done = take(
        "id,input,reference,author,reviewer,reviewed,status\n"
        "good,a,x,rk,ms,9 Sep 2026,active\nown,b,x,rk,RK,2026-09-09,active\nundated,c,x,rk,ms,,active\n"
        "bare,d,,rk,ms,2026-09-09,active\nblank,e,x,rk,ms,2026-09-09,\nsilver,f,x,model:m,ms,2026-09-09,active"
    )
    assert ids(repo.workspace.snapshot().active) == ["good"]
    assert set(done.unapproved) == {"own", "undated", "bare", "silver"}
    [id] = take("input,reference,reviewer,reviewed,status\ng,x,ms,2026-09-09,rejected").added
    assert items(repo)[id].status == "draft"


def test_an_old_review_in_the_file_never_approves_new_content(repo, take):
    content = "id,input,reference,author,reviewer,reviewed\na,Why?,Because,rk,ms,2026-09-09"
    assert take(content).added == ["a"] and items(repo)["a"].status == "active"
    for _ in range(2):
        take(content.replace("Because", "Since"), sync=True)
        assert items(repo)["a"].status == "draft"


def test_files_beside_the_source_are_attached_and_never_replace_another(repo, take, tmp_path):
    repo.write("in/files/a.pdf", b"first")
    repo.write("../secret", b"secret")
    (repo.root / "in/files/link.pdf").symlink_to(tmp_path / "secret")
    content = "id,input,reference\na,files/a.pdf,1\nb,files/link.pdf,2\n"
    assert take(content, "in/set.csv", dry_run=True).attached == ["files/a.pdf"]
    assert not (repo.root / ".dvc/cache").exists()
    take(content, "in/set.csv")
    assert (bool(items(repo)["a"].files), items(repo)["b"].files) == (True, {})

    repo.write("in/files/a.pdf", b"second")
    assert take(content, "in/set.csv", sync=True).redefined == ["a"]
    item = items(repo)["a"]
    assert (repo.folder / item.fields["input"]).read_bytes() == b"second"
    assert (repo.folder / "files/a.pdf").read_bytes() == b"first"
    assert not take(content, "in/set.csv", sync=True).written


def test_a_column_of_risk_levels_is_pointed_out_until_the_risk_is_given(repo):
    repo.write("set.csv", "question,Priority,Team,Blank\nWhy?,High,red,\nHow?,Medium,blue,\n")
    said = repo.run("import", "set.csv", "--dry-run").out
    assert '--map "risk=Priority"' in said
    assert said.count("risk=") == 1
    assert "risk=" not in repo.run("import", "set.csv", "--dry-run", "--set", "risk=low").out
    assert "risk=" not in repo.run("import", "set.csv", "--map", "risk=Priority").out
    assert repo.fields("ans-0001")["risk"] == "high"


@pytest.mark.parametrize(
    ("column", "flags"), [("Docs", ["--map", "relevant_sources=Docs"]), ("relevant_sources", [])]
)
def test_sources_without_grades_are_one_error_whose_fix_works(repo, column, flags):
    repo.write("set.csv", f'question,{column}\nWhy?,returns\nHow?,"[refunds, tax]"\nWhen?,\n')
    said = repo.run("import", "set.csv", *flags, code=2).err
    assert said.count("needs a grade") == 1
    assert f'--map "expected_sources={column}"' in said
    repo.run("import", "set.csv", "--map", f"expected_sources={column}")
    assert repo.fields("rag-0002")["expected_sources"] == ["refunds", "tax"]
