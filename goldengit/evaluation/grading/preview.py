"""Grading criteria that are still being written. It costs nothing, and touches no system."""

from collections.abc import Sequence
from dataclasses import replace

from goldengit.evaluation.grading.grader import Grader
from goldengit.model.errors import BadInput
from goldengit.model.items.item import Item
from goldengit.model.reply import Reply
from goldengit.model.run import Trial
from goldengit.model.score import unverified
from goldengit.model.settings import Settings
from goldengit.rules.items import criteria_findings
from goldengit.scorers.registry import checks_of
from goldengit.storage.workspace import Workspace


def preview(workspace: Workspace, item: Item, replies: Sequence[Reply]) -> Trial:
    for finding in criteria_findings(replace(item, source=b"{}")):
        raise BadInput(finding.message)
    settings = workspace.settings_only().settings
    later = unverified("only a run can check this")
    known = {
        check.key: later
        for check in checks_of(item)
        if check.scorer.live or (check.needs_judge and settings.judge)
    }
    settings = Settings({**settings.values, "scorers": {}})
    # The judge costs money, and the team's own scorers are programs.
    rules_only = {name: value for name, value in settings.values.items() if name not in ("scorers", "gate")}
    return replace(Grader.of(Settings(rules_only), workspace), judge=None).grade(item, replies, known)
