"""Imports through the library, for the details that need no process."""

from pathlib import Path

import pytest

from goldengit.curate.import_rows import Source, read
from goldengit.curate.importing import import_items
from goldengit.formats.rows import refuse_rows
from goldengit.model.assignments import parse


@pytest.fixture
def fields_of():
    """The fields that each row of a file gives."""

    def fields_of(content, name="set.csv", **options):
        content = content if isinstance(content, bytes) else content.encode()
        table = read(Source(content, Path(name), **options)).table
        refuse_rows(table.faults)
        return [row.cells for row in table.rows]

    return fields_of


@pytest.fixture
def take(repo):
    """Save a file in the repository and import it."""

    def take(content, name="set.csv", mapping=None, pairs=(), **options):
        file = repo.write(name, content)
        source = Source(file.read_bytes(), file, mapping or {}, parse(pairs))
        return import_items(repo.workspace, source, "rk", **options)

    return take
