"""A thread feeds a pipe without end. That needs the GIL, and only an interrupt can end the reading."""

import contextlib
import json
import os
import signal
import threading

import pytest
import warpsight
from made_up import header, kernel, ndjson, step
from warpsight.validation import get_trace_statistics, validate_json_trace

TIMELINE = '{"traceEvents":[', (json.dumps(kernel("k", 0, 0, padding="x" * 2000)) + ",\n") * 100
INSTRUCTIONS = ndjson([header(["NOP"])]), ndjson([step(0, 0)]) * 1000
MOST_BYTES = 4 << 30


def feed(path, start, repeated, outcome):
    with contextlib.suppress(BrokenPipeError), open(path, "w") as pipe:
        pipe.write(start)
        for turn in range(MOST_BYTES // len(repeated)):
            pipe.write(repeated)
            if turn == 40:
                os.kill(os.getpid(), signal.SIGINT)
        outcome.append("read to its end")


@pytest.mark.parametrize(
    ("content", "read"),
    [
        (TIMELINE, lambda path: warpsight.open(path).summary()),
        (TIMELINE, lambda path: warpsight.open(path).events().to_arrow()),
        (TIMELINE, warpsight.analyze_ranks),
        (INSTRUCTIONS, lambda path: warpsight.open(path).summary()),
        (INSTRUCTIONS, lambda path: warpsight.open(path).records().to_parquet(path.with_suffix(".parquet"))),
        (INSTRUCTIONS, validate_json_trace),
        (INSTRUCTIONS, get_trace_statistics),
    ],
)
def test_ctrl_c_interrupts_a_long_read(tmp_path, content, read):
    path, outcome = tmp_path / "endless.ndjson", []
    os.mkfifo(path)
    feeder = threading.Thread(target=feed, args=(path, *content, outcome), daemon=True)
    feeder.start()
    # A shell's background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        read(path)
    assert outcome == []
    assert list(tmp_path.iterdir()) == [path]
