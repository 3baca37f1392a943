"""People's grades. Each is about one output of one item, and holds for every run that has that output."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec

from goldengit.model.errors import BadFile
from goldengit.model.items.review import is_model, person
from goldengit.model.parsing import yaml_reader
from goldengit.model.parsing.schema import require_known_format

GRADES, FORMAT = "grades", 1
HELD_OUT = ".held-out.yaml"
"""The ending of a file that is in DVC, with only its pointer in git."""

Key = tuple[str, str]
"""An item's fingerprint, and the hash of an output."""
PassOrFail = Literal["pass", "fail"]


class Row(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a person said of one output, what the judge said, or both. It has none of the output's text."""

    id: str
    fingerprint: str
    output: str
    verdict: PassOrFail | None = None
    note: str = ""
    judge: str = ""
    """Its model, with the hash of its parameters and instructions."""
    judged: PassOrFail | None = None
    """The trial's verdict under that judge."""
    checks: str = ""
    """The judge's own scores, as a run's record spells them."""

    @property
    def key(self) -> Key:
        return self.fingerprint, self.output


class GradeFile(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What one person did at one time. It is never edited, so branches cannot conflict over it."""

    format: int
    by: str
    at: str
    """UTC, in ISO 8601 with microseconds."""
    grades: tuple[Row, ...] = ()
    samples: dict[str, int] = {}
    """The size of each random sample that was drawn, by the hash of what it was drawn from."""


class Grade(NamedTuple):
    """One person's latest word on one output."""

    by: str
    verdict: PassOrFail
    note: str
    at: str


@dataclass(frozen=True)
class Grades:
    files: Mapping[str, GradeFile] = field(default_factory=dict)
    """By path."""

    def __bool__(self) -> bool:
        return bool(self.files)

    def of(self, key: Key) -> Sequence[Grade]:
        """In the order in which the people first graded it."""
        return list(self._by_key.get(key, {}).values())

    def verdict(self, key: Key) -> PassOrFail | None:
        """The majority's. Two who disagree leave it open until a third has graded."""
        said = [grade.verdict for grade in self._by_key.get(key, {}).values()]
        lead = said.count("pass") - said.count("fail")
        return "pass" if lead > 0 else "fail" if lead else None

    def took_back(self, by: str, key: Key, verdict: PassOrFail) -> bool:
        """Whether someone gave this verdict once, and has since given the other."""
        latest = self._by_key.get(key, {}).get(person(by))
        own = (file for file in self.files.values() if person(file.by) == person(by))
        is_changed = latest is not None and latest.verdict != verdict
        return is_changed and any(
            (row.key, row.verdict) == (key, verdict) for file in own for row in file.grades
        )

    @property
    def disputed(self) -> list[Key]:
        return [key for key in self._by_key if not self.verdict(key)]

    def judged(self, judge: str) -> Mapping[Key, Row]:
        """What a judge said of the outputs that people graded."""
        return self._by_judge.get(judge, {})

    @property
    def judges(self) -> list[str]:
        return list(self._by_judge)

    def sample_size(self, population: str) -> int:
        return max((file.samples.get(population, 0) for file in self.files.values()), default=0)

    def without(self, is_void: Callable[[str, GradeFile, Row], bool]) -> "Grades":
        """`is_void` is given each row, after its file's path and the file."""
        return replace(
            self,
            files={
                path: msgspec.structs.replace(
                    file, grades=tuple(row for row in file.grades if not is_void(path, file, row))
                )
                for path, file in self.files.items()
            },
        )

    @cached_property
    def _in_order(self) -> list[GradeFile]:
        return sorted(self.files.values(), key=lambda file: file.at)

    @cached_property
    def _by_key(self) -> dict[Key, dict[str, Grade]]:
        found: dict[Key, dict[str, Grade]] = {}
        for file in self._in_order:
            for row in () if is_model(file.by) else file.grades:
                if row.verdict:
                    found.setdefault(row.key, {})[person(file.by)] = Grade(
                        file.by, row.verdict, row.note, file.at
                    )
        return found

    @cached_property
    def _by_judge(self) -> dict[str, dict[Key, Row]]:
        found: dict[str, dict[Key, Row]] = {}
        for row in (row for file in self._in_order for row in file.grades if row.judged):
            found.setdefault(row.judge, {})[row.key] = row
        return found


def read_grades(source: bytes, path: str) -> GradeFile:
    document = yaml_reader.read(source, path)
    require_known_format(document, path, FORMAT)
    try:
        if (found := msgspec.convert(document, GradeFile)).by.strip():
            return found
    except msgspec.ValidationError:
        pass
    raise BadFile(
        path, 1, "these are not grades as goldengit wrote them", "restore the file with git, or delete it"
    )
