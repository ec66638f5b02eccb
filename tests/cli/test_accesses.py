"""`analyze accesses` and `analyze divergence`, and what `summary` takes from them."""

import random
from collections import Counter

import pytest
from made_up import ALL_LANES, header, ndjson, step
from made_up_runs import Run, lanes, lanes_in

BASE = 0x7F3A60000000
SHUFFLED = random.Random(1).sample(lanes(0, 4), 32)
SUFFIXES = {1: ".U8", 2: ".S16", 4: "", 8: ".64", 16: ".128"}


@pytest.mark.parametrize(
    ("width", "offsets", "sectors", "efficiency", "pattern", "stride"),
    [
        (4, lanes(0, 4), 4, 1, "ideal", None),
        (4, SHUFFLED, 4, 1, "ideal", None),
        (4, lanes(4, 4), 5, 0.8, "misaligned", None),
        (4, lanes(0, 8), 8, 0.5, "strided", 8),
        (4, lanes(0, 32), 32, 0.125, "strided", 32),
        (4, lanes(4096, -64), 32, 0.125, "strided", -64),
        (8, lanes(0, 8), 8, 1, "ideal", None),
        (16, lanes(0, 16), 16, 1, "ideal", None),
        (4, lanes(0, 0), 1, 0.125, "ideal", None),
        (4, [4096 * (lane // 4) + 4 * (lane % 4) for lane in range(32)], 8, 0.5, "in pieces", None),
        (4, [32 * lane * lane for lane in range(32)], 32, 0.125, "scattered", None),
    ],
)
def test_documented_sectors(tool, width, offsets, sectors, efficiency, pattern, stride):
    run = Run().do(0, f"LDG.E{SUFFIXES[width]} R4, [R2.64]", addrs=[BASE + offset for offset in offsets])
    result = run.analyze(tool, "accesses")
    assert result.rows("global", "sectors", "efficiency", "pattern", "stride") == [
        (sectors, efficiency, pattern, stride)
    ]
    assert ("uncoalesced-access" in result.findings) == (pattern != "ideal")


def test_documented_wavefronts(tool):
    cases = [(4, 4, 1, 0), (4, 12, 1, 0), (4, 132, 1, 0), (4, 0, 1, 0), (4, 8, 2, 1), (4, 128, 32, 31)]
    cases += [
        (8, 8, 2, 0),
        (8, 16, 4, 2),
        (8, 0, 1, 0),
        (16, 16, 4, 0),
        (16, 144, 4, 0),
        (16, 128, 32, 28),
        (16, 0, 2, 0),
    ]
    run, wanted = Run(), {}
    for number, (width, stride, *cost) in enumerate(cases):
        sass = f"LDS{SUFFIXES[width]} R4, [R{number}]"
        wanted[run.do(0, sass, addrs=lanes(0, stride)).pc(sass)] = tuple(cost)
    for sass, addrs, cost in (
        ("LDS R4, [R40]", SHUFFLED, (1, 0)),
        ("LDSM.16.M88.2 R4, [R0]", lanes(0, 128), (16, 14)),
        ("STS.64 [R0], R4", lanes(0, 0), (2, 0)),
    ):
        wanted[run.do(0, sass, addrs=addrs).pc(sass)] = cost
    result = run.analyze(tool, "accesses")
    assert {pc: tuple(cost) for pc, *cost in result.rows("shared", "pc", "wavefronts", "conflicts")} == wanted
    assert result.column("shared", "conflicts")[:3] == [31, 28, 14]


def plain_wavefronts(addrs, active, width, is_load):
    size = 32 if width <= 4 else 128 // width
    if width > 4 and is_load:
        size *= 1 + any(all(addrs[i] == addrs[i ^ d] for i in active if i ^ d in active) for d in (1, 2))
    groups = [[lane for lane in active if lane // size == group] for group in range(32 // size)]
    words = [{(addrs[lane] + byte) // 4 for lane in group for byte in range(width)} for group in groups if group]
    cost = sum(max(Counter(word % 32 for word in group).values()) for group in words)
    return cost, cost - len(words)


def test_random_requests_against_plain_counting(tool):
    chance, run, sectors, banks = random.Random(7), Run(), {}, {}
    for number in range(400):
        width, is_load = chance.choice(list(SUFFIXES)), chance.random() < 0.6
        mask = chance.choice([ALL_LANES, chance.getrandbits(32) | 1, 1 << chance.randrange(32)])
        spread, share = chance.choice([3, 40, 2000]), chance.choice([0, 0, 1, 2])
        start, stride = chance.randrange(9), chance.randrange(4)
        picks = chance.choice([[chance.randrange(spread) for _ in range(32)], lanes(start, stride)])
        addrs, active = [width * picks[lane & ~share] for lane in range(32)], lanes_in(mask)
        sass = f"{'LDS' if is_load else 'STS'}{SUFFIXES[width]} R4, [R2+{number}]"
        banks[run.do(0, sass, mask, addrs).pc(sass)] = plain_wavefronts(addrs, active, width, is_load)
        sass = f"LDG.E{SUFFIXES[width]} R4, [R2.64+{number}]"
        touched = {addrs[lane] + byte for lane in active for byte in range(width)}
        cost = len({byte // 32 for byte in touched}), -(-len(touched) // 32), len(touched)
        sectors[run.do(0, sass, mask, [BASE + address for address in addrs]).pc(sass)] = cost
    result = run.analyze(tool, "accesses")
    assert {row[0]: row[1:] for row in result.rows("shared", "pc", "wavefronts", "conflicts")} == banks
    assert {row[0]: row[1:] for row in result.rows("global", "pc", "sectors", "ideal_sectors", "bytes")} == sectors


def test_other_accesses_are_apart_and_each_counts_once(tool):
    run = Run(modes=("opcode_only", "mem_addr_trace", "mem_value_trace"))
    run.do(0, "STG.E [R2.64], R0", addrs=lanes(BASE, 4), values=1)
    run.do(0, "LDGSTS.E [R0], [R2.64]", addrs=(lanes(0, 8), lanes(BASE, 16)))
    run.do(0, "ATOMG.E.ADD PT, R0, [R2.64], R1", addrs=BASE).do(0, "LDL R0, [R1]", addrs=0xFFFCC0)
    result = run.analyze(tool, "accesses")
    assert result.rows("global", "access", "requests", "sectors") == [("store", 1, 4)]
    assert result.rows("shared", "access", "conflicts") == [("copy", 1)]
    assert result.rows("other_accesses", "access", "sectors") == [("copy", 16), ("atomic", 1), ("local load", None)]


def test_what_is_assumed_or_missing_is_said(tool):
    assert "mem_addr_trace" in Run().do(0, "NOP").analyze(tool, "accesses").notes
    record = step(0, 0, None, "mem_trace", addrs=[BASE] + [0] * 31)
    result = tool.analyze("analyze", "accesses", tool.write("old", ndjson([header(["LDG.E R0, [R2.64]"]), record])))
    assert (result.column("global", "bytes"), "assumed" in result.notes) == ([4], True)


def test_kernels_are_kept_apart_and_launches_added_up(tool):
    lines = []
    for name, stride in (("one", 4), ("two", 8), ("one", 4)):
        run = Run(mangled_name=name, unmangled_name=name).do(0, "LDG.E R0, [R2.64]", addrs=lanes(BASE, stride))
        lines += run.lines()
    result = tool.analyze("analyze", "accesses", tool.write("k", ndjson(lines)))
    assert result.rows("global", "kernel", "place", "requests") == [("two", "two", 1), ("one", "one", 2)]


def divergent_run():
    run = Run(warps=4)
    for warp in range(4):
        run.do(warp, "S2R R0, SR_TID.X").do(warp, "@P1 MOV R1, RZ", 0xF)
        run.do(warp, "@P0 BRA 0x60", ALL_LANES if warp else ALL_LANES - 1)
        for _ in range(0 if warp else 200):
            run.do(warp, "FADD R1, R1, R1", 1).do(warp, "@P2 BRA 0x30", 1)
        run.do(warp, "EXIT")
    return run


def test_splits_are_told_from_predication(tool):
    result = divergent_run().analyze(tool, "divergence", seed=2)
    assert result.rows("splits", "pc", "splits", "executions") == [("0x20", 1, 4)]
    assert result.rows("instructions", "pc", "executions", "thread_instructions")[0] == ("0x30", 200, 200)
    assert result.rows("balance", "median_instructions", "most_instructions", "busiest_warp") == [(4, 404, 0)]
    assert result.findings.keys() == {"idle-lanes", "warp-imbalance"}


def test_an_indirect_branch_splits(tool):
    run = Run().do(0, "BRX R4 -0x10").do(0, "NOP", 0xFF).do(0, "MOV R0, RZ", ALL_LANES ^ 0xFF)
    assert run.analyze(tool, "divergence").rows("splits", "pc", "splits") == [("0x0", 1)]


def test_summary_has_the_leading_findings(tool):
    run = divergent_run().do(0, "LDG.E R0, [R2.64]", addrs=lanes(BASE, 128)).do(0, "LDS R0, [R1]", addrs=lanes(0, 128))
    findings = tool.analyze("summary", run.write(tool)).findings
    assert findings.keys() == {
        "uncoalesced-access",
        "bank-conflicts",
        "idle-lanes",
        "warp-imbalance",
        "unfinished-warps",
    }
    assert (
        "32 sectors where 4 would do: its addresses are strided by 128 bytes"
        in findings["uncoalesced-access"]["message"]
    )
    assert not tool.analyze("summary", Run().exit_all().write(tool)).findings


def test_one_reading_gives_what_each_analysis_gives(tool):
    run = divergent_run().do(1, "STS [R1], R0", addrs=lanes(0, 128))
    together = run.analyze(tool, "kernel", "--chunk-bytes", 700, seed=3).tables
    for analysis in ("accesses", "divergence", "data-race", "hang", "values"):
        assert run.analyze(tool, analysis).tables.items() <= together.items()
