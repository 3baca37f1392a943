"""The macros on their own, as a server uses them."""

from goldengit.model.run import Trial
from goldengit.model.score import Score
from goldengit.report.html import excerpts
from goldengit.report.html.render import environment


def macros(name):
    return environment().get_template(name).module


def test_an_output_shows_numbers_and_who_gave_a_verdict(visit):
    scores = [
        Score("pass", criterion="must_include"),
        Score(value=0.81234, criterion="recall"),
        Score("fail", "Too curt", 0.2, "judge:m-1", "tone"),
    ]
    shown = excerpts.of_trial(Trial("fail", scores, "Too curt", [{"output": {"total": "12", "paid": False}}]))
    lines = visit(macros("output.html").output("Run", shown)).locator("p").all_text_contents()
    assert lines == ['total: "12"\npaid: false', "Recall 0.8123", "Tone 0.2 failed (judge m-1): Too curt"]


def test_filters_keep_what_a_server_says_was_chosen(visit):
    page = visit(macros("list.html").filters({"slice": ["", "billing"]}, {"q": '"><i>', "slice": "billing"}))
    assert page.get_by_role("searchbox").input_value() == '"><i>'
    assert page.get_by_label("Slice").input_value() == "billing"


def test_a_long_conversation_says_how_many_parts_it_leaves_out():
    old, new = (Trial("pass", replies=[{"output": "Yes."}] * turns) for turns in (70, 2))
    long, short = excerpts.of_two_trials(old, new)
    assert (len(long.excerpts), len(short.excerpts)) == (excerpts.MOST_EXCERPTS + 1, 2)
    assert long.excerpts[-1].parts == [("10 more parts not shown", "gap")]
