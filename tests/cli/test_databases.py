"""Nsight Systems exports and nvprof databases."""

import gzip
import os
import sqlite3
from contextlib import closing

import pytest
from made_up_databases import database, figures, global_id, nvprof_markers, strings


def nsys(tool):
    def work(pid, start, end, **more):
        return {
            "start": start,
            "end": end,
            "deviceId": 0,
            "streamId": 7,
            "correlationId": 1,
            "globalPid": global_id(pid),
            **more,
        }

    def call(pid, **more):
        return {
            "start": 20,
            "end": 30,
            "globalTid": global_id(pid, 5),
            "nameId": 2,
            "correlationId": 1,
            "eventClass": 0,
            **more,
        }

    def nvtx(kind, start, end, text, pid=10, **more):
        return {"eventType": kind, "start": start, "end": end, "text": text, "globalTid": global_id(pid, 5), **more}

    block = {"globalPid": global_id(10), "deviceId": 0, "address": 4096, "bytes": 64, "memKind": 2, "correlationId": 1}
    return database(
        tool,
        "t.sqlite",
        StringIds=strings("_Z3addPf", "cudaLaunchKernel_v7000", "by id", "main"),
        TARGET_INFO_GPU=[{"id": 0, "name": "Made-up GPU"}],
        TARGET_INFO_SESSION_START_TIME=[{"utcEpochNs": 1_790_000_000_000_000_000}],
        ThreadNames=[{"globalTid": global_id(10, 5), "nameId": 4}],
        C_KERNEL=[work(10, 100, 150, mangledName=1, gridX=4, gridY=1, gridZ=1), work(11, 140, 160, mangledName=1)],
        C_MEMCPY=[work(10, -50, -40, copyKind=1, bytes=8, correlationId=2)],
        C_SYNCHRONIZATION=[work(10, 90, 190, syncType=3, correlationId=3)],
        C_RUNTIME=[call(10), call(11), call(11, eventClass=67)],
        NVTX_EVENTS=[
            nvtx(59, 10, 40, "aten::add, seq = 3, op_id = 9"),
            nvtx(59, 10, 40, None, 11, textId=3),
            nvtx(59, 100, 160, "merely at the same time"),
            nvtx(60, 1, 9, "across threads", endGlobalTid=global_id(10, 6)),
            nvtx(34, 5, None, "mark"),
            nvtx(75, 0, None, "a domain"),
        ],
        CUDA_GPU_MEMORY_USAGE_EVENTS=[
            {**block, "start": 25, "memoryOperationType": 0},
            {**block, "start": 170, "memoryOperationType": 1},
        ],
    )


def test_an_nsys_export(tool):
    summary = tool.analyze("summary", nsys(tool))
    assert summary.rows("devices", "device", "name", "span_ns", "compute_ns", "memory_ns") == [
        (0, "Made-up GPU", 210, 60, 10)
    ]
    assert summary.rows("kernels", "name", "total_ns") == [("add(float*)", 70)]
    assert (summary.rows("trace", "async_spans", "instants", "memory_events"), summary.warnings) == ([(1, 1, 2)], {})
    assert tool.analyze("analyze", "allocations", "t.sqlite").rows("live_at_peak", "holder", "bytes") == [
        ("aten::add", 64)
    ]


def test_a_kernel_belongs_to_the_ranges_round_its_own_process_call(tool):
    nodes = tool.analyze("tree", nsys(tool), "--show-all").rows("nodes", "depth", "name", "calls", "device_ns")
    for outer, time in ("aten::add", 50), ("by id", 20):
        at = nodes.index((0, outer, 1, time))
        assert nodes[at + 1 : at + 3] == [(1, "cudaLaunchKernel", 1, time), (2, "add(float*)", 1, time)]
    assert (0, "merely at the same time", 1, 0) in nodes


def kernel_of(pid, **more):
    return {"start": 0, "end": 9, "deviceId": 0, "streamId": 7, "globalPid": global_id(pid), **more}


def test_nsight_says_what_it_lost(tool):
    def summary(text, pid=10):
        said = [{"timestamp": 0, "text": text, "globalPid": global_id(pid)}]
        return tool.analyze("summary", database(tool, "t", C_KERNEL=[kernel_of(10)], DIAGNOSTIC_EVENT=said))

    doubt = "Not all CUDA events might have been collected."
    assert ("may have missed" in summary(doubt).notes, summary(doubt).warnings) == (True, {})
    assert "may have missed" not in summary(doubt, pid=11).notes
    assert summary("CUPTI dropped 12 records.").warnings["dropped-records"]["count"] == 12
    tool.run("convert", "t", "-o", "t.json")
    assert tool.analyze("summary", "t.json").warnings["dropped-records"]["count"] == 12


