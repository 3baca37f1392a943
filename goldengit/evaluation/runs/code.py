"""The system's code: which files it is, their hash, and whether they change under a run."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from stat import S_ISDIR

from goldengit.model.items.fingerprint import digest
from goldengit.model.settings import Settings
from goldengit.model.tree import DATASETS
from goldengit.model.words import some
from goldengit.storage.git.repository import Repository
from goldengit.storage.git.trees import everything_in

is_curated = re.compile(
    rf"{DATASETS}/[^/]+/(?:(?:items|files|releases|runs|accepted|grades)/|(?:README|CHANGELOG)\.md$)"
).match
"""What curating and releasing write. Any other file may be part of the system, or may loosen the gate."""
_is_settings = re.compile(rf"{DATASETS}/[^/]+/(?:dataset\.yaml|\.gitignore|\.gitattributes)$").match
is_source = re.compile(
    r"(?i)\.(?:py|pyx|[cm]?[jt]sx?|sh|rb|go|rs|java|kt|cs|php|sql|j2|jinja2?|tmpl|prompty?)$"
    r"|prompt.*\.(?:md|txt|ya?ml|json)$"
).search
"""An untracked file of another kind is more likely something that the system or a person wrote out."""
_is_report = re.compile(
    rb'.{0,80}?<!-- goldengit report|\{"verdict": "\w+", "reasons"|(?:PASS|BLOCKED|INCONCLUSIVE)  ', re.DOTALL
).match
_REDIRECTS = (".json", ".log", ".md", ".out", ".txt")
_MOST_OTHERS, _MOST_BYTES = 1000, 50_000_000


def is_system(path: str) -> bool:
    return not (is_curated(path) or _is_settings(path) or is_bytecode(path))


def is_bytecode(path: str) -> bool:
    """Running a Python target writes these, which changes nothing about the system."""
    return "/__pycache__/" in f"/{path}"


def is_report(repo: Repository, path: str) -> bool:
    """Whether a comparison wrote the file, or is about to."""
    try:
        with open(repo.root / path, "rb") as file:
            start = file.read(200)
    except FileNotFoundError:
        blob = path.endswith((".md", ".html", ".xml")) and repo.ask(
            "rev-parse", "-q", "--verify", f"HEAD:{path}"
        )
        return bool(blob and _is_report(repo.blob(blob)))
    except OSError:
        return False
    return bool(_is_report(start)) if start else path.endswith(_REDIRECTS)


def hash_at(repo: Repository, commit: str, settings: Settings) -> str:
    """As `Code.hashes` would give it for a clean checkout."""
    return _hash({path: id for path, _, id in everything_in(repo, commit) if is_system(path)}, settings)


def same_files(one: Sequence[str], other: Sequence[str]) -> bool:
    return not {each.partition("-")[0] for each in one}.isdisjoint(each.partition("-")[0] for each in other)


def settings_hash(settings: Settings) -> str:
    """A chat target is offered the declared tools, so there they are part of the system too."""
    is_offered = settings.tools and isinstance(settings.target, Mapping) and "base_url" in settings.target
    keys = ("target", "profiles", "pins", *(["tools"] if is_offered else []))
    return digest([settings.values.get(key) for key in keys], 8)


class Code:
    """The work tree, as it was when this was made."""

    def __init__(self, repo: Repository) -> None:
        self._repo, self._branch, self.commit = repo, repo.branch(), repo.commit()
        entries = (record.partition("\t") for record in repo.records("ls-files", "-z", "--stage"))
        self._staged = {path: about.split()[1] for about, _, path in entries if is_system(path)}
        self.untracked = self._own(repo.records("ls-files", "-z", "--others", "--exclude-standard"))
        self._sources = list(filter(is_source, self.untracked))
        self._stamps = {path: self._stamp(path) for path in (*self._staged, *self._sources)}

    def hashes(self, settings: Settings) -> tuple[str, ...]:
        """With only the untracked files that look like source, and with all, as the next commit may be."""
        found, others = [self._files], [path for path in self.untracked if not is_source(path)]
        if 0 < len(others) <= _MOST_OTHERS and sum(self._stamp(path)[1] for path in others) <= _MOST_BYTES:
            found.append(self._files | self._blobs(others))
        return tuple(_hash(files, settings) for files in found)

    def changed_from(self, commit: str) -> list[str]:
        """The tracked files and the untracked sources that are not as in a commit."""
        paths = self._repo.records("diff", "--name-only", "-z", "--end-of-options", commit, "--")
        return [*self._own(paths), *self._sources]

    def change(self) -> str:
        """What has happened to it since, in words. An edit counts even if it was undone."""
        repo = self._repo
        if repo.branch() != self._branch:
            return "the branch was switched"
        paths = [path for path, stamp in self._stamps.items() if self._stamp(path) != stamp]
        if self.commit and (head := repo.commit()) and head != self.commit:
            added = repo.records("diff", "--name-only", "--diff-filter=A", "-z", self.commit, head, "--")
            paths += [path for path in added if path not in self._stamps and path not in self.untracked]
        return f"{some(paths, 3)} changed" if (paths := self._own(paths)) else ""

    @cached_property
    def _files(self) -> dict[str, str]:
        edited = self._own(self._repo.records("diff", "--name-only", "-z"))
        files = self._staged | self._blobs([*edited, *self._sources])
        return {path: blob for path, blob in files.items() if blob}

    def _own(self, paths: Iterable[str]) -> list[str]:
        return [path for path in dict.fromkeys(paths) if is_system(path) and not is_report(self._repo, path)]

    def _blobs(self, paths: Sequence[str]) -> dict[str, str]:
        """Git's id of each file; empty for one that is gone."""
        repo, found = self._repo, dict.fromkeys(paths, "")
        files = [
            path
            for path in paths
            if os.path.isfile(repo.root / path) and os.access(repo.root / path, os.R_OK)
        ]
        for start in range(0, len(files), 200):
            batch = files[start : start + 200]
            found |= zip(batch, repo.git("hash-object", "--", *batch).split(), strict=True)
        for path in paths:
            if (repo.root / path).is_dir():
                found[path] = digest(repo.git("diff", "--no-ext-diff", "--submodule=diff", "--", path), 16)
        return found

    def _stamp(self, path: str) -> tuple[int, int]:
        with suppress(OSError):
            about = os.stat(f"{self._repo.root}/{path}")
            if not S_ISDIR(about.st_mode):
                return about.st_mtime_ns, about.st_size
        return 0, 0


def _hash(files: Mapping[str, str], settings: Settings) -> str:
    rows = "".join(f"{path}\0{blob}\n" for path, blob in sorted(files.items()))
    return f"{sha256(rows.encode(errors='surrogateescape')).hexdigest()[:16]}-{settings_hash(settings)}"
