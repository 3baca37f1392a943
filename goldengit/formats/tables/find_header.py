"""Finding the table in a grid of text, as CSV files and spreadsheets both hold one."""

from collections import Counter
from collections.abc import Sequence, Set

from goldengit.formats.tables.rows import Row, Table, fold
from goldengit.model.errors import BadFile, BadInput
from goldengit.model.words import count

Line = tuple[int, list[str]]
"""A line number, and its cells without padding. At least one is filled."""

HEADER_WITHIN = 100


def names_in(cells: Sequence[str], known: Set[str]) -> int:
    return len({fold(cell) for cell in cells if len(cell) < 100} & known)


def header_of(lines: Sequence[Line], known: Set[str]) -> int | None:
    """Which line is the header: the first that names a known column, below anything like a title."""
    candidates = [
        (index, sum(map(bool, cells)), names_in(cells, known))
        for index, (_, cells) in enumerate(lines[:HEADER_WITHIN])
        if not _is_comment(cells, known)
    ]
    widest_above = 0
    for position, (index, width, names) in enumerate(candidates):
        # A lone `Prompt` can be a title; a lone known word under a row as wide is that table's data.
        is_title = width == 1 and any(later > 1 for _, _, later in candidates[position + 1 : position + 4])
        if names > 1 or (names and not is_title and (width > widest_above or widest_above == 1)):
            return index
        widest_above = max(widest_above, width)
    wide = (index for index, width, _ in candidates if width > 1)
    return next(wide, candidates[0][0] if candidates else None)


def table_of(lines: Sequence[Line], name: str, known: Set[str]) -> Table:
    start = header_of(lines, known)
    if start is None:
        raise BadInput(f"{name} has no header row", "its first row names the columns, such as input")
    header, body = lines[start][1], lines[start + 1 :]
    columns = _columns(lines[start], name)
    skipped = [number for number, _ in lines[:start]]
    if body and body[-1][1][0] == "```" and any(cells[0].startswith("```") for _, cells in lines[:start]):
        skipped.append(body[-1][0])  # The table was copied from a chat, with its code fence.
        body = body[:-1]
    # A delimiter that ends every line is harmless. On a single line it means a delimiter inside the text.
    room = max(len(header), min((len(cells) for _, cells in body), default=0))
    rows, faults = [], []
    for number, cells in body:
        if cells == header or (len(columns) > 1 and _is_remark(cells)):
            skipped.append(number)
        elif len(cells) > room or any(cells[len(columns) :]):
            cause = f"{len(cells)} cells under {count(len(columns), 'header')}"
            fix = "put double quotes around text that holds the delimiter, or name the extra column"
            faults.append(BadFile(name, number, cause, fix))
        else:
            rows.append(Row(number, {key: cell for key, cell in zip(columns, cells, strict=False) if cell}))
    used = [c for c, title in zip(columns, header, strict=False) if title or any(c in r.cells for r in rows)]
    return Table(name, used, rows, is_grid=True, skipped=sorted(skipped), faults=faults)


def _columns(header: Line, name: str) -> list[str]:
    number, cells = header
    last = max(index for index, cell in enumerate(cells) if cell)
    columns = [cell or f"column {index}" for index, cell in enumerate(cells[: last + 1], 1)]
    for column, times in Counter(columns).items():
        if times > 1:
            raise BadFile(name, number, f"{times} columns are named `{column}`", "rename or remove one")
    return columns


def _is_comment(cells: Sequence[str], known: Set[str]) -> bool:
    """`#,Question` and `#id,input` are headers, though they start like a comment."""
    is_header = " " not in cells[0] and names_in(cells[1:], known)
    return cells[0].startswith("#") and not is_header


def _is_remark(cells: Sequence[str]) -> bool:
    """Below the header only a lone `# words` is a comment: `#1 seller?` and `# of days?,30` are data."""
    return cells[0].partition(" ")[0] == "#" and "\n" not in cells[0] and not any(cells[1:])
