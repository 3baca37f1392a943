"""One test for each item. This is loaded only in a session that has such a test."""

from collections.abc import Generator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pytest

from goldengit import BadInput, Dataset, Fix, GoldengitError, Item, Trial, open_dataset
from goldengit.api import SOUND, Session, Target, as_one

FIXTURE = "golden_item"


@dataclass(frozen=True)
class GoldenItem:
    """The `golden_item` fixture. Its test passes only if `check` or `run` finds every criterion met."""

    item: Item = field(repr=False)
    _session: Session = field(repr=False)
    _trials: list[Trial] = field(repr=False)

    @property
    def input(self) -> Any:
        """What the item asks; for a conversation, the list of each turn's input."""
        return self.item.inputs if self.item.fields.get("turns") else self.item.inputs[0]

    def attachment(self, path: str) -> bytes:
        return self._session.dataset.attachment(self.item, path)

    def check(self, *replies: Any) -> None:
        """Grade a reply to each turn: an output, or a dict with `output`, as a target returns it."""
        __tracebackhide__ = True
        self._require(self._session.check(self.item, replies))

    def run(self, target: Target | None = None, *, timeout: float | None = None) -> None:
        """Make one trial as `goldengit run` does, with history, attachments, profile and end state."""
        __tracebackhide__ = True
        self._require(self._session.run(self.item, target, timeout))

    def _require(self, trial: Trial) -> None:
        __tracebackhide__ = True
        self._trials.append(trial)
        if trial.verdict not in SOUND:
            pytest.fail(f"{trial.verdict}: {trial.reason}", pytrace=False)


_SESSIONS = pytest.StashKey[dict[Dataset, Session]]()
_TRIALS = pytest.StashKey[list[Trial]]()


def parametrise(metafunc: pytest.Metafunc, marker: pytest.Mark) -> None:
    if FIXTURE not in metafunc.fixturenames:
        return
    sessions, filters = metafunc.config.stash.setdefault(_SESSIONS, {}), dict(marker.kwargs)
    name, at = filters.pop("name", next(iter(marker.args), None)), filters.pop("at", None)
    try:
        dataset = open_dataset(name, at=at, path=metafunc.definition.path.parent)
        if dataset not in sessions:
            sessions[dataset] = Session(dataset)
            metafunc.config.add_cleanup(sessions[dataset].close)
        if "held_out" in filters:
            raise BadInput(
                "pytest would show each held-out item's result",
                Fix("score them in a run", "goldengit run --release"),
            )
        # pytest would skip a test with no parameters, and the session would pass.
        if not (items := sessions[dataset].dataset.items(**filters)):
            raise BadInput(
                f"no active item of {dataset.name} fits", Fix("see which there are", "goldengit list")
            )
    except GoldengitError as error:
        raise pytest.Collector.CollectError(f"{metafunc.definition.name}: {error}") from None
    cases = [pytest.param((sessions[dataset], item), id=item.id) for item in items]
    metafunc.parametrize(FIXTURE, cases, indirect=True)


def start(test: pytest.Item, session: Session, item: Item) -> GoldenItem:
    return GoldenItem(item, session, test.stash.setdefault(_TRIALS, []))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield
    if (trials := item.stash.get(_TRIALS, None)) == []:
        trials.append(Trial("unverified", reason="the test called neither `check` nor `run`"))
        pytest.fail(f"unverified: {trials[0].reason}", pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Put the trial on the report as plain data, which xdist and JUnit XML can carry."""
    report = yield
    match getattr(getattr(item, "callspec", None), "params", {}).get(FIXTURE):
        case (Session() as session, Item() as golden):
            trials = item.stash.get(_TRIALS, []) if call.when == "call" else []
            if call.excinfo and all(trial.verdict in SOUND for trial in trials):
                trials = [*trials, _raised(call.excinfo, session, golden)]
            if trials:
                trial, dataset = as_one(trials), session.dataset
                item.user_properties += [("fingerprint", golden.fingerprint), ("verdict", trial.verdict)]
                vars(report)["goldengit"] = {
                    "dataset": (str(dataset.workspace.repo.root), dataset.name, session.version),
                    "at": dataset.at,
                    "item": (golden.id, golden.fingerprint),
                    "trial": asdict(trial) | {"spent": list(trial.spent)},
                }
    return report


def _raised(raised: pytest.ExceptionInfo[BaseException], session: Session, item: Item) -> Trial:
    skipped = raised.errisinstance((pytest.skip.Exception, pytest.xfail.Exception))
    trial = session.stopped(item, raised.exconly(), crashed=not skipped)
    asserted = raised.errisinstance((AssertionError, pytest.fail.Exception))
    return replace(trial, verdict="fail", checks=()) if asserted and not skipped else trial
