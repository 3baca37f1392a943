"""The files that a dataset names. Someone else's file must not bring in just any file of this machine."""

import glob
import os
from pathlib import Path
from typing import Any

from goldengit.formats.tables import reader, yaml_aliases
from goldengit.formats.tables.rows import Table
from goldengit.model.errors import BadInput
from goldengit.model.items.assignments import JSON
from goldengit.model.words import shorten


def find(table: Table, pattern: str, under: str = "") -> list[str]:
    """The files that a path or a glob names, from the table's folder. `under` is where the path starts."""
    if table.folder is None:
        raise BadInput(f"`{pattern}` cannot be found from a stream", "give the dataset as a file")
    root, wanted = table.folder.resolve(), os.path.normpath(os.path.join(under, pattern))
    try:
        _refuse_outside(root, wanted)
        found = [wanted] if (root / wanted).is_file() else glob.glob(wanted, root_dir=root, recursive=True)
        paths = sorted(Path(path).as_posix() for path in found if (root / path).is_file())
        for path in paths:
            _refuse_outside(root, path)
    except (OSError, RuntimeError, ValueError):  # A name that is too long, a loop of links, or a NUL.
        raise BadInput(f"`{shorten(pattern)}` cannot be a file's name") from None
    if not paths:
        raise BadInput(f"there is no file `{wanted}` beside {Path(table.name).name}", "put it there")
    return paths


def load(table: Table, path: str) -> reader.TableFile:
    """A file that `find` gave."""
    assert table.folder is not None
    return reader.read_file(table.folder / path, {}, None, None)


def data(file: reader.TableFile) -> Any:
    """What a JSON or YAML file holds."""
    text = reader.decode(file.content, file.name, file.encoding)
    if not file.name.lower().endswith(".json"):
        return yaml_aliases.read(text, file.name)[0]
    try:
        return JSON.decode(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file.name} is not valid JSON: {error}") from None


def _refuse_outside(root: Path, path: str) -> None:
    real = (root / path).resolve()
    if os.path.isabs(path) or not real.is_relative_to(root):
        raise BadInput(f"`{path}` is outside the dataset's folder", "copy it inside, and name it there")
    if any(part.startswith(".") for part in real.relative_to(root).parts):
        raise BadInput(f"`{path}` is hidden, and may hold secrets", "copy it to a plain name, and name that")
