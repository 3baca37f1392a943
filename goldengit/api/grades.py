"""People's grades of outputs, and measuring a grader against them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

import goldengit
from goldengit.api.runs import Runs, name_of
from goldengit.model.errors import BadInput, Fix, Refused

if TYPE_CHECKING:
    from goldengit.evaluation.people.saving import Outputs


class Grading(Runs):
    def grade_queue(
        self,
        run: "goldengit.Run | str" = "latest",
        *ids: str,
        against: "goldengit.Run | str | None" = None,
        sample: int | None = None,
        flips: bool = False,
        again: bool = False,
        disputes: bool = False,
        release: bool = False,
        by: str | None = None,
        stage: bool = True,
    ) -> "goldengit.GradeQueue":
        """The outputs of a run that wait for a grade, without any verdict and in a random order.

        `sample` draws that many, and notes the draw in git. `against` takes both outputs of the items on
        which two runs differ, and `flips` only those that were lost or gained. `again` takes the outputs
        that others have graded, and `disputes` only those on which people disagree.
        Those that `by` has graded are left out.
        """
        from goldengit.evaluation.people.queue import Wanted, queue
        from goldengit.storage import grades

        wanted = Wanted(name_of(against) if against else None, sample, flips, again, ids, release, disputes)
        found, drawn = queue(self._work_tree, name_of(run), by, wanted)
        if drawn:
            self.workspace.write(writes := grades.new_file(self.workspace, self.person(by), samples=drawn))
            found = replace(found, files=list(writes))
            self._stage(found.files if stage else [])
        return found

    def needs_grade(
        self,
        output: "goldengit.Ungraded",
        *,
        again: bool = False,
        release: bool = False,
        by: str | None = None,
    ) -> bool:
        """Whether an output of a queue still waits: others may have graded it, or held its item out."""
        from goldengit.evaluation.people.queue import still_waits

        return still_waits(self._work_tree, output, self.person(by), again, release)

    def grade(
        self,
        run: "goldengit.Run | goldengit.Ungraded | str",
        *ids: str,
        verdict: Literal["pass", "fail"],
        key: str | None = None,
        trial: int | None = None,
        note: str = "",
        by: str | None = None,
        release: bool = False,
        stage: bool = True,
    ) -> "goldengit.NewGrades":
        """Grade a run's output for these items, or the output with a `key` from `grade_queue`.

        In place of the run, give one of a queue's `outputs`: that is quick, since no run is read.
        The grade overrules the machine in every run that has that output. `trial` counts from 1.

            dataset.grade("latest", "ans-0001", verdict="pass", note="Says the same in other words", by="ms")
        """
        from goldengit.evaluation.people.saving import Given, of_queue, save

        if (
            verdict not in ("pass", "fail")
            or bool(ids) + bool(key) + isinstance(run, goldengit.Ungraded) != 1
        ):
            raise BadInput("a grade is pass or fail, and is of named items, one key or one output")
        if isinstance(run, goldengit.Ungraded):
            found = [of_queue(run)]
        else:
            outputs = self._outputs_to_grade(run, release)
            found = [outputs.with_key(key)] if key else [outputs.only_one(id, trial) for id in ids]
        saved = save(self._work_tree, [Given(*each, verdict, self.person(by), note or "") for each in found])
        self._stage(saved.files if stage else [])
        return saved

    def undo_grade(self, graded: "goldengit.NewGrades") -> None:
        """Take back what `grade` returned, unless it has been committed or sent."""
        from goldengit.dataset.submit import ledger
        from goldengit.evaluation.people.saving import undo

        if ledger.has_sent(self._work_tree, graded.files):
            raise Refused("this grade has been sent", "grade the output again")
        undo(self.workspace, graded.files)

    def grade_sheet(self, queue: "goldengit.GradeQueue", file: str | os.PathLike[str]) -> "goldengit.Report":
        """Write a queue as an xlsx or CSV file for people to fill in. It never overwrites a file."""
        from goldengit.dataset.checks.leak_warning import exposure
        from goldengit.evaluation.people.sheet import sheet

        if (path := Path(file)).suffix.lower() not in (".xlsx", ".csv"):
            raise BadInput(f"{path} is neither .xlsx nor .csv")
        if path.exists():
            raise Refused(f"{path} exists, and may hold someone's grades", Fix("choose another name"))
        path.write_bytes(sheet(queue.outputs, path.suffix.lower() == ".xlsx"))
        return goldengit.Report(path, exposure(self.workspace, self.snapshot, path))

    def grade_from(
        self,
        run: "goldengit.Run | str",
        file: str | os.PathLike[str] | BinaryIO,
        *,
        columns: Mapping[str, str] = {},
        system: str | None = None,
        encoding: str | None = None,
        by: str | None = None,
        release: bool = False,
    ) -> "goldengit.NewGrades":
        """Read grades from a filled-in sheet, or any table with `id` and `verdict`.

        `by` signs the rows that name nobody. Rows that cannot be used are left out, and are the `problems` of
        the result's `refused`.
        """
        from goldengit.evaluation.people.sheet import read
        from goldengit.formats.tables.reader import read_file

        table = read_file(file, columns, encoding, None)
        saved = read(
            self.workspace, self._outputs_to_grade(run, release), table, by and self.person(by), system
        )
        self._stage(saved.files)
        return saved

    def calibrate(
        self, *runs: "goldengit.Run | str", overrides: Mapping[str, Any] = {}, ask: bool = True
    ) -> "goldengit.Calibration":
        """Hold whatever graded some runs against people: by default, all runs that have the latest's grader.

        With `overrides`, another judge grades the same outputs. It raises `Inconclusive` if none is graded.
        Without `ask`, it reads only stored verdicts: no judge or scorer is called, and nothing is written.

            print(dataset.calibrate(overrides={"judge.model": "my-judge-2"}).tried.verdict)
        """
        from goldengit.evaluation.people.calibration import calibrate

        found = calibrate(self._work_tree, list(map(name_of, runs)), overrides, ask)
        self._stage(found.files)
        return found

    def _outputs_to_grade(self, run: "goldengit.Run | str", release: bool) -> "Outputs":
        from goldengit.evaluation.people.queue import with_outputs
        from goldengit.evaluation.people.saving import Outputs

        return Outputs(self._work_tree, with_outputs(self.workspace, name_of(run), release), release)

    def _stage(self, files: Sequence[str]) -> None:
        if files:
            self.workspace.repo.git("add", "--force", "--", *files)
