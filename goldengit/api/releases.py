"""Checking, releasing and sharing a dataset."""

import os
from collections.abc import Sequence

import goldengit
from goldengit.api.base import Base
from goldengit.model.errors import BadInput
from goldengit.model.releases.version import LEVELS, BumpLevel
from goldengit.model.words import some


class Releases(Base):
    def check(
        self,
        *,
        staged: bool = False,
        since: str | None = None,
        against: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
        paraphrases: bool = False,
        model: str | None = None,
    ) -> "goldengit.CheckResult":
        """`goldengit.check` for this dataset alone, with the same options."""
        root = self._work_tree.repo.root
        return goldengit.check(
            self.name,
            staged=staged,
            since=since,
            against=against,
            paraphrases=paraphrases,
            model=model,
            path=root,
        )

    def bump(
        self,
        level: BumpLevel | None = None,
        *,
        message: str | None = None,
        dry_run: bool = False,
        redo: bool = False,
        by: str | None = None,
    ) -> "goldengit.NewRelease":
        """Release a version: check, write the record and changelog, commit, and tag.

        The level is computed; a higher one may be given, and a lower one is refused. `redo` replaces a
        release that has not reached the release branch.

            print(dataset.bump("minor", message="Cover the new refund window").version)
        """
        from goldengit.dataset.releases import bump

        if level not in (None, *LEVELS):
            raise BadInput(f"there is no level {level}", f"the levels are {some(LEVELS)}")
        if dry_run:
            return bump.plan(self._work_tree, level, redo).result
        return bump.bump(self._work_tree, level, message, self.person(by), redo)

    def tag(self) -> "goldengit.NewTags":
        """Tag each release that has reached the release branch without a tag, as after a squash merge."""
        from goldengit.dataset.releases import tags

        return tags.tag(self._work_tree)

    def push(self, *, repair: bool = False) -> "goldengit.Transfer":
        """`goldengit.push` for the whole repository that holds this dataset."""
        return goldengit.push(repair=repair, path=self._work_tree.repo.root)

    def pull(self) -> "goldengit.Transfer":
        """`goldengit.pull` for the whole repository that holds this dataset."""
        return goldengit.pull(path=self.workspace.repo.root)
