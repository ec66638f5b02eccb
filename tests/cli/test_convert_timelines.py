"""`convert` and `query` of timelines."""

import gzip
import json
import random
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
from conftest import ROOT, refuse_constant
from made_up import chrome, host, kernel, kernels, ndjson, process_name, step
from made_up_databases import figures

EPOCH = 1_790_000_000_000_000_000


def converted(tool, *words):
    tool.run("convert", *words, "-o", "out.json")
    return json.loads(tool.read("out.json"), parse_constant=refuse_constant, parse_float=Decimal)


def names(tool, *words):
    return {event["name"] for event in converted(tool, *words)["traceEvents"] if event["ph"] in "XB"}


def random_trace(chance):
    events = []
    for index in range(40):
        time, length, tid = (
            chance.randrange(10**6) / 1000,
            chance.randrange(10**5) / 1000,
            chance.choice([1, "2", "a b"]),
        )
        events += chance.choice(
            [
                [host(chance.choice(["f", 'g"\n;é', "ProfilerStep#1"]), time, length, tid=tid)],
                [
                    host("launch", time, 1, "cuda_runtime", correlation=index),
                    kernel(chance.choice(["k", "nccl"]), time + 9, length, stream=index, correlation=index),
                ],
                [
                    {"ph": "B", "name": "b", "ts": time, "tid": index},
                    {"ph": "E", "ts": round(time + length, 3), "tid": index},
                ],
                [{"ph": "i", "name": "alloc", "ts": time, "args": {"addr": 4096 * index, "bytes": index}}],
            ]
        )
    return chrome(events, chance.choice([None, 1]))


@pytest.mark.parametrize("name", ["back.json", "back.json.gz", "back.json.zst", "back.sqlite", "back.db.gz"])
def test_converting_and_reading_back_changes_no_figure(tool, name):
    chance = random.Random(name)
    for _ in range(4):
        tool.run("convert", tool.write("t.json", random_trace(chance)), "-o", name)
        assert figures(tool, name) == figures(tool, "t.json")


def test_all_survives_and_damage_is_repaired(tool):
    events = [
        kernel("k", 1, 2, deep={"a": [1, None]}),
        {"ph": "Z", "own": 1},
        kernel("NAME", 5, 1, rate=float("inf")),
        kernel("cut", 9, 1),
    ]
    tool.write("t.json", chrome(events, stackFrames={"1": {}}).replace("NAME", 'a"b\\q')[:-30])
    assert converted(tool, "t.json") == {
        "stackFrames": {"1": {}},
        "recordsWereLost": True,
        "traceEvents": [*events[:2], kernel('a"b\\q', 5, 1, rate="Infinity")],
    }
    tool.run("convert", "t.json", "-o", "out.json.gz")
    assert gzip.decompress((tool.folder / "out.json.gz").read_bytes()).decode() == tool.read("out.json")


def test_a_failed_run_leaves_the_older_output(tool):
    tool.write("out.json", "old")
    for content in chrome(kernels(9000))[:-2] + ', {"a": ' + "[" * 600, "[1, 2]", ndjson([step(0, 0)]):
        tool.run("convert", tool.write("t", content), "-o", "out.json", status=1)
    tool.run("convert", tool.write("t", chrome(kernels(2))[:-9]), "-o", "out.json", "--strict", status=1)
    assert tool.read("out.json") == "old"


def two_steps(**members):
    events = [
        process_name(1, "python"),
        {"ph": "M", "name": "thread_name", "pid": 0, "tid": 7, "args": {"name": "Stream 7"}},
    ]
    for number, start in (1, 1000), (2, 1100):
        flow = {"cat": "ac2g", "name": "ac2g", "id": number}
        events += [
            host(f"ProfilerStep#{number}", start, 100, "user_annotation"),
            {"ph": "B", "name": f"load{number}", "pid": 1, "tid": 2, "ts": start + 5},
            {"ph": "E", "pid": 1, "tid": 2, "ts": start + 60},
            host(f"launch{number}", start + 90, 5, "cuda_runtime", correlation=number),
            kernel(f"k{number}", start + 120, 30, correlation=number),
            {**flow, "ph": "s", "pid": 1, "tid": 1, "ts": start + 90},
            {**flow, "ph": "f", "pid": 0, "tid": 7, "ts": start + 120},
        ]
    return chrome(events, **members)


