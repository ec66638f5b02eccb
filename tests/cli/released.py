"""The questions whose released answers are kept in tests/fixtures/released.

To pin another release, run this file with its program and version: released.py OLD/warpsight 0.2.0
"""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ANSWERS = ROOT / "tests/fixtures/released"
EVERY_PHASE, TRAINING = "tests/fixtures/made_up_every_phase.json", "examples/made_up_training.json"
OF_ANY_TIMELINE = ["summary", "tree --show-all", "lint", "analyze allocations", "analyze ops", "analyze idle"]
OF_DEVICE_WORK = ["tree", "analyze ops --by-shape", "analyze critical-path", "analyze ranks"]
PARTS = ["--step 1", "--start 200us --end 700us", "--device 0 --step 1-2"]
TIMELINES = [
    EVERY_PHASE,
    TRAINING,
    "tests/fixtures/made_up_version_1.spool",
    "fuzz/cases/ascend/one-operation",
    "fuzz/cases/chrome/cut-job",
    "fuzz/cases/pickle/snapshot",
    "fuzz/cases/saved-tree/one-call",
]
QUESTIONS = [
    *(f"{command} {path}" for path in TIMELINES for command in OF_ANY_TIMELINE),
    *(f"{command} {path}" for path in (EVERY_PHASE, TRAINING) for command in OF_DEVICE_WORK),
    *(f"analyze {name} {EVERY_PHASE} {part}" for name in ("ops", "idle", "critical-path") for part in PARTS),
    f"diff {EVERY_PHASE} {TRAINING}",
    "analyze ranks tests/fixtures/made_up_version_1.ranks",
    *(f"{command} examples/made_up_kernel.ndjson" for command in ("summary", "analyze histogram")),
]


def answer(program, question):
    """Each table as its columns, and the codes of the warnings. Wording is free to change, and so are conclusions."""
    done = subprocess.run([program, *question.split(), "--json", "--top", "20"], cwd=ROOT, capture_output=True)
    document = json.loads(done.stdout)
    tables = {
        name: {column: [row[column] for row in rows] for column in rows[0]}
        for name, rows in document["tables"].items()
        if rows
    }
    return {**tables, "warnings": {"code": [warning["code"] for warning in document["warnings"]]}}


if __name__ == "__main__":
    lines = [
        json.dumps([question, table, columns], separators=(",", ":"))
        for question in QUESTIONS
        for table, columns in answer(sys.argv[1], question).items()
    ]
    (ANSWERS / f"{sys.argv[2]}.jsonl").write_text("\n".join(lines) + "\n")
