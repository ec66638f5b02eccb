"""Measures what recording adds to a Python call and to an NVTX range, and prints Markdown. Use a quiet machine.

Usage: record_cost.py WARPSIGHT [PYTHON...]
Each figure is the best round of several runs, taken by turns, since other load only ever adds time.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
RUNS, ROUNDS, CALLS = 11, 5, 100_000
LOOP = f"""
import sys, time
def leaf(): pass
def one_round():
    start = time.thread_time_ns()
    for _ in range({CALLS}): leaf()
    return (time.thread_time_ns() - start) / {CALLS}
if sys.argv[1:]:
    import cProfile
    profile = cProfile.Profile()
    profile.enable()
print(min(one_round() for _ in range({ROUNDS})))
"""


def output_of(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def recorded(program: Path, trace: Path, *words: str | Path, options: tuple[str, ...] = ()) -> list[float]:
    return [float(word) for word in output_of(program, "record", "-q", *options, "-o", trace, "--", *words).split()]


def check_count(program: Path, trace: Path, name: str, wanted: float) -> None:
    """A cheap hook that records nothing must not count."""
    nodes = json.loads(output_of(program, "tree", trace, "--show-all", "--json"))["tables"]["nodes"]
    if sum(node["calls"] for node in nodes if node["name"] == name) != wanted:
        sys.exit(f"The trace does not hold {wanted:.0f} of {name}.")


def time_python(program: Path, trace: Path, python: str) -> None:
    runs = [
        (
            float(output_of(python, "-c", LOOP)),
            float(output_of(python, "-c", LOOP, "profile")),
            recorded(program, trace, python, "-c", LOOP)[0],
            recorded(program, trace, python, "-c", LOOP, options=("--duration", "1h"))[0],
        )
        for _ in range(RUNS)
    ]
    check_count(program, trace, "leaf", ROUNDS * CALLS)
    plain, profiled, ours, windowed = (min(column) for column in zip(*runs))
    version = output_of(python, "--version").split()[1]
    times = " | ".join(f"{time:.0f} ns" for time in (plain, profiled, ours))
    print(f"| {version} | {times} | {ours / profiled:.2f} | {windowed / profiled:.2f} |", flush=True)


def time_nvtx(program: Path, trace: Path) -> None:
    include = re.search(r"^NVTX_INCLUDE:\w+=(/.*)$", (program.parent / "CMakeCache.txt").read_text(), re.MULTILINE)
    if not include:
        print("\nNVTX is not measured, since the build found no headers for it.")
        return
    client = trace.with_name("nvtx_cost")
    output_of("cc", "-O2", f"-I{include[1]}", HERE / "nvtx_cost.c", "-o", client, "-ldl")
    runs = [recorded(program, trace, client) for _ in range(RUNS)]
    ours, clocks, count = (min(column) for column in zip(*runs))
    check_count(program, trace, "forward pass", count)
    print(f"\nAn NVTX range takes {ours:.0f} ns, which is {ours / clocks:.1f} times two clock reads ({clocks:.0f} ns).")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    program = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(dir=program.parent) as folder:
        trace = Path(folder) / "trace.json"
        print("| Python | Plain call | Under cProfile | Recorded | Recorded / cProfile | The same in a window |")
        print("|---|---|---|---|---|---|")
        for python in sys.argv[2:] or [sys.executable]:
            time_python(program, trace, python)
        time_nvtx(program, trace)


if __name__ == "__main__":
    main()
