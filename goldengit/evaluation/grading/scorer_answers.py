"""What a user's scorer returned, as scores."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from goldengit.model.score import Score, unverified
from goldengit.model.settings import ScorerSettings
from goldengit.model.words import shown

MOST_SCORES, LONGEST_NAME = 100, 100
LARGEST = 1e100
"""Sums of squares must still be numbers."""

_OF_A_SCORE = {field.name for field in fields(Score)}


def scores_in(answer: Any) -> dict[str, Score]:
    """By key; a single score has the empty one."""
    if not isinstance(answer, Mapping) or _is_one(answer):
        return {"": _score(answer)}
    if not 0 < len(answer) <= MOST_SCORES or not all(0 < len(key) <= LONGEST_NAME for key in answer):
        return {
            "": unverified(
                f"it must give 1 to {MOST_SCORES} scores, with names of 1 to {LONGEST_NAME} characters"
            )
        }
    return {key: _score(value) for key, value in answer.items()}


def bounded(score: Score, scorer: ScorerSettings) -> Score:
    """With `min` or `max`, a number passes or fails. A scorer's own failure stands."""
    if score.value is None or score.verdict in ("fail", "unverified") or not scorer.is_check:
        return score
    if scorer.min is not None and score.value < scorer.min:
        why = f"{score.value:.4g}, needs at least {scorer.min:g}"
    elif scorer.max is not None and score.value > scorer.max:
        why = f"{score.value:.4g}, allows at most {scorer.max:g}"
    else:
        return replace(score, verdict="pass")
    return replace(score, verdict="fail", reason="; ".join(filter(None, (why, score.reason))))


def _is_one(answer: Mapping[str, Any]) -> bool:
    return answer.keys() <= _OF_A_SCORE and not answer.keys().isdisjoint(("value", "verdict"))


def _score(answer: Any) -> Score:
    said = answer if isinstance(answer, Mapping) and _is_one(answer) else {"value": answer}
    verdict: Any = said.get("verdict")
    value, reason = said.get("value"), str(said.get("reason") or "")
    if verdict == "unverified":
        return unverified(reason or "it could not tell")
    if verdict not in (None, "pass", "fail"):
        return unverified(f"its verdict is {shown(verdict)}, and not pass or fail; give a number as `value`")
    if isinstance(value, bool):
        verdict = verdict or ("pass" if value else "fail")
    elif value is None and verdict:
        value = verdict == "pass"
    with suppress(OverflowError):
        if isinstance(value, int | float) and math.isfinite(value) and abs(value) < LARGEST:
            return Score(verdict, reason, float(value))
    return unverified(f"it returned {shown(value)}, which is no finite number, boolean or Score")
