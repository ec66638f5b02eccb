"""`analyze sanitizer` on made-up logs, laid out as in NVIDIA's manual."""

import gzip

import pytest


def log(*reports, summary="ERROR SUMMARY: 0 errors"):
    lines = ["COMPUTE-SANITIZER"]
    for title, *body in reports:
        lines += [title, *(f"    {line}" for line in body), ""]
    return "".join(f"========= {line}\n" for line in [*lines, *filter(None, [summary])])


def access(thread=0, pc="0x90", why="is out of bounds", *more):
    place = [f"at fill<3>(int *)+{pc} in /src/fill.cu:12", f"by thread ({thread},0,0) in block (1,2,3)"]
    return ["Invalid __global__ write of size 4 bytes", *place, f"Address {0x7F00 + 4 * thread:#x} {why}", *more]


def read(tool, text, *words, status=0):
    return tool.analyze("analyze", "sanitizer", tool.write("tool.log", text), *words, status=status)


def test_the_reports_of_one_fault_are_one_finding_across_logs(tool):
    other = tool.write("other.log.gz", gzip.compress(log(access(9), summary="ERROR SUMMARY: 1 error").encode()))
    found = read(tool, log(access(5), access(6), access(0, "0xa0"), summary="ERROR SUMMARY: 3 errors"), other)
    assert found.rows("problems", "code", "reports", "function", "pc", "source", "thread", "block", "line") == [
        ("out-of-bounds", 3, "fill<3>(int *)", "0x90", "/src/fill.cu:12", "5,0,0", "1,2,3", 2),
        ("out-of-bounds", 1, "fill<3>(int *)", "0xa0", "/src/fill.cu:12", "0,0,0", "1,2,3", 12),
    ]
    assert found.rows("verdict", "verdict", "problems", "counted_errors") == [("error", 2, 4)]
    assert found.document["findings"][0]["message"] == (
        "Invalid __global__ write of size 4 bytes at /src/fill.cu:12 in fill<3>(int *)+0x90, first by thread (5,0,0) "
        "of block (1,2,3): Address 0x7f14 is out of bounds (3 reports)."
    )
    assert [entry["records"] for entry in found.document["inputs"]] == [3, 1]


@pytest.mark.parametrize(
    ("report", "code", "severity", "verdict"),
    [
        (access(why="is misaligned"), "misaligned-access", "error", "error"),
        (
            ["Uninitialized __global__ memory read of size 4 bytes", "at f()+0x10"],
            "uninitialised-read",
            "error",
            "error",
        ),
        (["Barrier error detected. Divergent thread(s) in warp"], "barrier-error", "error", "error"),
        (["Malloc/Free error encountered : Double free", "at 0x79"], "bad-free", "error", "error"),
        (["Program hit cudaErrorInvalidValue (error 1) on CUDA API call to cudaFree."], "cuda-error", "error", "error"),
        ([" Unused __global__ memory in allocation 0x7f of size 8 bytes"], "unused-memory", "warning", "warning"),
        (["Something new", "by thread (0,0,0) in block (0,0,0)"], "sanitizer-report", "error", "error"),
        (["Error: process didn't terminate successfully"], "incomplete-check", "warning", "unknown"),
        (["Internal Sanitizer Error: it didn't track the launch."], "incomplete-check", "warning", "unknown"),
        (["Target application returned an error"], "program-failed", "info", "clean"),
    ],
)
def test_each_kind(tool, report, code, severity, verdict):
    found = read(tool, log(report), "--fail-on", "error", status=int(severity == "error"))
    assert {code: finding["severity"] for code, finding in found.findings.items()} == {code: severity}
    assert found.column("verdict", "verdict") == [verdict]


