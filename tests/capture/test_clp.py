"""Writing CLP archives, against a stand-in for clp-s."""

import json
import subprocess

from conftest import ROOT
from script import straight

TOOLS = ROOT / "tests/fixtures/bin"
CLP = {"instrument": "opcode_only", "trace_format": "clp"}


def two_launches(name="kernel"):
    script = straight(["NOP ;", "EXIT ;"], name)
    script.launch()
    return script


def test_each_launch_becomes_an_archive_and_no_shell_sees_its_name(gpu):
    assert gpu.run(two_launches("k $(touch hit);x"), PATH=TOOLS, output_dir="a b", **CLP).err == ""
    first, _ = gpu.files("a b/*.clp")
    assert (gpu.files("**/*.ndjson"), gpu.files("**/hit")) == ([], [])
    subprocess.run([TOOLS / "clp-s", "x", "--ordered", first, gpu.folder / "out"], check=True)
    entries = map(json.loads, gpu.file("out/*.jsonl").read_text().splitlines())
    assert [entry["type"] for entry in entries] == ["kernel_metadata", "opcode_only", "opcode_only"]


def test_a_second_run_does_not_add_to_the_archives_of_the_first(gpu):
    for _ in range(2):
        gpu.run(two_launches(), PATH=TOOLS, **CLP)
    assert [len(list(archive.iterdir())) for archive in gpu.files("*.clp")] == [1] * 4


def test_without_the_program_the_records_stay(gpu):
    assert gpu.run(two_launches(), PATH=gpu.folder, **CLP).err.count("clp-s is not on the PATH") == 1
    assert len(gpu.trace("*iter0*.ndjson")[1]) == 2


def test_when_the_program_fails_the_records_stay(gpu):
    (gpu.folder / "clp-s").write_text("#!/bin/sh\nexit 3\n")
    (gpu.folder / "clp-s").chmod(0o755)
    assert gpu.run(two_launches(), PATH=gpu.folder, **CLP).err.count("clp-s failed with exit status 3") == 2
    assert len(gpu.trace("*iter0*.ndjson")[1]) == 2
