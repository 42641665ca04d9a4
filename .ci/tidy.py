#!/usr/bin/env python3
"""Runs clang-tidy on everything that a build compiles, except what has passed before exactly as it is now.

    .ci/tidy.py BUILD_FOLDER

A pass is remembered in $XDG_CACHE_HOME/nightjar-tidy, under a digest of clang-tidy's version and settings, the compile
command, and the content of every file that it reads.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "nightjar-tidy"
GENERATED = re.compile(r"/(mocs_compilation|qrc_\w+)\.cpp$|build_info")
# A unity batch includes .cpp files on purpose.
TIDY = ["clang-tidy-22", "--quiet", "--checks=-bugprone-suspicious-include", "--extra-arg=-Wno-error"]


def portable(text: str) -> bytes:
    """The same in any clone."""
    return text.replace(str(ROOT), "").encode()


@functools.cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).digest()


@functools.cache
def settings() -> bytes:
    version = subprocess.check_output([TIDY[0], "--version"], text=True)
    return portable(re.sub(r"Host CPU.*", "", version) + shlex.join(TIDY)) + digest_of(ROOT / ".clang-tidy")


def key_of(unit: dict[str, str]) -> str:
    words = shlex.split(unit["command"])
    output = words.index("-o")
    rule = subprocess.check_output([*words[:output], *words[output + 2 :], "-M"], cwd=unit["directory"], text=True)
    key = hashlib.sha256(settings() + portable(unit["command"]))
    for name in shlex.split(rule.replace("\\\n", " "))[1:]:
        key.update(portable(name) + digest_of(Path(unit["directory"], name)))
    return key.hexdigest()


def passes(build: Path, file: str, units: list[dict[str, str]]) -> bool:
    markers = [CACHE / key_of(unit) for unit in units]
    if all(marker.exists() for marker in markers):
        return True
    result = subprocess.run([*TIDY, "-p", str(build), file], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return False
    for marker in markers:
        marker.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1])
    files: dict[str, list[dict[str, str]]] = {}
    for unit in json.loads((build / "compile_commands.json").read_text()):
        if not GENERATED.search(unit["file"]):
            files.setdefault(unit["file"], []).append(unit)
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(functools.partial(passes, build), files, files.values()))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
