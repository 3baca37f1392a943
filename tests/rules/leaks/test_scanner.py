"""What the scanner takes for a copy, and what it lets pass."""

import html
import json
import random
import textwrap
import tracemalloc
import unicodedata
from urllib.parse import quote

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from goldengit.model.items.item import Item
from goldengit.model.pointer import Pointer
from goldengit.rules.leaks import index
from goldengit.rules.leaks.near_duplicates import near_duplicates
from goldengit.rules.leaks.normalise import tokens
from goldengit.rules.leaks.passages import passages
from goldengit.rules.leaks.scanner import Wanted, scan

SHORT = 'Can’t Zoë "pause" my café plan?'
LONG = (
    "Our team of nine renewed the annual plan six weeks ago, but two people have left since then "
    "and we would like the unused seats refunded to the original card."
)
TEMPLATE = "Read the ticket below and answer in the tone of our style guide, citing the policy: {}. Be brief."
UNSPACED = [
    "我可以申请退款吗？",
    "注文をキャンセルできますか",
    "ฉันขอคืนเงินได้ไหมถ้าสินค้าเสียหาย",
    "주문을 지금 바로 취소할 수 있나요?",
]


def wanted(inputs):
    items = [
        each if isinstance(each, Item) else Item({"id": str(number), "input": each})
        for number, each in enumerate(inputs)
    ]
    everyone = passages(items)
    return Wanted(everyone, everyone, {})


def lines(inputs, content, piece=1 << 20):
    """The line of each copy, by the place of its input in the list."""
    data = content if isinstance(content, bytes) else content.encode()
    pieces = (data[start : start + piece] for start in range(0, len(data), piece))
    return {int(id): line for (id, _), line in scan([("file", pieces)], wanted(inputs)).copies.items()}


def wrapped(text, before, after=""):
    return "\n".join(f"{before}{line}{after}" for line in textwrap.wrap(text, 12, break_long_words=False))


