"""An earlier commit in a temporary folder, set up to run its own code and not the candidate's."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from goldengit.evaluation.runs.code import is_bytecode
from goldengit.evaluation.targets.protocol import Place
from goldengit.model.tree import DATASETS
from goldengit.storage.git.repository import Repository
from goldengit.storage.git.trees import SUBMODULE, everything_in

_is_env = re.compile(r"^\.env|\.env$").search
_SETTINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".txt", ".pem", ".key")
_is_noise = re.compile(
    rf"^(?:{DATASETS}/[^/]+/(?:files|runs)|\.dvc)/|(?:_cache|\.egg-info|\.idea|\.vscode)/$|\.(?:pyc|log|DS_Store)$"
).search
_MOST_CONFIG_BYTES = 1_000_000


def _is_older_setting(file: Path, first_edit: float) -> bool:
    """A file that was written after the branch's first edit may have been generated from it."""
    about = file.stat()
    is_setting = _is_env(file.name) or (file.suffix.lower() in _SETTINGS and about.st_mtime <= first_edit)
    return bool(is_setting) and about.st_size <= _MOST_CONFIG_BYTES


class Checkout(ExitStack):
    """`changed` has the candidate's own files. Ignored files written after `since` may be its work too."""

    def __init__(self, repo: Repository, commit: str, changed: Sequence[str], since: float) -> None:
        super().__init__()
        folder = self.enter_context(TemporaryDirectory(prefix="goldengit-", ignore_cleanup_errors=True))
        self._real, self._site = repo.root.resolve(), Path(folder).resolve() / "site"
        self.root = self._site.with_name("tree") / self._real.name
        self._site.mkdir()
        self.root.mkdir(parents=True)
        repo.write_files(commit, self.root, self._site / "index")
        edits = (file.stat().st_mtime for path in changed if (file := self._real / path).is_file())
        lacking = list(self._write_submodules(repo, commit, self.root))
        self.left_out = [*lacking, *self._bring_ignored(repo, min(edits, default=since), since)]
        import_path = self._import_path(changed)
        watched = {"real": str(self._real), "tree": str(self.root), "import_path": import_path}
        (self._site / "watch.json").write_text(
            json.dumps({**watched, "changed": changed, "left_out": self.left_out})
        )
        (self._site / "notes").touch()
        shutil.copy(Path(__file__).with_name("sitecustomize.py"), self._site)
        variables = {"PATH": self._paths("PATH"), "PYTHONPATH": [str(self._site), *self._paths("PYTHONPATH")]}
        joined = {name: os.pathsep.join(paths) for name, paths in variables.items()}
        inside = {
            name: value
            for name, value in os.environ.items()
            if value.startswith((str(repo.root), str(self._real)))
        }
        moved = {name: self._here(value) for name, value in inside.items() if not name.startswith("GIT_")}
        self.place = Place(self.root, import_path, {**moved, **joined, "PWD": str(self.root)})

    def distrust(self) -> str:
        """Why what ran here is not that commit's system; empty if nothing shows that."""
        return (self._site / "notes").read_text("utf-8", "replace").partition("\n")[0]

    def _write_submodules(self, repo: Repository, commit: str, root: Path) -> Iterator[str]:
        """Each at its own earlier commit. It yields those whose commit this clone lacks."""
        if not (root / ".gitmodules").exists():
            return
        for path, mode, earlier in everything_in(repo, commit):
            if mode == SUBMODULE and (repo.root / path / ".git").exists():
                inner = Repository.around(repo.root / path)
                if inner.commit(earlier):
                    inner.write_files(earlier, root / path, self._site / "index")
                    yield from self._write_submodules(inner, earlier, root / path)
                else:
                    yield f"{(root / path).relative_to(self.root).as_posix()}/"

    def _bring_ignored(self, repo: Repository, first_edit: float, since: float) -> Iterator[str]:
        """Copy settings and link dependencies. The rest, which it yields, may be built from the candidate."""
        for path in repo.records(
            "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
        ):
            source, copy = self._real / path, self.root / path
            if _is_noise(path) or is_bytecode(path) or not source.exists() or copy.exists():
                continue
            if (
                source.name == "node_modules"
                or (source / "pyvenv.cfg").exists()
                or (source / "conda-meta").exists()
            ):
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.symlink_to(source, target_is_directory=True)
            elif source.is_file() and source.stat().st_mtime > since:
                continue
            elif source.is_file() and _is_older_setting(source, first_edit):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, copy)
            else:
                yield f"{path.rstrip('/')}/"

    def _import_path(self, changed: Sequence[str]) -> list[str]:
        """An installed copy, editable or not, may be of any package that the candidate changed."""
        folders = [self.root, self.root / "src", *(Path(self._here(entry)) for entry in sys.path if entry)]
        for path in changed:
            above = [each for each in (self.root / path).parents if (each / "__init__.py").exists()]
            folders += [each.parent for each in above[-1:] if path.endswith(".py")]
        own = (each for each in folders if each.is_dir() and each.resolve().is_relative_to(self.root))
        return list(dict.fromkeys(map(str, own)))

    def _paths(self, variable: str) -> list[str]:
        return [self._here(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]

    def _here(self, entry: str) -> str:
        """A path in the real work tree as it is in this one, if the commit has it."""
        if (path := Path(entry).resolve()).is_relative_to(self._real):
            there = self.root / path.relative_to(self._real)
            if there.exists() and there.resolve().is_relative_to(self.root):
                return str(there)
        return entry