def test_a_wait_is_on_the_device_of_its_context(tool):
    work = [kernel_of(10, contextId=1), kernel_of(10, contextId=2, deviceId=1), kernel_of(11, contextId=2, deviceId=2)]
    database(tool, "t", C_KERNEL=work, C_SYNCHRONIZATION=[kernel_of(10, contextId=2, syncType=4)])
    assert tool.analyze("sql", "SELECT pid FROM tracks WHERE tid = 'waits'", "t").rows("rows", "pid") == [("GPU 1",)]


def test_a_mark_from_an_nvtxt_file(tool):
    database(tool, "t", NVTX_EVENTS=[{"eventType": 65, "start": 5, "text": "mark", "globalTid": global_id(10, 5)}])
    assert tool.analyze("summary", "t").column("trace", "instants") == [1]


def nvprof(tool):
    markers = nvprof_markers(
        [("addmm, seq = 4", 10, 40), ("AddmmBackward, seq = 4", 50, 60, 2), ("still open", 55, None)]
    )
    markers["StringTable"].append({"_id_": 9, "value": "_Z3addPf"})
    return database(
        tool,
        "t.nvvp",
        **markers,
        C_CONCURRENT_KERNEL=[{"start": 70, "end": 90, "deviceId": 1, "streamId": 7, "correlationId": 5, "name": 9}],
        C_MEMCPY2=[{"start": 90, "end": 95, "deviceId": 1, "streamId": 7, "copyKind": 10}],
        C_RUNTIME=[{"start": 20, "end": 30, "cbid": 211, "processId": 9, "threadId": 1, "correlationId": 5}],
        C_DRIVER=[{"start": 1, "end": 2, "cbid": 211, "processId": 9, "threadId": -2}],
        C_MEMORY=[
            {"start": 5, "end": end, "address": address, "bytes": 32, "memoryKind": 3, "deviceId": 1}
            for address, end in ((64, 80), (128, 0))
        ],
    )


def test_an_nvprof_database(tool):
    tree = tool.analyze("tree", nvprof(tool), "--show-all")
    assert tree.rows("nodes", "depth", "label", "total_ns") == [
        (0, "still open", 40),
        (0, "addmm", 30),
        (1, "cudaLaunchKernel", 10),
        (2, "[device] add", 20),
        (0, "AddmmBackward (addmm)", 10),
        (0, "[device] Memcpy PtoP", 5),
        (0, "driver call 211", 1),
    ]
    assert tree.warnings["unclosed-begin"]["message"].startswith("row 5 of CUPTI_ACTIVITY_KIND_MARKER")
    assert tool.analyze("analyze", "allocations", "t.nvvp").rows(
        "pools", "device", "kind", "peak_bytes", "final_net_bytes"
    ) == [(1, "device", 64, 32)]
    assert tool.out("query", "t.nvvp", "-f", "cat=cuda_driver", "--fields", "tid", "--no-header") == "4294967294\n"


@pytest.mark.parametrize("make", [nsys, nvprof])
@pytest.mark.parametrize("name", ["back.json", "back.sqlite"])
def test_converting_keeps_the_figures(tool, make, name):
    path = make(tool)
    tool.run("convert", path, "-o", name)
    assert figures(tool, name) == figures(tool, path)


@pytest.mark.parametrize("make", [nsys, nvprof])
def test_any_table_or_column_may_be_absent(tool, make):
    original = (tool.folder / make(tool)).read_bytes()
    with closing(sqlite3.connect(tool.folder / tool.write("whole.db", original))) as whole:
        pairs = whole.execute("SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c").fetchall()
    changes = [f"DROP TABLE {table}" for table in dict(pairs)] + [
        f"ALTER TABLE {table} RENAME [{column}] TO gone" for table, column in pairs
    ]
    for index, change in enumerate(changes):
        with closing(sqlite3.connect(tool.folder / tool.write(f"lacking/{index}.db", original))) as lacking:
            lacking.executescript("PRAGMA synchronous = OFF; " + change)
    for command in "summary", "tree", "analyze allocations":
        assert len(tool.json(*command.split(), "lacking", "--json")["inputs"]) == len(changes)


def test_bad_rows_are_skipped_with_their_place(tool):
    rows = [
        {"start": 1, "end": 5},
        {"start": None, "end": 5},
        {"start": 9, "end": 5},
        {"start": "soon", "end": 2**63 - 1},
    ]
    summary = tool.analyze("summary", database(tool, "t.sqlite", C_KERNEL=rows))
    assert (summary.totals["kernel_ns"], summary.warnings["bad-row"]["count"]) == (4, 3)
    assert summary.warnings["bad-row"]["message"].startswith("row 2 of CUPTI_ACTIVITY_KIND_KERNEL")


