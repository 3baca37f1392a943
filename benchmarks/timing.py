"""Timing whole processes, as a user waits for them."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

GOLDENGIT = str(Path(sys.executable).parent / "goldengit")
PEERS = Path(os.environ.get("BENCH_PEERS", Path(__file__).parent.parent / ".venv" / "peers"))
"""A virtual environment of its own, so that the peers' dependencies do not meet ours."""

NO_TELEMETRY = {
    "INSPECT_TELEMETRY": "",
    "OTEL_SDK_DISABLED": "true",
    "DVC_NO_ANALYTICS": "1",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}
# An installed package has its bytecode, so an editable one must be allowed to write its own.
ENVIRONMENT = os.environ | NO_TELEMETRY | {"PYTHONDONTWRITEBYTECODE": "", "no_proxy": "127.0.0.1"}

# A child's peak memory starts from its parent's, so the parent has to be small.
LAUNCHER = """
import os, sys, time
output, *command = sys.argv[1:]
redirect = [(os.POSIX_SPAWN_OPEN, 1, output, os.O_WRONLY, 0), (os.POSIX_SPAWN_DUP2, 1, 2)]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ, file_actions=redirect), 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    """The median."""
    megabytes: float
    """The largest peak."""

    def __str__(self) -> str:
        taken = f"{self.seconds * 1000:.0f} ms" if self.seconds < 1 else f"{self.seconds:.1f} s"
        return f"{taken}, {self.megabytes:,.0f} MB"


def measure(
    command: Sequence[str | Path],
    folder: Path,
    repeat: int = 5,
    before: Callable[[], object] | None = None,
    codes: Sequence[int] = (0,),
) -> Timing:
    """Run a command `repeat` times, calling `before` ahead of each. It must exit with one of `codes`."""
    times, peaks = [], []
    for _ in range(repeat):
        if before:
            before()
        with tempfile.NamedTemporaryFile() as output:
            launch = [sys.executable, "-S", "-c", LAUNCHER, output.name, *command]
            said = subprocess.check_output(launch, cwd=folder, env=ENVIRONMENT, stdin=subprocess.DEVNULL)
            code, seconds, kilobytes = map(float, said.split())
            if code not in codes:
                raise SystemExit(f"{command} exited with {code:g}:\n{output.read().decode()[-2000:]}")
        times.append(seconds)
        peaks.append(kilobytes / 1024)
    return Timing(statistics.median(times), max(peaks))


def in_turns(repeat: int, *timers: Callable[[], Timing]) -> list[Timing]:
    """Time several things in turns, so that a slow minute of the machine slows them all."""
    rounds = [[timer() for timer in timers] for _ in range(repeat)]
    return [
        Timing(statistics.median(each.seconds for each in own), max(each.megabytes for each in own))
        for own in zip(*rounds, strict=True)
    ]


def peer(*requirements: str, no_deps: bool = False) -> Path:
    """The `bin` folder of the peers' environment, with these packages installed."""
    if not PEERS.exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
    options = ["--no-deps"] if no_deps else []
    subprocess.run(
        [PEERS / "bin/python", "-m", "pip", "install", "--quiet", *options, *requirements], check=True
    )
    return PEERS / "bin"
