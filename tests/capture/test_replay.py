"""Instruction streams that NVBit recorded on real GPUs, in Accel-Sim's format, replayed through the tracer."""

import os
import re
from collections import defaultdict
from itertools import accumulate
from pathlib import Path

import pytest
from script import Script, lanes


def parse(words):
    pc, mask, count = int(words[0], 16), int(words[1], 16), int(words[2])
    mnemonic, rest = words[3 + count], words[4 + count :]
    width, *rest = rest[1 + int(rest[0]) :]
    active = bin(mask).count("1")
    if width == "0" or not active:
        return pc, mask, mnemonic, width != "0", None
    if rest[0] == "0":
        addresses = (int(word, 16) for word in rest[1 : 1 + active])
    else:
        steps = [rest[2]] * (active - 1) if rest[0] == "1" else rest[2 : 1 + active]
        addresses = accumulate([int(rest[1], 16), *map(int, steps)])
    return pc, mask, mnemonic, True, [next(addresses) if on else 0 for on in lanes(mask)]


def read(path):
    text, streams = path.read_text(), defaultdict(list)
    grid, block = (
        tuple(map(int, re.search(rf"{name} dim = \((.*)\)", text)[1].split(","))) for name in ("grid", "block")
    )
    for line in text.splitlines():
        if line.startswith("thread block"):
            cta = tuple(map(int, line.split("= ")[1].split(",")))
        elif line.startswith("warp"):
            warp = int(line.split("= ")[1])
        elif line and line[0] not in "-#" and "=" not in line:
            words = line.split()
            if path.suffix == ".trace":
                cta, warp, words = tuple(map(int, words[:3])), int(words[3]), words[4:]
            streams[cta, warp].append(parse(words))
    return grid, block, streams


@pytest.fixture
def paths():
    if not os.environ.get("WARPSIGHT_CORPUS"):
        pytest.skip("WARPSIGHT_CORPUS is not set")
    return sorted(Path(os.environ["WARPSIGHT_CORPUS"], "cutracer/nvbit").glob("*.trace*"))


def test_real_streams_come_out_as_they_went_in(gpu, paths):
    assert paths
    for path in paths:
        grid, block, streams = read(path)
        code = {
            pc: f"@P0 {name}{' R0, [R2.64]' * accesses} ;"
            for steps in streams.values()
            for pc, _, name, accesses, _ in steps
        }
        offsets = sorted(code)
        index_of = {pc: index for index, pc in enumerate(offsets)}
        script, wanted = Script(), defaultdict(list)
        script.function("replayed", [code[pc] for pc in offsets], offsets=offsets)
        for (cta, local), steps in streams.items():
            warp = ((cta[2] * grid[1] + cta[1]) * grid[0] + cta[0]) * -(-block[0] * block[1] * block[2] // 32) + local
            script.warp(warp, local, cta)
            script.set(P0=1)
            for pc, mask, _, _, addresses in steps:
                if addresses:
                    script.set(
                        R2=[address % 2**32 for address in addresses], R3=[address >> 32 for address in addresses]
                    )
                script.execute(index_of[pc], mask)
                wanted[warp] += [(hex(pc), hex(mask), None)] * bool(mask) + [(hex(pc), hex(mask), addresses)] * bool(
                    addresses
                )
        script.launch(grid=grid, block=block)
        gpu.run(script, instrument="opcode_only,mem_addr_trace", channel_records=16, output_dir=path.name)
        got = defaultdict(list)
        for record in gpu.trace(f"{path.name}/*.ndjson")[1]:
            got[record["warp"]].append((record["pc"], record["active_mask"], record.get("addrs")))
        assert got == wanted, path
