"""What nvcc makes of the probes, and of the programs that `make test-gpu` runs."""

import re
import subprocess

import pytest
from cuda_tools import ROOT, disassemble
from script import straight

FLAGS = (ROOT / "capture/nvbit/probe_flags.txt").read_text().split()
PROBES = re.findall(r"^PROBE (\w+)", (ROOT / "capture/instr/probes.h").read_text(), re.M)


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90a", "sm_100", "sm_120"])
def test_the_probes_keep_to_what_nvbit_allows(tmp_path, architecture):
    functions = disassemble("capture/instr/probes.c", architecture, tmp_path, *FLAGS, "--Werror", "all-warnings")
    helpers = {name for name in functions if name.startswith("__cuda_sm70_")}  # nvcc's own, for votes and shuffles
    assert functions.keys() - helpers == set(PROBES)
    assert len(PROBES) == 6
    assert b"vprintf" not in (tmp_path / f"{architecture}.cubin").read_bytes()
    for name, code in functions.items():
        text = "\n".join(code)
        assert max(map(int, re.findall(r"\bR(\d+)", text))) <= 23, name
        assert not re.search(r"\bBAR\.", text), name
        assert set(re.findall(r"CALL\.ABS.*`\((\w+)", text)) <= helpers, name
        assert name in helpers or "NANOSLEEP" in text, name
        if name in helpers or name == "warpsight_delay":
            continue
        # One reservation, and one store of the stamp. The fence stands between that and all other stores.
        assert len(re.findall(r"\bATOMG?\.E\.ADD\.64", text)) == 1, name
        _, after = re.split(r"MEMBAR\.\w+\.SYS", text)
        assert re.findall(r"\bSTG?\.(\S+)", after) == ["E.64.STRONG.SYS"], name


def test_every_sync_instruction_of_a_real_kernel_is_recognised(gpu, tmp_path):
    code = disassemble("tests/gpu/programs/hopper.cu", "sm_90a", tmp_path)["tma_copy"]
    header, records = gpu.run(straight(code), instrument="sync_trace").trace()
    recorded = [header["instructions"][str(record["opcode_id"])]["sass"] for record in records]
    assert recorded == [sass for sass in code if re.match(r"(@!\w+ +)?(SYNCS|BAR|WARPSYNC)", sass)]
    assert {record["sync"] for record in records} >= {"bar_sync", "mbarrier_arrive", "mbarrier_wait"}


@pytest.mark.parametrize("source", sorted((ROOT / "tests/gpu/programs").glob("*.cu")), ids=lambda path: path.stem)
def test_a_gpu_program_compiles(tmp_path, source):
    subprocess.run(["nvcc", "-arch=sm_90a", "--Werror", "all-warnings", "-c", source, "-o", tmp_path / "o"], check=True)
