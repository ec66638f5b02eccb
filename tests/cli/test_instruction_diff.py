"""`diff` of two instruction traces."""

import pytest
from made_up import ALL_LANES
from made_up_runs import Run, lanes

ONE, TWO = 0x3F800000, 0x40000000
FIRST, MOVED = 0x7F3A60000000, 0x7E11C2A00200


def scale(
    base, junk=0, factor=ONE, loaded=ONE, index=tuple(range(32)), mask=ALL_LANES, modes=("reg_trace", "mem_value_trace")
):
    """Only warp 2 takes the arguments after `junk`."""
    run = Run(blocks=2, modes=modes)
    for warp in range(4):
        own = (factor, loaded, index, mask) if warp == 2 else (ONE, ONE, range(32), ALL_LANES)
        addrs = [base + 4 * element for element in own[2]]
        low = [address & 0xFFFFFFFF for address in addrs]
        run.do(warp, "CS2R R8, SR_CLOCKLO", regs=[(8, junk)]).do(
            warp, "IADD3 R9, R8, 0x1, RZ", regs=[(9, junk), (8, junk + 77)]
        )
        run.do(warp, "MOV R5, c[0x0][0x164]", regs=[(5, junk)]).do(warp, "MOV R6, c[0x0][0x168]", regs=[(6, junk)])
        run.do(warp, "IMAD.WIDE R2, R0, 0x4, c[0x0][0x160]", regs=[(2, junk), (0, range(32))])
        run.do(warp, "SHF.R.U32.HI R7, RZ, 0x9, R2", regs=[(7, junk), (2, low)])
        run.do(warp, "IADD3.X R7, R7, R5, RZ, P0, !PT", regs=[(7, [word >> 9 for word in low]), (5, base >> 32)])
        run.do(warp, "LDG.E R4, [R2.64]", addrs=addrs, values=own[1], regs=[(4, junk), (2, low)])
        run.do(warp, "@P0 FMUL R4, R4, R6", own[3], regs=[(4, own[1]), (4, own[1]), (6, own[0])])
    return run.exit_all()


def diff(tool, a, b):
    return tool.analyze("diff", a.write(tool, 2, "a"), b.write(tool, 1, "b"), "--chunk-bytes", 2000)


def test_moved_buffers_clocks_and_stale_registers_are_no_difference(tool):
    result = diff(tool, scale(FIRST), scale(MOVED, junk=12345))
    assert (result.tables["first_differences"], result.findings) == ([], {})
    assert "moved buffers" in result.notes


@pytest.mark.parametrize(
    ("change", "row"),
    [
        ({"factor": TWO}, (8, "0x80", 0, "register", "R6", hex(ONE), hex(TWO), "0x30")),
        ({"loaded": [ONE] * 31 + [TWO]}, (7, "0x70", 31, "memory", None, hex(ONE), hex(TWO), None)),
        ({"mask": 0xFF}, (8, "0x80", None, "lanes", None, "0xffffffff", "0xff", "0x70")),
    ],
)
def test_a_real_difference_shows_through(tool, change, row):
    result = diff(tool, scale(FIRST), scale(MOVED, junk=9, **change))
    assert result.rows("first_differences", "warp", "step", "pc", "lane", "kind", "register", "a", "b", "pc_cause") == [
        (2, *row)
    ]


@pytest.mark.parametrize("element", [6, 5 + 64])
def test_a_wrong_address_in_a_moved_buffer(tool, element):
    index = [element if lane == 5 else lane for lane in range(32)]
    a, b = scale(FIRST, modes=("mem_addr_trace",)), scale(MOVED, index=index, modes=("mem_addr_trace",))
    assert diff(tool, a, b).rows("first_differences", "warp", "lane", "kind") == [(2, 5, "address")]


def test_shared_addresses_do_not_move(tool):
    a, b = (Run().do(0, "LDS R0, [R1]", addrs=lanes(base, 4)) for base in (0, 256))
    assert diff(tool, a, b).column("first_differences", "kind") == ["address"]


def test_paths_and_ends_with_the_earliest_place_first(tool):
    def run_of(*paths):
        run = Run(4, program=["NOP", "BRA 0x30", "MOV R0, RZ", "MOV R1, RZ", "EXIT"])
        for warp, path in enumerate(paths):
            for index in path:
                run.do(warp, index)
        return run

    result = diff(tool, run_of([3, 4], [0, 0, 0, 1, 2], [0, 4]), run_of([2, 4], [0, 0, 0, 1, 3], [0], [0]))
    assert result.rows("first_differences", "warp", "step", "pc", "lane", "a", "b") == [
        (1, 4, "0x20", None, "0x20", "0x30"),
        (0, 0, "0x30", None, "0x30", "0x20"),
        (3, 0, "0x0", None, None, "0x0"),
        (2, 1, "0x40", None, "0x40", None),
    ]
    assert "A goes there and B to 0x30, after BRA at 0x10" in result.findings["first-difference"]["message"]
    assert "for timelines" in tool.run("diff", "a", "b", "--by", "kernel", status=1).stderr
