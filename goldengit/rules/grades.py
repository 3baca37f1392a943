"""Grades must be readable, and a new one must be by a person who may review."""

from collections.abc import Iterator

from goldengit.model.errors import BadFile
from goldengit.model.finding import Finding
from goldengit.model.items.review import unfit_to_grade
from goldengit.rules.context import RuleContext


def check(context: RuleContext) -> Iterator[Finding]:
    new, base, folder = context.new, context.base, f"{context.new.folder}/grades"
    listed = new.tree.files(folder) if context.touched is None else context.touched
    if not (
        paths := sorted(path for path in listed if path.startswith(f"{folder}/") and path.endswith(".yaml"))
    ):
        return
    from goldengit.model.grades import read_grades  # Most commits have no use for it.

    # A later roster does not undo the grades of someone who has left.
    changed = new.tree.changed_since(base.tree, folder) if base else ()
    for path, source in new.tree.read(paths, 1 << 26):
        try:
            file = read_grades(source, path)
        except BadFile as fault:
            yield Finding("grade", path, fault.cause, fault.fix)
            continue
        is_new = path in changed and any(row.verdict for row in file.grades)
        if is_new and (cause := unfit_to_grade(file.by, new.settings)):
            yield Finding("grade", path, cause, "delete the file, and have someone else grade")
