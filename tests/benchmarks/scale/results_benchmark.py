"""Time the import of result files beside plain Python that only loads them into SQLite, each into a new database.

python3 results_benchmark.py build/bin/nightjar [--history data.js]
"""

import argparse
import json
import os
import random
import sqlite3
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from import_benchmark import measure

FIRST_NIGHT = 1_500_000_000
HOUR = 3600


def write_small_files(folder: Path, count: int) -> None:
    """A file for each run, with 20 benchmarks and no time but that of the file."""
    noise = random.Random(1)
    folder.mkdir()
    for run in range(count):
        path = folder / f"run-{run}.json"
        benches = [{"name": f"kernel {cell}", "unit": "ms", "value": noise.gauss(10, 0.1)} for cell in range(20)]
        path.write_text(json.dumps(benches))
        os.utime(path, (FIRST_NIGHT + run * HOUR,) * 2)


def write_action_history(path: Path) -> None:
    """The size of ROCm/ATOM's: 67 runs, each with 180 of 1,616 series."""
    noise = random.Random(1)
    runs = [
        {
            "commit": {"id": f"{noise.getrandbits(160):040x}"},
            "date": (FIRST_NIGHT + run * 7 * HOUR) * 1000,
            "tool": "customSmallerIsBetter",
            "benches": [
                {"name": f"model {(run * 180 + bench) % 1616}", "unit": "ms", "value": noise.gauss(10, 0.1)}
                for bench in range(180)
            ],
        }
        for run in range(67)
    ]
    path.write_text("window.BENCHMARK_DATA = " + json.dumps({"lastUpdate": 0, "entries": {"Benchmark": runs}}))


def values_in(path: Path) -> Iterator[tuple[float, str, float]]:
    if path.is_dir():
        for file in path.iterdir():
            time = file.stat().st_mtime
            yield from ((time, bench["name"], bench["value"]) for bench in json.loads(file.read_text()))
        return
    for runs in json.loads(path.read_text().partition("=")[2])["entries"].values():
        yield from ((run["date"], bench["name"], bench["value"]) for run in runs for bench in run["benches"])


def load_plainly(path: Path, database: Path) -> None:
    with sqlite3.connect(database) as connection:
        connection.execute("CREATE TABLE results (time, name, value)")
        connection.executemany("INSERT INTO results VALUES (?, ?, ?)", values_in(path))


def processor_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def compare(title: str, nightjar: list[str], path: Path, database: Path, repeats: int) -> None:
    print(title)
    for name, command in {"nightjar": nightjar, "python": [sys.executable, __file__, "--peer", str(path)]}.items():
        before = processor_seconds()
        seconds, memory = zip(*(measure(command, database) for _ in range(repeats)), strict=True)
        processor = (processor_seconds() - before) / repeats
        clock = f"{statistics.median(seconds):6.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"
        print(f"  {name:9}{clock}, {processor:.2f} s of processor time, {max(memory):.0f} MB", flush=True)


def main() -> None:
    if sys.argv[1:2] == ["--peer"]:
        load_plainly(Path(sys.argv[2]), Path(sys.argv[3]))
        return
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nightjar")
    parser.add_argument("--history", type=Path, help="a real data.js, instead of a seeded one")
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        history, files, database = (Path(folder, name) for name in ("data.js", "files", "out.sqlite"))
        write_action_history(history)
        write_small_files(files, arguments.files)
        history = arguments.history or history
        # Each run gets an empty cache of fits.
        script = 'export XDG_CACHE_HOME="$(mktemp -dp "$1")"; "$0" import "$2" --db "$3" && "$0" findings --db "$3"'
        to_findings = ["/bin/sh", "-c", script, arguments.nightjar, folder, str(history)]
        compare(f"{history.name}, from import to findings", to_findings, history, database, arguments.repeats)
        importing = [arguments.nightjar, "import", str(files), "--db"]
        compare(f"{arguments.files} files of 20 values", importing, files, database, arguments.repeats)


if __name__ == "__main__":
    main()
