"""Settings, names, logs, events and histograms."""

import json
import os
import re
import sys

import pytest
from script import Script, straight


def fnv(steps):
    value = 14695981039346656037
    for step in steps:
        value = (value ^ step) * 1099511628211 % 2**64
    return f"{value:x}"


def three_launches(how="launch"):
    script = Script()
    for name in "alpha", "beta":
        script.function(name, ["NOP ;", "EXIT ;"])
    for position, function in enumerate((0, 1, 0)):
        script.warp(0)
        script.execute(1, function=function)
        script.launch(function, how=how if position < 2 else "launch")
    return script


def test_names_and_the_launch_line(gpu):
    gpu.run(three_launches(), instrument="opcode_only", KERNEL_FILTERS="gamma,alp", output_dir="a/b")
    checksum = fnv([*b"alpha", *b"NOP ;", 0, *b"EXIT ;", 16])
    log, *others = (path.name for path in gpu.files("a/b/*"))
    assert re.fullmatch(r"cutracer_main_\d{8}_\d{6}\.log", log)
    assert others == [
        f"kernel_{checksum}_{name}" for name in ("alpha.cubin", "iter0_alpha.ndjson", "iter1_alpha.ndjson")
    ]
    header, (record,) = gpu.trace("a/b/*iter1*")
    assert (record["grid_launch_id"], record["ctx"], header["kernel_checksum"]) == (2, "0x5a1100", checksum)
    assert header["cubin_path"] == str(gpu.file("a/b/*.cubin").resolve())
    assert list(header) == sorted(header)
    line = (
        f"CUTracer: CTX 0x00000000005a1100 - LAUNCH - Kernel pc 0x0000000000007000 - Kernel name alpha - kernel hash 0x{checksum}"
        " - kernel launch id 2 - grid size 1,1,1 - block size 32,1,1 - nregs 32 - shmem 192 - cuda stream id 7\n"
    )
    assert line in gpu.out
    assert line in gpu.file("a/b/*.log").read_text()
    assert gpu.out.count("LAUNCH") == 3


def test_without_modes_only_launches_are_logged(gpu):
    assert gpu.run(three_launches()).out.count("LAUNCH") == 3
    assert gpu.files("kernel_*") == []


def test_the_nodes_of_a_graph_get_a_file_each(gpu):
    gpu.run(three_launches("node"), instrument="opcode_only", dump_cubin=0)
    assert "Kernel name beta - grid launch id 1 - " in gpu.out
    ids = [
        [r["grid_launch_id"] for r in gpu.trace(f"*{name}*")[1]]
        for name in ("iter0_alpha", "iter0_beta", "iter1_alpha")
    ]
    assert ids == [[0], [1], [2]]
    assert gpu.files("*.cubin") == []


def test_two_processes_share_no_file(gpu):
    for _ in range(2):
        gpu.run(straight(["NOP ;"]), instrument="opcode_only", kernel_events="nostack")
    for pattern in "kernel_*.ndjson", "*.cubin", "*.log", "cutracer_kernel_events_*":
        assert len(gpu.files(pattern)) == 2
    assert len(gpu.trace("*_iter0_pid*_kernel.ndjson")[1]) == 1


def test_an_odd_name_stays_text_and_stays_in_the_folder(gpu):
    name = '../"x\x1b' + "y" * 200
    header, _ = gpu.run(straight(["NOP ;"], name), instrument="opcode_only").trace()
    assert header["mangled_name"] == name
    assert gpu.file("*.ndjson").name.endswith('_iter0_.._"x_' + "y" * 144 + ".ndjson")
    assert "\x1b" not in gpu.out


@pytest.mark.parametrize(("mode", "key"), [("dedup", "callstack_id"), ("full", "cpu_callstack"), ("nostack", None)])
def test_kernel_events_list_every_launch(gpu, mode, key):
    gpu.run(three_launches(), kernel_events=mode, KERNEL_FILTERS="beta")
    path = gpu.file("cutracer_kernel_events_*.ndjson")
    gpu.tool("validate", path)
    events = [json.loads(line) for line in path.read_text().splitlines()]
    if mode == "dedup":
        stack = events.pop(0)
        assert stack["callstack_id"] == fnv(b"".join(frame.encode() + b"\xff" for frame in stack["frames"]))
        assert {event[key] for event in events} == {stack["callstack_id"]}
    assert [(event["kernel_launch_id"], event["kernel_name"]) for event in events] == [
        *enumerate(["alpha", "beta", "alpha"])
    ]
    assert all(event.keys() & {"callstack_id", "cpu_callstack"} == {key} - {None} for event in events)
    assert all(event["kernel_checksum"] != "0" for event in events)


