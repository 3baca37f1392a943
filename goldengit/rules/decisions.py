"""The list of baselines and the acceptances must be readable, or every later gate is inconclusive."""

from collections.abc import Iterator

from goldengit.model.errors import BadFile
from goldengit.model.finding import Finding
from goldengit.rules.context import RuleContext


def check(context: RuleContext) -> Iterator[Finding]:
    tree, folder = context.new.tree, context.new.folder
    listed, accepted = f"{folder}/runs/baselines.yaml", f"{folder}/accepted/"
    paths = list(tree.files(folder)) if context.touched is None else sorted(context.touched)
    if not (paths := [path for path in paths if path == listed or path.startswith(accepted)]):
        return
    from goldengit.model import decisions  # Most commits have no use for it.

    for path, source in tree.read(paths, 1 << 26):
        try:
            (decisions.read_baselines if path == listed else decisions.read_acceptance)(source, path)
        except BadFile as fault:
            yield Finding("baseline" if path == listed else "accepted", path, fault.cause, fault.fix)
