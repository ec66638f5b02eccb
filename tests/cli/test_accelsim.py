"""Accel-Sim's traces, made up here in each version and layout."""

import pytest

HEADER = """-kernel name = _Z5scalePf
-kernel id = 3
-grid dim = (2,1,1)
-block dim = (64,1,1)
-shmem = 512
-nregs = 12
-shmem base_addr = 0x00007fb139000000
-accelsim tracer version = {version}
-enable lineinfo = {lines}

#traces format = threadblock_x threadblock_y threadblock_z warpid_tb PC mask dest_num reg_dests opcode src_num reg_srcs

"""
BODY = [
    "0000 00000000 0 EXIT 0 0",
    "0010 ffffffff 1 R4 LDG.E 1 R2 4 1 0x7f0000000000 8",
    "0020 00000005 1 R5 LDG.E.S8 1 R2 4 0 0x00007f0000000000 0x00007f0000000040",
    "0030 0000000e 0 STG.E 2 R2 R4 4 2 0x7f0000000040 -64 4",
    "0040 ffffffff 0 STS 2 R0 R4 4 1 0x7fb139000000 4",
    "0050 ffffffff 0 BAR.SYNC 0 0",
    "0060 ffffffff 0 EXIT 0 0",
]


def trace(version=5, lines=0, is_raw=False):
    records = [f"{f'{7 + n} ' * lines}{record} {'0 ' * (version == 5)}\n" for n, record in enumerate(BODY)]
    text = HEADER.format(version=version, lines=lines)
    if is_raw:
        return text + "".join(f"{x} 0 0 {warp} {record}" for record in records for x in (1, 0) for warp in (0, 1))
    for x in (0, 1):
        warps = "".join(f"warp = {warp}\ninsts = {len(records)}\n{''.join(records)}\n" for warp in (0, 1))
        text += f"#BEGIN_TB\n\nthread block = {x},0,0\n\n{warps}#END_TB\n\n"
    return text


@pytest.mark.parametrize("is_raw", [False, True])
@pytest.mark.parametrize(("version", "lines"), [(3, 0), (4, 0), (4, 1), (5, 0), (5, 1)])
def test_every_version_and_layout(tool, version, lines, is_raw):
    result = tool.analyze("analyze", "kernel", tool.write("k", trace(version, lines, is_raw)), "--chunk-bytes", 100)
    assert (result.records, result.warnings) == (28, {})
    assert result.rows("launches", "name", "launch", "grid", "block") == [("scale(float*)", 3, "2x1x1", "64x1x1")]
    assert (result.totals["warps"], result.totals["warp_instructions"]) == (4, 24)
    assert result.rows("global", "pc", "sectors", "bytes", "line") == [
        ("0x10", 32, 512, 8 if lines else None),
        ("0x20", 8, 8, 9 if lines else None),
        ("0x30", 8, 48, 10 if lines else None),
    ]
    assert ("0x0", 0, 4) in result.rows("instructions", "pc", "executions", "empty_executions")
    assert result.rows("races", "pc_a", "pc_b", "count") == [("0x40", "0x40", 64)]
    assert result.rows("states", "state", "ids") == [("finished", "0-3")]


def test_damage_is_reported_and_the_rest_is_read(tool):
    whole = trace()
    assert "bad-line" in tool.summary(whole.replace("0030 0000000e", "0030 0000z00e", 1)).warnings
    assert "miscounted-warp" in tool.summary(whole.replace(f"{BODY[5]} 0 \n", "", 1)).warnings
    cut = tool.summary(whole[: whole.rindex("0x7f0000000040") + 5])
    assert (cut.records, len(cut.warnings)) == (24, 1)


def test_other_commands(tool):
    tool.write("k.traceg", trace(is_raw=True).replace("\n", "\r\n"))
    assert tool.json("analyze", "warp-summary", "k.traceg", "-f", "json")["completed"]["count"] == 4
    assert not tool.analyze("diff", "k.traceg", tool.write("grouped", trace())).tables["first_differences"]
    for words in (["query"], ["convert", "-o", "k.ndjson"], ["convert", "-o", "k.json"]):
        assert tool.run(*words, "k.traceg", status=1).stderr.startswith("Error: k.traceg: ")