DISGUISES = {
    "upper case": str.upper,
    "a URL": lambda text: f"GET /ask?q={quote(text)}",
    "a link's query": lambda text: f'<a href="/ask?q={quote(text)}">Try it</a>',
    "inline tags": lambda text: " ".join(f'<span class="word">{word}</span>' for word in text.split()),
    "spacing": lambda text: text.replace(" ", " \t\xa0"),
    "no punctuation": lambda text: text.replace('"', "").rstrip("?.？"),
    "straight apostrophe": lambda text: text.replace("’", "'"),
    "curly quotes": lambda text: text.replace('"', "”"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "full width": lambda text: text.translate({code: code + 0xFEE0 for code in range(33, 127)}),
    "zero width": "\u200b".join,
    "json": json.dumps,
    "json in json": lambda text: json.dumps(json.dumps(text.replace(" ", "\n"))),
    "chat": lambda text: json.dumps({"messages": [{"role": "user", "content": f"Hi\n{text}"}]}),
    "python": ascii,
    "yaml": lambda text: yaml.safe_dump({"q": text}, width=10, default_style='"').partition(":")[2],
    "yaml single quotes": lambda text: yaml.safe_dump(
        text.replace("’", "'"), default_style="'", allow_unicode=True
    ),
    "html": lambda text: html.escape(text).encode("ascii", "xmlcharrefreplace").decode(),
    "coloured log": lambda text: json.dumps(f"\x1b[1;32m{text}\x1b[0m"),
    "csv": lambda text: '7,"' + text.replace('"', '""') + '",x',
    "hash comment": lambda text: wrapped(text, "  # "),
    "slash comment": lambda text: wrapped(text, "// ", "\r"),
    "block comment": lambda text: wrapped(text, " * "),
    "quoted mail": lambda text: wrapped(text, "> > "),
    "adjacent literals": lambda text: wrapped(text, "    f'", " '"),
    "added literals": lambda text: wrapped(text, "  '", " ' +"),
    "continued lines": lambda text: wrapped(text, "", " \\"),
}


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("text", [SHORT, LONG, *UNSPACED])
def test_a_copy_is_found_on_its_line_in_any_disguise(text, disguise):
    assert lines([text], f"You are a support agent.\n\n{DISGUISES[disguise](text)}\nBe kind.") == {0: 3}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_any_unicode_encoding_is_read(encoding):
    assert lines([SHORT], f"Examples\r\n{SHORT}\r\n".encode(encoding)) == {0: 2}


def test_a_notebook_cell_is_read_across_its_lines():
    source = [f"{line}\n" for line in wrapped(SHORT, "# ").splitlines()]
    assert lines([SHORT], json.dumps({"cells": [{"source": source}]}, indent=1)) == {0: 5}


def test_a_stray_nul_hides_nothing_and_a_binary_file_is_noted():
    assert lines([SHORT], f"Examples\0\n{SHORT}") == {0: 2}
    assert scan([("a.gz", iter([b"\x1f\x8b\x08\x00\xff"]))], wanted([SHORT])).unread.keys() == {"a.gz"}


def test_a_near_copy_is_found_but_not_its_words_far_apart():
    assert lines([LONG], LONG.replace("nine", "twelve").replace("card", "account").replace("two ", "")) == {
        0: 1
    }
    words = LONG.split()
    scattered = (" ".join(words[start : start + 5]) + " filler" * 40 for start in range(0, len(words), 3))
    assert lines([LONG], "\n".join(scattered)) == {}


def test_one_phrase_many_times_is_no_near_copy():
    assert lines([LONG], "the annual plan " * 100) == {}


@pytest.mark.parametrize(
    "greeting",
    [
        "Hi",
        "Thank you!",
        "How are you?",
        "I don't know...",
        "ありがとうございます",
        "你好吗",
        "ขอบคุณมากครับ",
        "",
    ],
)
def test_a_greeting_is_no_evidence(greeting):
    assert lines([greeting, {"message": greeting}], json.dumps({"message": greeting})) == {}


GENERIC = "It does not work"
IN_PASSING = [
    "# It does not work on Windows.",
    "# We skip this because it does not work.",
    "If so, it does not work, and we give up.",
    'raise OSError("it does not work with pipes")',
]


@pytest.mark.parametrize("text", IN_PASSING)
def test_a_short_input_in_a_longer_sentence_counts_only_if_it_is_held_out(text):
    assert lines([GENERIC, {"ask": GENERIC}], f"import os\n{text}\n") == {}
    assert lines([Item({"id": "0", "input": GENERIC, "held_out": True})], f"import os\n{text}\n") == {0: 2}


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("text", [GENERIC, "Où est ma commande?", "No, it doesn’t. Why not?"])
def test_a_short_input_that_stands_alone_is_found(text, disguise):
    assert lines([text], f"{IN_PASSING[0]}\n\n{DISGUISES[disguise](text)}\nBe kind.") == {0: 3}


@pytest.mark.parametrize(
    "form",
    ["User: {}", "- {}", "1. {} -> escalate", "<q>{}</q>", "a\t{}\tb", "7,{},x", "| {} | no |", "('{}', 1)"],
)
def test_a_short_input_is_found_as_a_turn_a_string_or_a_cell(form):
    assert lines([GENERIC], form.format(GENERIC)) == {0: 1}


def test_a_question_and_six_words_count_inside_a_sentence():
    inputs = ["Where is my order?", "Will you refund my annual plan"]
    assert lines(inputs, "If asked where is my order? or will you refund my annual plan say no") == {
        0: 1,
        1: 1,
    }


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SHORT, "cp1252"),
        (UNSPACED[0], "gbk"),
        (UNSPACED[1], "shift_jis"),
        ("Где мой заказ сейчас?", "cp1251"),
    ],
)
def test_a_legacy_encoding_is_read(text, encoding):
    assert lines([text, LONG], f"question\r\n{text}\r\n{LONG}".encode(encoding)) == {0: 2, 1: 3}


def test_short_questions_that_start_alike_are_different():
    inputs = ["How do I reset my password?", "What is the best way to pay?", UNSPACED[1]]
    assert (
        lines(inputs, "How do I reset my router? What is the best way to cook? 予約をキャンセルできます")
        == {}
    )


def test_a_template_is_no_evidence_but_a_whole_copy_is():
    inputs = [TEMPLATE.format(topic) for topic in ("refunds", "shipping", "invoices", "seats")]
    assert lines(inputs, f"{TEMPLATE}\n{TEMPLATE.format('returns')}") == {}
    assert lines(inputs, f"{TEMPLATE}\n{wrapped(inputs[2], '# ')}") == {2: 2}


def test_an_items_own_part_is_found_without_its_template():
    inputs = [TEMPLATE.format(own) for own in ("Will you refund my annual plan", "shipping", "invoices")]
    assert lines(inputs, "Q: will you refund my annual plan?") == {0: 1}


