"""The words that differ between two texts."""

from hypothesis import given
from hypothesis import strategies as st

from goldengit.report.html.differences import MOST_TOKENS, side_by_side

TEXTS = st.lists(st.sampled_from(["a", "bb", "é", "返", " ", "\n", "."]), max_size=200).map("".join)


def marked(old, new, room=1_000):
    return [[text for text, kind in side if kind == "differs"] for side in side_by_side(old, new, room)]


def test_whole_words_are_marked_and_neighbours_are_one_change():
    old, new = "You can return it within thirty days.", "You can return it after sixty days."
    assert marked(old, new) == [["within thirty"], ["after sixty"]]
    assert marked("आप इसे तीस दिन में लौटाएँ", "आप इसे तीन दिन में लौटाएँ") == [["तीस"], ["तीन"]]
    assert marked("三十日以内に返品できます", "六十日以内に返品できます") == [["三"], ["六"]]


def test_texts_with_little_in_common_are_left_unmarked():
    assert marked("You have a month to send it back.", "Please ask a colleague of mine.") == [[], []]


def test_a_difference_at_the_end_of_one_endless_word_stays_in_view():
    old, new = side_by_side("x" * 9_000 + "1", "x" * 9_000 + "2", 100)
    assert (old[-1].text[-1], new[-1].text[-1]) == ("1", "2")


def test_past_the_limit_the_first_and_last_difference_stay_in_view():
    middle = " word" * MOST_TOKENS
    (first, last), _ = marked(f"Start old{middle} older end", f"Start new{middle} newer end")
    assert first.startswith("old")
    assert last.endswith("older")


@given(TEXTS, TEXTS, st.integers(32, 500))
def test_a_text_is_whole_if_it_fits_and_within_its_room_if_not(old, new, room):
    for text, side in zip((old, new), side_by_side(old, new, room), strict=True):
        shown = "".join(part.text for part in side if part.kind != "gap")
        assert len(shown) <= room
        assert shown == text or (max(len(old), len(new)) > room and "gap" in {part.kind for part in side})
