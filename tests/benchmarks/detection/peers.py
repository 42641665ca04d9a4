"""Score asv's and Apache Otava's detectors, at their defaults, on the benchmark's series.

pip install asv apache-otava
detection_benchmark --lanes 1 --export series.json
python3 peers.py series.json
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

from asv.step_detect import detect_steps
from otava.analysis import compute_change_points

# The peers see one series at a time and know neither stacks nor creeps, so only these rows are fair to them.
SCENARIOS = (
    "normal noise",
    "heavy tails (t3, scale 2%)",
    "spikes on 5% of nights",
    "autocorrelation 0.5",
    "5% step",
    "3% step",
)
RECALL_NIGHTS = 2

Detector = Callable[[list[float]], list[int]]


class Series(TypedDict):
    values: list[float]
    change: int  # the night of the planted step, or -1


def asv_steps(values: list[float]) -> list[int]:
    return [segment[0] for segment in detect_steps(values)[1:]]


def otava_steps(values: list[float]) -> list[int]:
    return [point.index for point in compute_change_points(values)[0]]


def score(detector: Detector, rows: list[Series]) -> float:
    """Recall where steps were planted, and otherwise false alarms per series."""
    total = 0
    for row in rows:
        steps = detector(row["values"])
        if row["change"] < 0:
            total += len(steps)
        else:
            total += any(abs(step - row["change"]) <= RECALL_NIGHTS for step in steps)
    return total / len(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("series", type=Path)
    scenarios = json.loads(parser.parse_args().series.read_text())
    print("| Scenario | Measure | asv | Otava |\n|---|---|---|---|")
    for name, rows in scenarios.items():
        if name not in SCENARIOS and not name.startswith("real noise"):
            continue
        measure = "false alarms" if rows[0]["change"] < 0 else "recall"
        print(f"| {name} | {measure} | {score(asv_steps, rows):.3f} | {score(otava_steps, rows):.3f} |", flush=True)


if __name__ == "__main__":
    main()