def test_cutting(tool):
    path = tool.write("t.json", two_steps())
    assert names(tool, path, "--step", 1) == {"ProfilerStep#1", "load1", "launch1", "k1"}
    assert [event["id"] for event in converted(tool, path, "--step", 2)["traceEvents"] if "id" in event] == [2, 2]
    assert len(names(tool, path, "--step", "1-2")) == 8
    assert names(tool, path, "--start", "0.13ms", "--end", "190us") == {"ProfilerStep#2", "load2", "k1"}
    tool.run("lint", "out.json")
    assert names(tool, path, "--track", "stream") == {"k1", "k2"}
    assert names(tool, path, "--track", "2", "--track", "0", "--end", "121000ns") == {"load1", "load2", "k1"}


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("--step 9", 1),
        ("--start 1s", 1),
        ("--track none", 1),
        ("--start 5", 2),
        ("--step x", 2),
        ("--start 2s --end 1s", 2),
    ],
)
def test_cuts_that_make_no_sense(tool, words, status):
    tool.run("convert", tool.write("t.json", two_steps()), "-o", "out.json", *words.split(), status=status)
    assert not (tool.folder / "out.json").exists()


@pytest.mark.parametrize("cut", [(), ("--step", 1)])
def test_a_pipe_is_converted_and_cut_like_a_file(tool, cut):
    words = ("-o", "-", "--to", "chrome", *cut)
    piped = tool.json("convert", "-", *words, stdin=two_steps().encode())
    assert piped == tool.json("convert", tool.write("t.json", two_steps()), *words)
    assert (len(piped["traceEvents"]) == 16) == (not cut)


def test_merging_keeps_processes_and_ids_apart(tool):
    paths = [
        tool.write(
            f"rank{rank}.json", two_steps(baseTimeNanoseconds=EPOCH + 500 * rank, distributedInfo={"rank": rank})
        )
        for rank in (0, 1)
    ]
    assert "by their wall clocks" in tool.run("convert", *paths, "-o", "out.json").stderr
    merged = converted(tool, *paths)
    starts = [event for event in merged["traceEvents"] if event["ph"] == "s"]
    assert [event["ts"] for event in starts] == [1090, 1190, Decimal("1090.5"), Decimal("1190.5")]
    assert (len({event["id"] for event in starts}), len({event["pid"] for event in starts})) == (4, 2)
    assert [source["distributedInfo"]["rank"] for source in merged["mergedFrom"]] == [0, 1]
    summary = tool.analyze("summary", "out.json")
    assert (summary.column("devices", "busy_ns"), summary.column("steps", "activities")) == ([60_000] * 2, [1] * 4)
    tool.run("lint", "out.json")
    assert names(tool, *paths, "--step", 2) == {"ProfilerStep#2", "load2", "launch2", "k2"}


def test_timelines_without_a_clock_start_together(tool):
    paths = (
        tool.write("a.json", chrome([host("a", 5, 1, pid="main")])),
        tool.write("b.json", chrome([host("b", 900, 1, pid="main")])),
    )
    assert "start together, since not all have a wall clock" in tool.run("convert", *paths, "-o", "out.json").stderr
    for words, times in ([], [5, 5]), (["--align", "none"], [5, 900]):
        slices = [event for event in converted(tool, *paths, *words)["traceEvents"] if event["ph"] == "X"]
        assert ([event["ts"] for event in slices], [event["pid"] for event in slices]) == (times, ["main", "main (2)"])


def test_folded_stacks(tool):
    path = tool.write(
        "t.json",
        chrome(
            [
                host("a;b\n", 0, 10),
                host("launch", 1, 2, "cuda_runtime", correlation=1),
                kernel("k", 20, 5, correlation=1),
            ]
        ),
    )
    assert (
        tool.out("convert", path, "-o", "-", "--to", "folded")
        == "a\\x3bb\\x0a 8000\na\\x3bb\\x0a;launch 2000\na\\x3bb\\x0a;launch;k 5000\n"
    )
    assert tool.out("convert", path, "-o", "-", "--to", "folded", "--start", "15us") == "k 5000\n"


def test_sqlite_for_queries(tool):
    name = "'); DROP TABLE slices; --"
    tool.run("convert", tool.write("t.json", two_steps().replace("k2", name)), "-o", "t.sqlite")
    query = """SELECT k.name, k.duration_ns, step.name, json_extract(e.json, '$.args.correlation') FROM activities a JOIN slices k ON k.id = a.slice
               JOIN slices launch ON launch.id = a.launch JOIN slices step ON step.id = launch.parent JOIN events e ON e.id = k.event"""
    with closing(sqlite3.connect(tool.folder / "t.sqlite")) as database:
        assert database.execute(query).fetchall() == [
            ("k1", 30_000, "ProfilerStep#1", 1),
            (name, 30_000, "ProfilerStep#2", 2),
        ]


