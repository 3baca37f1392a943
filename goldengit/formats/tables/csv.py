"""CSV and TSV, with a comma, a semicolon or a tab between cells."""

import csv
import io
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from goldengit.formats.tables import find_header
from goldengit.formats.tables.rows import MAX_BYTES, Table
from goldengit.model.errors import BadFile

_DECLARED = re.compile(r'"?sep=([^\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_COMMA_UNLIKE_PROSE = re.compile(r"(?<!\d),(?! )|,(?![ \d])").search


def read(text: str, name: str, known: Set[str]) -> Table:
    csv.field_size_limit(MAX_BYTES)
    if declared := _DECLARED.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = _delimiter(text, name, known)
    return replace(find_header.table_of(list(_lines(text, name, delimiter)), name, known), is_csv=True)


def _delimiter(text: str, name: str, known: Set[str]) -> str:
    """The one that makes the best header. Data has no say, since `3,50` is one cell among semicolons."""
    scores = {}
    for delimiter in ",;\t" if name.lower().endswith(".csv") else "\t,;":
        top: list[find_header.Line] = []
        with suppress(BadFile):  # The full read reports it, if this proves to be the delimiter.
            top.extend(islice(_lines(text, name, delimiter), find_header.HEADER_WITHIN))
        if (index := find_header.header_of(top, known)) is not None:
            number, cells = top[index]
            scores[delimiter] = (find_header.names_in(cells, known), len(cells) > 1, -number, len(cells))
    best = [delimiter for delimiter, score in scores.items() if score == max(scores.values())] or [","]
    if len(best) > 1 and scores[best[0]][1]:
        cause = f"the header splits as well at {best[0]!r} as at {best[1]!r}"
        raise BadFile(name, -scores[best[0]][2], cause, "name the delimiter on a first line, such as `sep=;`")
    # Under a lone header a sentence may keep its commas, as Excel saves it where `;` is the delimiter.
    if len(best) > 1 and best[0] == "," and not _COMMA_UNLIKE_PROSE(text):
        return "\t"
    return best[0]


def _lines(text: str, name: str, delimiter: str) -> Iterator[find_header.Line]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, strict=True, skipinitialspace=True
    )
    number = 1
    try:
        for cells in reader:
            if any(bare := [cell.strip() for cell in cells]):
                yield number, bare
            number = reader.line_num + 1
    except csv.Error:
        cause = "a cell opens with a quote, and does not end with one"
        raise BadFile(name, number, cause, 'quote the whole cell, and write each " inside it as ""') from None
