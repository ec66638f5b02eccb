"""`convert` and `compare` of instruction traces."""

import gzip
import subprocess

import pytest
from made_up import header, ndjson, numbered, opcode_text, register_text, step

PROGRAM = ["MOV R1, R2 ", "LDG R1, [R2]", "EXIT"]
ADDRESSES = [0, *range(4096, 4096 + 5 * 4, 4), *[0] * 26]
RECORDS = numbered(
    [
        header(PROGRAM),
        step(0, 0, kind="reg_trace", uregs=[7]),
        step(1, 1, kind="mem_addr_trace", addrs=ADDRESSES),
        step(1, 2),
    ]
)


def test_the_text_layout(tool):
    assert tool.out("convert", tool.write("t.ndjson", ndjson(RECORDS)), "-o", "-", "--to", "text") == (
        register_text(0, "MOV R1, R2  ;")[:-1]
        + "  * UR: UR0: 0x00000007 \n\n"
        + "CTX 0x1000 - kernel_launch_id 0 - CTA 0,0,0 - warp 1 - PC 16 - LDG R1, [R2] ;:\n  Memory Addresses:\n"
        + "  * T01: 0x0000000000001000 T02: 0x0000000000001004 T03: 0x0000000000001008 T04: 0x000000000000100c \n"
        + "    T05: 0x0000000000001010 \n\n"
        + opcode_text(1, 32, "EXIT ;")
    )


def test_text_and_back_makes_nothing_up(tool):
    tool.run("convert", tool.write("t.ndjson", ndjson(RECORDS)), "-o", "t.log")
    tool.run("convert", "t.log", "-o", "back.ndjson")
    for path in "t.ndjson", "back.ndjson":
        assert tool.json("compare", "t.log", path, "--deep", "--json")["consistent"]
    back = tool.json("query", "back.ndjson", "--format", "json")
    assert (back[0]["regs"], back[0]["uregs"], back[1]["addrs"]) == (RECORDS[1]["regs"], [7], ADDRESSES)
    assert not {"pc", "timestamp", "trace_index", "active_mask"} & set(back[0])


def test_zstd_frames_are_independent_and_hold_whole_lines(tool):
    text = ndjson(RECORDS * 3000)
    tool.run("convert", tool.write("t.ndjson", text), "-o", "t.ndjson.zst")
    magic = b"\x28\xb5\x2f\xfd"
    frames = (tool.folder / "t.ndjson.zst").read_bytes().split(magic)[1:]
    parts = [subprocess.check_output(["zstd", "-d"], input=magic + frame).decode() for frame in frames]
    assert (len(parts) > 2, all(part.endswith("}\n") for part in parts), "".join(parts)) == (True, True, text)
    tool.run("convert", "t.ndjson.zst", "-o", "t.ndjson.gz")
    assert gzip.decompress((tool.folder / "t.ndjson.gz").read_bytes()).decode() == text


def test_convert_repairs(tool):
    done = tool.run("convert", tool.write("cut.ndjson", "junk\n" + ndjson(RECORDS)[:-9]), "-o", "whole.ndjson")
    *records, footer = tool.read("whole.ndjson").splitlines(keepends=True)
    assert ("".join(records), done.stderr.count("Warning")) == (ndjson(RECORDS[:-1]), 2)
    assert '"status":"incomplete"' in footer


def test_nothing_is_dropped_in_silence(tool):
    path = tool.write("t.ndjson", ndjson([*RECORDS, step(0, 1, kind="mem_value_trace")]))
    assert "left out 1 of 4 records" in tool.run("convert", path, "-o", "t.log").stderr
    tool.run("convert", path, "-o", tool.write("old.log", "old"), "--strict", status=1)
    assert tool.read("old.log") == "old"
    assert "--to" in tool.run("convert", path, "-o", "t.unknown", status=2).stderr


def registers(*warps, **more):
    return [step(warp, 0, kind="reg_trace", sass="MOV R1, R2 ;", **more) for warp in warps]


def differences(tool, text, records, *words):
    paths = tool.write("t.log", text), tool.write("t.ndjson", ndjson(records))
    return tool.json("compare", *paths, "--json", *words, status=1)["differences"]


def test_compare_lists_what_each_side_lacks(tool):
    assert differences(tool, register_text(0) + register_text(2, "NOP ;"), registers(0, 1, 1)) == [
        "Record count mismatch: text=2, json=3, diff=1",
        "Type counts mismatch: text={'reg_trace': 2}, json={'reg_trace': 3}",
        "CTA set mismatch: text_only={(1, 0, 0)}, json_only=set()",
        "Warp set mismatch: text_only={2}, json_only={1}",
        "SASS set mismatch: text_only={'NOP ;'}, json_only=set()",
    ]
    assert differences(tool, "prose\n", registers(0)) == [
        "Text file validation failed: ['No trace records found in file']"
    ]


@pytest.mark.parametrize(
    ("records", "words"),
    [
        (registers(1, 0), "Order mismatch at record 0 (text line 1, JSON line 1): text=reg_trace of warp 0"),
        (
            registers(0) + registers(1, regs=[[*range(31), 5]]),
            "record 1 (text line 4, JSON line 2): regs[0][31] text=31, json=5",
        ),
        (registers(0) + registers(1, uregs=[3]), "uregs[0] text=None, json=3"),
    ],
)
def test_only_deep_compares_order_and_values(tool, records, words):
    (difference,) = differences(tool, register_text(0) + register_text(1), records, "--deep")
    assert words in difference
    assert tool.out("compare", "t.log", "t.ndjson").endswith("\n✅ Formats are consistent\n")


def test_records_that_would_change_their_meaning_are_warned_of(tool):
    paths = tool.write("a.ndjson", ndjson(RECORDS)), tool.write("b.ndjson", ndjson(RECORDS[1:]))
    assert "part of the kernel before them: 3" in tool.run("convert", *paths, "-o", "c.ndjson").stderr
    assert "written as UNKNOWN: 3" in tool.run("convert", "b.ndjson", "-o", "b.log").stderr
