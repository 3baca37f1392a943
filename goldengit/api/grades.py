"""People's grades of outputs, and measuring a grader against them."""

import os
from collections.abc import Mapping, Sequence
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
        release: bool = False,
        by: str | None = None,
        stage: bool = True,
    ) -> "goldengit.GradeQueue":
        """The outputs of a run that wait for a grade, without any verdict and in a random order.

        `sample` draws that many, and notes the draw in git. `against` takes both outputs of the items on
        which two runs differ, and `flips` only those that were lost or gained. `again` takes the outputs
        that others have graded. Those that `by` has graded are left out.
        """
        from goldengit.evaluation.people.queue import Wanted, queue
        from goldengit.storage import grades

        wanted = Wanted(name_of(against) if against else None, sample, flips, again, ids, release)
        found, drawn = queue(self._work_tree, name_of(run), by, wanted)
        if drawn:
            self.workspace.write(writes := grades.new_file(self.workspace, self.person(by), samples=drawn))
            self._stage(list(writes) if stage else [])
        return found

    def grade(
        self,
        run: "goldengit.Run | str",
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

        The grade overrules the machine in every run that has that output. `trial` counts from 1.

            dataset.grade("latest", "ans-0001", verdict="pass", note="Says the same in other words", by="ms")
        """
        from goldengit.evaluation.people.saving import Given, save

        if verdict not in ("pass", "fail") or bool(ids) == bool(key):
            raise BadInput("a grade is pass or fail, and is either of named items or of one key")
        outputs = self._outputs_to_grade(run, release)
        found = [outputs.with_key(key)] if key else [outputs.only_one(id, trial) for id in ids]
        saved = save(self.workspace, [Given(*each, verdict, self.person(by), note or "") for each in found])
        self._stage(saved.files if stage else [])
        return saved

    def undo_grade(self, graded: "goldengit.NewGrades") -> None:
        """Take back what `grade` returned, unless it has been committed."""
        from goldengit.evaluation.people.saving import undo

        undo(self._work_tree, graded.files)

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
        self, *runs: "goldengit.Run | str", overrides: Mapping[str, Any] = {}
    ) -> "goldengit.Calibration":
        """Hold whatever graded some runs against people: by default, all runs that have the latest's grader.

        With `overrides`, another judge grades the same outputs. It raises `Inconclusive` if none is graded.

            print(dataset.calibrate(overrides={"judge.model": "my-judge-2"}).tried.verdict)
        """
        from goldengit.evaluation.people.calibration import calibrate

        found = calibrate(self._work_tree, list(map(name_of, runs)), overrides)
        self._stage(found.files)
        return found

    def _outputs_to_grade(self, run: "goldengit.Run | str", release: bool) -> "Outputs":
        from goldengit.evaluation.people.queue import with_outputs
        from goldengit.evaluation.people.saving import Outputs

        return Outputs(self._work_tree, with_outputs(self.workspace, name_of(run), release), release)

    def _stage(self, files: Sequence[str]) -> None:
        if files:
            self.workspace.repo.git("add", "--force", "--", *files)
