"""Times calls from Python beside the same commands, by turns, and prints a Markdown table. Use a quiet machine.

Usage: python_calls.py FOLDER    with a Python in which warpsight and pyarrow are installed
The inputs are those of run.py, and are made once in FOLDER.
"""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable

import warpsight

from run import ROUNDS, make

PROGRAM = Path(sys.prefix, "bin/warpsight")
MOST_SHARE = 1.1


def count_rows(stream: warpsight.Stream) -> int:
    return sum(len(batch) for batch in stream.batches())


# A command of None has no like.
CASES: list[tuple[str, str, str | None, Callable[[Path], object]]] = [
    ("summary()", "training.json", "summary", lambda path: warpsight.open(path).summary()),
    ("ops()", "training.json", "analyze ops", lambda path: warpsight.open(path).ops()),
    ("summary()", "mixed.ndjson", "summary", lambda path: warpsight.open(path).summary()),
    ("validate_json_trace()", "mixed.ndjson", "validate", warpsight.validation.validate_json_trace),
    ("events().batches()", "training.json", None, lambda path: count_rows(warpsight.open(path).events())),
    ("records().batches()", "mixed.ndjson", None, lambda path: count_rows(warpsight.open(path).records())),
]


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def race(path: Path, command: str | None, call: Callable[[Path], object]) -> tuple[str, bool]:
    """The figures, and whether they are within the limit."""
    if command is None:
        return f"{statistics.median(seconds(lambda: call(path)) for _ in range(3)):.2f} s | | ", True
    words = [str(PROGRAM), *command.split(), str(path)]
    rounds = [
        (seconds(lambda: call(path)), seconds(lambda: subprocess.run(words, capture_output=True, check=True)))
        for _ in range(ROUNDS + 1)
    ][1:]
    ours, theirs = (statistics.median(pair[side] for pair in rounds) for side in (0, 1))
    share = statistics.median(own / other for own, other in rounds)
    return f"{ours:.2f} s | {theirs:.2f} s | {share:.2f}", share <= MOST_SHARE


def main(folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    print("| Call | Input | Time | The command's | Share |\n|---|---|---|---|---|")
    all_within = True
    for name, file, command, call in CASES:
        make(folder, file)
        figures, is_within = race(folder / file, command, call)
        print(f"| `{name}` | {file}, {(folder / file).stat().st_size / 1e6:.0f} MB | {figures} |", flush=True)
        all_within &= is_within
    return 0 if all_within else 1


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve()))
