"""The variables that narrow a capture to one kernel, one launch, some warps or some instructions."""

import json

import pytest
from script import Script, straight

CODE = ["NOP ;", "LDS R0, [R1] ;", "BAR.SYNC.DEFER_BLOCKING 0x0 ;", "LDGDEPBAR ;", "DEPBAR.LE SB0, 0x0 ;", "EXIT ;"]


def launches(*functions):
    """Two blocks of three warps each time."""
    script = Script()
    for name, code in ("add", CODE), ("add_more", CODE), ("add", CODE[::-1]):
        script.function(name, code)
    for function in functions:
        for warp in range(6):
            script.warp(warp, warp % 3, (warp // 3, 0, 0))
            script.execute(1, function=function)
        script.launch(function, (2, 1, 1), (70, 1, 1))
    return script


def test_a_kernel_is_chosen_by_its_whole_name_and_checksum(gpu):
    checksum = gpu.run(launches(0), instrument="opcode_only", output_dir="first").trace("first/*.ndjson")[0][
        "kernel_checksum"
    ]
    exact = {"exact_kernel_name": "add", "exact_kernel_checksum": f"0x0{checksum.upper()}"}
    header, records = gpu.run(launches(1, 2, 0), instrument="opcode_only", KERNEL_FILTERS="more", **exact).trace()
    assert (header["kernel_checksum"], records[0]["grid_launch_id"]) == (checksum, 2)
    assert gpu.err.count("add is not traced: its checksum is") == 1


def test_a_launch_is_chosen_by_its_id(gpu):
    header, records = gpu.run(launches(0, 1, 0, 0), instrument="opcode_only", trace_launch_id=2).trace()
    assert (header["trace_launch_id"], [record["grid_launch_id"] for record in records]) == (2, [2] * 6)
    assert (gpu.file("*.ndjson").name[-16:], gpu.err, gpu.out.count("LAUNCH")) == ("iter1_add.ndjson", "", 4)


def test_warps_are_chosen_within_each_block(gpu):
    header, records = gpu.run(launches(0), instrument="mem_addr_trace", trace_warp_mask="0x6").trace()
    assert (header["trace_warp_mask"], sorted(record["warp"] for record in records)) == (6, [1, 2, 4, 5])
    verdict = json.loads(gpu.tool("analyze", "data-race", gpu.file("*.ndjson"), "--json"))["tables"]["verdict"]
    assert verdict[0]["verdict"] == "unknown"


@pytest.mark.parametrize(
    ("variables", "in_header", "pcs"),
    [
        ({"trace_pc_offsets": "0x10, 80"}, {"trace_pc_offsets": [16, 80]}, [16, 16, 80]),
        ({"trace_instr_categories": "sync"}, {"trace_instr_categories": ["sync"]}, [32, 64]),
        ({"instr_categories": "sync"}, {"instr_categories": ["sync"]}, [16, 32, 64]),
        ({"trace_instr_categories": "sync", "trace_pc_offsets": "0,32"}, {"trace_pc_offsets": [0, 32]}, [32]),
    ],
)
def test_instructions_are_chosen(gpu, variables, in_header, pcs):
    header, records = gpu.run(straight(CODE), instrument="opcode_only,mem_addr_trace", **variables).trace()
    assert ([int(record["pc"], 16) for record in records], header | in_header) == (pcs, header)
    assert "deadlock_detection is off" in gpu.run(straight(CODE), analysis="deadlock_detection", **variables).err


def test_delays_are_not_narrowed(gpu):
    delays = {"delay_ns": 5, "delay_mode": "fixed", "delay_enable_prob": 1}
    narrow = {"trace_launch_id": 1, "trace_warp_mask": 1, "trace_pc_offsets": 0}
    gpu.run(launches(0, 0), instrument="random_delay,opcode_only", **delays, **narrow)
    assert (gpu.out.count("slept"), gpu.err, len(gpu.files("*.ndjson"))) == (12, "", 1)


@pytest.mark.parametrize(
    "name", ["instrumentation_plan", "nonblocking_launches", "runtime_identity", "run_id", "worker_id"]
)
def test_an_unsupported_variable_draws_a_warning(gpu, name):
    assert f"CUTRACER_{name.upper()} is set, but not supported" in gpu.run(straight(CODE), **{name: 1}).err
    assert (gpu.run(straight(CODE), **{name: 0}).err == "") == (not name.endswith("_id"))
