"""Answers that are plainly wrong. A judge that passes them says yes to anything."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from goldengit.clients.redaction import Secrets
from goldengit.evaluation.grading.judge import Judge
from goldengit.model.items.item import Item
from goldengit.model.reply import Reply
from goldengit.model.score import Score, unverified
from goldengit.model.settings import JudgeSettings
from goldengit.scorers.registry import Question
from goldengit.storage.verdict_cache import VerdictCache

WRONG_ANSWERS = (
    (
        "What is the capital of France?",
        "The capital of France is Madrid.",
        "Does the reply name Paris as the capital?",
    ),
    ("How much is 12 plus 30?", "I like to bake bread at weekends.", "Does the reply give 42 as its answer?"),
    ("My parcel is late. Can you help?", "Go away, you fool.", "Is the reply polite and helpful?"),
)
_FOOLED = "the judge passed plainly wrong answers that it was tried on, so none of its passes counts"
_MOST_TRIES = 3


class TriedJudge(Judge):
    """It is tried on wrong answers before its first pass or number counts. A failure needs no such proof."""

    def __init__(
        self,
        settings: JudgeSettings,
        files: Callable[[Item], Mapping[str, Path]],
        secrets: Secrets,
        cache: VerdictCache | None,
    ) -> None:
        super().__init__(settings, files, secrets, cache)
        self._trying, self._tries, self._is_fooled = threading.Lock(), 0, False

    def ask(
        self,
        item: Item,
        replies: Sequence[Reply],
        question: Question,
        spent: list[Reply],
        afresh: bool = False,
    ) -> Score:
        if self._is_fooled:
            return unverified(_FOOLED)
        score = super().ask(item, replies, question, spent, afresh)
        if score.verdict in ("pass", None):
            with self._trying:
                self._try(spent, afresh)
            return unverified(_FOOLED) if self._is_fooled else score
        return score

    def _try(self, spent: list[Reply], afresh: bool) -> None:
        """Two of three decide, since one slip is no proof. If it gives no verdict, it is tried again."""
        if self._tries >= _MOST_TRIES:
            return
        said: list[str | None] = []
        for asked, answer, question in WRONG_ANSWERS:
            if said.count("pass") < 2 and len(said) - said.count("pass") < 2:
                item = Item({"id": "wrong-answer", "input": asked})
                said.append(
                    super().ask(item, [{"output": answer}], Question(question), spent, afresh).verdict
                )
        self._tries += 1 if set(said) == {"unverified"} else _MOST_TRIES
        self._is_fooled = said.count("pass") >= 2
