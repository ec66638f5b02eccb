"""What the real nvcc makes of a wide set of kernels, for four architectures. Nothing is run on a GPU."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).resolve().parent
PROGRAM = Path(os.environ.get("WARPSIGHT", HERE.parents[1] / "build/warpsight")).resolve()
ARCHITECTURES = ["sm_80", "sm_90a", "sm_100a", "sm_120a"]
INSTRUCTION = re.compile(r"^\s+/\*[0-9a-f]{4,}\*/\s+(.*;)", re.MULTILINE)
SPILLING = """extern "C" __global__ void __launch_bounds__(1024, 1) spill(float *values) {
    __shared__ float tile[1000];
    float own[80];
    for (int i = 0; i < 80; i++) own[i] = values[i * threadIdx.x];
    tile[threadIdx.x] = own[0];
    __syncthreads();
    for (int turn = 0; turn < values[0]; turn++)
        for (int i = 0; i < 80; i++) own[i] = own[i] * own[(i + 1) % 80] + tile[turn];
    for (int i = 0; i < 80; i++) values[i * threadIdx.x] = own[i];
}
"""


def output(folder: Path, *words: Any) -> str:
    done = subprocess.run(words, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300)
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def analyze(folder: Path, *words: Any) -> Any:
    return json.loads(subprocess.check_output([PROGRAM, *words, "--json"], cwd=folder))


def write_trace(path: Path, program: list[str], **header: Any) -> Path:
    """Made up: one warp executes each instruction once."""
    table = {index: {"sass": sass} for index, sass in enumerate(program)}
    lines = [{"type": "kernel_metadata", "grid": [1, 1, 1], "block": [32, 1, 1], "instructions": table, **header}]
    common = {"type": "opcode_only", "grid_launch_id": 0, "warp": 0, "active_mask": "0xffffffff"}
    lines += [{**common, "opcode_id": index, "pc": hex(16 * index)} for index in range(len(program))]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_decoder_knows_every_opcode(tmp_path: Path, architecture: str) -> None:
    def instructions(source: Path) -> list[str]:
        output(tmp_path, "nvcc", "-cubin", f"-arch={architecture}", source)
        return INSTRUCTION.findall(output(tmp_path, "nvdisasm", "-c", f"{source.stem}.cubin"))

    with ThreadPoolExecutor() as pool:
        program = sorted({sass for listed in pool.map(instructions, HERE.glob("kernels/*.cu")) for sass in listed})
    result = analyze(tmp_path, "summary", write_trace(tmp_path / "k.ndjson", [*program, "MADEUP.E R0, [R2] ;"]))
    assert len(result["tables"]["opcodes"]) > 200
    assert [note["message"].split(": ")[1] for note in result["notes"] if "not known" in note["message"]] == [
        "MADEUP.E."
    ]


@pytest.mark.parametrize("architecture", ["sm_80", "sm_120a"])
def test_a_cubins_summary_agrees_with_ptxas(tmp_path: Path, architecture: str) -> None:
    (tmp_path / "spill.cu").write_text(SPILLING)
    told = output(tmp_path, "nvcc", "-cubin", f"-arch={architecture}", "-Xptxas", "-v", "spill.cu")
    result = analyze(tmp_path, "summary", "spill.cubin")
    (row,) = result["tables"]["resources"]
    words = {"registers": "registers", "shared_bytes": "bytes smem", "stack_bytes": "bytes stack frame"}
    words.update(spill_store_bytes="bytes spill stores", spill_load_bytes="bytes spill loads")
    assert {column: row[column] for column in words} == {
        column: int(re.findall(rf"(\d+) {name}", told)[0]) for column, name in words.items()
    }
    assert (row["threads"], row["blocks_per_sm"]) == (1024, 1)
    assert [finding["code"] for finding in result["findings"]] == ["register-spills"]
    whole = (tmp_path / "spill.cubin").read_bytes()
    (tmp_path / "cut.cubin").write_bytes(whole[: len(whole) // 2])
    done = subprocess.run([PROGRAM, "summary", "cut.cubin"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "cut short" in done.stderr) == (1, True)


def test_occupancy_agrees_with_cudas_calculator(tmp_path: Path) -> None:
    output(tmp_path, "nvcc", "--cudart=none", HERE / "occupancy.cpp", "-o", "occupancy")
    cases = [list(map(int, line.split())) for line in output(tmp_path, tmp_path / "occupancy").splitlines()]
    headers = [
        {"type": "kernel_metadata", "mangled_name": f"k{index}", "sm_family": family, "grid": [1, 1, 1]}
        | {"block": [threads, 1, 1], "nregs": registers, "shmem_static": 0, "shmem_dynamic": shared}
        for index, (family, threads, registers, shared, _) in enumerate(cases)
    ]
    (tmp_path / "k.ndjson").write_text("".join(json.dumps(header) + "\n" for header in headers))
    rows = analyze(tmp_path, "summary", "k.ndjson")["tables"]["resources"]
    assert len(cases) > 500
    assert [row["blocks_per_sm"] for row in rows] == [case[-1] for case in cases]


def test_lines_and_warp_syncs_come_from_an_object_or_archive(tmp_path: Path) -> None:
    targets = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (80, 90)]
    output(tmp_path, "nvcc", "-c", "-lineinfo", *targets, HERE.parent / "gpu/programs/twins.cu")
    output(tmp_path, "ar", "rc", "twins.a", "twins.o")
    name = "neighbours_right"
    program = INSTRUCTION.findall(output(tmp_path, "cuobjdump", "-sass", "-arch=sm_90", "-fun", name, "twins.o"))
    program = program[: program.index("EXIT ;") + 1]
    trace = write_trace(tmp_path / "k.ndjson", program, mangled_name=name, sm_family=90)
    lines = [json.loads(line) for line in trace.read_text().splitlines()]
    for line in lines[1:]:
        if (family := program[line["opcode_id"]][:3]) in ("STS", "LDS"):
            line.update(type="mem_addr_trace", addrs=[1024 + 4 * (lane ^ 3 * (family == "LDS")) for lane in range(32)])
    trace.write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert analyze(tmp_path, "analyze", "data-race", trace)["tables"]["verdict"][0]["verdict"] == "unknown"
    for container in ("twins.o", "twins.a"):
        tables = analyze(tmp_path, "analyze", "kernel", trace, "--cubin", container)["tables"]
        assert tables["verdict"][0]["verdict"] == "clean"
        (nop,) = (row for row in tables["instructions"] if row["sass"] == "NOP")
        assert (nop["place"].startswith("twins.cu:"), Path(nop["file"]).name) == (True, "sm_30_intrinsics.hpp")
    done = subprocess.run([PROGRAM, "summary", trace, "--cubin", PROGRAM], capture_output=True, text=True)
    assert (done.returncode, "cuobjdump" in done.stderr or "no cubin" in done.stderr) == (1, True)
