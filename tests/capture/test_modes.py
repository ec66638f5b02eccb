"""What each mode records."""

import pytest
from conftest import HOST_GPU
from script import ALL, Script, lanes, straight

LANES = list(range(32))


@pytest.mark.parametrize(
    ("sass", "registers", "uniforms"),
    [
        ("IMAD.WIDE R16, R35, 0x4, R18 ;", [16, 35, 18], None),
        ("LDG.E.128 R4, desc[UR8][R2.64+UR6] ;", [4, 5, 6, 7, 2], [6, 8, 9]),
        ("STG.E.64 [R2.64], RZ ;", [2, 255, 255], None),
        ("LDG.E.U8 R0, [R4.64] ;", [4], None),
        ("UIADD3 UR4, UR63, URZ, URZ ;", None, [4, 63, 63, 63]),
        ("HGMMA.F32 R24, gdesc[UR44], R24 ;", [24, 24], [44, 45, 46, 47]),
        ("UTMACCTL.PF desc[UR10] ;", None, [10, 11]),
        ("ISETP.GE.AND P0, PT, R6, c[0x0][0x178], PT ;", [6], None),
        ("WIDE.128 R0, R4, R8, R12, R16 ;", LANES[:16], None),
    ],
)
def test_registers_are_listed_as_cutracer_lists_them(gpu, sass, registers, uniforms):
    values = {f"{bank}{number}": 1000 + number for bank in ("R", "UR") for number in range(64)}
    header, (record,) = gpu.run(straight([sass], **values), instrument="reg_trace").trace()
    assert (record.get("regs_indices"), record.get("uregs_indices")) == (registers, uniforms)
    assert (header["instructions"]["0"].get("regs"), header["instructions"]["0"].get("uregs")) == (registers, uniforms)
    assert record["regs"] == [[0 if number == 255 else 1000 + number] * 32 for number in registers or []]
    assert record.get("uregs") == ([1004, 1063, 0, 0] if "URZ" in sass else uniforms and [1000 + n for n in uniforms])


def test_a_load_that_overwrites_its_address_keeps_it(gpu):
    script = Script()
    script.function("chase", ["@P0 LDG.E.64 R4, [R4.64+0x8] ;"])
    script.warp(0)
    script.set(R4=[16 * lane for lane in LANES], R5=1, P0=lanes(0xFFFF00FF))
    script.execute(0, 0x0000FFFF, R4=7, R5=9)
    script.execute(0, 0xFFFF0000, R4=8, R5=9)
    script.execute(0, 0x0000FF00)
    script.launch()
    records = gpu.records(script, instrument="mem_value_trace")
    for record, mask, value in zip(records, (0xFF, 0xFFFF0000), (7, 8)):
        assert record["active_mask"] == hex(mask)
        assert record["addrs"] == [on * (2**32 + 16 * lane + 8) for lane, on in enumerate(lanes(mask))]
        assert record["values"] == [[on * value, on * 9] for on in lanes(mask)]
        assert [record[key] for key in ("ipoint", "is_load", "access_size", "mem_space")] == ["A", True, 8, 3]
    assert len(records) == 2


def test_an_async_copy_has_two_addresses_and_no_values(gpu):
    script = straight(["LDGSTS.E.128 [R1], [R2.64] ;"], R1=64, R2=4096, R3=2)
    records = gpu.records(script, instrument="mem_addr_trace,mem_value_trace")
    assert [record["addrs"][0] for record in records] == [64, 2**33 + 4096] * 2
    assert records[0]["cluster_attribution"] == "unsupported_arch"
    assert records[3]["values"] == [[0] * 4] * 32


def test_generic_addresses_are_attributed_to_blocks_of_the_cluster(gpu):
    script = Script()
    script.function("cluster", ["LD.E R0, [R2.64] ;", "LDS R0, [R2] ;"])
    script.warp(0, cluster=(1, 2))
    script.set(R2=[lane << 24 for lane in LANES], R3=1 << 14)
    script.execute(0)
    script.execute(1)
    script.launch()
    gpu.command = [HOST_GPU, "90"]
    generic, shared = gpu.records(script, instrument="mem_addr_trace")
    assert (generic["cluster_shared_mask"], generic["issuer_cluster_rank"]) == ("0x3", 1)
    assert generic["target_cluster_ranks"] == [0, 1] + [ALL] * 30
    assert shared["cluster_attribution"] == "unavailable"


