"""A comparison as JUnit XML, for a CI system's test view. It has a failure only if the gate does not pass."""

import re
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

from goldengit.evaluation.comparison.pairing import Pair
from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.gate.gated import Gated
from goldengit.model.errors import Inconclusive
from goldengit.model.score import SOUND
from goldengit.model.words import some
from goldengit.report import comparison as words
from goldengit.report.masking import for_sharing
from goldengit.report.sections import explain

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TAGS = {"blocked": "failure", "inconclusive": "error"}


def page(dataset: str, comparison: Comparison | Inconclusive) -> str:
    return _document({dataset: comparison})


def page_of_all(gated: Gated) -> str:
    return _document(gated.datasets)


def _cases(dataset: str, comparison: Comparison | Inconclusive) -> list[ElementTree.Element]:
    """One case for the verdict, and one for each gated score and each open item.

    An item that blocks is a failure. One that does not pass, and does not block, is skipped.
    """
    if isinstance(comparison, Inconclusive):
        return [_case(dataset, "gate", "error", comparison.message, comparison.fix)]
    blamed: dict[str, list[str]] = {}
    for reason, pairs in comparison.blocks.items():
        for pair in pairs if reason != "score" else ():
            blamed.setdefault(pair.id, []).append(reason)
    message = "; ".join([*comparison.reasons, *(doubt.cause for doubt in comparison.doubts)])
    gate = _case(dataset, "gate", _TAGS.get(comparison.verdict), message, "\n".join(words.page(comparison)))
    items = (
        _item(dataset, pair, blamed.get(pair.id, [])) for pair in comparison.pairs if pair.kind != "retired"
    )
    return [gate, *_scores(dataset, comparison), *items]


def _scores(dataset: str, comparison: Comparison) -> Iterator[ElementTree.Element]:
    """A mean blocks, and not any one of its items."""
    blocked = {breach.name: words.breach_text(breach) for breach in comparison.breaches}
    for name in dict.fromkeys([*blocked, *(name for name, each in comparison.scores.items() if each.gated)]):
        yield _case(f"{dataset}.scores", name, "failure" if name in blocked else None, blocked.get(name, ""))


def _item(dataset: str, pair: Pair, reasons: list[str]) -> ElementTree.Element:
    group = f"{dataset}.{pair.item.slice or 'items'}"
    if reasons:
        return _case(group, pair.id, "failure", ", ".join(reasons), explain(pair))
    if all(trial.verdict in SOUND for trial in pair.new):
        by = dict.fromkeys(
            by for trial in pair.new if trial.people and trial.is_overruled for by in trial.people.by
        )
        return _case(
            group,
            pair.id,
            "system-out" if by else None,
            text=f"passed by {some(by)}, who overruled the machine",
        )
    state = "accepted" if pair.accepted and pair.before else "broke" if pair.change < 0 else "did not pass"
    return _case(group, pair.id, "skipped", f"{state}, and does not block", explain(pair))


def _case(
    group: str, name: str, tag: str | None = None, message: str = "", text: str = ""
) -> ElementTree.Element:
    case = ElementTree.Element("testcase", classname=group, name=name)
    if tag:
        ElementTree.SubElement(case, tag, {} if tag == "system-out" else {"message": message}).text = text
    return case


def _document(datasets: Mapping[str, Comparison | Inconclusive]) -> str:
    root = ElementTree.Element("testsuites")
    for dataset, comparison in datasets.items():
        suite = ElementTree.SubElement(root, "testsuite", name=f"goldengit {dataset}")
        suite.extend(_cases(dataset, comparison))
        suite.set("tests", str(len(suite)))
        for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            suite.set(attribute, str(sum(1 for _ in suite.iter(tag))))
    mask = for_sharing()
    for outcome in root.iterfind("testsuite/testcase/*"):
        outcome.attrib.update({name: mask(text) for name, text in outcome.items()})
        outcome.text = mask(outcome.text or "")
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n<!-- goldengit report -->\n{text}\n'
