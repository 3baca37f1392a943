"""Sending changed items to a branch, without moving HEAD or touching the index."""

from collections.abc import Iterable, Mapping, Sequence

import goldengit
from goldengit.api.base import Base
from goldengit.model.releases.version import FIRST


class Submitting(Base):
    def pending(self, *, held_out: bool = False, fetch: bool = False) -> "goldengit.Pending":
        """The items and grades that are neither committed nor sent, and what became of the sent ones.

        `fetch` first asks the remote whether the branch was merged.
        """
        from goldengit.dataset.submit import ledger, pending, send

        if fetch:
            with ledger.locked(self._work_tree):
                send.refresh(self.workspace)
        return pending.pending(self._work_tree, held_out)

    def next_version(self) -> str | None:
        """What a release of the work tree would be; None if it would change nothing."""
        snapshot = self._work_tree.snapshot()
        level, last = snapshot.unreleased.level, snapshot.version
        return str(last.next(level) if last else FIRST) if level else None

    def submit(
        self,
        ids: Iterable[str] | Mapping[str, str] = (),
        *,
        grades: Iterable[str] = (),
        message: str = "",
        by: str | None = None,
        co_authors: Sequence[str] = (),
        addresses: Mapping[str, str] = {},
    ) -> "goldengit.Submitted":
        """Commit pending items to a branch, through the hooks, and push it if there is a remote.

        The branch starts from the release branch, and takes further commits until it is merged. Where `ids`
        maps each id to its pending `digest`, an item that has changed since is refused. `grades` are the
        paths of pending grades. With neither, it only pushes. `addresses` gives e-mail addresses by name.

            done = dataset.submit(["ans-0001"], message="Cover the new refund window")
            print(done.branch, done.findings)
        """
        from goldengit.dataset.submit.send import submit
        from goldengit.storage.git.branches import NO_ADDRESS

        repo = self._work_tree.repo
        known = {repo.config("user.name") or "": repo.config("user.email"), **addresses}
        names = dict.fromkeys(" ".join(name.split()) for name in (self.person(by), *co_authors))
        people = [(name, known.get(name) or NO_ADDRESS) for name in names]
        return submit(self.workspace, _seen(ids), list(grades), message, people)

    def discard(self, ids: Iterable[str] | Mapping[str, str]) -> None:
        """Put pending items back as they were last committed or sent. A new one is deleted.

        `ids` may map each id to its `digest`, as for `submit`.
        """
        from goldengit.dataset.submit.discard import discard

        discard(self._work_tree, _seen(ids))

    def catch_up(self) -> int:
        """As `git pull`, in a work tree that still has items that were sent and then merged.

        Changes that are not merged yet stay, and a new item whose id was taken meanwhile gets another.
        It returns the number of new commits.
        """
        from goldengit.dataset.submit.catch_up import catch_up

        return catch_up(self._work_tree)


def _seen(ids: Iterable[str] | Mapping[str, str]) -> Mapping[str, str | None]:
    return ids if isinstance(ids, Mapping) else dict.fromkeys([ids] if isinstance(ids, str) else ids)
