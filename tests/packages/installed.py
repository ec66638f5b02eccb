"""What every installation must be able to do."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples/made_up_training.json"
JOB = "def work():\n    pass\n\nfor _ in range(3):\n    work()\n"


def run(*words, cwd=None, stdin=None, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    done = subprocess.run(list(map(str, words)), cwd=cwd, input=stdin, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def example_kernels():
    events = json.loads(EXAMPLE.read_text())["traceEvents"]
    return [event for event in events if event.get("cat") == "kernel"]


def check_program(program, folder):
    shutil.copy(EXAMPLE, folder / "t.json")
    totals = json.loads(run(program, "summary", "t.json", "--json", cwd=folder))["tables"]["totals"][0]
    assert totals["kernels"] == len(example_kernels())

    (folder / "job.py").write_text(JOB)
    run(program, "record", "-o", "job.json", "--", sys.executable, "job.py", cwd=folder)
    nodes = json.loads(run(program, "tree", "job.json", "--show-all", "--json", cwd=folder))["tables"]["nodes"]
    assert [node["calls"] for node in nodes if node["name"] == "work"] == [3]
