"""Hangs, bad values and accesses on made-up runs: what is blamed, and what is left alone."""

import json
import re
from pathlib import Path
from typing import Any

import pytest
from conftest import Summary, Tool
from made_up import ALL_LANES, ndjson
from made_up_runs import EVERYTHING, Run, lanes
from test_races import BARRIER, arrive, bulk_load, init, run_of, wait

ONE, NAN, INFINITY = 0x3F800000, 0x7FFFFFFF, 0x7F800000
WITH_REGISTERS = ("reg_trace", *EVERYTHING[1:])
POLL, COUNT = "LDG.E.STRONG.SYS R4, [R2.64]", "IADD3 R0, R0, 0x1, RZ"
SEES, TIMES_OUT = "ISETP.NE.AND P0, PT, R4, RZ, PT", "ISETP.GT.AND P1, PT, R0, 0x1000, PT"


def messages(result: Summary, code: str) -> list[str]:
    return [finding["message"] for finding in result.document["findings"] if finding["code"] == code]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ([], "hang"),
        ([TIMES_OUT, "@P1 BRA 0x60", "NANOSLEEP R0"], "hang"),
        ([TIMES_OUT, "@P1 EXIT"], "still-running"),
        ([TIMES_OUT, "@P1 BRA 0x60"], "still-running"),  # that is beyond the loop
        ([TIMES_OUT, "@P1 PLOP3.LUT P0, PT, PT, PT, PT, 0x80, 0x0"], "still-running"),
        ([TIMES_OUT, "@P1 BRA 0x60", "ISETP.NE.AND P0, PT, RZ, RZ, PT"], "still-running"),
        (["STG.E [R6.64], R0"], "still-running"),
    ],
)
def test_a_wait_may_count_unless_the_count_can_end_it(tool: Tool, body: list[str], code: str) -> None:
    loop = [POLL, SEES, COUNT, *body, "@!P0 BRA 0x0"]
    run = Run(1, modes=("reg_trace",), program=[*loop, "EXIT"])
    for turn in range(8):
        for sass in (sass for sass in loop if not sass.startswith("@P1")):
            run.do(0, sass, regs=[(int(number), turn * (number == "0")) for number in re.findall(r"\bR(\d)", sass)])
    assert list(run.analyze(tool, "hang").findings) == [code]


def expect(count: int, **how: Any) -> dict[str, Any]:
    step = {**arrive(1), "sass": "SYNCS.ARRIVE.TRANS64 RZ, [UR4], R0"}
    return {**step, "regs": [(255, 0), (0, count)]} if how else {**step, "sync_trace": {"bytes": count}}


STUCK = [wait(0, 0)] * 6


@pytest.mark.parametrize(
    ("producer", "code", "words"),
    [
        ([init(33), BARRIER, arrive()], "hang", "has 32 of 33 arrivals"),
        ([init(1), BARRIER, expect(256), bulk_load()], "hang", "256 bytes were expected and 128 copied"),
        ([init(1), BARRIER, expect(256, in_register=True), bulk_load()], "hang", "256 bytes were expected"),
        ([init(1), BARRIER, arrive(1), arrive(1)], "hang", "has 0 of 1 arrivals after 2 whole phases"),
        ([init(1), BARRIER, expect(128), bulk_load()], "still-running", "nothing shows that it is stuck"),
    ],
)
def test_an_mbarrier_is_explained_by_its_numbers(tool: Tool, producer: list[Any], code: str, words: str) -> None:
    run = run_of([*producer, ("EXIT",)], [BARRIER, *STUCK], exits=False, modes=WITH_REGISTERS)
    for seed in range(3):
        assert words in run.analyze(tool, "hang", seed=seed).findings[code]["message"]


def test_arrivals_count_also_if_their_records_come_before_the_set_up(tool: Tool) -> None:
    steps = [BARRIER, arrive(), *STUCK]
    run = run_of([{**init(65), "mask": ALL_LANES}, *steps], steps, exits=False)
    assert "64 of 65 arrivals" in run.analyze(tool, "hang", seed=1).findings["hang"]["message"]


def test_a_consumer_may_wait_while_its_producer_runs(tool: Tool) -> None:
    run = run_of([init(1), BARRIER, (COUNT,)], [BARRIER, *STUCK], exits=False)
    assert list(run.analyze(tool, "hang").findings) == ["still-running"]


def test_each_distinct_hang_is_explained_once(tool: Tool) -> None:
    run = Run(blocks=3, modes=("reg_trace",))
    for block in (0, 2):
        run.do(2 * block, "BAR.SYNC 0x1").do(2 * block + 1, "BAR.SYNC 0x2")
    run.do(2, "BAR.SYNC 0x3, 0x40").do(3, "EXIT")
    first, second = messages(run.analyze(tool, "hang"), "hang")
    assert ("another barrier" in first, "2 blocks" in first, "for 64 threads" in second) == (True, True, True)


