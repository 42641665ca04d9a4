#!/usr/bin/env python3
"""Time and memory of `nightjar profile`, beside HolisticTraceAnalysis.

    profile_benchmark.py NIGHTJAR BEFORE.json.gz AFTER.json.gz [--peer PYTHON]

PYTHON has HolisticTraceAnalysis installed. The two traces of 1 GB are made from BEFORE, in the temporary folder.
"""

import argparse
import gzip
import json
import multiprocessing
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

PEER = """
import sys
from hta.trace_diff import DeviceType, TraceDiff
TraceDiff.compare_traces(sys.argv[1], sys.argv[2], device_type=DeviceType.GPU)
"""
LARGE_BYTES = 10**9


def measure(command: list[str], exits: tuple[int, ...]) -> tuple[float, float, float]:
    """Seconds on the clock and on the CPU, and the peak in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in exits:
        raise SystemExit(f"{command[0]} ended with {os.waitstatus_to_exitcode(status)}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def report(name: str, runs: list[tuple[float, float, float]]) -> None:
    clock, cpu, peak = (statistics.median(values) for values in zip(*runs))
    print(f"{name:44} {clock:6.2f} s {cpu:6.2f} s of CPU {peak:5.0f} MB", flush=True)


def write_large(source: Path, target: Path, repeats_work: bool) -> None:
    """The source's steps again and again, or once and among short calls of Python, as a trace with stacks has them."""
    events = [event for event in json.loads(gzip.decompress(source.read_bytes()))["traceEvents"] if "ts" in event]
    spans = [event for event in events if event["ph"] == "X"]
    first = min(event["ts"] for event in spans)
    length = max(event["ts"] + event["dur"] for event in spans) - first
    with target.open("w") as file:
        size = file.write('{"traceEvents": [' + json.dumps(events)[1:-1])
        copy = 0
        while size < LARGE_BYTES:
            copy += 1
            if repeats_work:
                for event in events:
                    event["ts"] += length
                    for key in {"correlation", "Sequence number"} & event.get("args", {}).keys():
                        event["args"][key] += 10**7
                more = events
            else:
                name = f"<built-in method size of Tensor object at {copy:#x}>"
                more = [{"ph": "X", "cat": "python_function", "name": name, "tid": 1, "ts": first, "dur": 2}] * 10**5
            size += file.write("," + json.dumps(more)[1:-1])
        file.write("]}")
    work = sum(event.get("cat") in ("kernel", "cpu_op") for event in events) * (1 + copy if repeats_work else 1)
    print(f"{size / 1e9:.2f} GB with {work:,} kernels and operators", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nightjar")
    parser.add_argument("traces", type=Path, nargs=2)
    parser.add_argument("--peer")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = [os.path.join(scratch, side) for side in ("before", "after")]
        for folder, trace in zip(folders, options.traces):
            os.mkdir(folder)
            shutil.copy(trace, folder)
        ours, theirs = [], []
        for _ in range(options.runs):
            ours.append(measure([options.nightjar, "profile", *folders, "--json"], (0, 1)))
            if options.peer:
                theirs.append(measure([options.peer, "-c", PEER, *folders], (0,)))
        report("the pair, Nightjar", ours)
        if theirs:
            report("the pair, HolisticTraceAnalysis", theirs)

        large = Path(scratch, "large.json")
        for name, repeats_work in (("1 GB of steps", True), ("1 GB of Python's calls", False)):
            # Elsewhere, since a child's peak is never below that of its parent.
            writer = multiprocessing.Process(target=write_large, args=(options.traces[0], large, repeats_work))
            writer.start()
            writer.join()
            report(name, [measure([options.nightjar, "profile", str(large), "--json"], (0,))])


if __name__ == "__main__":
    main()
