"""The finding: what every rule and the audit return."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from goldengit.model.errors import Inconclusive, Refused, raise_all

Level = Literal["error", "inconclusive", "warning", "note"]
"""A note is only counted."""
LEVELS: tuple[Level, ...] = get_args(Level)
GateVerdict = Literal["pass", "blocked", "inconclusive"]
EXIT_CODES: dict[GateVerdict, int] = {
    "pass": 0,
    "blocked": Refused.exit_code,
    "inconclusive": Inconclusive.exit_code,
}


@dataclass(frozen=True)
class Finding:
    rule: str
    path: str
    """From the repository root, with forward slashes."""
    message: str
    fix: str = ""
    item: str | None = None
    line: int = 1
    level: Level = "error"

    def __str__(self) -> str:
        label = "" if self.level == "error" else f"{self.level}: "
        head = f"{self.path}:{self.line}: {label}{self.message}"
        return f"{head}\n  {self.fix}" if self.fix else head


def errors(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.level == "error"]


def verdict(findings: Iterable[Finding]) -> GateVerdict:
    levels = {finding.level for finding in findings}
    return "blocked" if "error" in levels else "inconclusive" if "inconclusive" in levels else "pass"


def refuse(findings: Iterable[Finding], most: int | None = 20) -> None:
    """Raise `Refused` if any of the findings is an error, else `Inconclusive` if any is that."""
    findings = list(findings)
    for level, kind in (("error", Refused), ("inconclusive", Inconclusive)):
        problems = [kind(f"{f.path}:{f.line}: {f.message}", f.fix) for f in findings if f.level == level]
        raise_all(problems, most=most)