def test_probes_after_see_new_values_the_old_guard_and_exits(gpu):
    script = Script()
    script.function("after", ["@P0 IADD3 R1, P0, R1, 0x1, RZ ;", "EXIT ;"])
    script.warp(0)
    script.set(P0=lanes(0xF), R1=5)
    script.execute(0, R1=6, P0=lanes(0xF0))
    script.execute(1)
    script.launch()
    header, records = gpu.run(script, instrument="reg_trace", instrument_ipoint_uniform="a").trace()
    assert header["instrument_ipoints"] == {"reg_trace": "after"}
    assert [(record["active_mask"], record["opcode_id"]) for record in records] == [("0xf", 0), (hex(ALL), 1)]
    assert records[0]["regs"][0][:4] == [6] * 4


def test_a_barrier_is_recorded_before_a_warp_can_get_stuck_in_it(gpu):
    script = Script()
    script.function("stuck", ["BAR.SYNC.DEFER_BLOCKING R1 ;"])
    script.warp(0)
    script.set(R1=5)
    script.execute(0, R1=6)  # only to tell the two sides apart
    script.launch()
    (record,) = gpu.records(script, instrument="reg_trace", instrument_ipoint_uniform="a")
    assert record["regs"] == [[5] * 32]


def test_a_moved_memory_probe_says_where_it_was(gpu):
    gpu.run(straight(["STG.E [R2.64], R4 ;"]), instrument="mem_addr_trace,mem_value_trace", instrument_ipoint="a,b")
    points = [(record["type"], record["ipoint"]) for record in gpu.trace(is_valid=False)[1]]
    assert points == [("mem_value_trace", "B"), ("mem_addr_trace", "A")]


# The instructions, and how their registers hold counts and parities, are from nvcc's code for sm_90a.
@pytest.mark.parametrize(
    ("sass", "sync", "thing", "operand"),
    [
        ("BAR.SYNC.DEFER_BLOCKING 0x0 ;", "bar_sync", 0, 0),
        ("BAR.SYNC.DEFER_BLOCKING 0x1, 0x40 ;", "bar_sync", 1, 64),
        ("BAR.SYNC.DEFER_BLOCKING R7, R7 ;", "bar_sync", 3, 96),
        ("BAR.SYNC.DEFER_BLOCKING 0x3, R0 ;", "bar_sync", 3, 5),
        ("BAR.RED.POPC.DEFER_BLOCKING 0x0, P0 ;", "bar_sync", 0, 0),
        ("BAR.ARV 0x2, 0x80 ;", "bar_arrive", 2, 128),
        ("WARPSYNC.ALL ;", "warp_sync", 0, ALL),
        ("WARPSYNC 0xffff ;", "warp_sync", 0, 0xFFFF),
        ("WARPSYNC c[0x0][0x16c] ;", "warp_sync", 0, 0x16C),  # sm_80; the made-up bank holds its own offsets
        ("WARPSYNC.COLLECTIVE R0, 0x9f0 ;", "warp_sync", 0, 5),
        ("SYNCS.EXCH.64 URZ, [UR6+0x8], UR4 ;", "mbarrier_init", 1032, 77),
        ("SYNCS.ARRIVE.TRANS64.A1T0 R2, [R0+UR6], RZ ;", "mbarrier_arrive", 1029, 1),
        ("SYNCS.ARRIVE.TRANS64.ART0 RZ, [UR6], R0 ;", "mbarrier_arrive", 1024, 5),
        ("SYNCS.ARRIVE.TRANS64 RZ, [UR6], R7 ;", "mbarrier_arrive", 1024, 1),
        ("SYNCS.ARRIVE.TRANS64.RED.A0TR RZ, [R0+URZ], R7 ;", "mbarrier_arrive", 5, 0),
        ("SYNCS.CCTL.IV [UR6+-0x10] ;", "other", 1008, 0),
        ("UCGABAR_WAIT ;", "other", 0, 0),
        ("UTCBAR [UR6], URZ ;", "other", 1024, 0),
    ],
)
def test_sync_operands(gpu, sass, sync, thing, operand):
    script = straight(["NOP ;", sass, "MEMBAR.ALL.CTA ;"], R0=5, R7=96 << 16 | 3, UR6=1024, UR4=0x100000 - 77 << 1)
    header, (record,) = gpu.run(script, instrument="sync_trace").trace()
    assert header["instrument_modes"] == ["sync_trace"]
    assert (record["sync"], record["objects"], record["operands"]) == (sync, [thing] * 32, [operand] * 32)
    assert list(record) == sorted(record)


