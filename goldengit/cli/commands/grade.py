"""`grade` and `calibrate`."""

from collections.abc import Sequence
from typing import Any

import click

from goldengit import Dataset, GradeQueue, NewGrades
from goldengit.api import count, parse_overrides
from goldengit.cli import options
from goldengit.cli.output import note, on_terminal, say_result
from goldengit.report.terminal import grades as report

_KEYS = "[p]ass  [f]ail  [n]ote  [s]kip  [u]ndo  [q]uit"


@options.command
@click.argument("ref", metavar="[RUN]", default="latest")
@click.option("--id", "ids", metavar="ID", multiple=True, help="Only this item; may be repeated.")
@click.option("--pass", "passes", is_flag=True, help="With --id: pass it without asking.")
@click.option("--fail", "fails", is_flag=True, help="With --id: fail it without asking.")
@click.option("--note", "why", metavar="TEXT", default="", help="Why. It is kept in git.")
@click.option("--trial", metavar="N", type=click.IntRange(1), help="Which trial, where their outputs differ.")
@click.option("--sample", metavar="N", type=int, help="Draw N outputs, or N pairs, at random.")
@click.option("--against", metavar="RUN", help="Both outputs of the items on which another run differs.")
@click.option("--flips", is_flag=True, help="With --against: only the items that were lost or gained.")
@click.option("--again", is_flag=True, help="The outputs that others have graded, for a second opinion.")
@click.option("--sheet", metavar="FILE", type=click.Path(dir_okay=False), help="Write them as .xlsx or .csv.")
@click.option("--from", "table", metavar="FILE", type=click.File("rb"), help="Read rows of id and verdict.")
@options.columns
@click.option("--system", metavar="NAME", help="With --from: whose rows, where there are several.")
@options.encoding
@click.option("--release", is_flag=True, help="Include the held-out slice.")
@options.by
def grade(
    ref: str,
    ids: Sequence[str],
    by: str | None,
    release: bool,
    dataset: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Grade a run's outputs. A grade overrules the machine for that output, in every run.

    On a terminal each verdict is one key. You see neither the machine's verdict, nor other people's, nor
    which run an output is from.

    \b
      goldengit grade latest --sample 50
      goldengit grade latest --against baseline --flips
      goldengit grade latest --id ans-0142 --pass --note "A month is 30 days" --by ms
      goldengit grade latest --sample 50 --sheet grades.xlsx
      goldengit grade latest --from grades.xlsx --by ms
    """
    opened, who = options.open(dataset, ref, *ids), dict[str, Any](by=by, release=release)
    used = {name for name, value in given.items() if value or (name == "sample" and value is not None)}
    if given["table"]:
        _allow(used | ({"ids"} if ids else set()), "--from", "table", "columns", "system", "encoding")
        reading = {name: given[name] for name in ("columns", "system", "encoding")}
        _report(opened.grade_from(ref, given["table"], **reading, **who), as_json)
    elif given["passes"] or given["fails"]:
        _allow(used, "--pass and --fail", "passes" if given["passes"] else "fails", "why", "trial")
        if not ids:
            raise click.UsageError("With --pass or --fail, name the item with --id.")
        more = {
            "verdict": "pass" if given["passes"] else "fail",
            "note": given["why"],
            "trial": given["trial"],
        }
        _report(opened.grade(ref, *ids, **more, **who), as_json)
    else:
        _allow(used, "a queue", "sample", "against", "flips", "again", "sheet")
        sheet, choice = (
            given["sheet"],
            {name: given[name] for name in ("sample", "against", "flips", "again")},
        )
        is_asking = on_terminal() and not (sheet or as_json)
        queue = opened.grade_queue(
            ref, *ids, **choice, release=release, by=opened.person(by) if is_asking else by
        )
        note(queue.notices)
        if is_asking:
            _report(_ask_each(opened, queue, who), as_json)
        elif sheet:
            written = opened.grade_sheet(queue, sheet)
            say_result(written, as_json, f"Wrote {count(len(queue.outputs), 'output')} to {sheet}")
            note([f"{sheet} holds items, so keep it out of git"] if written.exposure else [])
        else:
            say_result(queue, as_json, report.listing(queue))
            note(f"{count(len(queue.outputs), 'output')} to grade; without a terminal, use --id or --sheet")


@options.command
@click.argument("refs", metavar="[RUN]...", nargs=-1)
@click.option(
    "--set",
    "overrides",
    metavar="judge.SETTING=VALUE",
    multiple=True,
    callback=lambda context, parameter, pairs: parse_overrides(pairs),
    help="Try another judge on the same outputs; may be repeated.",
)
def calibrate(refs: Sequence[str], overrides: dict[str, Any], dataset: str | None, as_json: bool) -> None:
    """Hold whatever graded a run against people's grades.

    Without RUN, it takes every run that has the latest one's grader.

    \b
      goldengit calibrate
      goldengit calibrate --set judge.model=my-judge-2
      goldengit calibrate --set "judge.instructions=A rounded price is right"
    """
    found = options.open(dataset, *refs).calibrate(*refs, overrides=overrides)
    say_result(found, as_json, report.calibration(found))
    note(["The judge's verdicts on these outputs are staged for your next commit"] if found.files else [])


def _allow(used: set[str], way: str, *names: str) -> None:
    flags = {each.name: each.opts[0] for each in grade.params}
    for name in sorted(used.difference(names)):
        raise click.UsageError(f"{flags[name]} does not go with {way}.")


def _report(saved: NewGrades, as_json: bool) -> None:
    staged = f"Graded {count(len(saved.ids), 'output')}; the grades are staged for your next commit"
    say_result(saved, as_json, staged if saved.ids else "No new grade")
    note(saved.notices)
    if saved.refused:
        raise saved.refused


def _ask_each(dataset: Dataset, queue: GradeQueue, who: dict[str, Any]) -> NewGrades:
    """Each grade is saved as it is given, so that quitting loses nothing."""
    done: list[NewGrades | None] = []
    while len(done) < len(queue.outputs):
        output, why = queue.outputs[len(done)], ""
        note([f"\n--- {len(done) + 1} of {len(queue.outputs)} ---", *report.blind(output), _KEYS])
        while (key := click.getchar().lower()[:1]) not in ("p", "f", "s", "u", "q", ""):
            why = options.ask("Note:") if key == "n" else why
        if key in ("q", ""):
            break
        if key == "s":
            done.append(None)
        elif key != "u":
            verdict: Any = "pass" if key == "p" else "fail"
            done.append(dataset.grade(output, verdict=verdict, note=why, **who))
        elif done and (last := done.pop()):
            dataset.undo_grade(last)
    saved = list(filter(None, done))
    ids, disputed, files, notices = (
        [it for each in saved for it in getattr(each, part)]
        for part in ("ids", "disputed", "files", "notices")
    )
    return NewGrades(ids, disputed, files, list(dict.fromkeys(notices)))
