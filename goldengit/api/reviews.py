"""Reviewing items."""

import os
from collections.abc import Sequence
from pathlib import Path

import goldengit
from goldengit.api.base import Base, checked_ids
from goldengit.model.errors import BadInput
from goldengit.storage.git.trees import WorkTree


class Reviews(Base):
    def review_queue(
        self, *ids: str | Sequence[str], due: bool = False, adjudicate: bool = False, by: str | None = None
    ) -> "goldengit.ReviewQueue":
        """The items that `by` may review now, without what earlier reviewers said.

        These are the named items, or else all that await review. With `due` they are those whose review is
        old, and with `adjudicate` the disputed ones.
        """
        from goldengit.dataset.review.decisions import queue

        snapshot = self._around(named) if (named := checked_ids(ids)) else self.snapshot
        return queue(self._work_tree, snapshot, named, self.person(by), due, adjudicate)

    def review(
        self,
        *ids: str | Sequence[str],
        approve: bool = False,
        reject: bool = False,
        all: bool = False,
        due: bool = False,
        note: str | None = None,
        adjudicate: bool = False,
        by: str | None = None,
        saw: str | None = None,
    ) -> "goldengit.Reviewed":
        """Approve or reject the named items, or with `all` or `due` those of `review_queue`.

        `saw` is the fingerprint that the reviewer was shown. If the item has changed since, it is refused.

            dataset.review("ans-0001", approve=True, by="ms")
        """
        from goldengit.dataset.review import decisions

        if bool(approve) == bool(reject):
            raise BadInput("a review either approves or rejects")
        if bool(named := checked_ids(ids)) == (all or due):
            raise BadInput("a review is either of named items, or of all that wait or are due")
        decision = decisions.ReviewDecision(self.person(by), approve, note, adjudicate, saw)
        with self._changing(named) if named else self._work_tree.changing() as snapshot:
            queue = decisions.queue(self.workspace, snapshot, named, decision.by, due, adjudicate)
            if queue.refused and not queue.items:
                raise queue.refused
            items = [decisions.decided(snapshot, snapshot.items[item.id], decision) for item in queue.items]
            return decisions.save(self.workspace, snapshot, items, queue.refused, queue.notices)

    def undo_review(self, reviewed: "goldengit.Reviewed") -> None:
        """Take back the verdicts that `review` returned, unless one of their items has changed since."""
        from goldengit.dataset.review.decisions import undo

        undo(self._work_tree, reviewed)

    def guidelines(self) -> str:
        """The team's guidelines for reviewers: GUIDELINES.md beside dataset.yaml, or else empty text."""
        files = WorkTree(self.workspace.repo).read([f"{self.workspace.folder}/GUIDELINES.md"], 100_000)
        return "".join(content.decode("utf-8-sig", "replace") for _, content in files)

    def review_sheet(
        self,
        file: str | os.PathLike[str],
        *,
        adjudicate: bool = False,
        encoding: str | None = None,
        by: str | None = None,
    ) -> "goldengit.Reviewed":
        """Log the verdicts of a filled-in review sheet. `by` signs the rows that name no reviewer.

        Rows that a rule refuses are left out, and are the `problems` of the result's `refused`.
        """
        from goldengit.dataset.review.sheet import apply

        return apply(self._work_tree, Path(file).read_bytes(), str(file), by, adjudicate, encoding)
