"""Instruction capture on a real GPU, from the simplest case up. `make test-gpu` runs it.

The files of each test stay in pytest's temporary folder, with NVBit's output and the verbose log.
"""

import ctypes
import importlib.util
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
WARPSIGHT = Path(os.environ.get("WARPSIGHT", HERE.parents[1] / "build/warpsight"))


def first_gpu():
    """Its compute capability, as in 90, or None."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    major, minor = ctypes.c_int(), ctypes.c_int()
    if driver.cuInit(0) or any(
        driver.cuDeviceGetAttribute(ctypes.byref(to), which, 0) for to, which in ((major, 75), (minor, 76))
    ):
        return None
    return 10 * major.value + minor.value


GPU = first_gpu()
pytestmark = pytest.mark.skipif(GPU is None, reason="there is no GPU, so the capture tests did not run")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    assert (WARPSIGHT.parent / "libwarpsight_trace.so").exists(), "run `make capture NVBIT=DIR` first"

    def build(name):
        if not (folder / name).exists():
            separate = ["-rdc=true"] * (name == "divergence")  # so that its callee is a function of its own
            subprocess.run(
                ["nvcc", f"-arch=sm_{GPU}", *separate, HERE / f"programs/{name}.cu", "-lcuda", "-o", folder / name],
                check=True,
            )
        return folder / name

    return build


class Run:
    def __init__(self, folder, flags, *command, status=0):
        self.folder = folder
        words = [WARPSIGHT, "trace", "-v", "2", "-o", folder, *flags.split(), "--", *map(str, command)]
        done = subprocess.run(words, capture_output=True, text=True, timeout=300)
        self.output = done.stdout + done.stderr
        (folder / "output.txt").write_text(self.output)
        assert done.returncode == status, self.output[-3000:]
        assert "records were dropped" not in self.output
        self.arrays = [
            int(word, 16) for line in re.findall(r"^arrays (.*)", self.output, re.M) for word in line.split()
        ]

    def trace(self, kernel, iteration=0):
        """The header, and the records with their SASS."""
        (path,) = self.folder.glob(f"kernel_*_iter{iteration}_{kernel}.ndjson")
        subprocess.run([WARPSIGHT, "validate", "--deep", path], check=True)
        header, *records = map(json.loads, path.read_text().splitlines())
        return header, [
            record | {"sass": header["instructions"][str(record["opcode_id"])]["sass"]} for record in records
        ]

    def analyse(self, analysis, kernel):
        (path,) = self.folder.glob(f"kernel_*_iter0_{kernel}.ndjson")
        return json.loads(subprocess.check_output([WARPSIGHT, "analyze", analysis, "--json", path]))["tables"]


def by_lane(records, key):
    return [value for r in records for lane, value in enumerate(r[key]) if int(r["active_mask"], 16) >> lane & 1]


def exited_threads(records):
    return sum(bin(int(record["active_mask"], 16)).count("1") for record in records if "EXIT" in record["sass"])


def test_nvbits_own_counter_agrees(program, tmp_path):
    """If NVBit's tool fails here too, the fault is not warpsight's."""
    counter = Path(os.environ.get("NVBIT", ""), "tools/instr_count/instr_count.so")
    if not counter.exists():
        pytest.skip("set NVBIT, and run make in its tools/instr_count")
    environment = {**os.environ, "CUDA_INJECTION64_PATH": str(counter.resolve()), "EXCLUDE_PRED_OFF": "1"}
    command = [program("vector_add"), "1000", "direct"]
    output = subprocess.check_output(command, env=environment, text=True, timeout=120)
    _, records = Run(tmp_path, "-i opcode_only", *command).trace("vector_add")
    assert len(records) == int(re.search(r"kernel instructions (\d+)", output)[1])


def test_without_probes_the_launch_is_logged(program, tmp_path):
    run = Run(tmp_path, "", program("vector_add"), 1000, "direct")
    assert "kernel launch id 0 - grid size 8,1,1 - block size 128,1,1" in run.output


@pytest.mark.parametrize("mode", ["opcode_only", "reg_trace"])
def test_every_thread_is_seen_to_exit(program, tmp_path, mode):
    header, records = Run(tmp_path, f"-i {mode}", program("vector_add"), 1000, "direct").trace("vector_add")
    assert exited_threads(records) == 1024
    assert Path(header["cubin_path"]).read_bytes()[:4] == b"\x7fELF"
    if mode == "reg_trace":
        stores = [{**record, "value": record["regs"][-1]} for record in records if "STG" in record["sass"]]
        assert sorted(by_lane(stores, "value")) == [3 * i for i in range(1000)]


@pytest.mark.parametrize("mode", ["mem_addr_trace", "mem_value_trace"])
def test_addresses_and_values_are_as_computed(program, tmp_path, mode):
    run = Run(tmp_path, f"-i {mode}", program("vector_add"), 1000, "direct")
    records = [record for record in run.trace("vector_add")[1] if re.search("LDG|STG", record["sass"])]
    wanted = {array + 4 * i: [step * i] for step, array in enumerate(run.arrays, 1) for i in range(1000)}
    assert sorted(by_lane(records, "addrs")) == sorted(wanted)
    if mode == "mem_value_trace":
        assert dict(zip(by_lane(records, "addrs"), by_lane(records, "values"))) == wanted


def test_divergence_a_callee_and_a_load_over_its_address(program, tmp_path):
    run = Run(tmp_path, "-i opcode_only,mem_value_trace", program("divergence"))
    returns = {(record["warp"], record["active_mask"]) for record in run.trace("diverge")[1] if "RET" in record["sass"]}
    assert returns == {(0, "0xaaaaaaaa"), (1, "0xaa")}
    loads = [record for record in run.trace("chase")[1] if record.get("is_load") and record["mem_space"] in (2, 3)]
    assert by_lane(loads, "addrs") == [run.arrays[1] + 8 * i for i in range(9)]


@pytest.mark.skipif((GPU or 90) < 90, reason="TMA and clusters need sm_90")
def test_mbarriers_tma_and_clusters(program, tmp_path):
    run = Run(tmp_path, "-i sync_trace,tma_trace,mem_addr_trace", program("hopper"))
    _, records = run.trace("tma_copy")
    syncs = [record for record in records if record.get("sync", "").startswith("mbarrier")]
    assert len(set(by_lane(syncs, "objects"))) == 1
    assert by_lane([record for record in syncs if record["sync"] == "mbarrier_arrive"], "operands") == [1]
    assert sum(bin(int(record["passed_mask"], 16)).count("1") for record in syncs) == 32
    if "tma_trace is off" not in run.output:
        (copy,) = (record for record in records if record["type"] == "tma_trace")
        assert (copy["tma_transfer_info"]["byte_count"], copy["desc_addr"]) == (128, hex(run.arrays[0]))
    header, records = run.trace("swap_ranks")
    remote = [record for record in records if record.get("cluster_shared_mask", "0x0") != "0x0"]
    assert header["cluster_dim"] == [2, 1, 1]
    assert {(record["issuer_cluster_rank"], record["target_cluster_ranks"][0]) for record in remote} >= {(0, 1), (1, 0)}


def test_a_tiny_ring_under_a_large_grid(program, tmp_path):
    run = Run(tmp_path, "-i opcode_only --channel-records 1", program("vector_add"), 2**18, "direct")
    assert exited_threads(run.trace("vector_add")[1]) == 2**18


@pytest.mark.parametrize("how", ["streams", "capture", "graph"])
def test_each_of_two_launches_has_its_file(program, tmp_path, how):
    run = Run(tmp_path, "-i opcode_only", program("vector_add"), 1000, how)
    for iteration in range(2):
        _, records = run.trace("vector_add", iteration)
        assert (exited_threads(records), records[0]["grid_launch_id"]) == (1024, iteration)


def test_a_pytorch_step(tmp_path):
    if not importlib.util.find_spec("torch"):
        pytest.skip("this Python has no PyTorch")
    step = "import torch; x = torch.ones(256, device='cuda', requires_grad=True); (x * x).sum().backward(); assert x.grad.sum() == 512"
    Run(tmp_path, "-i opcode_only -k elementwise", sys.executable, "-c", step)
    paths = list(tmp_path.glob("kernel_*.ndjson"))
    assert paths
    for path in paths:
        subprocess.run([WARPSIGHT, "validate", "--deep", path], check=True)
        assert path.read_text().count("\n") > 1


def test_a_delay_brings_out_a_race(program, tmp_path):
    Run(tmp_path, "", program("race"))
    flags = "-a random_delay --delay-ns 5000000 --delay-enable-prob 1 --delay-patterns STS --delay-warp-mask 1"
    assert "wrong" in Run(tmp_path, flags, program("race"), status=1).output


def test_a_race_is_found_in_the_trace(program, tmp_path):
    run = Run(tmp_path, "-i opcode_only,mem_addr_trace,sync_trace", program("race"), "unchecked")
    (race,) = run.analyse("data-race", "race")["races"]
    assert (race["verdict"], race["count"], {race["warp_a"], race["warp_b"]}) == ("race", 1, {0, 1})


def test_a_hang_is_ended_with_its_last_records(program, tmp_path):
    run = Run(
        tmp_path, "-a deadlock_detection --trace-size-limit-mb 200", program("hang"), "spin", status=-signal.SIGTERM
    )
    assert "state(looping=1, barrier=1, progressing=0)" in run.output
    assert "BAR.SYNC" in [record for record in run.trace("spin")[1] if record["warp"] == 1][-1]["sass"]
    assert {row["ids"]: row["state"] for row in run.analyse("hang", "spin")["states"]} == {
        "0": "looping",
        "1": "barrier",
    }


def test_a_long_correct_loop_is_left_alone(program, tmp_path):
    assert "right" in Run(tmp_path, "-a deadlock_detection --trace-size-limit-mb 10", program("hang"), "work").output