def computed(*steps: tuple[str, dict[int, int]], warps: int = 1, ends: bool = True) -> Run:
    """Each step has the values of the registers that it reads."""
    run = Run(warps, modes=("reg_trace",))
    for warp in range(warps):
        for sass, values in steps:
            run.do(warp, sass, regs=list(values.items()))
    return run.exit_all() if ends else run


ROOT, OVERFLOW = ("MUFU.RSQ R2, R4", {4: 0xBF800000}), ("MUFU.EX2 R2, R4", {4: 0x44000000})
USE = "FADD R3, R2, R2", {2: NAN}


def stored(value: int, sass: str = "STG.E [R8.64], R3") -> tuple[str, dict[int, int]]:
    return sass, {3: value}


@pytest.mark.parametrize(
    ("steps", "found"),
    [
        ([ROOT, ("MOV R3, R2", {2: NAN}), stored(NAN)], ("nan", "error", "stored")),
        ([ROOT, USE, stored(NAN, "STS [R8], R3")], ("nan", "warning", "shared")),
        ([ROOT, USE, ("STG.E [R8.64], R3", {})], ("nan", "warning", "unknown")),
        ([ROOT, ("F2FP.SATFINITE.E4M3.F32.PACK_AB_MERGE_C R3, RZ, R2, RZ", {2: NAN}), stored(0x7F, "STG.E.U8 [R8.64], R3")], ("nan", "warning", "unknown")),
        ([ROOT, USE, ("MOV R3, RZ", {}), stored(0)], ("nan", "info", "discarded")),
        ([ROOT, ("FMNMX R3, R2, RZ, !PT", {2: NAN}), stored(0)], ("nan", "info", "discarded")),
        ([ROOT, USE, stored(NAN, "STL [R1], R3"), ("LDL R5, [R1]", {}), ("FMUL R3, R5, R5", {5: NAN}), stored(NAN)], ("nan", "error", "stored")),
        ([OVERFLOW, ("FMUL R3, R2, R2", {2: INFINITY}), stored(INFINITY)], ("infinity", "warning", "stored")),
        ([OVERFLOW, ("MUFU.RCP R3, R2", {2: INFINITY}), stored(0)], ("infinity", "info", "discarded")),
        ([("MOV R2, 0x7f800000", {}), ("FMUL R3, R2, R2", {2: INFINITY}), stored(INFINITY)], ("infinity", "info", "stored")),
        ([("LOP3.LUT R3, R3, 0x7f800000, RZ, 0xfc, !PT", {3: 0}), stored(INFINITY)], ("infinity", "warning", "stored")),
        ([("F2FP.F16.F32.PACK_AB R3, R4, RZ", {4: 0x49000000}), stored(0x7C000000)], ("infinity", "warning", "stored")),
        ([("F2FP.F16.F32.PACK_AB R3, R4, RZ", {4: 0x49000000}), stored(0x7C000000, "STG.E.U16 [R8.64], R3")], None),
        ([("LDG.E.U16 R2, [R8.64]", {}), ("IMAD.U32 R5, R2, 0x10000, RZ", {2: 0x7FC0}), ("FADD R3, R5, R5", {5: 0x7FC00000}), stored(NAN)], ("nan", "error", "stored")),
        ([("DMUL R2, R4, R4", {4: 0, 5: 0x7FE00000}), ("STG.E.64 [R8.64], R2", {2: 0, 3: 0x7FF00000})], ("infinity", "warning", "stored")),
        ([("DMUL R2, R4, R4", {4: 0, 5: ONE}), ("STG.E.64 [R8.64], R2", {2: NAN, 3: 0x7F800000})], None),
        ([("IADD3 R3, RZ, -0x1, RZ", {}), stored(0xFFFFFFFF)], None),
    ],
)  # fmt: skip
def test_a_bad_value_is_judged_by_its_fate_and_blamed_on_its_origin(tool: Tool, steps: list[Any], found: Any) -> None:
    result = computed(*steps).analyze(tool, "values")
    assert [(code, finding["severity"]) for code, finding in result.findings.items()] == ([found[:2]] if found else [])
    assert result.rows("bad_value_origins", "pc", "fate") == ([("0x0", found[2])] if found else [])


def test_a_nan_that_a_cut_trace_still_holds_may_be_stored(tool: Tool) -> None:
    assert computed(ROOT, USE, ends=False).analyze(tool, "values").findings["nan"]["severity"] == "warning"


