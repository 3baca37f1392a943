"""Bringing items in from files, logs and a model, and writing them out."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from goldengit.api.base import Base, checked_filters
from goldengit.model.errors import BadInput
from goldengit.model.items.assignments import from_python

if TYPE_CHECKING:
    from goldengit.dataset.capture.sample import Captured
    from goldengit.dataset.exchange.exporter import Exported
    from goldengit.dataset.exchange.importer import Imported
    from goldengit.dataset.synthetic.generate import Drafted

StrPath = str | os.PathLike[str]


class Exchange(Base):
    def import_file(
        self,
        file: StrPath | BinaryIO,
        *,
        columns: Mapping[str, str] = {},
        fields: Mapping[str, Any] = {},
        update: bool = False,
        sync: bool = False,
        overwrite: bool = False,
        yes: bool = False,
        redact: bool = False,
        as_drafts: bool = False,
        files: Collection[str] | None = None,
        encoding: str | None = None,
        part: str | None = None,
        dry_run: bool = False,
        by: str | None = None,
    ) -> "Imported":
        """Make drafts from a table or another tool's dataset. If any row is bad, nothing is written.

        `columns` names the column of a field, `fields` sets a value in every row, and `part` is the sheet or
        key that holds the rows. `update` also changes the items whose rows were edited. `sync` does that, and
        retires those that have no row; it needs `yes` to retire most of the set. An item keeps what changed
        since its row was exported, and a conflict is refused, unless `overwrite` lets the file win.
        A row with personal data is refused, unless `redact` puts placeholders in its place.
        `as_drafts` ignores what the file says of authors, reviews and status. With `files`, a row may name
        only those attachments.

            done = dataset.import_file("questions.csv", columns={"reference": "Best Answer"}, sync=True)
            print(done.added, done.retired)
        """
        from goldengit.dataset.exchange.importer import ImportOptions, import_items
        from goldengit.formats.tables.reader import read_file

        if update and sync:
            raise BadInput("an update retires nothing and a sync does, so choose one")
        table = read_file(file, columns, encoding, part)
        options = ImportOptions(update, sync, overwrite, yes, redact, dry_run, as_drafts, files)
        return import_items(self._work_tree, table, from_python(fields), self.person(by), options)

    def columns(
        self, file: StrPath | BinaryIO, *, encoding: str | None = None, part: str | None = None
    ) -> Sequence[str]:
        """The names of a file's columns, from which to choose the `columns` of `import_file`."""
        from goldengit.formats.tables.reader import read_file, scan_table
        from goldengit.formats.tables.to_items import KNOWN_COLUMNS

        return scan_table(read_file(file, {}, encoding, part), KNOWN_COLUMNS).columns

    def export(
        self,
        output: StrPath | None = None,
        *,
        format: str | None = None,
        files: StrPath | None = None,
        held_out: bool = False,
        overwrite: bool = False,
        **filters: str | Sequence[str],
    ) -> "Exported":
        """Write the active items as a table or for another tool, or those that await review as a sheet.

        The format defaults to the suffix of `output`. Without `output`, the result's `content` has the bytes.
        `files` is a folder for the attachments. Filters are as for `items`.
        A file that is not an earlier export is replaced only with `overwrite`.

            dataset.export("tests.yaml", format="promptfoo", slice="refunds")
        """
        from goldengit.dataset.exchange.exporter import export

        path, folder = (Path(each) if each else None for each in (output, files))
        snapshot = self.snapshot
        chosen = checked_filters(filters, snapshot)
        return export(self.workspace, snapshot, path, format, folder, held_out, overwrite, chosen)

    def capture(
        self,
        file: StrPath | BinaryIO,
        *,
        source: str | None = None,
        limit: int | None = None,
        all: bool = False,
        separate: bool = False,
        failed: bool = False,
        columns: Mapping[str, str] = {},
        fields: Mapping[str, Any] = {},
        encoding: str | None = None,
        part: str | None = None,
        dry_run: bool = False,
        by: str | None = None,
    ) -> "Captured":
        """Make drafts from logs, tickets, transcripts or traces: without personal data, and from every theme.

        It adds up to `limit` (default: 50) of the new questions, or `all`. `separate` makes an item of each
        user message in a transcript. `failed` takes the traces with an error or bad feedback first. The other
        arguments are as for `import_file`.

            dataset.capture("tickets.csv", columns={"input": "Body"}, source="ticket", limit=20)
        """
        from goldengit.dataset.capture.sample import DEFAULT_LIMIT, capture
        from goldengit.formats.tables.reader import read_file

        if limit is not None and (all or limit < 1):
            raise BadInput("give either a limit of at least 1, or ask for all the questions")
        log, by = read_file(file, columns, encoding, part), self.person(by)
        fields = {"source": source, **fields} if source else fields
        limit = None if all else limit or DEFAULT_LIMIT
        return capture(self._work_tree, log, from_python(fields), by, limit, separate, failed, dry_run)

    def draft(
        self,
        *documents: StrPath,
        description: str = "",
        agent: StrPath | Sequence[StrPath] = (),
        topics: str | Sequence[str] = (),
        conversations: bool = False,
        variants: str | Sequence[str] = (),
        count: int | None = None,
        fields: Mapping[str, Any] = {},
        encoding: str | None = None,
        dry_run: bool = False,
        progress: Callable[[int, int], object] = lambda written, wanted: None,
        **filters: str | Sequence[str],
    ) -> "Drafted":
        """Have the judge's model write drafts from documents, an agent's files, topics or reviewed items.

        `variants` are of `paraphrase`, `adversarial` and `edge_case`, and filters choose the items to vary.
        If the model fails, the drafts so far are kept, and `DraftingFailed` is raised with them.

            dataset.draft("handbook.pdf", count=40, fields={"slice": "policy"})
        """
        from goldengit.dataset.synthetic.generate import draft
        from goldengit.dataset.synthetic.plan import DraftRequest

        code, texts = list(map(Path, _listed(agent))), list(map(Path, documents))
        kinds, chosen = [kind.replace("-", "_") for kind in _listed(variants)], checked_filters(filters)
        request = DraftRequest(
            description, code, texts, _listed(topics), conversations, kinds, chosen, count, encoding
        )
        return draft(self._work_tree, request, from_python(fields), dry_run, progress)


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike) else list(value)
