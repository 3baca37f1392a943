"""Reading a dataset's files from a tree into a snapshot."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import partial
from typing import TypeVar

from goldengit.model.errors import BadFile, Fix
from goldengit.model.finding import Finding
from goldengit.model.items.item import MAX_BYTES, Item, attached, read_item
from goldengit.model.parsing import yaml_reader
from goldengit.model.pointer import SUFFIX, Pointer, read_pointer
from goldengit.model.releases.release import Release, read_release
from goldengit.model.releases.version import Version
from goldengit.model.settings import Settings, read_settings
from goldengit.model.snapshot import Snapshot, folder_of
from goldengit.model.tree import DATASETS, Tree
from goldengit.storage.cache import Cache
from goldengit.storage.parse_cache import ParseCache

T = TypeVar("T")

MAX_RECORD_BYTES = 500_000_000


def dataset_names(tree: Tree) -> list[str]:
    paths = (path.split("/") for path in tree.files(DATASETS, "/dataset.yaml"))
    return sorted(parts[1] for parts in paths if len(parts) == 3)


def load(tree: Tree, name: str, like: Snapshot | None = None, items: bool = True) -> Snapshot:
    """A dataset as it is in a tree. Files that cannot be read become the snapshot's `problems`.

    `like` is another snapshot, whose unchanged files need no second reading. With `items=False` only the
    settings, pointers and records are read.
    """
    cache = ParseCache(Cache(tree.cache_folder), name) if items and not like else None
    loader = _Loader(tree, name, tree.files(folder_of(name)), like, cache.read if cache else yaml_reader.read)
    settings = loader.settings()
    pointers = loader.pointers()
    found = loader.items(pointers) if items else {}
    releases = loader.releases()
    if cache:
        cache.save()
    return Snapshot(name, tree, settings, found, pointers, releases, loader.problems)


def load_part(start: Snapshot, paths: Set[str], like: Snapshot | None = None) -> Snapshot:
    """Only some files of the dataset in the tree of `start`, whose other pointers are taken as they are."""
    tree, like = start.tree, like or (start if start.settings.source else None)
    loader = _Loader(tree, start.name, tree.among(sorted(paths)), like, yaml_reader.read)
    settings = loader.settings()
    kept = {at: each for at, each in start.pointers.items() if f"{start.folder}/{at}{SUFFIX}" not in paths}
    pointers = kept | loader.pointers()
    return Snapshot(
        start.name, tree, settings, loader.items(pointers), pointers, loader.releases(), loader.problems
    )


def reload(earlier: Snapshot, tree: Tree) -> Snapshot:
    """The work tree's dataset as it is now. What `earlier` has worked out is kept if it holds."""
    if tree.changed_since(earlier.tree, earlier.folder):
        return load(tree, earlier.name, earlier)
    return earlier.in_tree(tree)


class _Loader:
    def __init__(
        self, tree: Tree, name: str, files: Mapping[str, bool], like: Snapshot | None, parse: yaml_reader.Read
    ) -> None:
        self.tree = tree
        self.parse = parse
        self.folder = folder_of(name)
        self.like = like or Snapshot(name, tree)
        self.changed = like.tree.changed_since(tree, self.folder) if like and like.tree is not tree else set()
        self.problems: list[Finding] = []
        self.files: dict[str, list[str]] = {}
        """The dataset's files, by the first part of their path inside it."""
        for path, is_link in files.items():
            if is_link:
                self.problems.append(Finding("link", path, "a dataset holds no links", "use the file itself"))
            else:
                self.files.setdefault(path[len(self.folder) + 1 :].partition("/")[0], []).append(path)

    def settings(self) -> Settings:
        known = {self.like.settings_path: self.like.settings} if self.like.settings.source else {}
        found = self.read("settings", self.files.get("dataset.yaml", []), read_settings, known)
        return next((settings for _, settings in found), Settings())

    def pointers(self) -> dict[str, Pointer]:
        paths = [path for path in self.files.get("files", []) if path.endswith(SUFFIX)]
        known = {f"{self.folder}/{path}{SUFFIX}": pointer for path, pointer in self.like.pointers.items()}
        found = self.read("attachment", paths, partial(read_pointer, read=self.parse), known)
        return {path[len(self.folder) + 1 : -len(SUFFIX)]: pointer for path, pointer in found}

    def releases(self) -> dict[Version, Release]:
        paths = [path for path in self.files.get("releases", []) if path.endswith(".yaml")]
        known = {self.like.record_path(version): record for version, record in self.like.releases.items()}
        found = self.read("record", paths, partial(read_release, read=self.parse), known, MAX_RECORD_BYTES)
        return dict(sorted((release.version, release) for _, release in found))

    def items(self, pointers: Mapping[str, Pointer]) -> dict[str, Item]:
        paths, inside = [], len(f"{self.folder}/items/")
        for path in self.files.get("items", []):
            if path.endswith(".yaml") and "/" not in path[inside:]:
                paths.append(path)
            elif not path.endswith("/.gitkeep"):
                fix = "name an item `<id>.yaml`, directly in items/, and move anything else out"
                self.problems.append(Finding("stray_file", path, "this is not an item file", fix))
        same_pointers = self.like.pointers == pointers
        known = {
            item.path: item
            for item in self.like.items.values()
            if same_pointers or item.files == attached(item.fields, pointers)
        }
        items = {}
        reader = partial(read_item, pointers=pointers, read=self.parse)
        for path, item in self.read("schema", paths, reader, known):
            if path.endswith(f"/{item.id}.yaml"):
                items[item.id] = item
            else:
                self.problems.append(self.misnamed(item, paths))
        return dict(sorted(items.items()))

    def misnamed(self, item: Item, paths: list[str]) -> Finding:
        proper = f"{self.folder}/items/{item.id}.yaml"
        if proper in paths:
            return item.finding("id", "id", f"{proper} has the id {item.id} too", "give this item its own id")
        return item.finding("id", "id", f"the id {item.id} is not the file's name", "make the two agree")

    def read(
        self,
        rule: str,
        paths: Iterable[str],
        reader: Callable[[bytes, str], T],
        known: Mapping[str, T],
        limit: int = MAX_BYTES + 1,
    ) -> Iterator[tuple[str, T]]:
        unknown = []
        for path in paths:
            if path in known and path not in self.changed:
                yield path, known[path]
            else:
                unknown.append(path)
        for path, source in self.tree.read(unknown, limit):
            try:
                yield path, reader(source, path)
            except BadFile as fault:
                item = path.rpartition("/")[2].removesuffix(".yaml") if rule == "schema" else None
                if rule == "schema" and b"\n=======" in source and b"<<<<<<< " in source:
                    fix = Fix(
                        "resolve it, or rename one if both are new", f"goldengit edit {item} --rename NEW"
                    )
                    fault = BadFile(path, fault.line, "this file has a merge conflict", fix)
                self.problems.append(Finding(rule, path, fault.cause, fault.fix, item, fault.line))
