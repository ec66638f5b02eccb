"""Each fault of CUTracer's own tools that docs/from-cutracer.md lists, with the right behaviour."""

import json

import pytest
from ipc_files import HISTOGRAM, ipc_columns, launch_line, region, run_ipc
from made_up import ALL_LANES, gdb_sample, header, launch_event, ndjson, opcode_text, register_text, step, zstd


def warp_ranges(tool, records):
    summary = tool.json("analyze", "warp-summary", tool.write("t.ndjson", ndjson(records)), "-f", "json")
    return [summary[status]["ranges"] for status in ("completed", "in_progress", "missing")]


def counts(tool, records, field, *words):
    return tool.json(
        "query", tool.write("t.ndjson", ndjson(records)), "-g", field, "--count", "--format", "json", *words
    )


def test_ipc_pairs_each_event_with_its_own_region(tool):
    events = [region("second", 1.0, 0.5), region("first", 0.0, 0.1)]
    assert run_ipc(tool, events, "3,1,A,50\n3,0,A,25\n", launch_line()).stderr == ""
    assert ipc_columns(tool, "name", "ipc") == [("first", "0.25"), ("second", "0.1")]
    assert "events and regions differ" in run_ipc(tool, events, "3,0,A,25\n", launch_line()).stderr


@pytest.mark.parametrize(("wanted", "logged"), [("07fa", "0x07fa"), ("0x7FA", "0x007fa"), ("0", "0x0")])
def test_ipc_compares_hashes_as_numbers(tool, wanted, logged):
    run_ipc(tool, [region("a", 0, 0.1)], "3,0,A,25\n", launch_line(f"kernel hash {logged}"), "--kernel-hash", wanted)
    assert ipc_columns(tool, "ipc") == [("0.25",)]


def test_ipc_fails_without_a_launch_and_finds_graph_launches(tool):
    inputs = [region("a", 0, 0.1)], "3,0,A,25\n"
    assert "0x7fa" in run_ipc(tool, *inputs, launch_line("kernel hash 0x1"), status=1).stderr
    assert not (tool.folder / "ipc.csv").exists()
    for name in "add(float*)", "TensorCore16":
        assert "same name" in run_ipc(tool, *inputs, launch_line("grid launch id 0", name)).stderr
    tool.write(HISTOGRAM.replace("_hist.csv", ".ndjson.zst"), zstd(ndjson([header([])])))
    assert "header" in run_ipc(tool, *inputs, "").stderr
    assert ipc_columns(tool, "ipc") == [("0.25",)]


def test_a_warp_completes_when_its_exits_cover_its_lanes(tool):
    exits = [[(1, 0xFFFF)], [(3, ALL_LANES)], [(1, ALL_LANES)], [(1, 0xFF), (2, ALL_LANES ^ 0xFF)]]
    records = [step(warp, index, mask) for warp, own in enumerate(exits) for index, mask in [(0, ALL_LANES), *own]]
    records += [step(4, 0, 0x3), step(4, 2, 0x3), step(5, 0, None), step(5, 1, None)]
    assert warp_ranges(tool, [header(["NOP", "@P0 EXIT", "EXIT", "PREEXIT"], blocks=3), *records]) == [
        [[2, 5]],
        [[0, 1]],
        [],
    ]


def test_the_grid_says_which_warps_are_missing(tool):
    assert warp_ranges(tool, [header(["EXIT"], blocks=3, threads=33), step(1, 0)]) == [[[1, 1]], [], [[0, 0], [2, 5]]]


def test_block_local_warps_stay_apart(tool):
    samples = [gdb_sample(0, 0, "EXIT ;"), gdb_sample(0, 1, "NOP ;"), gdb_sample(1, 0, "NOP ;")]
    assert warp_ranges(tool, samples) == [[[0, 0]], [[1, 2]], []]


def test_grouped_warps_are_judged_by_their_last_record(tool):
    path = tool.write("t.ndjson", ndjson([header(["NOP", "EXIT"], threads=32), *[step(0, 0)] * 15, step(0, 1)]))
    result = tool.json("query", path, "-g", "warp", "-f", "pc=0", "--format", "json")
    assert (len(result["groups"]["0"]), result["warp_summary"]["completed"]["count"]) == (10, 1)


def test_the_header_is_no_record_unless_asked_for(tool):
    records = [header(["NOP"]), step(0, 0)]
    assert counts(tool, records, "warp") == {"0": 1}
    assert tool.json("query", "t.ndjson", "-n", 1, "--format", "json")[0]["type"] == "opcode_only"
    assert counts(tool, records, "type", "-f", "warp!=5") == {"opcode_only": 1}
    for condition in "type=kernel_metadata", "nregs=16":
        assert counts(tool, records, "type", "-f", condition) == {"kernel_metadata": 1}


