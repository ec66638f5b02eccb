"""Times statements beside their peers, by turns, and prints a Markdown table. Use a quiet machine.

Usage: sql.py WARPSIGHT [TRACE [LARGE_TRACE]]
Both are PyTorch traces as plain JSON. By default they are made up, once, in the folder `bench` beside the program.
"""

from __future__ import annotations

import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from run import HERE, ROUNDS, make, measure

SUM = "SELECT sum(duration_ns) FROM slices WHERE category = 'kernel'"
WHOLE = {
    "Sum of the kernels": SUM,
    "The same by name": "SELECT name, sum(duration_ns) FROM device_work GROUP BY name",
    "By operator": "SELECT operator, sum(duration_ns) FROM device_work GROUP BY operator",
    "By an argument": "SELECT args -> 'grid', sum(duration_ns) FROM device_work GROUP BY 1",
}
MIDDLE = "(SELECT start_ns / 2 + end_ns / 2 FROM inputs)"
SECOND = f"WHERE start_ns >= {MIDDLE} AND start_ns < {MIDDLE} + 1000000000"
ONE_SECOND = {
    "One second, by operator": f"SELECT operator, sum(duration_ns) FROM device_work {SECOND} GROUP BY operator",
    "One second, self time by name": f"SELECT name, sum(self_ns) FROM slices {SECOND} GROUP BY name",
    "One second, all of `device_work`": f"SELECT * FROM device_work {SECOND}",
}


def race(title: str, ours: list[str], peer: list[str], folder: Path, rounds: int = ROUNDS) -> None:
    pairs = [(measure(ours, folder), measure(peer, folder)) for _ in range(rounds + 1)][1:]
    own, theirs = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
    share = statistics.median(first[0] / second[0] for first, second in pairs)
    memory, peer_name = max(pair[0][1] for pair in pairs), " ".join([Path(peer[0]).name, peer[1]])
    print(f"| {title} | {own:.3f} s | {memory:.0f} MB | `{peer_name}` | {theirs:.3f} s | {share:.2f} |", flush=True)


def main(program: Path, traces: list[str]) -> None:
    folder = program.parent / "bench"
    folder.mkdir(exist_ok=True)
    shutil.copy(HERE / "duckdb", folder)
    if not traces:
        make(folder, "training.json")
    trace, large = (traces or ["training.json"])[0], (traces or ["training.json"])[-1]

    def ask(statement: str, path: str) -> list[str]:
        return [str(program), "sql", statement, path, "--json"]

    # A fast wrong answer must not count.
    (ours,) = json.loads(subprocess.check_output(ask(SUM, trace), cwd=folder))["tables"]["rows"][0].values()
    theirs = float(subprocess.check_output(["./duckdb", "kernels", trace], cwd=folder))
    if abs(ours / 1000 - theirs) > 1:
        sys.exit(f"the kernels add up to {ours} ns, but DuckDB says {theirs} us")
    print("| Statement | Time | Memory | Peer | Its time | Share |\n|---|---|---|---|---|---|")
    for title, statement in WHOLE.items():
        race(title, ask(statement, trace), [str(program), "summary", trace], folder)
    race("Sum of the kernels", ask(SUM, trace), ["./duckdb", "kernels", trace], folder, rounds=1)
    subprocess.run([program, "index", large, "-o", "large.wsi"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    for title, statement in ONE_SECOND.items():
        race(title, ask(statement, "large.wsi"), ["wc", "-l", large], folder)
    (folder / "large.wsi").unlink()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), [str(Path(name).resolve()) for name in sys.argv[2:]])
