#!/usr/bin/env python3
"""Lets `nightjar bisect`, `git bisect run` and `asv find` search one repository, and prints how often each is right.

    other_tools.py NIGHTJAR ASV [SEARCHES]

The repository has 64 commits. A run does no work: it prints the next of a seeded list of timings with 2% noise, which is
5% higher from the planted commit on. The peers are tried with one run for each commit, and with the median of five.
"""

import json
import math
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

COMMITS = 64
# Takes the file with the commit's number, and how many runs to take the median of.
MEASURE = """
read -r number <"$1"; read -r culprit <"$STATE/culprit"; read -r runs <"$STATE/runs"
echo $((runs + $2)) >"$STATE/runs"
awk -v from="$runs" -v count="$2" -v slow=$((number >= culprit)) \\
    'NR > from && NR <= from + count { print $1 * (slow ? 1.05 : 1) }' "$STATE/timings" |
    sort -g | sed -n "$((($2 + 1) / 2))p"
"""
ASV_BENCHMARK = """
import os, subprocess, sys
def track_time():
    command = ["sh", os.environ["STATE"] + "/measure", sys.prefix + "/number", os.environ["REPEATS"]]
    return float(subprocess.check_output(command))
"""


class Repository:
    def __init__(self, folder: Path) -> None:
        self.state = folder
        self.path = folder / "repository"
        (self.path / "benchmarks").mkdir(parents=True)
        (folder / "measure").write_text(MEASURE)
        (self.path / "benchmarks/__init__.py").write_text("")
        (self.path / "benchmarks/step.py").write_text(ASV_BENCHMARK)
        configuration = {"version": 1, "project": "step", "repo": ".", "branches": ["main"]}
        configuration |= {"environment_type": "virtualenv", "build_command": [], "uninstall_command": []}
        configuration |= {"install_command": ["/bin/cp {build_dir}/number {env_dir}/number"]}
        (self.path / "asv.conf.json").write_text(json.dumps(configuration))
        self.run("git", "init", "-q", "-b", "main")
        self.commits = []
        for number in range(COMMITS):
            (self.path / "number").write_text(f"{number}\n")
            self.run("git", "add", ".")
            self.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-qm", str(number))
            self.commits.append(self.run("git", "rev-parse", "HEAD").strip())

    def run(self, *command: str, repeats: int = 1) -> str:
        variables = {"STATE": str(self.state), "REPEATS": str(repeats), "NIGHTJAR_DB": str(self.state / "runs.sqlite")}
        variables |= dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"], str(self.state))
        done = subprocess.run(command, cwd=self.path, env=os.environ | variables, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stdout + done.stderr)
        return done.stdout

    def plant(self, seed: int, has_step: bool) -> list[str]:
        generator = random.Random(seed)
        culprit = generator.randrange(1, COMMITS) if has_step else COMMITS
        (self.state / "culprit").write_text(f"{culprit}\n")
        (self.state / "runs").write_text("0\n")
        (self.state / "timings").write_text("".join(f"{10 * math.exp(generator.gauss(0, 0.02))}\n" for _ in range(999)))
        return [commit[:8] for commit in self.commits[culprit : culprit + 1]]


def by_nightjar(repository: Repository, _repeats: int) -> list[str]:
    command = """printf '[{"name": "step", "unit": "ms", "value": %s}]' $(sh "$STATE/measure" number 1)"""
    ends = ["--good", repository.commits[0], "--bad", repository.commits[-1]]
    result = json.loads(repository.run(program(1), "bisect", "--json", *ends, "--", "sh", "-c", command))
    return [culprit["first_bad"][:8] for culprit in result["culprits"]]


def by_git(repository: Repository, repeats: int) -> list[str]:
    """It is given the best threshold there is, halfway between the two true levels."""
    repository.run("git", "bisect", "start", repository.commits[-1], repository.commits[0])
    command = """sh "$STATE/measure" number "$REPEATS" | awk '{ exit ($1 > 10.247) }'"""
    log = repository.run("git", "bisect", "run", "sh", "-c", command, repeats=repeats)
    repository.run("git", "bisect", "reset")
    return re.findall(r"(\w{8})\w* is the first bad commit", log)


def by_asv(repository: Repository, repeats: int) -> list[str]:
    log = repository.run(program(2), "find", "--skip-save", "main", "track_time", repeats=repeats)
    return re.findall(r"Greatest regression found: (\w{8})", log)


def program(argument: int) -> str:
    return os.path.abspath(sys.argv[argument])


def main() -> None:
    searches = int(sys.argv[3]) if len(sys.argv) > 3 else 40
    tools: list[tuple[str, Callable[[Repository, int], list[str]], int]] = [
        ("`nightjar bisect`", by_nightjar, 1),
        ("`git bisect run`", by_git, 1),
        ("`git bisect run`, median of 5", by_git, 5),
        ("`asv find`", by_asv, 1),
        ("`asv find`, median of 5", by_asv, 5),
    ]
    print("| Tool | Right | Runs | Names a commit with no step |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        repository = Repository(Path(folder))
        repository.run(program(2), "machine", "--yes")
        for name, search, repeats in tools:
            right = runs = blamed = 0
            for seed in range(searches):
                planted = repository.plant(seed, has_step=True)
                right += search(repository, repeats) == planted
                runs += int((repository.state / "runs").read_text())
            for seed in range(searches // 4):
                repository.plant(seed, has_step=False)
                blamed += bool(search(repository, repeats))
            print(
                f"| {name} | {right} of {searches} | {runs / searches:.0f} | {blamed} of {searches // 4} |", flush=True
            )


if __name__ == "__main__":
    main()
