"""Runs, for the terminal."""

from collections.abc import Iterator, Mapping, Sequence

from goldengit.evaluation.runs.means import Mean
from goldengit.evaluation.runs.summary import Summary, interval, why
from goldengit.model.run import Listed, Result, Run, Tally
from goldengit.model.words import count, shorten, some
from goldengit.report import scores
from goldengit.report.terminal.table import table
from goldengit.scorers.people import Overruled
from goldengit.stats.agreement import Estimate

MOST_ROWS = 20


def percent(share: float | None) -> str:
    if share is None:
        return "-"
    # Rounding must not turn "nearly all" into "all".
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def rate(tally: Tally) -> str:
    """`90.1% of 203`."""
    return f"{percent(tally.rate)} of {tally.scored:,}" if tally.scored else "no verdicts"


def bounds(tally: Tally) -> str:
    return "[{:.1f}, {:.1f}]".format(*(end * 100 for end in interval(tally))) if tally.scored else ""


def corrected(estimate: Estimate) -> str:
    """`72.6% [65.7, 79.6], from 50 grades`."""
    low, high = (100 * end for end in estimate.interval)
    if low == high:
        return f"{percent(estimate.value)}, with every output graded"
    return f"{percent(estimate.value)} [{low:.1f}, {high:.1f}], from a random {estimate.graded:,} grades"


def overruled_rows(found: Sequence[Overruled]) -> list[tuple[str, ...]]:
    return [
        (each.id, each.run, f"{each.machine} -> {each.verdict}", some(each.by), shorten(each.note, 100))
        for each in found
    ]


def version(run: Run) -> str:
    if run.version is None:
        return "unreleased"
    return run.version if run.released else f"{run.version} + unreleased changes"


def commit(run: Run) -> str:
    return (run.commit or "none")[:7] + (" + uncommitted changes" if run.dirty else "")


def section(title: str, rows: Sequence[Sequence[object]]) -> Iterator[str]:
    if rows:
        yield f"\n  {title}"
        yield from table(rows[:MOST_ROWS], indent=4)
        if len(rows) > MOST_ROWS:
            yield f"    and {len(rows) - MOST_ROWS:,} more; `--json` has them all"


def page(summary: Summary) -> Iterator[str]:
    run, tally = summary.run, summary.open
    unit = "trials" if run.trials > 1 else "items"
    passed = f"{tally.passed:,} of {tally.scored:,} {unit} passed, {percent(tally.rate)} {bounds(tally)}"
    measured = scores.in_a_line(summary.scores) or "no verdicts"
    yield f"{run.name}: {passed if tally.scored else measured}"
    yield ""
    yield from table([*_facts(summary), *_figures(summary)], indent=2)
    yield from section("Fixed", [(some(summary.fixed, 50),)] if summary.fixed else [])
    means = scores.quality(summary.scores).items()
    rows = [
        (name, scores.number(each.mean), scores.bounds(each.interval), count(each.items, "item"))
        for name, each in means
    ]
    yield from section("Scores", rows)
    yield from section("Labels", scores.label_rows(summary.labels) if summary.labels else [])
    for title, results, verdict in (
        ("Failed", summary.failed, "fail"),
        ("Errors", summary.errors, "error"),
        ("Unverified", summary.unverified, "unverified"),
    ):
        ordered = sorted(results, key=lambda result: result.risk != "high")
        if run.stopped and verdict == "unverified":  # The untried ones would bury those that went wrong.
            ordered = results = [each for each in ordered if any(trial.reason for trial in each.trials)]
        yield from section(f"{title} ({len(results):,})", [_row(result, verdict) for result in ordered])
    yield from section(
        "Overruled by people", [(id, *rest) for id, _, *rest in overruled_rows(summary.overruled)]
    )
    yield from section("By slice", _groups(summary.slices, summary.slice_scores))
    yield from section("By scenario", _groups(summary.scenarios, {}))


