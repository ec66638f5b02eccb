"""What the tests of `record` share."""

import json
import os
import re
import subprocess
import sys
import textwrap
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
PYTHONS = os.environ.get("WARPSIGHT_PYTHONS", sys.executable).split(":")
PYTHON = PYTHONS[0]


def need(value, what):
    if not value:
        (pytest.fail if os.environ.get("WARPSIGHT_NO_SKIPS") else pytest.skip)(f"this needs {what}")
    return value


def build_setting(program, name):
    """A folder that the build found, or None."""
    found = re.search(rf"^{name}:\w+=(/.*)$", (program.parent / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found and Path(found[1])


def compile_c(output, source, *flags):
    subprocess.run(["cc", "-D_GNU_SOURCE", PROGRAMS / source, "-o", output, *flags, "-pthread", "-ldl"], check=True)
    return output


class Trace:
    def __init__(self, text, said=""):
        self.document = json.loads(text)
        self.events = self.document["traceEvents"]
        self.slices = [event for event in self.events if event["ph"] == "X"]
        self.counts = Counter(event["name"] for event in self.slices)
        self.said = said

    def named(self, name):
        return sorted((event for event in self.events if event["name"] == name), key=lambda event: event.get("ts", 0))

    def one(self, name):
        (event,) = self.named(name)
        return event


def contains(outer, inner):
    def end(event):
        return round(event["ts"] + event["dur"], 3)

    return outer["tid"] == inner["tid"] and outer["ts"] <= inner["ts"] and end(inner) <= end(outer)


def record(tool, *words, **options):
    done = tool.run("record", "-o", "out.json", *words, **options)
    trace = Trace(tool.read("out.json"), done.stderr)
    trace.printed = done.stdout
    return trace


def script(tool, text, name="job.py"):
    return tool.write(name, textwrap.dedent(text))


@contextmanager
def started(tool, *words):
    """`record` in a session of its own, with pipes to talk to it and to the command."""
    command = [tool.program, "record", "-o", "out.json", *words]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        command, cwd=tool.folder, env=tool.environment, text=True, bufsize=1, start_new_session=True, **pipes
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, 9)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
