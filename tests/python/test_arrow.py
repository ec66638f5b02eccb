import os
import subprocess
import sys
import threading

import duckdb
import polars
import pyarrow
import pyarrow.compute
import pyarrow.parquet
import pytest
import warpsight
from command import KERNEL, TRAINING
from made_up import chrome, header, host, kernel, kernels, ndjson, process_name, step

EPOCH_US = 1_700_000_000_000_001


def rows(stream, *columns):
    table = pyarrow.table(stream)
    table.validate(full=True)
    return [tuple(row.values()) for row in table.select(columns).to_pylist()]


@pytest.mark.parametrize(
    "make",
    [
        lambda: warpsight.open(TRAINING).summary().tables["kernels"],
        lambda: warpsight.open(TRAINING).events(),
        lambda: warpsight.open(KERNEL).records(),
    ],
    ids=["table", "events", "records"],
)
def test_every_library_sees_the_same(make, tmp_path):
    offered = make()
    table = pyarrow.table(offered)
    table.validate(full=True)
    wanted = table.to_pylist()
    assert len(wanted) > 3
    assert polars.DataFrame(offered).to_dicts() == wanted
    assert duckdb.sql("SELECT * FROM offered").fetchall() == [tuple(row.values()) for row in wanted]
    assert pyarrow.Table.from_pandas(offered.to_pandas()).to_pylist() == wanted
    offered.to_parquet(tmp_path / "t.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "t.parquet").to_pylist() == wanted


def test_slices(write):
    events = [
        process_name(1, "trainer"),
        host("aten::mm", EPOCH_US, 10),
        host("cudaLaunchKernel", EPOCH_US + 2, 3, cat="cuda_runtime", correlation=2**62 + 1),
        kernel("gemm é\0", EPOCH_US + 6, 7, device=2, correlation=2**62 + 1),
        kernel("ncclKernel", EPOCH_US + 20, 1, device=2),
    ]
    stream = warpsight.open(write("t.json", chrome(events))).events()
    start = EPOCH_US * 1000
    assert rows(stream, "id", "name", "kind", "start_ns", "duration_ns", "self_ns", "parent", "device", "launch") == [
        (0, "aten::mm", "operator", start, 10_000, 7000, None, None, None),
        (1, "cudaLaunchKernel", "api_call", start + 2000, 3000, 3000, 0, None, None),
        (2, "gemm é\0", "compute", start + 6000, 7000, 7000, None, 2, 1),
        (3, "ncclKernel", "communication", start + 20_000, 1000, 1000, None, 2, None),
    ]
    assert rows(stream, "category", "correlation", "pid", "tid", "process", "thread")[1:3] == [
        ("cuda_runtime", 2**62 + 1, "1", "1", "trainer", None),
        ("kernel", 2**62 + 1, "2", "7", None, None),
    ]
    assert stream.to_pandas()["correlation"][1] == 2**62 + 1


def test_the_other_events(write):
    place = {"pid": 1, "tid": 2, "cat": "c"}
    memory = {"Device Type": 1, "Device Id": 3, "Addr": 4096, "Total Allocated": 512, "Total Reserved": 2048}
    events = [
        {"ph": "i", "name": "mark", "ts": 1, **place},
        {"ph": "C", "name": "load", "ts": 2, "args": {"gpu": 0.5}, **place},
        {"ph": "b", "name": "wait", "ts": 3, "id": 1, **place},
        {"ph": "e", "name": "wait", "ts": 4, "id": 1, **place},
        {"ph": "s", "name": "link", "ts": 5, "id": 9, **place},
        {"ph": "f", "name": "link", "ts": 6, "id": 9, **place},
        {"ph": "i", "name": "[memory]", "ts": 7, "args": {"Bytes": 512, **memory}, **place},
    ]
    trace = warpsight.open(write("t.json", chrome(events)))
    assert rows(trace.events("instants"), "name", "category", "time_ns", "tid")[0] == ("mark", "c", 1000, "2")
    assert rows(trace.events("counters"), "name", "series", "time_ns", "value", "pid") == [
        ("load", "gpu", 2000, 0.5, "1")
    ]
    assert rows(trace.events("async_spans"), "name", "start_ns", "end_ns") == [("wait", 3000, 4000)]
    assert rows(trace.events("flows"), "flow", "role", "time_ns") == [(9, "start", 5000), (9, "end", 6000)]
    columns = "action", "time_ns", "bytes", "address", "device", "allocated_bytes", "reserved_bytes"
    assert rows(trace.events("allocations"), *columns) == [("alloc", 7000, 512, 4096, 3, 512, 2048)]
    assert rows(trace.events(), "name") == []


@pytest.mark.filterwarnings("ignore::warpsight.DamageWarning")
@pytest.mark.parametrize("folder", ["chrome", "nsys", "nvprof", "snapshot", "ascend", "torchtracer"])
def test_real_events_add_up_to_the_summary(corpus, folder):
    checked = 0
    for path in (corpus / folder).iterdir():
        try:
            trace = warpsight.open(path)
            totals = trace.summary().tables["totals"][0]
        except (warpsight.TraceError, IsADirectoryError):
            continue
        slices = pyarrow.table(trace.events())
        work = slices.filter(slices["device"].is_valid())["duration_ns"]
        assert (len(work), pyarrow.compute.sum(work).as_py() or 0) == (totals["activities"], totals["activity_ns"]), (
            path
        )
        for kind in "slices", "instants", "counters", "async_spans", "flows", "allocations":
            pyarrow.table(trace.events(kind)).validate(full=True)
        checked += 1
    assert checked


def test_nulls_and_text_cross_batches(write):
    count = 70_000
    events = [(kernel if index % 3 else host)(f"n{index}", index, 1) for index in range(count)]
    table = warpsight.open(write("t.json", chrome(events))).events().to_arrow()
    assert table["id"].num_chunks > 1
    assert table["name"].to_pylist() == [f"n{index}" for index in range(count)]
    assert table["device"].to_pylist() == [0 if index % 3 else None for index in range(count)]


def test_records(write):
    program = ["LDG.E R1, [R2]", "MOV R1, R2", "EXIT"]
    records = [
        header(program, blocks=2),
        step(3, 0, mask=0b101, kind="mem_addr_trace", addrs=[2**63 + lane for lane in range(32)]),
        step(3, 0, mask=0b101, kind="mem_value_trace"),
        step(0, 1, mask=0b10, kind="reg_trace", regs_indices=[2], uregs=[7]),
        step(0, 2, mask=None),
    ]
    stream = warpsight.open(write("k.ndjson", ndjson(records))).records()
    assert rows(stream, "kernel", "launch", "cta_x", "warp", "pc", "opcode", "kind", "active_mask", "is_execution") == [
        ("add(float*)", 0, 1, 3, 0, "LDG.E", "addresses", 5, True),
        ("add(float*)", 0, 1, 3, 0, "LDG.E", "values", 5, False),
        ("add(float*)", 0, 0, 0, 16, "MOV", "registers", 2, True),
        ("add(float*)", 0, 0, 0, 32, "EXIT", "opcode", None, True),
    ]
    rest = [None] * 29
    assert rows(stream, "addresses", "values", "registers", "uniform_registers") == [
        ([2**63, None, 2**63 + 2, *rest], None, None, None),
        ([64, None, 64, *rest], [[0, None, 2, *rest]], None, None),
        (None, None, [[None, 1, None, *rest]], [7]),
        (None, None, None, None),
    ]


def test_records_add_up_to_the_summary():
    trace = warpsight.open(KERNEL)
    records, tables = trace.records(), trace.summary().tables  # noqa: F841 - DuckDB finds it by name
    counts = duckdb.sql("SELECT opcode, count(*) FROM records WHERE is_execution GROUP BY opcode").fetchall()
    assert dict(counts) == dict(zip(tables["opcodes"]["opcode"], tables["opcodes"]["count"], strict=True))


def test_a_stream_warns_of_damage(write):
    stream = warpsight.open(write("k.ndjson", ndjson([header(["NOP"]), step(0, 0), step(1, 0)])[:-9])).records()
    with pytest.warns(warpsight.DamageWarning, match="k.ndjson: line 3"):
        assert len(pyarrow.table(stream)) == 1
    assert [damage.code for damage in stream.warnings] == ["truncated"]
    # Here, warnings are errors.
    with pytest.raises(ValueError, match="line 3"):
        pyarrow.table(stream)


def test_a_stream_that_is_left_early_still_warns(write):
    reader = warpsight.open(write("cut.json", chrome(kernels(3))[:-30])).events().batches()
    assert len(reader.read_next_batch()) == 2
    with pytest.warns(warpsight.DamageWarning, match="cut.json"):
        reader.close()


def test_wrong_requests():
    with pytest.raises(ValueError, match="use records"):
        warpsight.open(KERNEL).events()
    with pytest.raises(ValueError, match="use events"):
        warpsight.open(TRAINING).records()
    with pytest.raises(ValueError, match="no 'kernels'; it has slices"):
        warpsight.open(TRAINING).events("kernels").to_arrow()


def test_a_pipe_streams_once(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[KERNEL.read_bytes()]).start()
    stream = warpsight.open(tmp_path / "pipe").records()
    assert stream.to_arrow() == warpsight.open(KERNEL).records().to_arrow()
    with pytest.raises(ValueError, match="pipe has been read"):
        stream.to_arrow()


def test_a_failed_export_leaves_the_old_file(write, tmp_path):
    deep = '{"warp":' + "[" * 600 + "]" * 600 + "}\n"
    source, old = write("k.ndjson", ndjson([header(["NOP"]), step(0, 0)]) + deep), write("k.parquet", "old")
    with pytest.raises(ValueError, match="k.ndjson: line 3.*512"):
        warpsight.open(source).records().to_parquet(old)
    with pytest.raises(ValueError, match="this is an input"):
        warpsight.open(source).records().to_parquet(source)
    assert old.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [source, old]


def test_parquet_takes_no_more_memory_for_a_longer_trace(tmp_path):
    script = """
import re, sys, warpsight
warpsight.open("-").records().to_parquet(sys.argv[1])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    thousand = ndjson([step(0, 0, kind="reg_trace", regs=[[0] * 32] * 8)]).encode() * 1000

    def peak_megabytes(thousands):
        command = [sys.executable, "-c", script, tmp_path / "k.parquet"]
        done = subprocess.run(command, input=thousand * thousands, stdout=subprocess.PIPE, check=True)
        assert pyarrow.parquet.read_metadata(tmp_path / "k.parquet").num_rows == 1000 * thousands
        return int(done.stdout) / 1024

    # The records that are added would take 150 MB.
    assert peak_megabytes(200) < peak_megabytes(50) + 40