if "HOST_GPU_LIBRARY" in os.environ:

    @pytest.mark.parametrize(
        ("loader", "mode", "source"),
        [
            ("PyDLL", "auto", "pytorch"),
            ("CDLL", "auto_gil", "cpython_gil"),
            ("CDLL", "auto", "backtrace"),
            ("PyDLL", "0", None),
        ],
    )
    def test_python_frames_are_taken_when_its_lock_allows(gpu, loader, mode, source):
        program = f"import ctypes as c, sys\ndef train():\n c.{loader}(sys.argv[1]).main(2, (c.c_char_p * 2)(b'', b'80'))\ntrain()"
        gpu.command = [sys.executable, "-c", program, os.environ["HOST_GPU_LIBRARY"]]
        header, _ = gpu.run(straight(["NOP ;"]), instrument="opcode_only", cpu_callstack=mode).trace()
        assert header.get("cpu_callstack_source") == source
        if source in ("pytorch", "cpython_gil"):
            assert header["cpu_callstack"] == ["<string>:4 in <module>", "<string>:3 in train"]


def test_the_live_histogram_is_that_of_the_trace(gpu):
    script = Script()
    script.function("timed", ["CS2R R2, SR_CLOCKLO ;", "@P0 LDG.E R0, [R4.64] ;", "FADD R0, R0, R0 ;"])
    for launch in range(2):
        script.warp(3)
        script.set(P0=1)
        for index in [2, 0, 1, 2, 2, 0, 2, 0] + [1] * (launch + 1):
            script.execute(index)
        script.launch(block=(128, 1, 1))
    gpu.run(script, analysis="proton_instr_histogram", instrument="reg_trace,mem_addr_trace")
    for launch in range(2):
        rows = ['3,0,"CS2R",1', '3,0,"FADD",2', '3,0,"LDG.E",1', '3,1,"CS2R",1', f'3,1,"LDG.E",{launch + 1}']
        live = gpu.file(f"*iter{launch}_timed_hist.csv").read_text()
        assert live.splitlines() == ["warp_id,region_id,instruction,count", *rows]
        gpu.tool("analyze", "histogram", gpu.file(f"*iter{launch}*.ndjson"), "-o", "after_hist.csv")
        assert gpu.file("after_hist.csv").read_text() == live


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"TRACE_FORMAT_NDJSON": "xml"}, "it takes text, zstd, ndjson"),
        ({"instrument": "reg_trace", "instrument_ipoint": "a,b"}, "2 points for 1 modes"),
        ({"instrument_ipoint": "a", "instrument_ipoint_uniform": "a"}, "not both"),
        ({"analysis": "random_delay"}, "needs CUTRACER_DELAY_NS"),
        ({"delay_ns": 5, "delay_min_ns": 6}, "exceeds"),
        ({"delay_ns": 2**32}, "whole number"),
        ({"delay_enable_prob": "nan"}, "from 0 to 1"),
        ({"delay_seed": 2**64}, "at most 64 bits"),
        ({"exact_kernel_name": "kernel"}, "set both"),
        ({"exact_kernel_name": "kernel", "exact_kernel_checksum": "xyz"}, "must be hexadecimal"),
        ({"trace_launch_id": -1}, "whole number"),
        ({"trace_pc_offsets": "0x10,1f"}, "'1f', which is no offset"),
        ({"trace_pc_offsets": ",".join(map(str, range(33)))}, "more than 32"),
        ({"instrument": "random_delay", "delay_load_path": "absent"}, "absent: No such file"),
        ({"instrument": "random_delay", "delay_load_path": "script"}, "not JSON"),
        ({"output_dir": "script/below"}, "Not a directory"),
    ],
)
def test_a_wrong_setting_is_fatal(gpu, variables, words):
    assert re.search(f"^FATAL: .*{words}", gpu.run(straight(["NOP ;"]), status=1, **variables).err, re.M)


def test_a_doubtful_setting_draws_a_warning(gpu):
    gpu.run(
        straight(["NOP ;"]), instrument="regs,opcode_only", zstd_level=23, analysis="deadlock_detection", INSTR_END=9
    )
    assert all(words in gpu.err for words in ("'regs', which is ignored", "using 9", "deadlock_detection is off"))
