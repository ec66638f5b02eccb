"""`analyze histogram` and `ipc`."""

import pytest
from ipc_files import HISTOGRAM, ipc_columns, launch_line, region, run_ipc
from made_up import chrome, header, kernels, ndjson, step

PROGRAM = ["CS2R R4, SR_CLOCKLO", "@P0 FADD.FTZ R2, R2, R2", "LDS R1, [R2]", "CS2R R4, SRZ"]


def test_regions_come_in_the_order_they_closed(tool):
    turns = [(0, 1), (0, 0), (1, 0), (1, 3), (1, 0), (0, 2), (0, 1), (0, 1), (0, 0), (0, 1), (1, 0), (1, 1)]
    records = [step(warp, index, mask=1) for warp, index in turns]
    records.insert(6, step(0, 2, kind="mem_addr_trace"))
    path = tool.write("t.ndjson", ndjson([header(PROGRAM), *records]))
    document = tool.json("analyze", "histogram", path, "--json", "--hist-csv", "h.csv")
    wanted = [
        (1, 0, "CS2R", 2),
        (0, 0, "CS2R", 1),
        (0, 0, "FADD.FTZ", 2),
        (0, 0, "LDS", 1),
        (1, 1, "CS2R", 1),
        (1, 1, "FADD.FTZ", 1),
    ]
    assert [
        (row["warp"], row["region"], row["instruction"], row["count"]) for row in document["tables"]["regions"]
    ] == wanted
    assert tool.read("h.csv").splitlines() == [
        "warp_id,region_id,instruction,count",
        *('{},{},"{}",{}'.format(*row) for row in wanted),
    ]
    tool.run("analyze", "histogram", path, "-o", "k_hist.csv")
    assert tool.read("k_hist.csv") == tool.read("h.csv")


def test_no_regions_no_file(tool):
    done = tool.run(
        "analyze", "histogram", tool.write("t.ndjson", ndjson([header(PROGRAM), step(0, 1)])), "--hist-csv", "h.csv"
    )
    assert ("no regions" in done.stdout, (tool.folder / "h.csv").exists()) == (True, False)


def test_launches_do_not_share_regions(tool):
    path = tool.write("t.ndjson", ndjson([header(PROGRAM), step(0, 0), step(0, 0, grid_launch_id=1)]))
    assert [row["launch"] for row in tool.json("analyze", "histogram", path, "--json")["tables"]["regions"]] == [0, 1]
    assert "one launch" in tool.run("analyze", "histogram", path, "--hist-csv", "h.csv", status=1).stderr


def test_the_join(tool):
    done = run_ipc(
        tool, [region("load, a", 0.586, 3.157)], '3,0,"A",20\n3,0,B,5\n', launch_line() + launch_line(threads=32)
    )
    assert tool.read("ipc.csv").splitlines() == [
        "core,cta,local_warp_id,global_warp_id,region_id,name,category,cycles,timestamp_ns,total_instruction_count,ipc",
        f'4,1,1,3,0,"load, a",kern,3157.0,586.0,25,{25 / 3157}',
    ]
    assert "found 2 launches" in done.stderr


def test_an_unmatched_warp_leaves_blanks(tool):
    done = run_ipc(tool, [region("a", 0, 1, warp=0), region("a", 0, 0)], "3,0,A,20\n9,0,A,1\n", launch_line())
    assert ipc_columns(tool, "global_warp_id", "region_id", "total_instruction_count", "ipc") == [
        ("2", "", "", ""),
        ("3", "0.0", "20.0", ""),
    ]
    assert done.stderr.count("Warning") == 2


def test_each_input_alone(tool):
    tool.run(
        "ipc", "--chrome-trace", tool.write("t.json", chrome([*kernels(1), region("a", 1, 0.1)])), "--output", "out"
    )
    assert tool.read("out") == "name,category,cycles,timestamp_ns,core,cta,local_warp_id\na,kern,100.0,1000,4,1,1\n"
    histogram = tool.write(HISTOGRAM, "count,warp_id,region_id\r\n1,10,0\r\n2,9,0\r\nbad\r\n3,10,0\r\n")
    assert "line 4" in tool.run("ipc", "--cutracer-trace", histogram, "--output", "out").stderr
    assert tool.read("out") == "global_warp_id,region_id,total_instruction_count\n9,0,2\n10,0,4\n"


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("--output o", 2),
        ("--chrome-trace t", 2),
        ("--cutracer-log t --output o", 2),
        ("--chrome-trace gone --output o", 2),
        ("--chrome-trace t --output o", 1),
        ("--cutracer-trace t --output o", 1),
    ],
)
def test_failures_write_nothing(tool, words, status):
    tool.write("t", chrome(kernels(1)))
    assert tool.run("ipc", *words.split(), status=status).stderr.startswith("Error: ")
    assert not (tool.folder / "o").exists()
