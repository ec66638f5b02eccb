"""`summary` of instruction traces, in each generation of the format."""

import pytest
from made_up import footer, gdb_sample, header, launch_event, ndjson, opcode_text, register_text, step, without


def test_kernel_totals_and_opcodes(tool):
    program = ["S2R R0, SR_TID.X", "@!P0 FADD.FTZ R1, R1, R1", "EXIT"]
    records = [step(0, 0), step(1, 0), step(0, 1, 0xFF), step(3, 1, 0), step(0, 2)]
    summary = tool.summary(ndjson([header(program, blocks=3), *records, footer(5)]))
    assert summary.rows("launches", "short_name", "grid", "block", "grid_warps", "shared_bytes") == [
        ("add", "3x1x1", "64x1x1", 6, 1536)
    ]
    assert summary.totals == {
        "warps": 2,
        "warp_instructions": 4,
        "thread_instructions": 104,
        "lane_efficiency": 104 / 128,
    }
    assert summary.rows("opcodes", "opcode", "count") == [("S2R", 2), ("EXIT", 1), ("FADD.FTZ", 1)]
    assert (summary.records, summary.warnings) == (5, {})


@pytest.mark.parametrize(
    ("sass", "kinds", "executions"),
    [
        ("LDG.E R0, desc[UR4][R2.64]", ["reg_trace", "mem_addr_trace", "mem_value_trace"], 1),
        ("LDG.E R0, desc[UR4][R2.64]", ["mem_addr_trace"] * 2, 2),
        ("LDGSTS.E [R1], desc[UR4][R2.64]", ["opcode_only", "mem_addr_trace", "mem_addr_trace"] * 2, 2),
        ("BRA 0x0", ["opcode_only"] * 3, 3),
    ],
)
def test_one_execution_counts_once(tool, sass, kinds, executions):
    records = [step(warp, 0, kind=kind) for kind in kinds for warp in (0, 1)]
    assert tool.summary(ndjson([header([sass]), *records])).totals["warp_instructions"] == 2 * executions


def test_the_first_generation_mixes_launches_and_has_no_masks(tool):
    records = [
        step(0, 1, None, "mem_trace", pc=16, sass="LDG R0, [R2] ;", grid_launch_id=launch) for launch in (4, 5, 4)
    ]
    summary = tool.summary(ndjson(records))
    assert summary.rows("launches", "launch", "warp_instructions", "name") == [(4, 2, None), (5, 1, None)]
    assert summary.totals == {"warps": 2, "warp_instructions": 3, "thread_instructions": 96, "lane_efficiency": None}
    assert "assumed" in summary.notes


def test_the_spelling_of_upstreams_readme(tool):
    record = {
        **without(step(2, 0, sass="NOP ;"), "type", "grid_launch_id"),
        "message_type": "opcode_only",
        "kernel_launch_id": 9,
    }
    assert tool.summary(ndjson([record])).rows("launches", "launch", "warp_instructions") == [(9, 1)]


def test_each_header_has_its_own_table(tool):
    summary = tool.summary(ndjson([header(["NOP"]), step(0, 0), header(["EXIT"]), step(0, 0)]))
    assert (summary.column("opcodes", "opcode"), summary.totals["warps"]) == (["EXIT", "NOP"], 2)


def test_a_header_longer_than_what_is_sniffed(tool):
    summary = tool.summary(ndjson([header([f"MOV R0, {hex(index)}" for index in range(30_000)]), step(0, 29_999)]))
    assert summary.rows("opcodes", "opcode", "count") == [("MOV", 1)]


def test_a_debugger_numbers_warps_within_their_block(tool):
    assert tool.summary(ndjson(gdb_sample(cta, 0, "NOP ;") for cta in range(3))).totals["warps"] == 3


def test_kernel_events_are_launches(tool):
    summary = tool.summary(
        ndjson([{"type": "callstack_def", "callstack_id": "a", "frames": []}, launch_event(0), launch_event(1)])
    )
    assert (summary.records, summary.column("launches", "launch")) == (2, [0, 1])


def test_the_text_format(tool):
    summary = tool.summary(register_text(0) + opcode_text(1, 16, "EXIT ;"))
    assert summary.document["inputs"][0]["format"] == "cutracer-text"
    assert summary.rows("opcodes", "opcode", "count") == [("EXIT", 1), ("MOV", 1)]


@pytest.mark.parametrize(
    ("odd", "code"),
    [
        ({"type": "something_new"}, "unknown-record"),
        (without(step(0, 0), "warp"), "incomplete-record"),
        (step(0, 0, active_mask="many"), "incomplete-record"),
        (footer(30), "missing-records"),
        (footer(1, status="incomplete"), "incomplete-capture"),
    ],
)
def test_what_cannot_be_used_is_warned_of(tool, odd, code):
    summary = tool.summary(ndjson([header(["NOP"]), step(0, 0), odd]))
    assert (summary.totals["warp_instructions"], list(summary.warnings)) == (1, [code])
    assert summary.warnings[code]["message"].startswith("line 3:")
