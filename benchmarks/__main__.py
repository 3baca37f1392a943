"""python -m benchmarks [PART]... [--sizes N ...] [--folder DIR]"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import audit, checking, commands, exchange, fail_fast, leaks, rate_limited, running, web

parser = argparse.ArgumentParser(description="Time goldengit, beside its peers. Each part prints a table.")
parser.add_argument(
    "parts",
    nargs="*",
    metavar="PART",
    help="hook, items, check, run, endpoint, fail-fast, leaks, exchange, audit, web, commands",
)
parser.add_argument("--sizes", nargs="+", type=int, default=[200, 10_000, 100_000], help="numbers of items")
parser.add_argument("--folder", type=Path, help="keep the large repositories here, to use them again")
options = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    folder = (options.folder or Path(scratch)).absolute()
    parts = {
        "hook": lambda: checking.hook(folder),
        "items": lambda: checking.one_item(folder),
        "check": lambda: checking.check(folder),
        "run": running.main,
        "endpoint": rate_limited.main,
        "fail-fast": fail_fast.main,
        "leaks": leaks.main,
        "exchange": exchange.main,
        "audit": audit.main,
        "web": lambda: web.main(folder),
        "commands": lambda: commands.at_each_size(folder, options.sizes),
    }
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()}")
    for name in options.parts or parts:
        print(f"\n## {name}\n", flush=True)
        parts[name]()
