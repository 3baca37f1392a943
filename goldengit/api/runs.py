"""Making, listing and keeping runs."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, BinaryIO, Unpack, cast

from goldengit.api.base import Base, checked_filters
from goldengit.evaluation.runs.options import Progress, RunKeywords, RunOptions, require_use
from goldengit.model.errors import BadInput
from goldengit.model.words import did_you_mean

if TYPE_CHECKING:
    from goldengit.evaluation.comparison.trends import Trend
    from goldengit.evaluation.runs.outputs import Output
    from goldengit.evaluation.runs.runner import Started
    from goldengit.evaluation.targets import Target
    from goldengit.model.run import Listed, Run

Source = str | os.PathLike[str] | BinaryIO | Iterable[Mapping[str, Any]]
"""Saved results: a file's path, an open binary file, or the rows themselves."""


class Runs(Base):
    def run(
        self,
        target: "Target | None" = None,
        *,
        baseline: bool = False,
        why: str | None = None,
        for_baseline: bool = False,
        progress: Progress | None = None,
        started: "Started | None" = None,
        **keywords: Unpack[RunKeywords],
    ) -> "Run":
        """Score a system, and save the run. `RunKeywords` lists the other keywords.

        The target is a callable, `module:function`, a command or a URL, and by default that of dataset.yaml.
        `baseline` and `why` are as for `keep`. `for_baseline` leaves the keeping to you, and only refuses,
        before the first call, a run that could never be one. `progress` is told how many trials are done,
        and of how many. `started` is told the run, and the checks that cannot be made.

            run = dataset.run("app:answer", trials=3, pins={"model": "my-model-1"})
            print(goldengit.summarise(run).open.rate)
        """
        from goldengit.evaluation.runs import runner

        options = self._run_options(target, baseline or for_baseline, why, keywords)
        run = runner.run(self.workspace, replace(options, promote=options.baseline), progress, started)
        if for_baseline or run.stopped or not (baseline or run.is_for_baseline):
            return self._graded(run)
        return self.keep(run, baseline=True, why=why)

    def record(
        self,
        results: Source,
        *more: Source,
        columns: Mapping[str, str] = {},
        scores: Mapping[str, str] = {},
        system: str | None = None,
        encoding: str | None = None,
        part: str | None = None,
        name: str | None = None,
        pins: Mapping[str, str] = {},
        release: bool = False,
        drafts: bool = False,
        baseline: bool = False,
        why: str | None = None,
        for_baseline: bool = False,
        notify: Callable[[str], object] | None = None,
    ) -> "Run":
        """Save verdicts, or grade saved outputs, as one run. Each source is a path, a binary file or rows.

        `columns` gives the column of each field, and `scores` that of each score.
        `notify` is told what was skipped.

            run = dataset.record([{"id": "ans-0001", "output": "Within 30 days."}])
        """
        from goldengit.clients.redaction import Secrets
        from goldengit.evaluation.recording.record import record
        from goldengit.formats.results import Results, from_rows, read_results
        from goldengit.formats.tables.reader import File, read_file

        columns = {**columns, **{f"scores.{name}": column for name, column in scores.items()}}

        def read(source: Source) -> Results:
            if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
                return read_results(read_file(cast(File, source), columns, encoding, part))
            return from_rows([source] if isinstance(source, Mapping) else source, columns)

        keywords = RunKeywords(name=name, pins=pins, release=release, drafts=drafts)
        options = self._run_options(None, baseline or for_baseline, why, keywords)
        secrets = Secrets(self.workspace.without_items().settings.values, self.workspace.repo.root)
        with secrets.hidden_in_errors():
            run = record(self.workspace, list(map(read, (results, *more))), options, system, notify)
        return self.keep(run, baseline=True, why=why) if baseline else self._graded(run)

    def regrade(
        self,
        run: "Run | str",
        *,
        name: str | None = None,
        release: bool = False,
        baseline: bool = False,
        why: str | None = None,
        progress: Progress | None = None,
    ) -> "Run":
        """Make a new run from a run's stored outputs, under this dataset's criteria. No system is called.

        goldengit.open_dataset(at="2.0.0").regrade("baseline", baseline=True)
        """
        from goldengit.evaluation.grading.regrade import regrade

        options = RunOptions(name=name, at=self.at, release=release, baseline=baseline, why=why)
        made = regrade(self.workspace, name_of(run), options, progress)
        return self.keep(made, baseline=True, why=why) if baseline else self._graded(made)

    def runs(self, *, graded: bool = True) -> "list[Listed]":
        """Every run, oldest first. With `graded=False` the totals are the machine's, and no run is read."""
        from goldengit.model.run import Tally
        from goldengit.scorers.people import overruled
        from goldengit.storage import grades
        from goldengit.storage.runs import store

        names = store.baseline_names(self.workspace)
        marks: dict[str, Any] = dict.fromkeys(names, "earlier") | dict.fromkeys(names[-1:], "current")
        listed = [replace(each, baseline=marks.get(each.run.name)) for each in store.listing(self.workspace)]
        if not (graded and (found := grades.load(self.workspace))):
            return listed
        runs = (overruled(store.load(self.workspace, each.run.name), found) for each in listed)
        return [
            replace(each, open=Tally.of(run.split(False))) for each, run in zip(listed, runs, strict=True)
        ]

    def trends(self) -> "dict[str, Trend]":
        """The `pass_rate` and each score over the whole runs, also by slice. No scorer is run.

        A reading's `change` says where the items, a scorer or people's grades had a part in the step.

            for each in dataset.trends()["ndcg"].readings:
                print(each.listed.run.name, each.value, each.change)
        """
        from goldengit.evaluation.comparison.trends import trends
        from goldengit.storage.runs import store

        settings = self.workspace.without_items().settings
        return trends(self.runs(), lambda name: self._graded(store.load(self.workspace, name)), settings)

    def show_run(self, run: "Run | str" = "latest") -> "Run":
        """A saved run, with its outputs if they can be had: by name, `baseline`, `latest` or a version."""
        from goldengit.storage.runs import store

        name = store.resolve(self.workspace, name_of(run)).name
        return self._graded(store.load_with_reasons(self.workspace, name))

    def outputs(self, run: "Run | str" = "latest", *ids: str, failed: bool = False) -> "list[Output]":
        """What the system said on a run's open items: all, those with these ids, or those that did not pass.

        for each in dataset.outputs("latest", failed=True):
            print(each.result.id, each.result.trials[0].replies)
        """
        from goldengit.evaluation.grading.regrade import items_of
        from goldengit.evaluation.runs.outputs import outputs_of

        found = self.show_run(run)
        withheld = {item.id for item in self.workspace.snapshot().items.values() if item.held_out}
        return outputs_of(found, items_of(self.workspace, found), withheld, ids, failed)

    def keep(self, run: "Run | str", *, baseline: bool = False, why: str | None = None) -> "Run":
        """Stage a run's verdicts for git, and put its outputs in DVC.

        With `baseline` it becomes the baseline. One that would not pass against the current one needs `why`.

            dataset.keep("latest", baseline=True, why="The cheaper model is worth two points")
        """
        from goldengit.evaluation.gate.standard import promote
        from goldengit.storage.runs import store

        if isinstance(run, str):
            run = store.load(self.workspace, store.resolve(self.workspace, run).name)
        require_use(why, baseline)
        if baseline:
            promote(self.workspace, run, why or run.options.get("baseline"))
        else:
            store.keep(self.workspace, run)
        return self._graded(run)

    def merge(self, *shards: "Run | str", name: str | None = None) -> "Run":
        """Join the shards of one run, and save them as a new run."""
        from goldengit.evaluation.runs.merge import merge

        if not shards:
            raise BadInput("there is no shard to merge")
        return self._graded(merge(self.workspace, list(map(name_of, shards)), name))

    def _graded(self, run: "Run") -> "Run":
        """A run as people have graded it. The store only ever gets the machine's verdicts."""
        if not (self.workspace.path / "grades").is_dir():
            return run
        from goldengit.scorers.people import overruled
        from goldengit.storage import grades

        return overruled(run, grades.at_hand(self.workspace, bool(run.split(held_out=True))))

    def _run_options(
        self, target: "Target | None", baseline: bool, why: str | None, keywords: RunKeywords
    ) -> RunOptions:
        for name in keywords.keys() - RunKeywords.__optional_keys__:
            raise BadInput(
                f"a run has no keyword `{name}`",
                did_you_mean(name, RunKeywords.__optional_keys__, "choose items with `filters`"),
            )
        given: dict[str, Any] = {**keywords, "filters": checked_filters(keywords.get("filters") or {})}
        given["pins"] = {str(key): str(value) for key, value in (keywords.get("pins") or {}).items()}
        given |= {key: given.get(key) and name_of(given[key]) for key in ("resume", "failed")}
        return RunOptions(target, at=self.at, baseline=baseline, why=why, **given)


def name_of(run: "Run | str") -> str:
    if not isinstance(name := getattr(run, "name", run), str):
        raise BadInput(f"a {type(run).__name__} is neither a run nor its name", "give a system as `target=`")
    return name