def test_a_nan_that_spreads_is_blamed_on_the_warp_that_made_it(tool: Tool) -> None:
    run = Run(8, modes=("reg_trace",))
    for sass, values in (ROOT, USE, stored(NAN, "STS [R8], R3")):
        run.do(5, sass, regs=list(values.items()))
    for warp in range(8):
        run.do(warp, "LDS R6, [R9]").do(warp, "FMUL R3, R6, R6", regs=[(6, NAN)]).do(
            warp, stored(NAN)[0], regs=[(3, NAN)]
        )
    for seed in range(3):
        (message,) = messages(run.exit_all().analyze(tool, "values", seed=seed), "nan")
        assert message.startswith("MUFU.RSQ at 0x0 makes a NaN (f32) in 1 warp. It reaches memory through STG.E")


@pytest.mark.parametrize(
    ("writer", "register"),
    [
        ("HGMMA.64x16x16.F32 R24, gdesc[UR4], RZ, !UPT, gsb0", 31),
        ("QMMA.16832.F32.E4M3.E4M3 R24, R4, R8, RZ", 27),
        ("LDG.E.ENL2.256 R8, R24, desc[UR8][R2.64]", 27),
        ("FFMA2 R24, R6.F32x2.HI_LO, R6.F32x2.HI_LO, R6.F32x2.HI_LO", 25),
        ("LDGMC.E.ADD.F32.RN.STRONG.SYS R24, [RZ.U32+UR12]", 24),
    ],
)
def test_wide_results_have_their_writer(tool: Tool, writer: str, register: int) -> None:
    for number, pc in ((register, "0x0"), (register + 1, None)):
        result = computed((writer, {}), (f"FADD R0, R{number}, RZ", {number: NAN})).analyze(tool, "values")
        assert result.column("first_bad_values", "pc_writer") == [pc]


@pytest.mark.parametrize("has_lines", [False, True])
def test_unrolling_does_not_dilute_a_conflict(tool: Tool, has_lines: bool) -> None:
    run = Run(1)
    for number in range(16):
        run.do(0, f"LDS R{number}, [R20]", addrs=lanes(4 * number, 128))
    words = ["--cubin", run.listing(tool, lambda _: [("k.cu", 9)])] * has_lines
    run.header_keys["shmem_static"] = 4096
    result = run.analyze(tool, "accesses", *words)
    assert [(finding["severity"], "15 more" in finding["message"]) for finding in result.document["findings"]] == [
        ("warning", True)
    ]
    assert len(result.tables["shared"]) == 16
    assert not has_lines or result.rows("access_lines", "source", "instructions", "excess") == [("k.cu:9", 16, 496)]


@pytest.mark.parametrize(("form", "width"), [("F32x2", 8), ("F32x4", 16), ("F16x8", 16), ("BF16x4", 8)])
def test_vector_atomics_have_their_width(tool: Tool, form: str, width: int) -> None:
    result = (
        Run(1).do(0, f"REDG.E.ADD.{form}.RN.STRONG.GPU [R2.64], R4", addrs=lanes(4096, width)).analyze(tool, "accesses")
    )
    assert (result.rows("other_accesses", "sectors", "excess_sectors"), result.findings) == ([(width, 0)], {})


@pytest.mark.parametrize(("keys", "sectors"), [({"read_mask": "0xffff"}, 8), ({}, 24)])
def test_lanes_that_fill_with_zeros_read_nothing(tool: Tool, keys: dict[str, str], sectors: int) -> None:
    sources = lanes(4096, 16)[:16] + lanes(8192 + 8, 1024)[16:]
    run = Run(1).do(0, "LDGSTS.E.128.ZFILL [R0], [R2.64], !P0", addrs=(lanes(0, 16), sources), mem_addr_trace=keys)
    result = run.analyze(tool, "accesses")
    assert (result.column("other_accesses", "sectors"), result.findings) == ([sectors], {})
    assert ("zeros" in result.notes) == (not keys)


@pytest.mark.parametrize(
    ("family", "sass", "address", "fault"),
    [
        (80, "LDS R0, [R1]", 1532, None),
        (80, "LDS R0, [R1]", 1536, "out-of-bounds"),
        (80, "STS [R1], R0", 2**32 - 4, "out-of-bounds"),
        (90, "LDS R0, [R1]", 3 << 24 | 2556, None),
        (90, "LDS R0, [R1]", 2560, "out-of-bounds"),
        (90, "LDS R0, [R1]", 1020, "out-of-bounds"),
        (90, "LDS.128 R0, [R1]", 1032, "misaligned-access"),
        (90, "LDG.E.64 R0, [R2.64]", 4100, "misaligned-access"),
        (90, "LDG.E.U8 R0, [R2.64]", 4101, None),
    ],
)
def test_wrong_addresses(tool: Tool, family: int, sass: str, address: int, fault: str | None) -> None:
    run = Run(1, sm_family=family, program=["UMOV UR4, 0x400"]).do(0, sass, 4, [1] * 2 + [address] * 30)
    result = run.analyze(tool, "accesses")
    assert result.rows("address_faults", "fault", "count", "lane") == [(fault, 1, 2)] * bool(fault)
    assert list(result.findings) == [fault] * bool(fault)