def _facts(summary: Summary) -> Iterator[tuple[str, str]]:
    run = summary.run
    yield "dataset", f"{run.dataset} {version(run)}" + (", with drafts" if run.drafts else "")
    yield "commit", commit(run)
    yield from run.pins.items()
    if earlier := run.options.get("failed"):
        tried = f"{count(summary.open.items, 'item')} that did not pass in {earlier['run']}"
        yield "fixed", f"{len(summary.fixed):,} of {tried}"
        if earlier["redefined"]:
            yield "redefined", f"{some(earlier['redefined'], 5)}: the test changed, so a pass is no fix"
    if run.stopped:
        yield "stopped", run.stopped
    if not run.finished:
        yield "unfinished", f"go on with `goldengit run --resume {run.name}`"
    if run.crashes_retried:
        yield "crashes", f"{count(run.crashes_retried, 'trial')} crashed, and a resume tried again"
    if run.retried_alone:
        crashed = f"{count(run.retried_alone, 'trial')} crashed beside other calls, and not alone"
        yield "retried", f"{crashed}; `--jobs 1` makes one call at a time from the start"
    if run.left_out and not earlier:
        yield "left out", f"{count(run.left_out, 'item')}, by a filter or shard"


def _figures(summary: Summary) -> Iterator[tuple[str, str]]:
    run = summary.run
    if summary.invalid:
        yield "invalid", f"{count(len(summary.invalid), 'item')} with nothing to check"
    if summary.open.items and not summary.real.items:
        yield "real items", "none: every item is synthetic"
    elif summary.real != summary.open:
        yield "real items", f"{rate(summary.real)} {bounds(summary.real)}"
    if summary.held_out.scored or summary.held_out.covered < summary.held_out.items:
        lacking = summary.held_out.items - summary.held_out.covered
        unverified = f", {lacking:,} unverified" if lacking else ""
        yield "held out", f"{rate(summary.held_out)} {bounds(summary.held_out)}{unverified}"
    if run.trials > 1:
        yield "flaky", f"{len(summary.flaky):,} of {count(summary.open.items, 'item')}"
        shown = {k: chance for k, chance in summary.pass_hat.items() if k <= 5 or k == run.trials}
        yield "pass^k", "  ".join(f"{k}: {chance:.3f}" for k, chance in shown.items())
    if summary.corrected:
        yield "by people", corrected(summary.corrected)
    if summary.judge:
        yield "judge", str(summary.judge)
    if measured := scores.in_a_line(summary.held_out_scores):
        yield "held-out scores", measured
    system, judge = scores.spent(summary.spent)
    if system:
        unpriced = (
            f"; {count(summary.unpriced, 'trial')} had no price"
            if summary.unpriced and "cost" in summary.spent
            else ""
        )
        yield "spent", system + unpriced
    if judge:
        yield "judge spent", judge
    if summary.latency:
        yield "latency", ", ".join(f"{name} {seconds:.2f} s" for name, seconds in summary.latency.items())


def _row(result: Result, verdict: str) -> tuple[str, ...]:
    trials = [trial for trial in result.trials if trial.verdict == verdict]
    share = f"{len(trials)} of {len(result.trials)}" if len(result.trials) > 1 else ""
    reason = why(trials)
    return result.id, result.risk, result.slice, share, "" if reason == verdict else shorten(reason, 100)


def _groups(groups: Mapping[str, Tally], means: Mapping[str, Mapping[str, Mean]]) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for name, tally in sorted(groups.items(), key=lambda group: group[1].rate or 0):
        measured = scores.in_a_line(means.get(name, {}))
        rows.append(
            (name or "(none)", rate(tally) if tally.scored or not measured else "", bounds(tally), measured)
        )
    return rows


def outcome(listed: Listed) -> str:
    if not listed.run.finished:
        return "unfinished"
    return rate(listed.open) if listed.open.scored or not listed.open.covered else "scores only"


def listing(listed: Sequence[Listed]) -> list[str]:
    marks = {"current": "baseline", "earlier": "earlier baseline"}
    return table(
        (
            each.run.name,
            each.run.created[:16].replace("T", " "),
            version(each.run),
            outcome(each),
            "partial" if each.run.left_out else "",
            marks.get(each.baseline or "", "kept" if each.kept else ""),
        )
        for each in listed
    )
