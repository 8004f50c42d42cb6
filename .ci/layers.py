#!/usr/bin/env python3
"""Fails if the directories of C code include each other in a cycle.

A directory is judged beside its siblings, with all that lies below it. The files that lie directly
in a directory count as one more sibling of its subdirectories.
"""
import graphlib
import re
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
PUBLIC_HEADERS = {"pgmbatch.h", "pgmbatch_batch.h", "pgmbatch_format.h"}


def place(path: Path) -> tuple[str, ...]:
    """The directories above a file. formats/ is a sibling of those in src/."""
    parts = path.relative_to(TOP).parent.parts
    return (parts[1:] if parts[0] == "src" else parts) + (".",)


def included_by(path: Path) -> list[Path]:
    names = set(re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)) - PUBLIC_HEADERS
    return [root / name for name in sorted(names) for root in (TOP / "src", TOP)
            if (root / name).is_file()]


def dependencies() -> dict[str, dict[str, str]]:
    """For each directory, the siblings that it uses, each with an example."""
    uses: dict[str, dict[str, str]] = {}
    for path in sorted([*TOP.glob("src/*/**/*.[ch]"), *TOP.glob("formats/**/*.[ch]")]):
        for header in included_by(path):
            ours, theirs = place(path), place(header)
            if ours == theirs:
                continue
            depth = 1 + next(i for i, pair in enumerate(zip(ours, theirs)) if pair[0] != pair[1])
            example = f"{path.relative_to(TOP)} includes {header.relative_to(TOP)}"
            uses.setdefault("/".join(ours[:depth]), {})["/".join(theirs[:depth])] = example
    return uses


def main() -> int:
    uses = dependencies()
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        print("These directories include each other:", file=sys.stderr)
        for used, user in zip(cycle, cycle[1:]):
            print(f"  {uses[user][used]}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