def test_traffic_to_local_memory(tool: Tool) -> None:
    run = Run(1).do(0, "STL.128 [R1], R4").do(0, "LDL R4, [R1]").do(0, "LDG.E R0, [R2.64]")
    result = run.analyze(tool, "accesses")
    assert result.rows("local_memory", "loads", "stores", "bytes") == [(0, 1, 512), (1, 0, 128)]
    assert result.findings["local-memory"]["message"].startswith("2 of 3 requests")


@pytest.mark.parametrize(("sass", "is_idle"), [("UBLKCP.S.G [UR8], [UR12], UR6", False), ("FADD R0, R0, R0", True)])
def test_one_thread_may_feed_the_others(tool: Tool, sass: str, is_idle: bool) -> None:
    run = Run().do(1, COUNT, ALL_LANES)
    for _ in range(20):
        run.do(0, COUNT, 1).do(0, sass, 1)
    assert ("idle-lanes" in run.analyze(tool, "divergence").findings) == is_idle


def test_occupancy_names_its_limit(tool: Tool) -> None:
    run = Run(4, blocks=1000, sm_family=90, shmem_static=0, shmem_dynamic=100 << 10).do(0, "EXIT")
    result = tool.analyze("summary", run.write(tool))
    assert result.rows("resources", "blocks_per_sm", "occupancy", "limit") == [(2, 0.125, "shared memory")]
    assert "8 of 64 warps" in result.findings["low-occupancy"]["message"]


def test_two_kernels_of_one_name_have_their_own_sites(tool: Tool) -> None:
    lines = []
    for launch, stride in enumerate((4, 128)):
        run = Run(1, kernel_checksum=f"{launch}").do(0, "LDG.E R0, [R2.64]", addrs=lanes(4096, stride))
        lines += [{**line, "grid_launch_id": launch} for line in run.lines()]
    result = tool.analyze("analyze", "kernel", tool.write("k", ndjson(lines)))
    assert result.rows("global", "site", "sectors") == [(1, 32), (0, 4)]
    assert result.column("instructions", "site") == [0, 1]


def test_an_unknown_opcode_gives_a_note_and_no_clean_verdict(tool: Tool) -> None:
    result = run_of([("MADEUP [R0], R2",)]).analyze(tool, "kernel")
    assert ("MADEUP" in result.notes, result.column("verdict", "verdict")) == (True, ["unknown"])


@pytest.mark.parametrize("digits", [1, 3, 8, 9, 15, 16, 17])
def test_lists_of_equal_widths_are_read_as_any_other(tool: Tool, digits: int) -> None:
    low = 10 ** (digits - 1)
    even = [low + lane * 2654435761 % (9 * low) for lane in range(32)]
    uneven = [*even[:20], even[20] * 10 + 1, even[21] // 10, *even[22:]]
    run = Run(1, modes=("mem_addr_trace",))
    for index, addrs in enumerate((even, uneven, [low] * 32)):
        run.do(0, f"LDG.E.U8 R{index}, [R2.64]", addrs=addrs)
    for name, separators in (("compact", (",", ":")), ("spaced", (", ", ": "))):
        tool.write(name, "".join(json.dumps(line, separators=separators) + "\n" for line in run.lines()))
    assert tool.analyze("analyze", "accesses", "compact").tables == tool.analyze("analyze", "accesses", "spaced").tables
    assert not tool.analyze("diff", "compact", "spaced").tables["first_differences"]


def test_a_cubin_beside_its_trace_is_no_trace(tool: Tool) -> None:
    tool.write("folder/k.cubin", (Path(__file__).parents[2] / "fuzz/cases/cubin/made-up").read_bytes())
    Run(1).exit_all().write(tool, name="folder/k.ndjson")
    assert len(tool.analyze("summary", "folder").document["inputs"]) == 1
    assert tool.analyze("summary", "folder/k.cubin").rows("resources", "kernel", "registers") == [("k", 40)]
    assert "no trace" in tool.run("analyze", "hang", "folder/k.cubin", status=1).stderr


def test_the_verdicts_on_compiled_kernels(tool: Tool, corpus: Path) -> None:
    cases = [json.loads(line) for line in (corpus / "reference.jsonl").read_text().splitlines()]
    cases = [case for case in cases if case.get("suite") == "verdicts" and "alarms" in case["expect"]]
    assert cases
    for case in cases:
        result = tool.analyze(*(corpus / word if "/" in word else word for word in case["args"]))
        alarms = {finding["code"] for finding in result.document["findings"] if finding["severity"] != "info"}
        wanted = case["expect"]["alarms"]
        assert wanted["has"] in alarms if "has" in wanted else not alarms & set(wanted["lacks"]), case["args"]