def test_a_compressed_or_piped_database(tool):
    content = (tool.folder / nsys(tool)).read_bytes()
    assert tool.summary(gzip.compress(content)).totals["kernel_ns"] == 70
    assert tool.json("summary", "-", "--json", stdin=content)["tables"]["totals"][0]["kernel_ns"] == 70


def test_nothing_is_written_beside_an_input(tool):
    path = (tool.folder / nsys(tool)).rename(tool.folder / "odd ?#% name.db")
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    before = path.read_bytes()
    assert tool.analyze("summary", path.name).totals["kernels"] == 2
    assert (os.listdir(tool.folder), path.read_bytes()) == ([path.name], before)


def test_databases_that_cannot_be_read(tool):
    content = (tool.folder / nsys(tool)).read_bytes()
    assert "corrupt" in tool.run("summary", tool.write("cut.sqlite", content[:5000]), status=1).stderr
    assert (
        "corrupt"
        in tool.run(
            "summary", tool.write("bad.sqlite", content[:4096] + b"\xff" * (len(content) - 4096)), status=1
        ).stderr
    )
    assert "no table of Nsight" in tool.run("summary", database(tool, "shop.db", orders=[{"id": 1}]), status=1).stderr
    assert "nsys export --type sqlite" in tool.run("summary", tool.write("r.nsys-rep", b"\x01binary"), status=1).stderr
    with closing(sqlite3.connect(tool.folder / "t.sqlite")) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert "t.sqlite: the database is locked" in tool.run("summary", "t.sqlite", status=1).stderr


def test_a_row_that_lies_past_its_page_is_corrupt(tool):
    content = bytearray((tool.folder / nsys(tool)).read_bytes())
    content[4096 + 8] += 4096 >> 8  # where the second page's first row starts
    assert "corrupt" in tool.run("summary", tool.write("long.sqlite", bytes(content)), status=1).stderr


def test_a_database_whose_writer_was_stopped(tool):
    with closing(sqlite3.connect(tool.folder / nsys(tool))) as writer:
        writer.executescript("PRAGMA cache_size = 1; BEGIN; CREATE TABLE filler AS SELECT zeroblob(1000000)")
        for suffix in "", "-journal":
            tool.write(f"left.sqlite{suffix}", (tool.folder / f"t.sqlite{suffix}").read_bytes())
    assert "stopped while it wrote" in tool.run("summary", "left.sqlite", status=1).stderr


def test_tables_that_only_share_a_name_are_foreign(tool):
    for tables in {"records": [{"title": 1}], "functions": [{"body": 1}]}, {"StringTable": [{"key": 1}]}:
        assert "not a trace" in tool.run("summary", database(tool, "other.db", **tables), status=1).stderr


def test_a_cut_last_page_is_an_error(tool):
    content = (tool.folder / database(tool, "t.db", C_KERNEL=[{"start": 1, "end": 2}] * 50)).read_bytes()[:-60]
    for cut in content, gzip.compress(content):
        assert "cut short" in tool.run("summary", tool.write("cut", cut), status=1).stderr


def test_a_link_finds_the_write_ahead_log(tool):
    with closing(sqlite3.connect(tool.folder / database(tool, "t.db", C_KERNEL=[{"start": 1, "end": 2}]))) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (3, 4)")
        os.symlink("t.db", tool.folder / "link.db")
        assert tool.analyze("summary", "link.db").totals["kernels"] == 2


def test_a_kernel_belongs_only_to_ranges_around_its_call(tool):
    ranges = [
        {"start": 1, "end": 3, "eventType": 60, "text": "load"},
        {"start": 2, "end": 9, "eventType": 60, "text": "serve"},
    ]
    calls, work = [{"start": 5, "end": 6, "correlationId": 1}], [{"start": 7, "end": 8, "correlationId": 1}]
    result = tool.analyze(
        "tree", database(tool, "t.db", NVTX_EVENTS=ranges, C_RUNTIME=calls, C_KERNEL=work), "--show-all"
    )
    assert [row[1:] for row in result.rows("nodes", "depth", "name", "device_ns") if not row[0]] == [
        ("serve", 1),
        ("load", 0),
    ]


def test_efficiency_gets_the_grids_of_an_export(tool):
    kernel = {"deviceId": 0, "streamId": 7, "mangledName": 1, "gridX": 4, "gridY": 2, "gridZ": 1}
    kernels = [{**kernel, "start": start, "end": start + 50_000} for start in (0, 60_000)]
    path = database(tool, "t.sqlite", StringIds=strings("k"), C_KERNEL=kernels)
    result = tool.analyze("analyze", "efficiency", path, "--peaks", "H100")
    assert result.rows("small_grids", "blocks", "calls") == [(8, 2)]