def test_items_that_share_one_input_are_all_found():
    assert lines([LONG] * 5, LONG.replace("nine", "ten")) == dict.fromkeys(range(5), 1)
    assert lines([SHORT] * 5, SHORT) == dict.fromkeys(range(5), 1)


def test_one_instruction_for_many_attachments_is_a_template():
    items = [Item({"id": str(n), "input": LONG}, files={"files/a.pdf": f"{n:032}"}) for n in range(3)]
    assert lines(items, LONG) == {}


def test_inputs_of_brackets_are_told_apart():
    inputs = [f"Close the brackets: {each}" for each in ("( [ { } ]", "[ [ ( )", "{ ( [ ] )")]
    assert lines(inputs, "Close the brackets: ( ( [ ]\nClose the brackets: [ [ ( )") == {1: 2}


def test_a_turn_or_a_json_value_is_found_alone():
    talk = Item(
        {"id": "0", "turns": [{"input": "Hello"}, {"input": SHORT}, {"input": "Yes, please go ahead."}]}
    )
    form = {"city": "Porto", "nights": 3, "guests": ["Ana Sá", "Rui"], "budget": "low"}
    inputs = [talk, {"user": {"tier": "pro"}, "ask": LONG}, form]
    assert lines(inputs, "Yes, please go ahead.") == {}
    assert lines(inputs, f"{SHORT}\n{LONG}\n{json.dumps(form, indent=1)}") == {0: 1, 1: 2, 2: 4}


def test_a_system_prompt_in_every_input_is_a_template():
    inputs = [{"system": LONG, "user": f"Where is {thing} now?"} for thing in ("it", "mine", "that")]
    assert lines(inputs, LONG) == {}


@pytest.mark.parametrize("text", [SHORT, UNSPACED[0]])
@pytest.mark.parametrize("disguise", ["json", "adjacent literals", "yaml", "upper case"])
def test_a_copy_may_straddle_pieces(text, disguise):
    copy = DISGUISES[disguise](text)
    for shift in range(len(copy.encode())):
        assert lines([text], "filler\n" * 100 + f"{copy}\n" + "more " * 200, 700 + shift) == {0: 101}


def test_memory_is_flat_on_one_huge_line():
    def peak(pieces):
        line = iter([*[b"many plain words " * 2000] * pieces, LONG.encode()])
        tracemalloc.start()
        found = scan([("file", line)], wanted([LONG])).copies
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert found == {("0", "file"): 1}
        return most

    assert peak(200) < 2 * peak(5)


def test_an_attachment_is_found_by_hash():
    attachment = Pointer("5d41402abc4b2a76b9719d911017c592", 5)
    files = [("copy", iter([b"he", b"llo"])), ("other", iter([b"jello"])), ("longer", iter([b"hello", b"!"]))]
    assert scan(files, Wanted([], [], {attachment: ["ext-1"]})).attachments == [("ext-1", "copy")]


@given(st.text(st.characters(exclude_characters="\\", exclude_categories=["Cs", "Cc"])))
def test_escaping_never_changes_the_tokens(text):
    assert tokens(json.dumps(text)) == tokens(ascii(text)) == tokens(text)


def test_near_duplicates_are_paired_and_templates_are_not():
    texts = {f"t{number}": TEMPLATE.format(f"topic{number}") for number in range(30)}
    texts |= {"a": LONG, "b": LONG.upper(), "c": LONG.replace("nine", "ten"), "d": SHORT}
    assert [(first, second, similarity == 1) for first, second, similarity in near_duplicates(texts)] == [
        ("a", "b", True),
        ("a", "c", False),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_the_screen_for_large_text_changes_no_result(seed, monkeypatch):
    chance = random.Random(seed)
    words = [f"{stem}{end}" for stem in ("a", "international", "é", "中", "возврат") for end in "bcdefg"]
    inputs = [" ".join(chance.choices(words, k=chance.randint(4, 30))) for _ in range(40)]
    inputs += [TEMPLATE.format(word) for word in words[:5]]
    copies = [
        [w if chance.random() > 0.1 else "x" for w in text.split()] for text in chance.sample(inputs, 25)
    ]
    content = "\n".join(" ".join(chance.choices(words, k=99) + copy) for copy in copies)
    plain = lines(inputs, content, piece=9000)
    monkeypatch.setattr(index, "LARGE_BLOCK", 0)
    monkeypatch.setattr(index, "WORTH_SCREENING", 0)
    assert lines(inputs, content, piece=9000) == plain
    assert len(plain) > 5
