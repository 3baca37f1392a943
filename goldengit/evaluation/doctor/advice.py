"""From the way in which a call failed to what to do about it."""

import re

from goldengit.evaluation.doctor.result import Probe
from goldengit.model.errors import Fix, GoldengitError

_BY_SYMPTOM = {
    r"insufficient_quota|credit balance|HTTP 402": "top up the account",
    r"go to no other server": "make that address the URL of {setting}",
    r"HTTP 40[13]|is a web page": "check the key or header that {setting} sends, and its rights",
    r"HTTP 40[45]": "check the URL of {setting}, and any model's name",
    r"HTTP 429": "wait, or raise the provider's rate limit",
    r"HTTP 4\d\d": "check that the server takes the body and the parameters of {setting}",
    r"HTTP 5\d\d": "look at the server's log",
    r"no answer within": "check that it is up, or allow it more time",
    r"Connect(?:ion)? ?[Ee]rror|the request failed": "start the server, or correct the URL of {setting}",
}


def failed(part: str, error: Exception | str, setting: str, otherwise: str = "") -> Probe:
    """`setting` is the part's place in dataset.yaml."""
    if isinstance(error, GoldengitError) and error.fix:
        return Probe(part, "failed", error.message, error.fix)
    found = (advice for symptom, advice in _BY_SYMPTOM.items() if re.search(symptom, str(error)))
    advice = next(found, otherwise or "mend it, or correct {setting}")
    return Probe(part, "failed", str(error), Fix(advice.replace("{setting}", f"`{setting}` in dataset.yaml")))
