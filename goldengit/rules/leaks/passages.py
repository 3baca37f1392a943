"""The passages of an item that would be a leak, and which of their wording is only a template."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import Any, NamedTuple

from goldengit.model.items.fields import is_attachment
from goldengit.model.items.item import Item, as_text
from goldengit.model.parsing.yaml_reader import walk
from goldengit.rules.leaks.normalise import length_in_words, tokens, trigrams

FEWEST_WORDS = 4
"""Anything shorter is a greeting."""
FEWEST_WORDS_SECONDARY = 6
"""The same for a turn or value that is not the item's longest, such as "Yes, please go ahead"."""
FEWEST_WORDS_IN_PASSING = 6
"""Fewer, such as "It does not work", turn up by chance inside longer sentences."""
MOST_SHARERS = 2
"""Wording that more questions than this share is a template."""


class Passage(NamedTuple):
    item: str
    question: int
    """Equal for items that send the same, which count as one when wording is shared."""
    text: str
    tokens: tuple[str, ...]
    words: float
    is_all: bool
    """Whether the item sends nothing else."""
    is_open: bool

    @property
    def must_stand_alone(self) -> bool:
        """A held-out item gets no benefit of the doubt. Nor does a script that has no blanks to count."""
        return (
            self.is_open and len(self.text.split()) >= FEWEST_WORDS and self.words < FEWEST_WORDS_IN_PASSING
        )

    @property
    def wording(self) -> set[int]:
        """Its trigrams, and a number for the passage as a whole."""
        return {hash(self.tokens), *trigrams(self.tokens)}


def passages(items: Iterable[Item]) -> list[Passage]:
    """Each item's whole input, and each turn or JSON string that is long enough to recognise."""
    return [passage for item in items for passage in _passages(item)]


def _passages(item: Item) -> Iterator[Passage]:
    inputs = [value for value in item.inputs if not is_attachment(value)]
    is_plain = len(inputs) == 1 and isinstance(inputs[0], str)
    # Without its outer brackets, a JSON value is also found in YAML or among other keys.
    text = inputs[0] if is_plain else "\n".join(as_text(value).strip("{}[]") for value in inputs)
    whole = tuple(tokens(text))
    question = hash((whole, *sorted(item.files.values())))
    parts = [] if is_plain else _parts(item, question, inputs)
    words = length_in_words(text, whole) if is_plain else sum(part.words for part in parts)
    if words >= FEWEST_WORDS and len(whole) >= FEWEST_WORDS:
        yield Passage(item.id, question, text, whole, words, not item.files, not item.held_out)
    for rank, part in enumerate(sorted(parts, key=lambda part: -part.words)):
        if part.words >= (FEWEST_WORDS_SECONDARY if rank else FEWEST_WORDS):
            yield part


def _parts(item: Item, question: int, inputs: list[Any]) -> list[Passage]:
    texts = (as_text(value) for _, value in walk(inputs) if not isinstance(value, dict | list))
    split = ((text, tuple(tokens(text))) for text in texts)
    return [
        Passage(item.id, question, text, each, length_in_words(text, each), False, not item.held_out)
        for text, each in split
    ]


Sharers = Callable[[Sequence[Passage]], Counter[int]]
"""For each piece of the passages' wording, the number of questions that have it among some other items."""


def nobody(passages: Sequence[Passage]) -> Counter[int]:
    return Counter()


def sharers(wording: Set[int], among: Iterable[Passage]) -> Counter[int]:
    """For each piece of the wording, the number of different questions that have it."""
    by_question: defaultdict[int, list[Passage]] = defaultdict(list)
    for passage in among:
        by_question[passage.question].append(passage)
    return Counter(
        piece
        for group in by_question.values()
        for piece in {piece for passage in group for piece in passage.wording & wording}
    )


def reclassified(
    kept: Sequence[Passage], removed: Sequence[Passage], added: Sequence[Passage], elsewhere: Sharers
) -> list[Passage]:
    """The kept passages whose wording starts or stops being a template as others are removed and added."""
    wording = {piece for passage in (*removed, *added) for piece in passage.wording}
    near = [passage for passage in kept if not wording.isdisjoint(trigrams(passage.tokens))]
    others = elsewhere([*removed, *added])
    before, after = (sharers(wording, (*near, *side)) + others for side in (removed, added))
    turned = {piece for piece in wording if (before[piece] > MOST_SHARERS) != (after[piece] > MOST_SHARERS)}
    return [passage for passage in near if not turned.isdisjoint(passage.wording)]
