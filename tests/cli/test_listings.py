"""Where source lines are looked for. The listing is made up; tests/toolkit has the real tools."""

import pytest
from made_up_runs import Run, lanes

LISTING = """
.text.other:
\t//## File "/src/other.cu", line 1
        /*0000*/                   LDG.E R0, [R2.64] ;
.text._Z3addPf:
\t//## File "/src/a b.h", line 2 inlined at "/src/mid.h", line 30
\t//## File "/src/mid.h", line 30 inlined at "/src/add.cu", line 9
\t//## File "/src/add.cu", line 9
        /*0000*/                   LDG.E R0, [R2.64] ;
\t//## File "/src/add.cu", line 11
.L_x_0:
        /*0010*/              @!P0 NOP;
        /*0020*/                   EXIT ;
"""
PLACES = [
    ("0x0", "/src/a b.h", 2, "/src/mid.h:30 < /src/add.cu:9", "a b.h:2 < add.cu:9"),
    ("0x10", "/src/add.cu", 11, None, "add.cu:11"),
    ("0x20", "/src/add.cu", 11, None, "add.cu:11"),
]


def traced(tool, **header_keys):
    run = Run(1, **header_keys).do(0, "LDG.E R0, [R2.64]", addrs=lanes(4096, 64)).do(0, "@!P0 NOP").exit_all()
    return run.write(tool, name="run/k.ndjson")


def places(result):
    return result.rows("instructions", "pc", "file", "line", "inlined_at", "place")


@pytest.mark.parametrize(
    ("name", "header_keys", "words"),
    [
        ("run/k.sass", {}, []),
        ("run/kernel_7fa__Z3addPf.sass", {}, []),
        ("run/named.sass", {"cubin_path": "/gone/named.cubin"}, []),
        ("elsewhere/named.sass", {"cubin_path": "elsewhere/named.cubin"}, []),
        ("saved.txt", {}, ["--cubin", "saved.txt"]),
    ],
)
def test_a_listing_is_found(tool, name, header_keys, words):
    tool.write(name, LISTING)
    trace = traced(tool, **header_keys)
    assert places(tool.analyze("analyze", "divergence", trace, *words)) == PLACES
    assert (
        "0x0 (a b.h:2 < add.cu:9)" in tool.analyze("summary", trace, *words).findings["uncoalesced-access"]["message"]
    )


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("LDG.E", "FADD", "not those that were traced"),
        ("_Z3addPf", "sub", "does not hold"),
        ("//##", "//", "-lineinfo"),
    ],
)
def test_a_listing_that_does_not_fit_gives_no_lines(tool, old, new, why):
    tool.write("run/k.sass", LISTING.replace(old, new))
    result = tool.analyze("analyze", "divergence", traced(tool))
    assert result.column("instructions", "line") == [None] * 3
    assert why in result.findings["no-source-lines"]["message"]


def test_only_a_named_file_is_an_error(tool):
    trace, cubin = traced(tool), tool.write("run/k.cubin", b"\x7fELF\x02\x01\x01")
    absent = {"NVDISASM": str(tool.folder / "absent")}
    assert "was not found" in " ".join(tool.out("analyze", "hang", trace, **absent).split())
    assert "no-source-lines" not in tool.out("summary", trace, **absent)
    for name, why in ((cubin, "was not found"), ("missing", "cannot open"), (trace, "neither a cubin nor")):
        assert why in tool.run("analyze", "hang", trace, "--cubin", name, status=1, **absent).stderr