def test_races_in_both_of_racechecks_layouts(tool):
    pairs = [
        "Error: Race reported between Write access at k+0x10 in k.py:4",
        "and Read access at k+0x20 in k.py:5 [1,024 hazards]",
    ]
    pairs.append("and Write access at [clone k] f()+0x30 [1 hazard]")
    hazards = [
        [f"WARNING: (Warp Level Programming) Potential RAW hazard detected at __shared__ {at} in block (0,0,0) :"]
        + [
            "Write Thread (3,0,0) at 0x90 in sum.cu:44:sum(int *)",
            "Read Thread (1,0,0) at sum(int *):0x120 in sum.cu:56",
        ]
        for at in ("0x8c", "0xfa")
    ]
    found = read(tool, log(*hazards, pairs, summary="RACECHECK SUMMARY: 3 hazards displayed (1 error, 2 warnings)"))
    columns = "code hazards access function pc source other_access other_function other_pc other_source"
    assert found.rows("problems", *columns.split()) == [
        ("data-race", 1024, "Write", "k", "0x10", "k.py:4", "Read", "k", "0x20", "k.py:5"),
        ("data-race", 1, "Write", "k", "0x10", "k.py:4", "Write", "[clone k] f()", "0x30", None),
        ("possible-race", 2, "Write", "sum(int *)", "0x90", "sum.cu:44", "Read", "sum(int *)", "0x120", "sum.cu:56"),
    ]


def test_the_users_own_frames_are_named(tool):
    device = ["at __cuda_sm70_warpsync+0x30", "Device Frame:__syncwarp+0xf0 in /usr/local/cuda/include/sm_30.hpp:1"]
    device += ["Device Frame: mine()+0x3c0 in mine.cu:48", "Device Frame: outer()+0x10 in mine.cu:60"]
    host = ["cuLaunchKernel [0x1] in libcuda.so.1", "launch() [0x2] in libtorch.so", "call in /a/site-packages/b.py:3"]
    host = [
        "Saved host backtrace",
        *(f"Host Frame: {frame}" for frame in [*host, "step in train.py:9", "<module> in train.py:20"]),
    ]
    found = read(
        tool,
        log(
            ["Barrier error detected.", *device, *host],
            ["Leaked 1,024 bytes at 0x1", *host[:3]],
            ["Leaked 16 bytes at 0xf0", *host[:3]],
        ),
    )
    assert found.rows("problems", "source", "host_frame", "bytes") == [
        ("mine.cu:48", "step in train.py:9", None),
        (None, "launch()", 1040),
    ]


def test_the_programs_own_output_is_passed_over(tool):
    lines = [f"[rank0]: {line}\r\nprogress \x1b[1m\r\n" for line in log(access()).splitlines()]
    found = read(tool, "=" * 30 + " FAILURES " + "=" * 30 + "\n========= 1 passed =========\n" + "".join(lines))
    assert (found.rows("problems", "code", "pc", "thread"), found.warnings) == (
        [("out-of-bounds", "0x90", "0,0,0")],
        {},
    )


def test_only_a_whole_log_is_clean(tool):
    assert read(tool, log()).column("verdict", "verdict") == ["clean"]
    for text in log(summary=None), log() + log(summary=None):
        found = read(tool, text)
        assert found.rows("verdict", "verdict", "counted_errors") == [("unknown", None)]
        assert f"line {text.count(chr(10))}:" in found.warnings["truncated"]["message"]
    assert "line 1:" in read(tool, "=========     at f()+0x10\n" + log()).warnings["bad-line"]["message"]


def test_errors_that_were_only_counted(tool):
    assert (
        "counted 7 errors" in read(tool, log(summary="ERROR SUMMARY: 7 errors")).findings["unprinted-errors"]["message"]
    )
    text = (
        log(access(), summary="ERROR SUMMARY: 101 errors") + "========= ERROR SUMMARY: 100 errors were not printed.\n"
    )
    assert read(tool, text).rows("verdict", "counted_errors", "unprinted_errors") == [(101, 100)]


def test_what_is_no_log(tool):
    for name, words in (tool.write("a.txt", "hello\n"), "a.txt: not Compute Sanitizer's"), ("b", "b: cannot open"):
        assert words in tool.run("analyze", "sanitizer", name, status=1).stderr
    tool.run("analyze", "sanitizer", tool.write("tool.log", log()), "-o", "tool.log", status=1)
    assert tool.read("tool.log") == log()


def test_cutracers_samples(tool, corpus):
    def findings(name):
        found = tool.analyze("analyze", "sanitizer", corpus / f"cutracer/example_inputs/racecheck_{name}.txt")
        return found.column("verdict", "verdict"), found.rows("problems", "code", "hazards")

    assert findings("clean") == (["clean"], [])
    races = [("data-race", 3), ("data-race", 5), ("incomplete-check", None), ("possible-race", 2)]
    assert findings("hazard") == (["error"], [*races, ("program-failed", None)])
