"""Made-up spool folders, written here from the documented layout. They hold version 1 still."""

import random
import struct

import pytest
from recording import Trace

PROCESS, EXIT, NAME, FUNCTION = 1, 2, 4, 5
CALL, RETURN, PUSH, POP, OPERATOR, SPAN_END, API_CALL, KERNEL, ALLOC = 17, 18, 20, 21, 24, 25, 26, 27, 30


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


def test_version_1(tool):
    trace = read(tool)
    assert trace.said == ""
    assert spans(trace, "main") == [(1, 7), (19, 60)]
    assert spans(trace, "range") + spans(trace, "gemm") == [(2, 4.001), (4.5, 3)]
    assert trace.named("main")[0]["args"] == {"location": "train.py:12"}
    assert trace.one("aten::mm")["args"]["Sequence number"] == 7
    assert trace.one("alloc")["args"] == {"correlation": 4, "device": 0, "addr": "0x1000", "bytes": 256}
    assert trace.document["baseTimeNanoseconds"] == 10**18


def test_slices_end_with_their_window(tool):
    trace = read(tool, FILE, session((1000, 5000, 19000, 30000)))
    assert spans(trace, "main") == [(1, 3), (19, 10)]
    assert spans(trace, "aten::mm") == [(3, 1)]
    assert not trace.named("gemm")


def test_later_fields_are_passed_over_and_unknown_kinds_are_reported(tool):
    trace = read(tool, FILE + chunk(3, item(CALL, 2000, 1, bytes(range(200))), item(99, 2500), item(RETURN, 3000)))
    assert (1, 1) in spans(trace, "main")
    assert "stored byte 12536 of a spool file: skipped an entry" in trace.said


@pytest.mark.parametrize(
    ("head", "message"),
    [(session(version=2), "newer warpsight"), (session()[:100], "is damaged"), (session((5000, 2000)), "is damaged")],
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
            file = bytearray(FILE)
            for _ in range(generator.randint(1, 8)):
                file[generator.randrange(3) * 4096 + generator.randrange(240)] = generator.randrange(256)
            tool.write(f"spool/{number}.spool", bytes(file))
        warnings = tool.analyze("tree", "spool").warnings
        assert set(warnings) <= {"bad-entry", "unreadable-text", "truncated", "stream-overlap", "zeroed-time"}
