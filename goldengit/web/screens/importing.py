"""Importing a spreadsheet: first a preview, then the same again for real."""

import io
from typing import Any

from starlette.responses import Response

from goldengit import BadInput, GoldengitError
from goldengit.api import FIELDS, count
from goldengit.web import open_files
from goldengit.web.item_form import editable
from goldengit.web.visit import Routes, Visit

routes = Routes()

ENCODINGS = {
    "": "Unicode (usual)",
    "cp1252": "Western European Excel",
    "shift_jis": "Japanese",
    "gb18030": "Chinese",
}


@routes.get("/import")
def start(visit: Visit) -> Response:
    return visit.page("import.html", encodings=ENCODINGS)


@routes.post("/import")
def bring_in(visit: Visit) -> Response:
    if not (upload := visit.upload("file")):
        raise BadInput("no file was chosen")
    content, dataset, is_preview = upload.file.read(), visit.dataset, not visit.text("confirm")

    def file() -> io.BytesIO:
        stream = io.BytesIO(content)  # With no path, no row can name a file beside it on this machine.
        stream.name = upload.filename or ""
        return stream

    how: dict[str, Any] = {"encoding": visit.text("encoding") or None, "part": visit.text("part") or None}
    try:
        columns = dataset.columns(file(), **how)
    except BadInput as failure:
        if not failure.fix.command.startswith("--encoding"):
            raise
        raise BadInput(failure.message, "under “Saved as”, choose the kind of file that it is") from None
    chosen = {column: visit.text(f"column.{index}") for index, column in enumerate(columns)}
    mapping = {
        f"metadata.{col}" if field == "metadata" else field: col for col, field in chosen.items() if field
    }
    # A file can claim any author or approval, and here a name must be more than a claim.
    how |= {"columns": mapping, "as_drafts": True, "by": visit.by}
    how["files"] = open_files.nameable(visit)
    how |= {name: bool(visit.text(name)) for name in ("update", "redact")}
    done, error = None, None
    try:
        if len(mapping) < sum(map(bool, chosen.values())):
            raise BadInput("two columns are read as the same thing", "choose one of them")
        done = dataset.import_file(file(), dry_run=True, **how)
        for id in (*done.redefined, *done.edited):
            visit.item(id)
        if not is_preview:
            done = dataset.import_file(file(), **how)
            visit.wrote(*done.written)
            notice = f"Added {count(len(done.added), 'draft')}. Next, someone else reviews them."
            return visit.go(
                "/items?status=draft",
                notice if done.added else f"Changed {count(len(done.written), 'item')}.",
            )
    except GoldengitError as failure:
        done, error = None, failure
    choices = ["id", *editable(FIELDS)]
    return visit.part("import_preview.html", done=done, error=error, chosen=chosen, choices=choices)
