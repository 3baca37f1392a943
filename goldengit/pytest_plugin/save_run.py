"""Saving a pytest session's golden items as a run. One that was deselected or never reached is unverified."""

from collections import defaultdict

import pytest

from goldengit import GoldengitError, Run, Score, Spent, Trial, open_dataset, summarise
from goldengit.api import Session, parse_pins
from goldengit.report.terminal import run as report
from goldengit.report.terminal.table import escaped


class Saving:
    def __init__(self, config: pytest.Config) -> None:
        self.name: str | None = config.getoption("goldengit_name")
        try:
            self.pins = parse_pins(config.getoption("goldengit_pin"))
        except GoldengitError as error:
            raise pytest.UsageError(str(error)) from None
        self.pending: dict[
            tuple[str, str, str | None], tuple[Session, Run, dict[tuple[str, str], list[Trial]]]
        ] = {}
        """By repository, dataset and version. A work tree that holds a release is that version."""
        self.lines: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if told := getattr(report, "goldengit", None):
            root, name, _ = key = tuple(told["dataset"])
            if key not in self.pending:
                try:
                    session = Session(open_dataset(name, at=told["at"], path=root))
                    self.pending[key] = session, session.begin(self.name, self.pins), defaultdict(list)
                except GoldengitError as error:
                    pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
            checks, spent = (
                [Score(**each) for each in told["trial"]["checks"]],
                Spent(*told["trial"]["spent"]),
            )
            trial = Trial(**{**told["trial"], "checks": checks, "spent": spent})
            self.pending[key][2][tuple(told["item"])].append(trial)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self.pending:
            self.lines.append("No golden item was tested, so no run was saved.")
        for each, run, trials in self.pending.values():
            try:
                self.lines += report.page(summarise(each.finish(run, trials)))
            except GoldengitError as error:
                self.lines.append(str(error))
                session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("goldengit")
        for line in self.lines:
            terminalreporter.line(escaped(line))
