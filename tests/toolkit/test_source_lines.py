"""Source lines from the real nvcc and nvdisasm. The traces are made up from the compiled instructions: no GPU ran them."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(os.environ.get("WARPSIGHT", Path(__file__).parents[2] / "build/warpsight")).resolve()
INCLUDED = """__device__ __forceinline__ float fetch(const float *values, int index) {
    return values[index];
}
__device__ __forceinline__ float column(const float *values) {
    return fetch(values, 32 * threadIdx.x);
}
"""
SOURCE = """#include "fetch.cuh"
__global__ void first(float *values) { values[0] = 1; }
__global__ void flip(float *values) {
    __shared__ float tile[64];
    tile[threadIdx.x] = column(values);
    SYNC;
    values[threadIdx.x] = tile[63 - threadIdx.x];
}
"""
NAME = "_Z4flipPf"


def compile_in(folder, architecture, *flags, sync=""):
    (folder / "fetch.cuh").write_text(INCLUDED)
    (folder / "flip.cu").write_text(SOURCE.replace("SYNC", sync))
    subprocess.run(["nvcc", "-cubin", f"-arch={architecture}", *flags, "flip.cu"], cwd=folder, check=True)
    text = subprocess.check_output(["nvdisasm", "-c", "flip.cubin"], cwd=folder, text=True)
    program = re.findall(r"/\*[0-9a-f]{4}\*/\s+(.*;)", text.split(f".text.{NAME}:")[1].split("EXIT")[0] + "EXIT ;")
    records = [{"type": "kernel_metadata", "mangled_name": NAME, "grid": [1, 1, 1], "block": [64, 1, 1]}]
    records[0].update(
        cubin_path="flip.cubin", instructions={index: {"sass": sass} for index, sass in enumerate(program)}
    )
    address_of = {
        "LDG": lambda x: 4096 + 128 * x,
        "STG": lambda x: 4096 + 4 * x,
        "STS": lambda x: 4 * x,
        "LDS": lambda x: 252 - 4 * x,
    }
    for warp in (0, 1):
        for index, sass in enumerate(program):
            common = {
                "grid_launch_id": 0,
                "warp": warp,
                "opcode_id": index,
                "pc": hex(16 * index),
                "active_mask": "0xffffffff",
            }
            records.append({"type": "opcode_only", **common})
            if sass[:3] in address_of:
                addrs = [address_of[sass[:3]](32 * warp + lane) for lane in range(32)]
                records.append({"type": "mem_addr_trace", "addrs": addrs, **common})
    (folder / "k.ndjson").write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder


def analyze(folder, *words):
    return json.loads(subprocess.check_output([PROGRAM, "analyze", "kernel", "k.ndjson", "--json", *words], cwd=folder))


@pytest.fixture(scope="module", params=["sm_80", "sm_90a", "sm_120"])
def folder(request, tmp_path_factory):
    return compile_in(tmp_path_factory.mktemp(request.param), request.param, "-lineinfo")


def test_every_pc_has_its_line_and_its_inlining(folder):
    tables = analyze(folder)["tables"]
    assert all(row["file"] and row["line"] for row in tables["instructions"] + tables["states"])
    load = tables["global"][0]
    assert (Path(load["file"]).name, load["line"], load["place"]) == ("fetch.cuh", 2, "fetch.cuh:2 < flip.cu:5")
    # For some targets the compiler leaves out the frame in the middle.
    assert re.fullmatch(r"([^<]*fetch\.cuh:5 < )?[^<]*flip\.cu:5", load["inlined_at"])
    assert [(row["verdict"], row["place_a"], row["place_b"]) for row in tables["races"]] == [
        ("race", "flip.cu:5", "flip.cu:7")
    ]


def test_the_listing_that_sass_saves_serves_without_the_cubin(folder, tmp_path):
    shutil.copy(folder / "k.ndjson", tmp_path)
    subprocess.run([PROGRAM, "sass", folder / "flip.cubin", "-o", tmp_path / "flip.sass"], check=True)
    assert analyze(tmp_path)["tables"]["global"][0]["place"] == "fetch.cuh:2"
    assert analyze(tmp_path, "--cubin", folder / "flip.cubin")["tables"] == analyze(folder)["tables"]


def test_a_real_barrier_and_no_line_information(tmp_path):
    result = analyze(compile_in(tmp_path, "sm_90", sync="__syncthreads()"))
    assert result["tables"]["verdict"][0]["verdict"] == "clean"
    assert any("-lineinfo" in finding["message"] for finding in result["findings"])
