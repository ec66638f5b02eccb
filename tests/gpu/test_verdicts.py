"""Correct kernels and their faulty twins, traced on a real GPU. `make test-gpu` runs it."""

import json
import signal
import subprocess
from pathlib import Path

import pytest
from test_capture import GPU, HERE, WARPSIGHT, Run

pytestmark = pytest.mark.skipif(GPU is None, reason="there is no GPU, so the verdicts were not tried on one")

# The finding that the faulty twin must get, and the first architecture that has the kernel.
TWINS = {
    "rotate": ("data-race", 70),
    "neighbours": ("possible-race", 70),
    "message": ("data-race", 70),
    "total": ("global-race", 70),
    "halo": ("uninitialised-read", 70),
    "overrun": ("out-of-bounds", 70),
    "columns": ("bank-conflicts", 70),
    "deviation": ("nan", 70),
    "narrowing": ("infinity", 70),
    "bulk_store": ("missing-fence", 90),
    "elected": ("data-race", 90),
    "bulk_load": ("hang", 90),
}


@pytest.fixture(scope="module")
def program(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("twins") / "twins"
    subprocess.run(["nvcc", f"-arch=sm_{GPU}", "-lineinfo", HERE / "programs/twins.cu", "-o", path], check=True)
    return path


def alarms(folder: Path, program: Path, kernel: str, hangs: bool) -> dict[str, str]:
    flags = "-i reg_trace,mem_addr_trace,sync_trace,tma_trace" + hangs * " -a deadlock_detection"
    (folder / kernel).mkdir()
    Run(folder / kernel, flags, program, kernel, status=-signal.SIGTERM if hangs else 0)
    (trace,) = (folder / kernel).glob(f"kernel_*_iter0_{kernel}.ndjson")
    result = json.loads(subprocess.check_output([WARPSIGHT, "analyze", "kernel", trace, "--cubin", program, "--json"]))
    findings = [finding for finding in result["findings"] if finding["code"] != "idle-lanes"]
    return {finding["code"]: finding["message"] for finding in findings if finding["severity"] != "info"}


@pytest.mark.parametrize("name", TWINS)
def test_only_the_faulty_twin_is_blamed(tmp_path: Path, program: Path, name: str) -> None:
    code, architecture = TWINS[name]
    if architecture > GPU:
        pytest.skip(f"it needs sm_{architecture}")
    assert alarms(tmp_path, program, f"{name}_right", False) == {}
    assert "twins.cu:" in alarms(tmp_path, program, f"{name}_wrong", code == "hang")[code]
