"""Timing whole processes, as a user waits for them."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

GOLDENGIT = str(Path(sys.executable).parent / "goldengit")
PEERS = Path(os.environ.get("BENCH_PEERS", Path(__file__).parent.parent / ".venv" / "peers"))
"""A virtual environment of its own, so that the peers' dependencies do not meet ours."""

NO_TELEMETRY = {"DVC_NO_ANALYTICS": "1", "LOGFIRE_SEND_TO_LOGFIRE": "false", "HF_HUB_DISABLE_TELEMETRY": "1"}
# An installed package has its bytecode, so an editable one must be allowed to write its own.
ENVIRONMENT = os.environ | NO_TELEMETRY | {"PYTHONDONTWRITEBYTECODE": ""}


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
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            _, status, usage = os.wait4(process.pid, 0)
            times.append(time.perf_counter() - start)
            peaks.append(usage.ru_maxrss / 1024)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in codes:
                output.seek(0)
                raise SystemExit(
                    f"{command} exited with {process.returncode}:\n{output.read().decode()[-2000:]}"
                )
    return Timing(statistics.median(times), max(peaks))


def peer(*requirements: str, no_deps: bool = False) -> Path:
    """The `bin` folder of the peers' environment, with these packages installed."""
    if not PEERS.exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
    options = ["--no-deps"] if no_deps else []
    subprocess.run(
        [PEERS / "bin/python", "-m", "pip", "install", "--quiet", *options, *requirements], check=True
    )
    return PEERS / "bin"
