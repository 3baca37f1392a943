"""What an import or an export did, and what is left to do."""

from collections.abc import Iterator

from goldengit.dataset.checks.leak_warning import Exposure
from goldengit.dataset.exchange.exporter import Exported
from goldengit.dataset.exchange.importer import CHANGES, Imported
from goldengit.formats.datasets.common import UNSUPPORTED
from goldengit.formats.tables.columns import FIELD_BY_NAME
from goldengit.formats.tables.rows import fold
from goldengit.formats.tables.to_items import MappedTable
from goldengit.model.grouping import grouped
from goldengit.model.words import count, some
from goldengit.report.terminal.table import table


def import_summary(done: Imported) -> Iterator[str]:
    source = done.source.table
    changes = {name: ids for name in (*CHANGES, "unchanged") if (ids := getattr(done, name))}
    totals = ", ".join(f"{len(ids):,} {name}" for name, ids in changes.items())
    where = "".join(f" ({each})" for each in (source.part, done.source.tool) if each)
    yield f"{count(len(source.rows), 'row')} in {source.name}{where}: {totals or 'no change'}"
    yield from table(((name, some(changes[name])) for name in CHANGES[1:] if name in changes), 2)
    yield ""
    yield from _mapping(done.source)
    if notices := [*_about_rows(done), *_about_drafts(done), *_leak(source.name, done.exposure)]:
        yield from ("", *notices)
    if done.dry_run:
        yield "Nothing was written."
    elif done.drafts != done.without_criteria:
        yield "Next: have someone else run `goldengit review`"


def _mapping(source: MappedTable) -> Iterator[str]:
    """Another tool's rows were reshaped before they were mapped, so only their fields are shown."""
    fields = {name: column for name, column in source.mapping.items() if not name.startswith("metadata")}
    kept = [column for name, column in source.mapping.items() if name not in fields]
    rows = [(name, "<-", column) for name, column in fields.items() if name != column or not source.tool]
    if own := [name for name, column in fields.items() if name == column and source.tool]:
        yield f"  From {source.tool}'s own fields and checks: {some(own, 30)}"
    yield from table([*rows, *([("metadata", "<-", some(kept, 30))] if kept else [])], 2)
    for column in kept:
        if (field := FIELD_BY_NAME.get(fold(column), "metadata")) not in (*fields, "metadata"):
            yield f"  `{column}` is not read as `{field}`; `--map` would make it so, if its values fit"
    if not any("risk" in row.cells for row in source.table.rows):
        for column in source.like_risk:
            yield f'  If `{column}` says what a failure costs, add `--map "risk={column}"`'
    if source.tool == "inspect" and "must_include_any" in own:
        yield "  Any one of several targets passes; `--map must_include=target` requires them all"


def _about_rows(done: Imported) -> Iterator[str]:
    if skipped := done.source.table.skipped:
        yield f"Skipped as a title or comment: line {some(map(str, skipped))}."
    if lines := done.redacted_lines:
        yield f"Replaced personal data in {count(len(lines), 'row')}: line {some(map(str, lines))}."
    if done.attached:
        yield f"Attached {some(done.attached)}."
    if done.not_revived:
        yield f"Still in the file, but retired and left so: {some(done.not_revived)}."
    if done.spared:
        yield f"Not in the file, but held out, not active or new, and so not retired: {some(done.spared)}."
    if done.newer:
        yield f"Kept what has changed since the export: {some(done.newer)}."
    if respelled := done.source.respelled:
        yield f"Ignored how a spreadsheet respelled a number or date: line {some(map(str, respelled))}."
        yield "  to make such a change on purpose, edit an xlsx export"
    if checks := done.unsupported_checks:
        named = some(f"{name} ({times:,})" for name, times in checks.items())
        yield f"No equivalent here, so kept in `metadata.{UNSUPPORTED}` and never run: {named}."
        yield "  to run such a check here, write it as a scorer under `scorers` in dataset.yaml"
    for remark, places in done.source.table.remarks.items():
        yield f"{remark} (line {some(map(str, dict.fromkeys(places)), 5)})."
    for name, ids in done.joined_phrases.items():
        yield f"`{name}` was read as one phrase, separator included, for {some(ids, 3)}."
        yield "  for several, write [one, two] or put each on its own line of the cell"
    yield from map(str, done.warnings[:3])
    if len(done.warnings) > 3:
        yield f"`goldengit check` lists {count(len(done.warnings) - 3, 'more warning')}."


def _about_drafts(done: Imported) -> Iterator[str]:
    if kept := len(set(done.added) - set(done.drafts)):
        yield f"Kept the review of {count(kept, 'row')}."
    for reason, ids in list(grouped(done.unapproved, done.unapproved.__getitem__).items())[:5]:
        yield f"Not active, whatever the file says: {some(ids, 3)}; {reason}."
    if bare := done.without_criteria:
        yield f"{count(len(bare), 'draft')} without criteria cannot be approved: {some(bare, 3)}."
        yield "  name their column with `--map reference=COLUMN`, or use `goldengit edit`"
    if lacking := done.without_attachment:
        yield f"No attachment was found beside the file for {some(lacking, 3)}."
        yield "  put it there and import again, or run `goldengit attach ID FILE`"
    if judged := len(done.need_judge):
        yield f"{count(judged, 'item')} will need a model judge."
        yield "  set `judge` in dataset.yaml; for short answers, `--set match=normalized` needs none"


def export_summary(done: Exported) -> Iterator[str]:
    where = f" to {some(map(str, done.paths))}" if done.paths else ""
    yield f"Exported {count(len(done.items), 'item')} ({done.version}){where}"
    if done.held_out_left_out:
        yield f"Left out {count(done.held_out_left_out, 'held-out item')}; `--held-out` includes them."
    if done.not_active:
        yield f"Left out {count(done.not_active, 'item')} awaiting review; `--status draft` exports drafts."
    for reason, ids in done.left_out.items():
        yield f"Left out, since {done.format} cannot hold {reason}: {some(ids)}."
    if done.unchecked:
        yield f"{done.format} cannot hold these, so an item may pass there and fail here:"
        yield from table(((name, some(ids, 5)) for name, ids in done.unchecked.items()), 2)
    for remark, ids in done.remarks.items():
        yield f"{remark}: {some(ids, 3)}."
    if not done.attachments and any(item.attachments for item in done.items):
        yield "Some items have attachments; `--files DIR` writes them."
    if done.format == "review":
        yield "Next: the reviewer fills in `reviewer` and `agreed`; then run `goldengit review --from FILE`"
    if done.paths:
        yield from _leak(str(done.paths[0]), done.exposure)


def _leak(name: str, exposure: Exposure | None) -> Iterator[str]:
    if exposure:
        state = "is tracked by git, so" if exposure == "tracked" else "is not ignored by git; committed,"
        yield f"{name} {state} it counts as a leak of its active items."
        yield "  keep it out of git, or list it under `held_out.ignore` in dataset.yaml"
