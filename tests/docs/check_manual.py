#!/usr/bin/env python3
"""Checks the manual's links, and runs its examples against the built programs.

A page's blocks that are fenced as `sh test` run in order, in one shell, in an empty folder with a home of its own.
Every command must succeed, unless its line ends in `# exits with N`. Each line of a block that is fenced as
`text output` must appear in what the example before it printed.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

FENCE = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EXPECTED_EXIT = re.compile(r"^(.+?) +# exits with (\d+)$", re.MULTILINE)
SECONDS_FOR_A_PAGE = 120


@dataclass
class Example:
    line: int
    commands: str
    output: list[str] = field(default_factory=list)


def prose_of(page: Path) -> str:
    return FENCE.sub("", page.read_text())


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    problems = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            problems.append(f"{page}: the link {link} leads nowhere")
    return problems


def examples_of(page: Path) -> list[Example]:
    text = page.read_text()
    examples = []
    for block in FENCE.finditer(text):
        if block[1] == "sh test":
            examples.append(Example(text.count("\n", 0, block.start()) + 1, block[2]))
        elif block[1] == "text output":
            examples[-1].output += [line.strip() for line in block[2].splitlines()]
    return examples


def environment_in(scratch: Path, programs: Path) -> dict[str, str]:
    """Leaves out whatever could lead to the user's own database, settings or repository."""
    inherited = {name: value for name, value in os.environ.items() if not re.match("NIGHTJAR|XDG_|GIT_", name)}
    (scratch / ".gitconfig").write_text("[user]\nname = Manual\nemail = manual@example.org\n")
    return inherited | {"HOME": str(scratch), "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}


def failed_examples(page: Path, examples: list[Example], source: Path, programs: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        work = scratch / "work"
        (work / "build").mkdir(parents=True)
        (work / "build/bin").symlink_to(programs)
        (work / "packaging").symlink_to(source / "packaging")
        logs = [scratch / f"{example.line}.log" for example in examples]

        # `set -e` alone would overlook a failure on the left of `&&`, so the examples do not use that.
        script = "set -euo pipefail\ntrap 'echo \"This failed: $BASH_COMMAND\"' ERR\n"
        for example, log in zip(examples, logs):
            script += f"exec >{shlex.quote(str(log))} 2>&1\n"
            script += EXPECTED_EXIT.sub(r'code=0; \1 || code=$?; test "$code" = \2', example.commands)
        shell = subprocess.run(
            ["bash", "-c", script],
            cwd=work,
            env=environment_in(scratch, programs),
            stdin=subprocess.DEVNULL,
            timeout=SECONDS_FOR_A_PAGE,
            check=False,
        )

        printed = [(example, log.read_text()) for example, log in zip(examples, logs) if log.exists()]
        if shell.returncode != 0:
            example, output = printed[-1]
            return [f"{page}:{example.line}: the example ended with {shell.returncode}:\n{output}"]
        return [
            f"{page}:{example.line}: the example did not print '{line}', but:\n{output}"
            for example, output in printed
            for line in example.output
            if line not in output
        ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that holds nightjar and nightjar-runner")
    parser.add_argument("pages", type=Path, nargs="*", help="by default, the whole manual")
    arguments = parser.parse_args()
    source = Path(__file__).resolve().parents[2]
    pages = arguments.pages or sorted([*source.glob("*.md"), *source.glob("docs/**/*.md")])

    problems = []
    count = 0
    for page in pages:
        problems += broken_links(page)
        if examples := examples_of(page):
            count += len(examples)
            problems += failed_examples(page, examples, source, arguments.programs.resolve())
    if count == 0:
        problems.append("No example is marked `sh test`.")
    print(*problems, f"{len(pages)} pages, {count} examples, {len(problems)} problems", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