def test_a_stored_database_of_version_1_still_opens(tool):
    with closing(sqlite3.connect(tool.folder / "stored.sqlite")) as database:
        database.executescript((ROOT / "tests/fixtures/made_up_version_1.sql").read_text())
    assert tool.analyze("summary", "stored.sqlite").rows("devices", "name", "busy_ns") == [("Made-up GPU", 2500)]
    with closing(sqlite3.connect(tool.folder / "stored.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    assert "newer warpsight" in tool.run("summary", "stored.sqlite", status=1).stderr


def test_query_filters_events(tool):
    path = tool.write("t.json", json.dumps(json.loads(two_steps()), indent=2))
    assert (
        tool.out(
            "query",
            path,
            "-f",
            "cat=kernel;dur>=30;args.correlation!=1",
            "--fields",
            "name,args.device",
            "--format",
            "csv",
        )
        == "name,args.device\nk2,0\n"
    )
    assert tool.json(
        "query", path, "-g", "args.correlation", "--count", "-f", "name~^(k|launch)", "--format", "json"
    ) == {"1": 2, "2": 2}


def test_query_compares_epoch_times_exactly_and_warns_of_damage(tool):
    events = ",".join(f'{{"ph": "i", "name": "{digit}", "ts": "1800000000000000.00{digit}"}}' for digit in (1, 2, 3))
    done = tool.run(
        "query",
        tool.write("t.json", f"[{events},]"),
        "-f",
        "ts>1800000000000000.002",
        "--fields",
        "name",
        "--no-header",
    )
    assert (done.stdout, "stray comma" in done.stderr) == ("3\n", True)


def test_a_cut_keeps_async_spans_whole_and_counters_held(tool):
    spans = [(1, 50), (1, 99), (1, 9)]
    events = [
        {"ph": phase, "name": "a", "id": id, "ts": time}
        for id, span in enumerate(spans)
        for phase, time in zip("be", span)
    ]
    events += [{"ph": "C", "name": "c", "ts": time, "args": {"x": time}} for time in (2, 1, 80)]
    kept = converted(tool, tool.write("t.json", chrome(events)), "--start", "40us", "--end", "60us")["traceEvents"]
    assert kept == [*events[:4], events[6]]


def test_merging_again_keeps_ids_devices_and_frames_apart(tool):
    for name in "ab":
        events = [kernel("k", 1, 1), {"ph": "s", "name": "f", "id": 5, "ts": 1}, {"ph": "P", "ts": 1, "sf": 2}]
        events.append({"ph": "i", "name": "alloc", "pid": 0, "ts": 1, "args": {"addr": 1, "bytes": 1}})
        frames = {"1": {"name": name}, "2": {"parent": "1"}}
        tool.write(f"{name}.json", chrome(events, deviceProperties=[{"id": 0, "name": name}], stackFrames=frames))
    tool.run("convert", "a.json", "b.json", "-o", "ab.json")
    merged = converted(tool, "ab.json", "b.json")
    events, frames = merged["traceEvents"], merged["stackFrames"]
    assert len({event["id"] for event in events if event["ph"] == "s"}) == 3
    assert [frames[frames[event["sf"]]["parent"]]["name"] for event in events if "sf" in event] == list("abb")
    assert tool.analyze("summary", "out.json").rows("devices", "device", "name") == [(0, name) for name in "abb"]
    assert tool.analyze("analyze", "allocations", "out.json").column("pools", "device") == [0, 0, 0]


def test_stacks_need_slices(tool):
    path = tool.write("t.json", chrome([{"ph": "i", "name": "i", "ts": 1}]))
    assert "no slices" in tool.run("convert", path, "-o", "out.folded", status=1).stderr


def test_dropped_records_are_a_warning(tool):
    assert tool.summary(chrome(kernels(1), droppedRecords=7)).warnings["dropped-records"]["count"] == 7


def test_folded_stacks_have_a_limit(tool):
    path = tool.write("t.json", chrome([host("f", level, 2 * (10_001 - level)) for level in range(10_001)]))
    assert "limit of 10000" in tool.run("convert", path, "-o", "out.folded", status=1).stderr
