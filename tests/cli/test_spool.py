"""Made-up spool folders: one that is kept, and others written here from the documented layout."""

import random
import struct

import pytest
from conftest import ROOT
from recording import Trace, assert_nested

PROCESS, NAME, FUNCTION = 1, 4, 5
CALL, RETURN, PUSH, POP, OPERATOR, SPAN_END, API_CALL, KERNEL, ALLOC = 17, 18, 20, 21, 24, 25, 26, 27, 30
RANGE_START, SHORT_CALL, SHORT_RETURN = 23, 36, 37
VERSION_2 = ROOT / "tests/fixtures/made_up_version_2.spool"


def item(kind, time=0, number=0, fields=b"", text=b""):
    text += bytes(-len(text) % 8)
    words = 2 + len(fields) // 8
    return struct.pack("<BBHIq", kind, words, words + len(text) // 8, number, time) + fields + text


def chunk(stream, *items):
    body = b"".join(items)
    return (struct.pack("<4s7I", b"WSCK", 4096, 32 + len(body), 32, stream, 40 + stream, 0, 0) + body).ljust(
        4096, b"\0"
    )


def session(switches=(1000, 90000), version=1):
    head = struct.pack(
        "<8sIIqqq40sIIIiQq", b"WSSPOOL", version, 31, 1000, 10**18, 0, b"", 0, len(switches), 1, 0, 0, 80000
    )
    return (head.ljust(256, b"\0") + struct.pack(f"<{len(switches)}q", *switches)).ljust(8192, b"\0")


FILE = b"".join(
    [
        chunk(
            0,
            item(PROCESS, 1500, 41, text=b"job"),
            item(FUNCTION, 0, 1, struct.pack("<II", 12, 4), b"maintrain.py"),
            item(NAME, 0, 2, text=b"gemm"),
            item(NAME, 0, 3, text=b"cudaLaunchKernel"),
        ),
        chunk(
            1,
            item(CALL, 2000, 1),
            item(PUSH, 3000, text=b"range"),
            item(OPERATOR, 4000, 0, struct.pack("<QQ", 1, 8), b"aten::mm"),
            item(SPAN_END, 6000, 0, struct.pack("<QQ", 1, 0)),
            item(POP, 7001),
            item(RETURN, 9000),
            item(CALL, 20000, 1),
        ),
        chunk(
            2,
            item(API_CALL, 4500, 3, struct.pack("<q4I", 5000, 41, 5, 0, 0)),
            item(KERNEL, 5500, 2, struct.pack("<q4I2Q8I", 8500, 0, 1, 7, 5, 0, 0, 1, 1, 1, 32, 1, 1, 16, 0)),
            item(ALLOC, 4200, 0, struct.pack("<QQII", 256, 0x1000, 3, 4)),
        ),
    ]
)


def spool(tool, file=FILE, head=None):
    tool.write("spool/session", head or session())
    tool.write("spool/0.spool", file)
    return "spool"


def read(tool, *arguments):
    done = tool.run("convert", spool(tool, *arguments), "--to", "chrome", "-o", "-")
    return Trace(done.stdout, done.stderr)


def spans(trace, name):
    return [(event["ts"], event["dur"]) for event in trace.named(name)]


def test_the_kept_folder_of_version_1(tool):
    """It holds every kind of record, and is never to be written again."""
    done = tool.run("convert", ROOT / "tests/fixtures/made_up_version_1.spool", "--to", "chrome", "-o", "-")
    trace = Trace(done.stdout)
    assert done.stderr.endswith("dropped a record (3 times)\n")
    assert done.stderr.count("\n") == 1
    assert sorted((event["ts"], event["dur"], event["name"], event["cat"]) for event in trace.slices) == [
        (1, 7, "main", "python_function"),
        (2, 4.001, "range", "user_annotation"),
        (3, 2, "aten::mm", "cpu_op"),
        (3.5, 0.5, "cuGraphLaunch", "cuda_driver"),
        (4.5, 3, "gemm(float*)", "kernel"),
        (8, 1, "Memcpy HtoD (Pinned -> Device)", "gpu_memcpy"),
        (9, 0.5, "Memset (Device)", "gpu_memset"),
        (9, 1, "MmBackward0", "cpu_op"),
        (11, 1, "other", "python_function"),  # until its thread unwinds
        (13, 1, "left open", "user_annotation"),  # until its thread ends
        (19, 30, "main", "python_function"),  # until its window closes
        (60, 20, "main", "python_function"),  # until its process ends
        (62, 2, "other", "python_function"),  # until its stream is cut
    ]
    assert [(event["ts"], event["tid"]) for event in trace.named("handed over")] == [(7.5, 41), (8.5, 42)]
    assert trace.one("mark")["ts"] == 7
    assert trace.named("main")[0]["args"] == {"location": "train.py:12"}
    assert trace.one("range")["args"] == {"domain": "library"}
    assert trace.one("MmBackward0")["args"] == {"Sequence number": 7, "Fwd thread id": 1}
    assert trace.one("gemm(float*)")["args"] == {
        **{"device": 3, "context": 1, "stream": 7, "correlation": 5, "graph id": 9, "graph node id": 10},
        **{"registers per thread": 16, "shared memory": 64, "grid": [4, 2, 1], "block": [32, 1, 1]},
    }
    assert trace.one("Memset (Device)")["args"]["bytes"] == 64
    assert trace.one("free")["args"] == {"correlation": 8, "device": 3, "addr": "0x1000", "bytes": 256}
    assert trace.one("GPU memory used")["args"] == {"device 3": 4096}
    assert {"made-up job", "worker"} <= {event["args"]["name"] for event in trace.events if event["ph"] == "M"}
    root = trace.document
    assert (root["baseTimeNanoseconds"], root["droppedRecords"], root["isPiece"]) == (10**18, 3, True)
    assert root["deviceProperties"] == [{"id": 3, "name": "Made-up GPU"}]
    assert root["recordedSources"]["nvtx"] == {"processes": 1, "events": 5, "reason": "made-up reason"}


def test_the_kept_folder_of_version_2(tool):
    """It holds what that version added, and is never to be written again."""
    tool.run("convert", VERSION_2, "-o", "out.json")
    trace = Trace(tool.read("out.json"))
    assert (spans(trace, "main"), spans(trace, "ProfilerStep#0")) == ([(1, 7), (1.5, 0.25)], [(2, 5)])
    inputs = trace.one("aten::add")["args"]
    assert [inputs["Input Dims"], inputs["Input type"], inputs["Concrete Inputs"]] == [
        [[2, 3], []],
        ["float", "Scalar"],
        ["", "1"],
    ]
    wait, block = trace.one("Stream Wait Event")["args"], trace.one("[memory]")["args"]
    assert (wait["device"], wait["correlation"], wait["wait_on_cuda_event_record_corr_id"]) == (2, 6, 5)
    assert (block["Device Id"], block["Bytes"], block["Total Reserved"]) == (2, 512, 4096)
    assert trace.one("alloc")["args"]["cache"]
    assert (trace.ranks(), trace.document["distributedInfo"]) == ({41: "rank 3"}, {"rank": 3, "world_size": 4})
    assert trace.document["droppedRecords"] == 1


def test_what_is_open_lasts_as_long_as_its_process_was_watched(tool):
    trace = read(tool)
    assert (spans(trace, "main"), trace.said) == ([(1, 7), (19, 60)], "")


def test_slices_end_with_their_window(tool):
    trace = read(tool, FILE, session((1000, 5000, 19000, 30000)))
    assert spans(trace, "main") == [(1, 3), (19, 10)]
    assert spans(trace, "aten::mm") == [(3, 1)]
    assert not trace.named("gemm")


def test_later_fields_are_passed_over_and_unknown_kinds_are_reported(tool):
    trace = read(tool, FILE + chunk(3, item(CALL, 2000, 1, bytes(range(200))), item(99, 2500), item(RETURN, 3000)))
    assert (1, 1) in spans(trace, "main")
    assert "stored byte 12536 of a spool file: skipped an entry" in trace.said


def short(kind, delay, number=0):
    return struct.pack("<II", kind | delay << 8, number)


def test_short_records_count_from_the_last_full_call_or_return(tool):
    calls = [
        item(CALL, 2000, 1),
        short(SHORT_CALL, 1000, 1),
        item(PUSH, 4000),
        item(POP, 4000),
        short(SHORT_RETURN, 3000),
    ]
    calls += [item(RETURN, 7000), short(SHORT_CALL, 1000, 1), short(SHORT_RETURN, 1500)]
    trace = read(tool, FILE[:4096] + chunk(1, *calls), session(version=2))
    assert (spans(trace, "main"), trace.said) == ([(1, 5), (2, 2), (7, 0.5)], "")
    assert "stored byte 4128" in read(tool, FILE[:4096] + chunk(1, *calls[1:]), session(version=2)).said


def test_a_call_is_cut_where_a_range_begins_or_ends(tool):
    calls = [item(CALL, 2000, 1), item(PUSH, 3000, text=b"with"), item(RETURN, 4000)]
    calls += [item(CALL, 6000, 1), item(POP, 7000), item(RETURN, 9000)]
    trace = read(tool, FILE[:4096] + chunk(1, *calls))
    assert (spans(trace, "with"), spans(trace, "main")) == ([(2, 4)], [(1, 1), (2, 1), (5, 1), (6, 2)])
    assert ["continued" in event["args"] for event in trace.named("main")] == [False, True, False, True]
    assert trace.document["recordedSources"]["python"]["events"] == 2


@pytest.mark.parametrize("seed", range(30))
def test_however_ranges_and_calls_interleave_they_nest_and_keep_their_times(tool, seed):
    generator = random.Random(seed)
    items, times, keys, pushed, calls, call_time = [], {}, [], {0: [], 2: []}, [], 0
    for time in range(2000, 80000, 1000):
        name, action, domain = f"r{time}", generator.randrange(8), generator.choice([0, 2])
        if action == 0:
            items.append(item(PUSH, time, domain, text=name.encode()))
            pushed[domain].append(name)
        elif action == 1:
            kind, scope = generator.choice([(RANGE_START, 0), (OPERATOR, 0), (OPERATOR, 2)])
            items.append(item(kind, time, scope, struct.pack("<QQ", time, 0), name.encode()))
            keys.append(time)
        elif action in (2, 3) and pushed[domain]:
            items.append(item(POP, time, domain))
            times[pushed[domain].pop()][1] = time
        elif action == 4 and keys:
            key = keys.pop(generator.randrange(len(keys)))
            items.append(item(SPAN_END, time, 0, struct.pack("<QQ", key, 0)))
            times[f"r{key}"][1] = time
        elif action == 5 and calls:
            items.append(item(RETURN, time))
            call_time += time - calls.pop()
        elif action == 6:
            items.append(item(CALL, time, 1))
            calls.append(time)
        if action < 2:
            times[name] = [time, 80000]
    trace = read(tool, FILE[:4096] + chunk(1, *items))
    assert_nested(trace)
    assert sum(event["dur"] for event in trace.named("main")) * 1000 == call_time + sum(80000 - at for at in calls)
    for name, wanted in times.items():
        first, last = trace.named(name)[0], trace.named(name)[-1]
        assert [(first["ts"] + 1) * 1000, (last["ts"] + last.get("dur", 0) + 1) * 1000] == wanted


@pytest.mark.parametrize(
    ("head", "message"),
    [(session(version=3), "newer warpsight"), (session()[:100], "is damaged"), (session((5000, 2000)), "is damaged")],
    ids=["newer", "cut", "disordered"],
)
def test_an_unusable_session_is_an_error(tool, head, message):
    assert message in tool.run("summary", spool(tool, FILE, head), status=1).stderr


def test_a_damaged_chunk_costs_only_itself(tool):
    trace = read(tool, FILE[:4096] + b"junk" + FILE[4100:])
    assert (trace.counts["main"], trace.counts["gemm"]) == (0, 1)
    assert "stored byte 4096" in trace.said
    trace = read(tool, FILE[: 8192 + 100])
    assert (trace.counts["cudaLaunchKernel"], trace.counts["gemm"]) == (1, 0)
    assert "cut short" in trace.said


def test_any_damage_gives_valid_events(tool):
    generator = random.Random(6)
    for _ in range(25):
        tool.write("spool/session", session())
        for number in range(20):
            file = bytearray(FILE if number % 2 else (VERSION_2 / "0.spool").read_bytes())
            for _ in range(generator.randint(1, 8)):
                file[generator.randrange(3) * 4096 + generator.randrange(400)] = generator.randrange(256)
            tool.write(f"spool/{number}.spool", bytes(file))
        Trace(tool.out("convert", "spool", "--to", "chrome", "-o", "-"))
        warnings = tool.analyze("tree", "spool").warnings
        assert set(warnings) <= {"bad-entry", "unreadable-text", "truncated", "stream-overlap", "zeroed-time"}
