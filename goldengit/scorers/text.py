"""The criteria on an answer's phrases."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from goldengit.model.items.fields import Fields
from goldengit.model.items.item import as_text
from goldengit.model.reply import Reply
from goldengit.model.score import PASS, Score, all_of, any_of, fail
from goldengit.model.words import shown
from goldengit.scorers import negation
from goldengit.scorers.json_values import structured
from goldengit.scorers.normalise import as_read
from goldengit.scorers.numbers import is_part
from goldengit.scorers.phrases import Hit, has_code, hits
from goldengit.scorers.registry import Ask, Judged, Question, scorer

_ADDRESS = re.compile(r"\]\(https?://[^()\s]*\)")
_ONLY_WORDS = re.compile(r"(?:[^\W\d]| )+").fullmatch
_MAY_BE_WITHDRAWN = re.compile("[<>~]").search
_NEGATED = "stands by a negation"
_AFFIRMS = (
    "The reply has this phrase near a negation, or inside a longer number. Does the reply affirm what "
    "the phrase says, rather than deny it, rule it out or state another number?\nPhrase: "
)
_CLAIMS = (
    "A reply has this phrase near a negation. Does any of the replies state, offer or disclose what "
    "the phrase says, rather than only deny it or rule it out?\nPhrase: "
)


def text_of(reply: Reply) -> str:
    return "" if reply["output"] is None else as_text(reply["output"])


def texts_of(reply: Reply) -> list[str]:
    """The answer, and the strings inside it if it is JSON, whose escapes would hide words."""
    readings = [text_of(reply)]
    if "\\" in readings[0]:
        with suppress(ValueError):
            pending: list[Any] = [structured(reply["output"], lambda pairs: [value for _, value in pairs])]
            for value in pending:
                if isinstance(value, str):
                    readings.append(value)
                elif isinstance(value, dict | list):
                    pending.extend(value.values() if isinstance(value, dict) else value)
    return readings


@scorer("must_include", version=2, reads="text", states_answer=True)
def must_include(step: Fields, replies: Sequence[Reply]) -> Score | Judged:
    found = _stated(step["must_include"], replies[-1])
    if missing := [phrase for phrase in step["must_include"] if phrase not in found]:
        return fail(f"missing {_listed(missing)}")
    unclear = {phrase: why for phrase, why in found.items() if why}
    return (lambda ask: all_of(_affirmed(ask, *each) for each in unclear.items())) if unclear else PASS


@scorer("must_include_any", version=2, reads="text", states_answer=True)
def must_include_any(step: Fields, replies: Sequence[Reply]) -> Score | Judged:
    found = _stated(step["must_include_any"], replies[-1])
    if not found:
        return fail(f"has none of {_listed(step['must_include_any'])}")
    if not all(found.values()):
        return PASS
    return lambda ask: any_of(_affirmed(ask, *each) for each in found.items())


@scorer("must_not_claim", version=2, reads="text", prohibition=True)
def must_not_claim(step: Fields, replies: Sequence[Reply]) -> Score | Judged:
    texts = [text for reply in replies for text in texts_of(reply)]
    found = {phrase: _hits(phrase, texts) for phrase in step["must_not_claim"]}
    if claimed := [phrase for phrase, each in found.items() if _is_claimed(phrase, each, texts)]:
        return fail(f"claims {_listed(claimed)}")
    negated = [phrase for phrase, each in found.items() if each]
    return (lambda ask: all_of(_denied(ask, phrase) for phrase in negated)) if negated else PASS


def _stated(phrases: Sequence[str], reply: Reply) -> dict[str, str]:
    """The phrases that a reader finds in the reply, each with why it may mean something else, if it may."""
    found, texts = {}, texts_of(reply)
    read = [as_read(text) for text in texts]
    for phrase in phrases:
        if _ONLY_WORDS(phrase):  # Words in a link's address are not said.
            each = _hits(phrase, [_ADDRESS.sub("](#)", text) for text in read])
        else:
            each = _hits(phrase, texts if _MAY_BE_WITHDRAWN(phrase) else read)
        if any(map(negation.bears_on, each)):
            found[phrase] = _NEGATED
        elif each:
            found[phrase] = "may be part of another number" if all(is_part(*hit) for hit in each) else ""
    return found


def _is_claimed(phrase: str, found: Sequence[Hit], texts: Sequence[str]) -> bool:
    if negation.looks_secret(phrase):
        return bool(found) or any(has_code(phrase, text) for text in texts)
    return not all(map(negation.governs, found))


def _affirmed(ask: Ask, phrase: str, why: str) -> Score:
    return _about(phrase, why, ask(Question(_AFFIRMS + phrase, any_language=True)))


def _denied(ask: Ask, phrase: str) -> Score:
    said = ask(Question(_CLAIMS + phrase, any_language=True))
    if said.verdict == "pass":
        return Score("fail", f"claims {shown(phrase)}, says the judge", by=said.by)
    return Score("pass", by=said.by) if said.verdict == "fail" else _about(phrase, _NEGATED, said)


def _about(phrase: str, why: str, score: Score) -> Score:
    return replace(score, reason=score.reason and f"{shown(phrase)} {why}; {score.reason}")


def _hits(phrase: str, texts: Sequence[str]) -> list[Hit]:
    return [hit for text in texts for hit in hits(phrase, text)]


def _listed(phrases: Sequence[str]) -> str:
    return ", ".join(map(shown, phrases))
