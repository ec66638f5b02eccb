"""Runs every command on a trace and on a larger one of the same kind, with writable memory capped, and prints a table.

Usage: scale.py WARPSIGHT USUAL LARGE [WORD]    only the commands that hold WORD
Times are of the processor. Each is taken once, so they show how a command grows, not how fast it is.
"""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

CAP = 500 << 20
TIMELINE = [
    "summary @",
    "tree @",
    "lint @",
    "analyze ops @",
    "analyze idle @",
    "analyze critical-path @",
    "analyze efficiency @",
    "analyze allocations @",
    "analyze ranks @",
    "what-if @",
    "what-if @ --scale compute=0.5 -o out.json",
    "diff @ @",
    "report @ -o out.html",
    "sql 'SELECT operator, sum(duration_ns) FROM device_work GROUP BY 1' @",
    "query @ -g name --count",
    "index @ -o out.wsi",
    "convert @ -o out.json",
    "convert @ -o out.pftrace",
    "convert @ -o out.sqlite",
]
INSTRUCTIONS = [
    "summary @",
    "validate @",
    "query @ -g warp --count",
    "analyze warp-summary @",
    "analyze histogram @",
    "analyze accesses @",
    "analyze divergence @",
    "analyze data-race @",
    "analyze values @",
    "analyze hang @",
    "analyze kernel @",
    "diff @ @",
    "report @ -o out.html",
    "sql 'SELECT count(*) FROM records WHERE warp = 7' @",
    "convert @ -o out.log --to text",
]


def measure(program: Path, command: str, trace: Path) -> tuple[float, float, str]:
    """Seconds, peak resident megabytes, and the error if there is one."""
    words = [str(trace) if word == "@" else word for word in shlex.split(command)]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as said:
        capped = ["prlimit", f"--data={CAP}", str(program), *words]
        child = subprocess.Popen(capped, cwd=folder, stdout=subprocess.DEVNULL, stderr=said)
        _, status, usage = os.wait4(child.pid, 0)
        said.seek(0)
        errors = [line.strip() for line in said if line.startswith("Error")]
    if status and not errors:
        errors = [f"ended with {os.waitstatus_to_exitcode(status)}"]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, " ".join(errors)


def main(program: Path, usual: Path, large: Path, word: str) -> None:
    print(f"The input is {large.stat().st_size / usual.stat().st_size:.1f} times as large.\n")
    print("| Command | Usual | Large | Growth | Resident, with mapped files | |\n|---|---|---|---|---|---|")
    for command in INSTRUCTIONS if ".ndjson" in usual.suffixes else TIMELINE:
        if word in command:
            before, (after, memory, error) = measure(program, command, usual)[0], measure(program, command, large)
            cells = [f"`{command}`", f"{before:.2f} s", f"{after:.1f} s", f"{after / before:.1f}", f"{memory:.0f} MB"]
            print(f"| {' | '.join(cells)} | {error} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve(), "".join(sys.argv[4:]))
