"""The web app on 10,000 released items with two kept runs and 200 drafts: from request to last byte."""

import re
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import parse_qsl

import httpx

from benchmarks.prose import Prose
from benchmarks.repositories import build
from benchmarks.timing import ENVIRONMENT, GOLDENGIT

ITEMS, DRAFTS, REPEAT = 10_000, 200, 15
GRADING = "run=second&what=all"
PAGES = {
    "Overview": "/",
    "Items": "/items?page=100",
    "A search": "/items?q=the&risk=high",
    "An item": "/items/ans-005000",
    "Its form": "/items/ans-005000/edit",
    "The start of a review": "/review",
    "The next item to review": "/review/next",
    "Runs": "/runs",
    "A run's outputs": "/runs/second?page=200",
    "A search of them, by score": "/runs/second?q=while&score=seconds",
    "A comparison": "/runs/first/second",
    "A search of it, by score": "/runs/first/second?q=days&slice=slice-1&score=seconds",
    "One item in it": "/runs/first/second?item=ans-005000",
    "A ranking": "/ranking?run=first&run=second",
    "The choice of what to grade": "/grade",
    "The next output to grade": f"/grade/next?{GRADING}",
    "Try": "/try",
    "Changes": "/changes",
    "After the overview: what to do": "/attention",
    "After the overview: outputs to grade": "/grade/attention",
    "After its page: the machine against people": "/grade/judge/figures",
    "After the overview: scores over releases": "/trends",
    "After the overview: the audit": "/health",
    "After Changes: the next release": "/changes/release",
    "After an item: its results and history": "/items/ans-005000/history",
}


def main(folder: Path) -> None:
    bench, prose = build(folder, "plain", ITEMS), Prose(1)
    bench.reset()
    for number in range(ITEMS, ITEMS + DRAFTS):
        bench.add_item(number, prose, status="draft", reviewer="", reviewed="", author="ms")
    bench.commit()
    command = [GOLDENGIT, "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=bench.root, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as app:
        try:
            link = app.stdout.readline().strip()
            with httpx.Client(base_url=link.partition("/?")[0], timeout=300, trust_env=False) as client:
                client.get(link)
                _measure(client)
        finally:
            app.terminate()


def _measure(client: httpx.Client) -> None:
    client.headers["X-Goldengit"] = "1"
    shown: dict[str, str] = {}

    def look(path: str = "/review/next") -> None:
        shown.update(re.findall(r'name="(id|saw|key)" value="([^"]+)"', client.get(path).text))

    print("| Request | First time | Median | Slowest |\n|---|--:|--:|--:|")
    _row("A saved verdict", lambda: client.post("/review", data={**shown, "action": "approve"}), look)
    _row("The start of grading", lambda: client.post("/grade/start", data=dict(parse_qsl(GRADING))))
    _row(
        "A saved grade, with a note",
        lambda: client.post(f"/grade?{GRADING}", data={**shown, "action": "fail", "note": "Too vague"}),
        lambda: look(f"/grade/next?{GRADING}"),
    )
    for title, path in PAGES.items():
        _row(title, lambda path=path: client.get(path))
    typed = {"id": "ans-005000", "item.must_include": "a while"}
    _row("Checks tried on stored outputs", lambda: client.post("/preview", data=typed))


def _row(title: str, ask: Callable[[], httpx.Response], before: Callable[[], None] = lambda: None) -> None:
    times = []
    for _ in range(1 + REPEAT):
        before()
        start = time.perf_counter()
        ask().raise_for_status()
        times.append((time.perf_counter() - start) * 1000)
    figures = (times[0], statistics.median(times[1:]), max(times[1:]))
    print(f"| {title} | {' | '.join(f'{each:,.0f} ms' for each in figures)} |", flush=True)
