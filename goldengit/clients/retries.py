"""How a call to another system fails, and when it is tried again."""

import random
import re
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

T = TypeVar("T")

ATTEMPTS = 4
FIRST_WAIT = 0.5
LONGEST_WAIT = 60.0

_DURATION = r"(\d{1,9}(?:\.\d+)?) ?(ms|seconds?|minutes?|[hms])"
_UNITS = {"ms": 0.001, "se": 1, "s": 1, "mi": 60, "m": 60, "h": 3600}
_WAIT_IN_BODY = re.compile(
    rf"(?:retry_?[dD]elay\W{{1,9}}|(?:[tT]ry again|[rR]etry) (?:in|after) )((?:{_DURATION})+)(?![a-z])"
).search


class Failure(Exception):
    """The other system gave no usable answer. The text may echo a secret."""

    so_far: Mapping[str, object] | None = None
    """The part of a reply that came before the failure. It may hold a forbidden call."""


class TimedOut(Failure):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"no answer within {seconds:g} s")


class Rejected(Failure):
    """The server will not take this request, though it may take others."""


class Ungradable(Failure):
    """There is an answer, but we cannot tell which part of what came is it."""


class Transient(Failure):
    """A failure that may pass. A call that is not `repeatable` may have acted already."""

    def __init__(self, cause: str, wait: float | None = None, repeatable: bool = True) -> None:
        super().__init__(cause)
        self.wait, self.repeatable = wait, repeatable


class RateLimited(Transient):
    """The call was turned away, which says nothing about the system's quality."""


class OutOfQuota(RateLimited):
    """No further call will be taken until somebody pays."""


def http_failure(status: int, body: str, headers: Mapping[str, str], repeatable: bool) -> Failure:
    """As OpenAI's SDK sorts them. A 429 was not acted on, but any other error may come after the action."""
    cause = f"HTTP {status} {body}".strip()
    if "insufficient_quota" in body or "credit balance is too low" in body or status == 402:
        return OutOfQuota(cause, repeatable=False)
    may_repeat = headers.get("x-should-retry") != "false"
    if status == 429:
        return RateLimited(cause, _wait(headers, body), may_repeat)
    if status in (408, 409) or status >= 500 or headers.get("x-should-retry") == "true":
        return Transient(cause, _wait(headers, body), repeatable and may_repeat)
    return Rejected(cause) if status in (400, 413, 415, 422) else Failure(cause)


def with_retries(call: Callable[[], T]) -> T:
    """Try a few times. A server that asks for a long wait is not called early; it is left alone."""
    for attempt in range(ATTEMPTS - 1):
        try:
            return call()
        except Transient as failure:
            if (wait := wait_after(failure, attempt)) is None:
                raise
            time.sleep(wait)
    return call()


def wait_after(failure: Transient, earlier: int) -> float | None:
    """The seconds until the next attempt, or None if there is to be none."""
    backoff = FIRST_WAIT * 2 ** min(earlier, 4) * random.uniform(0.75, 1.25)
    wait = backoff if failure.wait is None else failure.wait
    return wait if failure.repeatable and wait <= LONGEST_WAIT else None


def patience() -> float:
    """For how many seconds after its last answer a server's refusals may be the price of our own calls."""
    return FIRST_WAIT * 130


def _wait(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that the server asks for, in a header or, as Gemini and Groq do, in the body."""
    if (milliseconds := headers.get("retry-after-ms")) and (seconds := _seconds(milliseconds)) is not None:
        return seconds / 1000
    if (told := headers.get("retry-after")) and (seconds := _seconds(told)) is not None:
        return seconds
    if found := _WAIT_IN_BODY(body):
        return sum(float(number) * _UNITS[unit[:2]] for number, unit in re.findall(_DURATION, found[1]))
    return None


def _seconds(retry_after: str) -> float | None:
    """Retry-After is a number of seconds or a date."""
    from email.utils import mktime_tz, parsedate_tz

    if retry_after.strip().replace(".", "", 1).isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    try:
        return max(0.0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None
