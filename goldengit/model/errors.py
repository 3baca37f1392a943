"""The failures that a user can fix. Any other exception is a bug in goldengit."""

from collections.abc import Sequence
from typing import Self


class Fix(str):
    """What to do about a failure. As text it is the advice, followed by the command.

    The two are also kept apart, for a front end that has no command line.
    """

    advice: str
    """In plain words, with no command or flag."""
    command: str
    """A command, or a flag to add, that carries the advice out. It may be empty."""

    def __new__(cls, advice: str, command: str = "") -> Self:
        fix = super().__new__(cls, f"{advice}: `{command}`" if command else advice)
        fix.advice, fix.command = advice, command
        return fix


class GoldengitError(Exception):
    """A failure that you can fix. `message` is the cause, and `fix` says what to do.

    `fix.advice` is the fix in plain words, and `fix.command` the command or flag for it, if there is one.
    Where several things are wrong, as with the rows of a file, `problems` has an error for each.

        try:
            dataset.bump("patch")
        except goldengit.GoldengitError as error:
            print(error.message, error.fix.advice)
    """

    exit_code = 2
    problems: Sequence["GoldengitError"] = ()

    def __init__(self, message: str, fix: str = "") -> None:
        super().__init__(f"{message}\n  {fix}" if fix else message)
        self.message = message
        self.fix = fix if isinstance(fix, Fix) else Fix(fix)


class Refused(GoldengitError):
    """A rule forbids what was asked."""

    exit_code = 1


class BadInput(GoldengitError):
    """An argument or a file cannot be used."""

    exit_code = 2


class Inconclusive(GoldengitError):
    """There is not enough evidence to pass or to block."""

    exit_code = 3


class BadFile(BadInput):
    """A file cannot be used, because of what stands on one line of it."""

    def __init__(self, path: str, line: int, cause: str, fix: str = "") -> None:
        super().__init__(f"{path}:{line}: {cause}", fix)
        self.path = path
        self.line = line
        self.cause = cause


def raise_all(problems: Sequence[GoldengitError], last_line: str = "", most: int | None = 20) -> None:
    """Raise one error for all the problems, if there are any. Its text gives each fix once."""
    if len(problems) < 2:
        for problem in problems:
            raise problem
        return
    fixes = {problem.fix for problem in problems}
    shared = problems[0].fix if len(fixes) == 1 else Fix("")
    lines, given = [], {shared}
    for problem in problems[:most]:
        lines.append(problem.message if problem.fix in given else str(problem))
        given.add(problem.fix)
    if more := len(problems) - len(lines):
        lines.append(f"and {more:,} more")
    kind = next((each for each in (Refused, Inconclusive) if isinstance(problems[0], each)), BadInput)
    error = kind("\n".join([*lines, last_line]).rstrip(), shared)
    error.problems = problems
    raise error


def missing_extra(extra: str, feature: str) -> BadInput:
    fix = Fix("install it from your clone of goldengit", f"pip install '.[{extra}]'")
    return BadInput(f"{feature} needs goldengit's `{extra}` extra", fix)


class NothingFailed(BadInput):
    """A run has no failed item to try again."""
