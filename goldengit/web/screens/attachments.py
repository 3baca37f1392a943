"""Uploading and viewing an item's files."""

import re
import shutil
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import quote

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.responses import Response

from goldengit import BadInput
from goldengit.web import open_files
from goldengit.web.visit import Routes, Visit

routes = Routes()

_PICTURES = {rb"\x89PNG": "png", rb"\xff\xd8\xff": "jpeg", rb"GIF8": "gif", rb"(?s)RIFF....WEBP": "webp"}
_TEXTS = (".txt", ".md", ".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml", ".log")


@routes.get("/items/{id}/files/{name:path}")
def view(visit: Visit) -> Response:
    """Whatever a browser could run, such as HTML, SVG or PDF, is only offered for download."""
    path = PurePosixPath(name := f"files/{visit.request.path_params['name']}")
    item = visit.item()
    if name not in item.files or name in open_files.hidden(visit):
        raise HTTPException(404, f"{item.id} has no file {path.name}")
    content = visit.dataset.attachment(item, name)
    kind = next((f"image/{kind}" for start, kind in _PICTURES.items() if re.match(start, content)), None)
    kind = kind or ("text/plain" if path.suffix.lower() in _TEXTS else None)
    headers = {
        "Content-Disposition": f"{'inline' if kind else 'attachment'}; filename*=UTF-8''{quote(path.name)}",
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
    }
    return Response(content, headers=headers, media_type=kind or "application/octet-stream")


@routes.post("/items/{id}/attach")
def upload(visit: Visit) -> Response:
    id = visit.item().id
    if not (file := visit.upload("file")):
        raise BadInput("no file was chosen")
    attach(visit, id, file, visit.text("replace") or None)
    return visit.go(f"/items/{id}", "Attached. A new file means a new review.")


@routes.post("/items/{id}/detach")
def detach(visit: Visit) -> Response:
    item = visit.item()
    kept = [path for path in item.fields.get("attachments", ()) if path != visit.text("path")]
    visit.dataset.edit(item.id, attachments=kept or None, opened=item.source, by=visit.by)
    visit.wrote(item.id)
    return visit.go(f"/items/{item.id}", "The file is no longer part of this item.")


def attach(visit: Visit, id: str, file: UploadFile, replace: str | None = None) -> None:
    name = re.sub(r"^.*[/\\]|[\x00-\x1f]", "", file.filename or "", flags=re.DOTALL).lstrip(". ")
    if not name or len(name.encode(errors="replace")) > 150:
        raise BadInput("the file's name is empty or very long", "rename the file")
    with TemporaryDirectory() as folder:
        with Path(folder, name).open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
        visit.dataset.attach(id, copy.name, replace=replace, by=visit.by)
    visit.wrote(id)
