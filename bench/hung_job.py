#!/usr/bin/env python3
"""Times `analyze hang` on made-up jobs of 64 and 4,096 ranks, and PyTorch's torchfrtrace on the smaller.

Usage: bench/hung_job.py WARPSIGHT [PYTHON_WITH_TORCH]
"""

from __future__ import annotations

import importlib
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/cli"))
Job = importlib.import_module("made_up_dumps").Job

ENTRIES, CULPRIT = 2000, 37


def write_job(folder: Path, size: int) -> None:
    """The ranks that wait have the same dump, so they share one file's bytes."""
    job = Job(size, ring=ENTRIES)
    for index in range(ENTRIES):
        job.call([0, CULPRIT], sizes=[[1024, 1 + index % 50]], line=index % 20)
    job.call([0], state="scheduled")
    folder.mkdir()
    for rank in 0, CULPRIT:
        (folder / f"trace_rank_{rank}").write_bytes(pickle.dumps(job.dump(rank), 2))
    for rank in set(job.ranks) - {0, CULPRIT}:
        os.link(folder / "trace_rank_0", folder / f"trace_rank_{rank}")


def measure(title: str, size: int, command: list[str], answer: str) -> None:
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        printed = process.stdout.read() if process.stdout else ""
        usage = os.wait4(process.pid, 0)[2]
    if answer not in printed:
        sys.exit(f"{title} did not find the culprit:\n{printed[-2000:]}")
    wall, processor = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    print(
        f"| {title} | {size:,} | {wall:.2f} s | {processor:.2f} s | {1000 * processor / size:.2f} ms "
        f"| {usage.ru_maxrss // 1024} MB |"
    )


def main() -> None:
    print("| Program | Ranks | Time | Processor time | For each rank | Memory |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for size in 64, 4096:
            folder = Path(scratch, str(size))
            write_job(folder, size)
            measure("warpsight", size, [sys.argv[1], "analyze", "hang", str(folder)], f"Rank {CULPRIT} never entered")
        if len(sys.argv) > 2:
            peer = [sys.argv[2], "-m", "torch.distributed.flight_recorder.fr_trace", f"{scratch}/64"]
            measure("torchfrtrace", 64, [*peer, "--prefix", "trace_rank_"], str(CULPRIT))


if __name__ == "__main__":
    main()
