"""The failures that a user can mend. Any other exception is a bug in goldengit."""


class GoldengitError(Exception):
    """A cause, and what to do about it."""

    exit_code = 2

    def __init__(self, message: str, fix: str = "") -> None:
        super().__init__(f"{message}\n  {fix}" if fix else message)
        self.message = message
        self.fix = fix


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


def missing_extra(extra: str, feature: str) -> BadInput:
    return BadInput(
        f"{feature} needs goldengit's `{extra}` extra",
        f"in your clone of goldengit, run `pip install '.[{extra}]'`",
    )
