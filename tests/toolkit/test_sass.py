"""`sass` and `compute-sanitizer` with NVIDIA's real programs, which must be on the PATH. No GPU is needed."""

import os
import re
import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(os.environ.get("WARPSIGHT", Path(__file__).parents[2] / "build/warpsight")).resolve()
SOURCE = """extern "C" __global__ void scale(float *values) {
    values[threadIdx.x] *= 3.0f;
}
"""


def warpsight(folder, *words):
    return subprocess.run([PROGRAM, *words], cwd=folder, capture_output=True, text=True, timeout=120)


@pytest.fixture(scope="module", params=["sm_80", "sm_120"])
def cubin(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "scale.cu").write_text(SOURCE)
    subprocess.run(["nvcc", "-cubin", "-lineinfo", f"-arch={request.param}", "scale.cu"], cwd=folder, check=True)
    return folder / "scale.cubin"


def test_the_file_is_what_nvdisasm_prints(cubin):
    done = warpsight(cubin.parent, "sass", cubin.name)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "SASS written to scale.sass\n")
    listing = cubin.with_suffix(".sass").read_text()
    assert listing == subprocess.check_output(["nvdisasm", "-g", "-c", cubin], text=True)
    assert re.search(r'\.text\.scale:.*scale\.cu", line 2\n.*FMUL.*STG.*EXIT', listing, re.DOTALL)


@pytest.mark.parametrize(("flag", "has_lines", "has_data"), [("-G", False, False), ("-C", True, True)])
def test_what_each_flag_changes(cubin, flag, has_lines, has_data):
    listing = warpsight(cubin.parent, "sass", cubin.name, "--stdout", flag).stdout
    assert "FMUL" in listing
    assert ("//## File" in listing, ".nv.info" in listing) == (has_lines, has_data)


def test_a_file_that_is_no_cubin(tmp_path):
    (tmp_path / "k.cubin").write_text(SOURCE)
    done = warpsight(tmp_path, "sass", "k.cubin")
    assert done.returncode == 1
    assert re.match(r"Error: k.cubin: nvdisasm failed.*\n  nvdisasm ", done.stderr)
    assert not (tmp_path / "k.sass").exists()


@pytest.mark.parametrize("tool", ["racecheck", "memcheck", "initcheck", "synccheck"])
def test_the_sanitizer_takes_our_flags(tmp_path, tool):
    """It writes the log only if it knows every flag. What it then makes of the program depends on the machine."""
    warpsight(tmp_path, "compute-sanitizer", "--tool", tool, "-o", "100%", "--", "/bin/true")
    assert (tmp_path / "100%" / f"{tool}.log").read_text().startswith("========= COMPUTE-SANITIZER")