@pytest.mark.parametrize(("guard", "mask"), [("", ALL), ("@!P0 ", 0xFFFFFFF0)])
def test_a_wait_records_which_lanes_passed(gpu, guard, mask):
    script = Script()
    script.function("wait", [guard + "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R2 ;"])
    script.warp(0)
    script.set(UR6=1024, R2=1 << 31, P0=lanes(0xF))
    script.execute(0, P0=lanes(0xFF))
    script.launch()
    (record,) = gpu.records(script, instrument="sync_trace")
    assert (record["sync"], record["active_mask"], record["passed_mask"]) == (
        "mbarrier_wait",
        hex(mask),
        hex(mask & 0xFF),
    )
    assert record["operands"] == lanes(mask)


@pytest.mark.parametrize(
    ("form", "operand", "arrivals", "count"),
    [("", "R0", 1, 512), (".RED.A0TR", "R0", 0, 512), (".RED.A0TX", "R0", 0, 512), (".ART0", "R0", 256, None)],
)
def test_an_arrival_keeps_its_bytes(gpu, form, operand, arrivals, count):
    script = straight([f"@P0 SYNCS.ARRIVE.TRANS64{form} RZ, [UR6], {operand} ;"], R0=256, UR6=1024, P0=lanes(3))
    (record,) = gpu.records(script, instrument="sync_trace")
    assert (record["operands"][0], record.get("bytes"), record["passed_mask"]) == (arrivals, count, "0x0")
    assert list(record) == sorted(record)


@pytest.mark.parametrize(("predicate", "mask"), [("P1", "0xff"), ("!P1", "0xffffff00"), ("!PT", "0x0")])
def test_a_copy_says_which_lanes_read(gpu, predicate, mask):
    script = straight([f"LDGSTS.E.128 [R1], [R2.64], {predicate} ;"], R1=64, R2=4096, P1=lanes(0xFF))
    records = gpu.records(script, instrument="mem_addr_trace")
    assert [record.get("read_mask") for record in records] == [None, mask]


@pytest.mark.parametrize(
    ("sass", "numbers"),
    [
        ("HGMMA.64x8x16.F32 R24, gdesc[UR4], RZ, !UPT, gsb0 ;", [4, 5, 6, 7]),
        ("UTCHMMA gdesc[UR4], gdesc[UR6], tmem[UR9], tmem[UR10], idesc[UR11], UPT ;", [4, 5, 6, 7, 9, 10, 11]),
    ],
)
def test_matrix_descriptors_are_recorded_whole(gpu, sass, numbers):
    (record,) = gpu.records(straight([sass], **{f"UR{n}": 100 + n for n in numbers}), instrument="reg_trace")
    assert sorted(zip(record["uregs_indices"], record["uregs"])) == [(n, 100 + n) for n in numbers]


def test_a_tma_handle_reaches_its_decoder(gpu):
    script = straight(["NOP ;", "UTMALDG.2D [UR8], [UR4] ;"], UR8=[0x11] * 31 + [0x22 << 24])
    (record,) = gpu.records(script, instrument="tma_trace")
    assert (record["tma_param_size"], record["desc_raw"]) == (128, ["UTMALDG.2D", 0x11, 0x22])


def test_categories_and_windows_choose_instructions(gpu):
    code = [
        "HGMMA.F32 R2 ;",
        "NOP ;",
        "LDS R0, [R1] ;",
        "WARPGROUP.DEPBAR.LE gsb0, 0x0 ;",
        "HGMMA.F32 R2 ;",
        "HGMMA.F32 R2 ;",
    ]
    gpu.run(straight(code), instrument="opcode_only,mem_addr_trace", instr_categories="MMA", INSTR_BEGIN=1, INSTR_END=5)
    header, records = gpu.trace()
    assert header["instr_categories"] == ["mma"]
    assert header["capture_config"] == {"instr_begin": 1, "instr_end": 5}
    assert [(record["type"], record["opcode_id"]) for record in records] == [("mem_addr_trace", 2), ("opcode_only", 4)]


def test_a_shared_callee_has_ids_of_its_own_in_each_kernel(gpu):
    script = Script()
    callee = script.function("callee", ["FMUL R0, R0, R0 ;", "RET.ABS.NODEC R20 0x0 ;"])
    for name, length in ("short", 2), ("long", 120):
        kernel = script.function(name, ["NOP ;"] * length, calls=[callee])
        script.warp(0)
        for function, index in (kernel, 0), (callee, 0), (callee, 1), (kernel, 1):
            script.execute(index, function=function)
        script.launch(kernel)
    gpu.run(script, instrument="opcode_only")
    for name, length in ("short", 2), ("long", 120):
        header, records = gpu.trace(f"*_{name}.ndjson")
        assert list(header["instructions"]) == sorted(map(str, range(length + 2)))
        names = [header["instructions"][str(record["opcode_id"])]["sass"][:3] for record in records]
        assert names == ["NOP", "FMU", "RET", "NOP"]
