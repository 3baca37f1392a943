"""Trying things out: the set-up, the system, and criteria on what it answered."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import goldengit
from goldengit.api.base import Base
from goldengit.model.items.fields import ITEM_SCHEMA, Fields
from goldengit.model.items.item import Item

if TYPE_CHECKING:
    from goldengit.evaluation.targets import Target
    from goldengit.model.reply import Reply


class Trying(Base):
    def doctor(
        self,
        *,
        target: "Target | None" = None,
        timeout: float | None = None,
        notify: "Callable[[goldengit.Probe], object]" = lambda probe: None,
    ) -> "goldengit.Diagnosis":
        """Call the target, the judge, and each verifier, scorer and remote once. Nothing is changed or saved.

        No item that is held out or has side effects is sent. `notify` is told each result as it comes.

            for probe in dataset.doctor().failed:
                print(probe.part, probe.message, probe.fix)
        """
        from goldengit.evaluation.doctor.doctor import doctor
        from goldengit.evaluation.runs.options import RunOptions

        return doctor(self._work_tree, RunOptions(target, timeout=timeout), notify)

    def chat(self) -> "goldengit.Chat":
        """Begin a conversation with the target in dataset.yaml.

        with dataset.chat() as chat:
            print(chat.say("Can I get a refund?")["output"])
        """
        from goldengit.evaluation.runs.chat import Chat

        return Chat(self.workspace)

    def past_results(self, item: Item) -> "list[goldengit.PastResult]":
        """An open item's result in each of the last 20 runs that has one, newest first."""
        from goldengit.evaluation.runs.item_results import results_of

        return results_of(self.workspace, item)

    def preview(self, fields: Fields, replies: "Sequence[Reply]") -> "goldengit.Trial":
        """How an item with these fields would grade a reply to each turn. Only rules are applied.

        dataset.preview({"input": "Refund?", "must_include": ["30 days"]}, [{"output": "In 30 days"}])
        """
        from goldengit.evaluation.grading.preview import preview

        accepted = ITEM_SCHEMA.accept({"id": "new", "status": "draft", "author": "new", **fields})
        return preview(self.workspace, Item(accepted), replies)
