"""A scorer's source: its own files, and those in git that they import or name. None of them is run."""

import ast
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from goldengit.evaluation.runs.code import is_source, is_system
from goldengit.model.errors import BadInput
from goldengit.model.parsing import globs
from goldengit.model.pointer import stays_inside
from goldengit.model.settings import ScorerSettings
from goldengit.model.tree import Tree

MOST_BYTES = 1 << 30
_ROOTS = ("", "src")


def source_of(scorer: ScorerSettings, tree: Tree) -> dict[str, str]:
    """The hash of each file, by its path."""
    paths = list(_listed(scorer, tree))
    if scorer.command:
        with suppress(ValueError):  # Starting it will say what is wrong.
            words = shlex.split(scorer.command)
            paths += [posixpath.normpath(word.rpartition("=")[2]) for word in words]
            paths += [
                path
                for flag, name in pairwise(words)
                if flag == "-m"
                for path in _files(f"{name}.__main__", _ROOTS)
            ]
    if not scorer.function:
        return _with_imports(paths, tree)
    module = scorer.function.rpartition(":")[0].removesuffix(".py").replace("\\", "/").removeprefix("./")
    module = module.replace("/", ".")
    return (_with_imports(_files(module, _ROOTS), tree) or _installed(module)) | _with_imports(paths, tree)


def _listed(scorer: ScorerSettings, tree: Tree) -> Iterator[str]:
    everything = tree.tracked() if scorer.files else []
    for glob in scorer.files:
        if not (found := list(filter(globs.matcher([glob]), everything))):
            raise BadInput(
                f"a scorer's file `{glob}` is not in git", "add it; globs start at the repository root"
            )
        yield from found


def _with_imports(paths: Iterable[str], tree: Tree) -> dict[str, str]:
    found, asked, due, tracked = {}, set[str](), set(paths), set[str]()
    while due := {path for path in due - asked if stays_inside(path) and len(path) < 250}:
        asked |= due
        for path, source in list(tree.read(sorted(due), MOST_BYTES)):
            found[path] = _hash(source)
            due |= set(_imported(path, source)) if path.endswith(".py") else set()
            if is_source(path) or source.startswith(b"#!"):
                tracked = tracked or set(filter(is_system, tree.tracked()))
                due |= tracked.intersection(_named(path, source))
    return found


def _imported(path: str, source: bytes) -> Iterator[str]:
    """Every file that an import may stand for. A script also imports from its own folder."""
    folder = posixpath.dirname(path)
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (each for alias in node.names for each in _files(alias.name, (*_ROOTS, folder)))
            elif isinstance(node, ast.ImportFrom):
                above = posixpath.normpath(posixpath.join(folder, *[".."] * (node.level - 1)))
                roots = (above,) if node.level else (*_ROOTS, folder)
                for alias in node.names:
                    yield from _files(".".join(filter(None, (node.module, alias.name))), roots)


def _named(path: str, source: bytes) -> Iterator[str]:
    """Each word of a program that may be a file: one that it runs, opens or requires."""
    for word in set(re.findall(r"[\w./-]{1,200}[./][\w-]{1,50}", source.decode(errors="replace"))):
        for folder in ("", posixpath.dirname(path)):
            stem = posixpath.normpath(posixpath.join(folder, word.lstrip("/")))
            yield from (stem, f"{stem}.js", f"{stem}.ts")


def _files(module: str, roots: Iterable[str]) -> Iterator[str]:
    """Importing `a.b` runs `a` too."""
    parts = module.split(".")
    for root in roots:
        for length in range(1, len(parts) + 1):
            stem = posixpath.normpath(posixpath.join(root, *parts[:length]))
            yield from (f"{stem}.py", f"{stem}/__init__.py")


def _installed(module: str) -> dict[str, str]:
    """A scorer from a package changes when that is upgraded."""
    with suppress(ImportError, ValueError, OSError):
        if (spec := find_spec(module.partition(".")[0])) and spec.origin:
            folders = map(Path, spec.submodule_search_locations or ())
            files = sorted(file for folder in folders for file in folder.rglob("*.py")) or [Path(spec.origin)]
            return {module: _hash(b"".join(file.read_bytes() for file in files))}
    return {}


def _hash(source: bytes) -> str:
    return sha256(source.replace(b"\r\n", b"\n")).hexdigest()
