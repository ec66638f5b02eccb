"""Ascend C compile logs, with a test for each fault of upstream's converter."""

import json
import os
from decimal import Decimal

STAGES = ["preprocess", "generate tiling", "generate kernel stub", "compile kernel", "link kernel"]
MESSAGES = ["compile op start", *(f"{stage} {edge}" for stage in STAGES for edge in ("start", "end")), "compile op end"]
OUTPUT = "out_log_trace_output.json"


def line(message, time, pid=7, tid=140000000000001):
    return f"[INFO] ASC({pid}, python3): 2026-01-02-03:04:05.678.901 [op.py:1] [tid: {tid}] {message} , timestamp: {time}ns\n"


def operation(name, start=1001, **ids):
    tags = f"<{name}> <['1', '2']> "
    return [line(tags * (index >= 5) + message, start + 1000 * index, **ids) for index, message in enumerate(MESSAGES)]


def convert(tool, lines):
    done = tool.run("convert", "-i", tool.write("build.log", "".join(lines).encode("utf-8", "surrogateescape")))
    return json.loads(tool.read(OUTPUT), parse_float=Decimal)["traceEvents"], done


def wholes(events):
    return [
        (event["optype"], event["pid"], event["tid"])
        for event in events
        if event["name"].endswith("compile op") and event["ph"] == "B"
    ]


def test_one_operation_in_order_with_exact_microseconds(tool):
    events, done = convert(tool, operation("算子", start=731204806545019))
    assert done.stdout == f"INFO: Found 12 matching log rows：\n[SUCCESS]: JSON file generated: {OUTPUT}\n"
    assert [(event["name"], event["ph"]) for event in events] == [
        ("算子 compile op", "B"),
        *((stage, phase) for stage in STAGES for phase in "BE"),
        ("算子 compile op", "E"),
    ]
    assert [event["ts"] for event in events] == [Decimal("731204806545.019") + index for index in range(12)]
    assert list(events[0].items())[-1] == ("args", {"tiling_key": "['1', '2']"})
    assert list(events[-1]) == ["optype", "name", "cat", "ph", "ts", "pid", "tid"]
    assert tool.read(OUTPUT) == json.dumps({"traceEvents": events}, indent=2, ensure_ascii=False, default=float)
    assert sorted(os.listdir(tool.folder)) == ["build.log", OUTPUT]


def test_threads_and_other_messages_do_not_disturb(tool):
    mixed = [
        text for three in zip(operation("A", pid=10), operation("B", tid=1), operation("C", tid=2)) for text in three
    ]
    mixed.insert(7, line("something else", 1))
    events, done = convert(tool, mixed)
    assert (wholes(events), done.stderr) == ([("B", 7, 1), ("C", 7, 2), ("A", 10, 140000000000001)], "")


def test_stages_are_named_by_their_message(tool):
    order = [MESSAGES[0], *MESSAGES[3:5], *MESSAGES[1:3], *MESSAGES[5:]]
    events, _ = convert(tool, [line(message, 1000 * index) for index, message in enumerate(order)])
    assert [event["name"] for event in events[1:5:2]] == ["generate tiling", "preprocess"]


def test_what_precedes_the_mark_is_not_parsed(tool):
    events, _ = convert(tool, ["[ 42%] <x> " + text for text in operation("A") + operation("B", 90_000)])
    assert [whole[:2] for whole in wholes(events)] == [("A", 7), ("B", 7)]


def test_a_cut_line_or_a_bad_byte_is_skipped(tool):
    lines = operation("A")
    events, done = convert(tool, ["junk \udcff\n", lines[0][:-12] + "\n", *lines])
    assert (len(events), "line 2: skipped a log line" in done.stderr) == (12, True)


def test_a_failed_compile_is_closed_and_marked(tool):
    events, done = convert(tool, operation("A")[:8] + operation("B", 90_000))
    failed = [event for event in events if event["optype"] == "A"]
    assert [(event["name"], event["ph"], event["ts"]) for event in failed[-2:]] == [
        ("compile kernel", "E", Decimal("8.001")),
        ("A compile op", "E", Decimal("8.001")),
    ]
    assert (failed[0]["args"]["incomplete"], done.stdout.splitlines()[1]) == (
        True,
        "[WARNING]: Some operator log reads failed.",
    )
    tool.run("convert", "-i", "build.log", "-o", "t.json", "--reports", "reports")
    assert tool.read("reports/check_info.txt") == "".join(operation("A")[:8]) + "=" * 71 + "\n"
    assert tool.read("reports/datalog.txt") == tool.read("build.log")
    tool.run("lint", "t.json")


def test_a_log_without_a_matching_line(tool):
    done = tool.run(
        "convert", "-i", tool.write("build.log", "-- building\n"), "-o", tool.write("old.json", "old"), status=1
    )
    assert ("ASCEND_GLOBAL_EVENT_ENABLE" in done.stdout, "build.log" in done.stderr, tool.read("old.json")) == (
        True,
        True,
        "old",
    )
    tool.run("convert", "-i", "gone.log", status=1)


def test_a_log_is_a_timeline(tool):
    summary = tool.summary("".join(operation("A")))
    assert summary.rows("host_slices", "name", "self_ns", "total_ns")[:2] == [
        ("A compile op", 6000, 11_000),
        ("compile kernel", 1000, 1000),
    ]


def test_a_log_is_known_after_other_output(tool):
    for lead in "make: building\n" * 9000, "[ 42%] Building\n" * 9000, '{"ph": "of another tool"}\n':
        assert tool.summary(lead + "".join(operation("Add"))).column("trace", "slices") == [6]


def test_a_line_cut_in_its_message_and_a_bad_name_are_warnings(tool):
    lines = operation("A\udcff")
    _, done = convert(tool, [*lines, lines[0].partition(" start")[0]])
    assert "line 13: skipped a log line" in done.stderr
    assert "line 6: a string holds invalid UTF-8" in done.stderr


def test_arguments_survive_other_routes(tool):
    tool.write("build.log", "".join(operation("Add")))
    assert tool.json("query", "build.log", "-g", "args.tiling_key", "--count", "--format", "json") == {"['1', '2']": 6}
    tool.run("convert", "-i", "build.log", "-o", "out.folded", status=2)
