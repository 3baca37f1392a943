"""The audit and the sample size, for the terminal."""

from collections import Counter
from collections.abc import Iterator

from goldengit.dataset.audit import Audit
from goldengit.dataset.audit.finding import NAMED, RISKS, AuditFinding
from goldengit.evaluation.comparison.sample_size import Reach, Sizing
from goldengit.model.grouping import grouped
from goldengit.model.words import count
from goldengit.report.terminal.run import section
from goldengit.stats.power import POWER

SHOWN_PER_RULE = 5


def audit_page(audit: Audit) -> Iterator[str]:
    risks = Counter(finding.risk for finding in audit.findings)
    totals = ", ".join(f"{risks[risk]:,} {risk}" for risk in RISKS if risks[risk])
    found = f"{count(len(audit.findings), 'finding')} ({totals})" if risks else "no findings"
    yield f"{audit.dataset}, {count(audit.active_items, 'active item')}: {found}"
    for risk in filter(risks.__contains__, RISKS):
        yield f"\n{risk.capitalize()} risk"
        yield from _findings([finding for finding in audit.findings if finding.risk == risk])
    if measures := list(_measures(audit)):
        yield from ("", *measures)


def _findings(findings: list[AuditFinding]) -> Iterator[str]:
    for rule, alike in grouped(findings, lambda finding: finding.rule).items():
        for finding in alike[:SHOWN_PER_RULE]:
            yield f"  - {finding.message}\n      {finding.fix}"
        if rest := alike[SHOWN_PER_RULE:]:
            yield f"  - and {len(rest):,} more of the kind `{rule}`; `--json` lists them all"


def _measures(audit: Audit) -> Iterator[str]:
    history = audit.history
    if history.runs and not history.has_verdicts:
        yield "The kept runs have no passes or failures; `goldengit report` shows their scores over releases"
    elif history.runs >= history.min_runs:
        passed = f"{count(len(history.always_pass), 'item')} always passed"
        others = f"{len(history.always_fail):,} always failed, {len(history.flaky):,} flaked"
        yield f"In {count(history.runs, 'kept run')}: {passed}, {others}"
    elif history.runs:
        yield f"It takes {history.min_runs} kept runs to tell flaky items and drift; it has {history.runs}"
    if audit.agreement:
        yield f"Reviewers agreed with the author in {audit.agreement}"
        for (one, other), pair in list(audit.agreement.pairs.items())[:NAMED]:
            kappa = "no kappa, as all verdicts are alike" if pair.kappa is None else f"kappa {pair.kappa:.2f}"
            yield f"  {one} and {other} agreed on {pair.agreed:,} of {count(pair.items, 'item')}; {kappa}"


def size_page(sizing: Sizing) -> Iterator[str]:
    needed = sizing.items_needed
    yield (
        f"{count(needed, 'item')} catch a {sizing.drop * 100:g}-point drop {POWER:.0%} of the time, "
        f"at {sizing.churn * 100:.3g}% churn"
    )
    if sizing.open is None:
        return
    has = count(sizing.open.families, "independent item")
    short = needed - sizing.open.families
    yield f"This set has {has}: {f'add {short:,} more' if short > 0 else 'that is enough'}"
    rows = [_row("all open items", sizing.open)]
    rows += [_row("held out", sizing.held_out)] if sizing.held_out else []
    rows += [_row(f"slice {name}", reach) for name, reach in sizing.slices.items()]
    yield from section("The smallest drop that each part can catch", rows)


def _row(name: str, reach: Reach) -> tuple[str, str, str]:
    families = f" in {count(reach.families, 'family', 'families')}" if reach.families < reach.items else ""
    drop = reach.smallest_drop
    caught = "too few to catch any" if drop is None else f"{drop * 100:.1f} points"
    return name, count(reach.items, "item") + families, caught
