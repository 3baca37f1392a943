"""Import and export, as the set grows."""

import csv
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.prose import Prose
from benchmarks.timing import GOLDENGIT, Timing, measure

SIZES = (10_000, 100_000)


def timings(folder: Path, size: int) -> dict[str, Timing]:
    prose, source, repo = Prose(size), folder / "set.csv", folder / "repo"
    with source.open("w", encoding="utf-8", newline="") as file:
        rows = ([prose.sentence(), prose.sentence(), f"slice {n % 12}", f"team {n % 5}"] for n in range(size))
        csv.writer(file).writerows([["Question", "Answer", "Category", "Team"], *rows])
    subprocess.run(["git", "init", "--quiet", repo], check=True)
    subprocess.run([GOLDENGIT, "init", "bench"], cwd=repo, check=True, capture_output=True)
    repeat = 3 if size == SIZES[0] else 1

    def empty() -> None:
        shutil.rmtree(repo / "datasets/bench/items", ignore_errors=True)

    importing = [GOLDENGIT, "import", source, "--by", "rk"]
    found = {
        "import CSV": measure(importing, repo, repeat, before=empty),
        "import it again, with --sync": measure([*importing, "--sync"], repo, repeat),
    }
    for suffix in ("jsonl", "csv", "xlsx"):
        command = [GOLDENGIT, "export", "--status", "draft", "--overwrite", "-o", folder / f"out.{suffix}"]
        found[f"export {suffix}"] = measure(command, repo, repeat)
    return found


def main() -> None:
    columns = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(timings(Path(folder), size))
    print("| Command | " + " | ".join(f"{size:,} rows" for size in SIZES) + " |")
    print("|---" * (len(SIZES) + 1) + "|")
    for name in columns[0]:
        cells = (f"{column[name].seconds:.1f} s, {column[name].megabytes:.0f} MB" for column in columns)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
