"""Perfetto's protobuf, in and out. tests/producers asks Perfetto itself."""

import json
import zlib

import pytest
from conftest import ROOT
from made_up import chrome, host, kernel, zstd
from made_up_databases import figures
from made_up_producers import Fixed, message, packet, perfetto, track_event

SLICES = "SELECT name, category, start_ns, duration_ns, args FROM slices ORDER BY start_ns, duration_ns DESC, name"


def rows(tool, statement, path):
    return [tuple(row.values()) for row in tool.analyze("sql", statement, path).tables["rows"]]


PACKINGS = {
    "plain": bytes,
    "zlib": lambda content: packet((50, zlib.compress(content))),
    "zstd": lambda content: packet((133, zstd(content))),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_what_its_sdk_writes(tool, packing):
    summary = tool.summary(PACKINGS[packing](b"".join(perfetto())), "--strict")
    assert summary.rows("trace", "slices", "instants", "counter_samples", "flow_points") == [(2, 1, 2, 2)]
    assert rows(tool, SLICES, "trace") == [
        ("outer", "app", 9_001_000, 9000, '{"size":-7,"shape":{"dims":[2,0.5]}}'),
        ("inner", None, 9_003_000, 3000, '{"result":"ok"}'),
    ]
    assert rows(tool, "SELECT name, value FROM counters", "trace") == [("queue", 10), ("queue", 12)]
    assert ("40", "41", "server", "main") in rows(
        tool, "SELECT pid, tid, process_name, thread_name FROM tracks", "trace"
    )
    assert tool.json("convert", "trace", "-o", "-", "--to", "chrome")["baseTimeNanoseconds"] == 10**18 - 9_000_000


@pytest.mark.parametrize("packing", ["zlib", "zstd"])
def test_packets_that_unpack_to_much_and_are_cut(tool, packing):
    whole = PACKINGS[packing](b"".join(track_event(7, 3, (23, "tick" * 50)) for _ in range(2000)))
    assert tool.summary(whole, "--strict").records == 2000
    assert "truncated" in tool.summary(whole[:-9]).warnings


def test_what_rocprofv3_writes(tool):
    def span(track, category, name, start, end, **args):
        notes = [message((10, key), (6 if isinstance(value, str) else 3, value)) for key, value in args.items()]
        flow = 47, Fixed(args["corr_id"])
        return track_event(start, 1, (11, track), (22, category), (23, name), (4, notes), flow) + track_event(
            end, 2, (11, track)
        )

    spans = [
        span(1, "marker_api", "forward", 100, 900, corr_id=1),
        span(1, "hip_api", "hipLaunchKernel", 200, 300, corr_id=2),
        span(1, "hip_api", "hipMemcpy", 1000, 1500, corr_id=3),
        span(2, "kernel_dispatch", "scale() [clone .kd]", 400, 700, agent="Agent-2", corr_id=2, queue=0, stream_ID=4),
        span(2, "memory_copy", "MEMORY_COPY_DEVICE_TO_HOST", 1100, 1400, src_agent=3, dst_agent=0, corr_id=3),
    ]
    summary = tool.summary(b"".join(spans), "--strict")
    assert summary.rows("devices", "device", "compute_ns", "memory_ns") == [(2, 300, 0), (3, 0, 300)]
    tool.run("lint", "trace", "--strict")
    statement = "SELECT d.name, stream, operator, s.name AS caller FROM device_work d JOIN slices s ON s.id = launch"
    for copy in "trace", "copy.json", "copy.pftrace":
        if copy != "trace":
            tool.run("convert", "trace", "-o", copy)
        assert rows(tool, statement, copy) == [
            ("scale()", 4, "forward", "hipLaunchKernel"),
            ("Memcpy DtoH", "copies", None, "hipMemcpy"),
        ]


def test_two_writers_of_one_track_pair_by_time(tool):
    events = [(50, 2, None, 1), (90, 2, None, 1), (10, 1, "outer", 2), (20, 1, "inner", 2)]
    tool.write(
        "t",
        b"".join(track_event(time, kind, (11, 7), (23, name), sequence=writer) for time, kind, name, writer in events),
    )
    assert [(row[0], row[3]) for row in rows(tool, SLICES, "t")] == [("outer", 80), ("inner", 30)]


def test_legacy_events_and_what_is_not_read(tool):
    thread = packet((44, message((1, 3), (2, 4), (6, 100))))
    whole = packet((11, message((1, 5), (23, "old"), (6, message((2, ord("X")), (3, 2))))))
    summary = tool.summary(thread + whole + packet((1, b"")), "--strict")
    assert rows(tool, SLICES, "trace")[0][2:4] == (105_000, 2000)
    assert "Not read: packets of ftrace (1)" in summary.notes


def snapshot(clocks, *more):
    return 6, message((1, [message((1, number), (2, time), *rest) for number, time, *rest in clocks]), *more)


def legacy(time, phase, name, *fields):
    return packet((8, time), (11, message((23, name), (6, message((2, ord(phase)), *fields)))))


def thread(uuid, tid):
    return packet((13, 1), (60, message((1, uuid), (4, message((1, 3), (2, tid))))), sequence=uuid)


BOOT, MONOTONIC = 6, 3
TIED = [(BOOT, 50_000), (MONOTONIC, 1000)]
BEGIN = packet((8, 2000), (58, MONOTONIC), (11, message((9, 1), (23, "work"))))
END = track_event(51_300, 2)
# In each, a slice of 300 ns begins on one clock and ends on another.
CLOCKS = {
    "an event's own microseconds": [packet(snapshot(TIED)), packet((11, message((9, 1), (16, 2)))), END],
    "a late snapshot": [BEGIN, packet(snapshot(TIED)), END],
    "a sequence's clock before the snapshot": [
        packet(snapshot([(MONOTONIC, 1500), (64, 0)])),
        packet(snapshot(TIED)),
        packet((8, 500), (58, 64), (11, message((9, 1)))),
        END,
    ],
    "none named means the primary": [packet(snapshot(TIED, (2, MONOTONIC))), BEGIN, track_event(2300, 2)],
    "a snapshot's own time is no step": [
        packet((8, 77), (58, 64), snapshot([(BOOT, 50_000), (64, 0, (3, 1))])),
        packet((8, 1000), (58, 64), (11, message((9, 1)))),
        END,
    ],
}


@pytest.mark.parametrize("case", CLOCKS)
def test_clocks(tool, case):
    assert rows(tool, "SELECT duration_ns FROM slices", tool.write("t", b"".join(CLOCKS[case]))) == [(300,)]


def test_events_without_a_track_are_of_their_writers_thread_or_the_one_they_name(tool):
    events = [
        thread(1, 4) + thread(2, 5),
        track_event(10, 1, (23, "first")) + track_event(20, 1, (23, "second"), sequence=2),
        legacy(25, "B", "for another", (19, 6)),
        track_event(30, 2) + track_event(60, 2, sequence=2) + legacy(90, "E", None, (19, 6)),
    ]
    statement = "SELECT name, tid, duration_ns FROM slices JOIN tracks t ON t.id = track ORDER BY start_ns"
    assert rows(tool, statement, tool.write("t", b"".join(events))) == [
        ("first", "4", 20),
        ("second", "5", 40),
        ("for another", "6", 65),
    ]


def phases(tool, events, wanted):
    copy = tool.json("convert", tool.write("t", b"".join(events)), "-o", "-", "--to", "chrome")["traceEvents"]
    return sorted((round(1000 * each["ts"]), each["ph"], each["name"]) for each in copy if each["ph"] in wanted)


def test_legacy_ids_count_within_their_scope_and_name(tool):
    one = 6, 1
    spans = [(10, "S", "a"), (20, "S", "b"), (30, "F", "a"), (40, "F", "b")]
    scoped = [(50, "b", "c"), (60, "b", "d"), (70, "e", "c"), (80, "e", "d")]
    events = [legacy(*each, one) for each in spans] + [legacy(*each, one, (7, each[2])) for each in scoped]
    assert phases(tool, events, "e") == [(30, "e", "a"), (40, "e", "b"), (70, "e", "c"), (80, "e", "d")]
    flows = [(10, "s", "a"), (20, "s", "b"), (30, "f", "a"), (40, "f", "b")]
    bound = [legacy(50, "X", "out", (8, 9), (13, 2)), legacy(60, "X", "in", (8, 9), (13, 1))]
    assert [row[1] for row in phases(tool, [legacy(*each, one) for each in flows] + bound, "stf")] == list("ssffsf")


def test_a_flow_at_an_end_is_of_the_slice_that_ends(tool):
    events = [track_event(10, 1), track_event(20, 2, (47, Fixed(1))), track_event(20, 1), track_event(30, 2)]
    assert [row[:2] for row in phases(tool, events, "s")] == [(19, "s")]


def test_what_is_lost_or_passed_over_is_named(tool):
    packed = track_event(2, 3, (47, bytes(8)))
    summary = tool.summary(legacy(1, "C", "queue") + packed + packet((98, 2)) + packet((42, 1)))
    for words in "track events of other types (1)", "packed lists", "ids of other machines (1)":
        assert words in summary.notes
    tool.run("convert", "trace", "-o", "copy.json")
    assert tool.analyze("summary", "copy.json").warnings["dropped-records"]["count"] == 1


def test_damage_gives_every_whole_event(tool):
    packets = [track_event(1000 + index, 3, (23, "tick")) for index in range(9)]
    before, after = b"".join(packets[:4]), b"".join(packets[5:])
    for harm in b"\n\xff\xff\xff\xff\xff\x7f", b"\0" * 7, packets[4][:-3]:
        summary = tool.summary(before + harm + after)
        assert summary.records >= 8 - (harm == packets[4][:-3])
        assert summary.warnings["unreadable-text"]
    for length in 1, 2, 9:
        summary = tool.summary(before + packets[4][:length])
        assert summary.records == 4
        assert summary.warnings["truncated"]["message"].startswith(f"byte {len(before)}:")


def test_json_that_starts_with_a_line_feed_is_no_protobuf(tool):
    for lead in "\n", "\n\n", "\n ", "\n\t":
        assert tool.summary(lead + chrome([kernel("k", 0, 1)] * 3, indent=1)).totals["kernels"] == 3


def test_a_copy_reads_back_the_same(tool):
    values = {
        "text": "[1]",
        "list": [1, [2]],
        "none": None,
        "real": 0.25,
        "wide": 2**64 - 1,
        "below": -3,
        "yes": True,
        "odd": '"\n',
    }
    events = [
        kernel("lead", -100, 40),
        kernel("follow", -70, 30),
        host("read", 0, 30, tid=2**32 + 5, **values),
        host("write", 10, 30, pid="a name", tid=2**33 + 5),
        host("outer", 50, 5),
        host("same times", 50, 5),
    ]
    tool.run("convert", tool.write("t", chrome(events, distributedInfo={"rank": 3})), "-o", "t.pftrace")
    statement = "SELECT rank, pid, tid, name, start_ns, self_ns, args FROM slices s JOIN tracks t USING (rank) WHERE t.id = track ORDER BY 4"
    assert rows(tool, statement, "t.pftrace") == rows(tool, statement, "t")


@pytest.mark.parametrize("source", ["examples/made_up_training.json", "tests/fixtures/made_up_every_phase.json"])
def test_figures_survive(tool, source):
    tool.run("convert", ROOT / source, "-o", "t.pftrace.gz")
    assert figures(tool, "t.pftrace.gz") == figures(tool, ROOT / source)
    tool.run("index", "t.pftrace.gz", "-o", "t.wsi")
    assert tool.analyze("summary", "t.wsi").tables == tool.analyze("summary", "t.pftrace.gz", "-j", 1).tables
    assert json.loads(tool.out("convert", "t.pftrace.gz", "-o", "-", "--to", "chrome"))["traceEvents"]


@pytest.mark.parametrize("name", ["kineto_h100_bert_memory.json.gz", "ascend_npu_trace_view.json"])
def test_real_traces_keep_their_operators_in_a_third_of_the_size(tool, corpus, name):
    for copy in "t.pftrace", "t.json":
        tool.run("convert", corpus / "chrome" / name, "-o", copy)
    tables = [tool.analyze("analyze", "ops", copy).tables["operators"] for copy in ("t.pftrace", "t.json")]
    assert sorted(map(str, tables[0])) == sorted(map(str, tables[1]))
    assert 3 * (tool.folder / "t.pftrace").stat().st_size < (tool.folder / "t.json").stat().st_size
