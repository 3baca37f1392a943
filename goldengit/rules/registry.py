"""The one check that the hook, CI and `bump` share."""

from collections.abc import Callable, Iterable

from goldengit.model.finding import LEVELS, Finding
from goldengit.rules import (
    attachments,
    decisions,
    grades,
    held_out,
    items,
    names,
    personal_data,
    releases,
    review,
)
from goldengit.rules.context import RuleContext
from goldengit.rules.leaks import rule as leaks

Family = Callable[[RuleContext], Iterable[Finding]]

ON_SAVE: tuple[Family, ...] = (items.check, review.check, releases.check, held_out.check)
"""The rules that a command holds its own edits to."""

FAMILIES: tuple[Family, ...] = (
    *ON_SAVE,
    names.check,
    attachments.check,
    decisions.check,
    grades.check,
    personal_data.check,
    leaks.check,
)


def check(context: RuleContext, families: Iterable[Family] = FAMILIES) -> list[Finding]:
    """One finding for each rule, item and file."""
    found: dict[tuple[str, str | None, str], Finding] = {}
    for findings in (context.new.problems, *(family(context) for family in families)):
        for finding in findings:
            key = finding.rule, finding.item, finding.path
            if key not in found or LEVELS.index(finding.level) < LEVELS.index(found[key].level):
                found[key] = finding
    return in_order(found.values())


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Errors first, then by place. What several datasets say of one file is said once."""
    return sorted(dict.fromkeys(findings), key=lambda each: (LEVELS.index(each.level), each.path, each.line))