def test_lists_can_be_group_keys(tool):
    assert counts(tool, [step(0, 0), step(1, 0), step(2, 0)], "cta") == {"[0,0,0]": 2, "[1,0,0]": 1}


@pytest.mark.parametrize(
    "condition", ["is_load=true", "is_load=1", "pc=16", "sass=LDG R0, [R2] ;", "sass=LDG R0, [R2]"]
)
def test_filters_know_booleans_hex_and_sass(tool, condition):
    records = [
        header(["NOP", "LDG R0, [R2]"]),
        step(0, 0, kind="mem_value_trace", is_load=False),
        step(1, 1, kind="mem_value_trace"),
    ]
    assert counts(tool, records, "warp", "-f", condition) == {"1": 1}


def test_keys_that_look_like_numbers_are_not_rewritten(tool):
    path = tool.write("t.ndjson", ndjson(launch_event(0, kernel_checksum=checksum) for checksum in ("12e4", "0012")))
    assert tool.out("query", path, "-g", "kernel_checksum", "--count", "--no-header") == "0012  1\n12e4  1\n"


@pytest.mark.parametrize("count", [[], ["--count"]])
def test_empty_groups_are_valid_in_their_format(tool, count):
    words = ["query", tool.write("t.ndjson", ndjson([step(0, 0)])), "-f", "warp=9", "-g", "warp", *count, "--format"]
    assert [tool.out(*words, layout) for layout in ("json", "ndjson", "csv", "table")] == [
        "{}\n",
        "\n",
        "\n",
        "No records found.\n",
    ]


def test_a_cut_frame_is_invalid(tool):
    frame = zstd(ndjson([step(0, 0)]))
    for cut in (1, len(frame) // 2, len(frame) - 1):
        assert "truncated" in tool.out("validate", tool.write("t.ndjson.zst", frame + frame[:cut]), status=1)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (ndjson([step(0, 0, sass="EXIT ;"), step(1, 0)])[:-20], 2),
        (register_text(0, "EXIT ;") + register_text(1)[:-100], 5),
    ],
    ids=["ndjson", "text"],
)
def test_a_cut_line_or_a_text_trace_still_gives_a_result(tool, text, line):
    done = tool.run("query", tool.write("t", text), "--format", "json")
    assert ([record["warp"] for record in json.loads(done.stdout)], f"line {line}:" in done.stderr) == ([0], True)
    assert tool.json("analyze", "warp-summary", "t", "-f", "json")["completed"]["count"] == 1


@pytest.mark.parametrize(
    ("name", "text", "records"),
    [
        ("integer_pc.ndjson", ndjson([step(0, 1, pc=16)]), 1),
        ("events.ndjson", ndjson([{"type": "callstack_def", "callstack_id": "a", "frames": []}, launch_event(0)]), 1),
        ("gdb.ndjson", ndjson([gdb_sample(0, 0, "NOP ;")]), 1),
        ("gil.ndjson", ndjson([header([], cpu_callstack=["f"], cpu_callstack_source="cpython_gil"), step(0, 0)]), 1),
        ("opcodes.log", opcode_text(0, 0, "NOP ;"), 1),
        ("header.ndjson", ndjson([header([])]), 0),
    ],
    ids=range(6),
)
def test_all_that_upstream_writes_is_valid(tool, name, text, records):
    assert tool.json("validate", tool.write(name, text), "--json")["record_count"] == records
    assert ("no records" in tool.out("validate", name)) == (records == 0)


@pytest.mark.parametrize(
    "line", ["  * junk", "  * Reg0_T00: 0xZZ", "  * UR: what", "  * Reg0_T07: 0x1", "  * Reg0_T00: 0x1 and more"]
)
def test_value_lines_are_checked(tool, line):
    text = register_text(0)[:-1] + line + "\n\n"
    assert f"Line 3: Unrecognized format: {line}" in tool.out("validate", tool.write("t.log", text), status=1)


@pytest.mark.parametrize("kind", ["mem_trace", "mem_addr_trace"])
def test_both_names_of_the_address_record_compare_equal(tool, kind):
    text = opcode_text(0, 0, "LDG R0, [R2] ;")[:-2] + ":\n  Memory Addresses:\n  * T00: 0x0000000000001000 \n\n"
    path = tool.write("t.ndjson", ndjson([step(0, 0, None, kind, sass="LDG R0, [R2] ;")]))
    assert tool.json("compare", tool.write("t.log", text), path, "--json")["consistent"]
