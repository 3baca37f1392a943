"""The text of a document: PDF, Word, Excel, or anything that is text already."""

import io
import logging
import zipfile
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

from goldengit.formats.tables import decode, read_table
from goldengit.model.errors import BadInput, missing_extra

MAX_BYTES = 200_000_000
"""Of a document, packed or unpacked."""


def text_of(source: bytes, name: str, encoding: str | None = None) -> str:
    """Empty for a document with no text in it, such as a scan."""
    suffix = PurePath(name).suffix.lower()
    if len(source) > MAX_BYTES:
        raise BadInput(f"{name} is over {MAX_BYTES // 10**6} MB", "split it")
    if source.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInput(f"{name} is .doc, .xls or locked by a password", "save it as .docx or .xlsx")
    if suffix not in READERS:
        text = decode(source, name, encoding)
        if "\0" in text:
            raise BadInput(f"{name} is not text", "give text, Markdown, PDF, .docx or .xlsx")
        return "\n".join(text.splitlines()).strip()
    try:
        return "\n\n".join(READERS[suffix](source, name)).strip()
    except ImportError:
        raise missing_extra("documents", f"reading {name}") from None
    except (BadInput, MemoryError):
        raise
    except Exception as error:  # Each library lets through whatever its zip, XML or PDF parser raises.
        fix = f"save it again as {suffix}, without a password"
        raise BadInput(f"{name} cannot be read ({type(error).__name__})", fix) from None


def _pdf(source: bytes, name: str) -> Iterator[str]:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It reports each flaw that it mends on stderr.
    return (page.extract_text() for page in pypdf.PdfReader(io.BytesIO(source)).pages)


def _word(source: bytes, name: str) -> Iterator[str]:
    import docx

    return _blocks(docx.Document(_archive(source, name)))


def _blocks(container: Any) -> Iterator[str]:
    for block in container.iter_inner_content():
        if hasattr(block, "rows"):
            yield "\n".join(" | ".join(" ".join(_blocks(cell)) for cell in row.cells) for row in block.rows)
        elif block.text.strip():
            yield block.text


def _excel(source: bytes, name: str) -> Iterator[str]:
    """Each row stands with its column names, so that it can be understood in any part of the text."""
    import openpyxl

    for sheet in openpyxl.load_workbook(_archive(source, name), read_only=True).worksheets:
        if sheet.sheet_state == "visible" and any(map(any, sheet.values)):
            table = read_table(source, name, part=sheet.title)
            yield f"{sheet.title}: {', '.join(table.columns)}"
            for row in table.rows:
                yield "; ".join(f"{column}: {cell}" for column, cell in row.cells.items())


def _archive(source: bytes, name: str) -> io.BytesIO:
    with zipfile.ZipFile(io.BytesIO(source)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise BadInput(f"{name} unpacks to over {MAX_BYTES // 10**6} MB", "save it as text or CSV")
    return io.BytesIO(source)


READERS: dict[str, Callable[[bytes, str], Iterator[str]]] = {".pdf": _pdf, ".docx": _word, ".xlsx": _excel}
