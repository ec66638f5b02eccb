"""JAX, rocprofv3, ONNX Runtime, rpd and Proton, and the rarer things that PyTorch and Nsight write."""

import gzip
import json
import pickle
from collections import Counter

import pytest
from made_up import chrome, host, kernel, process_name, without
from made_up_databases import database, figures, global_id, strings
from made_up_producers import message, plane, rocpd, rocprof_json, rocprof_tables, xplane


def rows(tool, statement, path):
    return [tuple(row.values()) for row in tool.analyze("sql", statement, path).tables["rows"]]


def operators(tool, path):
    return dict(tool.analyze("analyze", "ops", path).rows("operators", "name", "self_device_ns"))


def plain(name, start, duration, pid, tid=1, **args):
    return without(host(name, start, duration, pid=pid, tid=tid, **args), "cat")


def thread_name(pid, tid, name):
    return {"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}}


def flow(number, start, end, **more):
    return [
        {"ph": phase, "id": number, "bp": "e", **dict(zip(("pid", "tid", "ts"), place)), **more}
        for phase, place in (("s", start), ("f", end))
    ]


def test_xplane(tool):
    summary = tool.analyze("summary", tool.write("t", xplane()), "--strict")
    assert summary.rows("devices", "device", "name", "compute_ns", "memory_ns") == [(1, "Made-up GPU", 390, 40)]
    assert summary.rows("steps", "step", "activities") == [(4, 2), (5, 2)]
    assert tool.analyze("tree", "t").rows("nodes", "name", "calls")[0] == ("(each step)", 2)
    assert operators(tool, "t") == {"dot.1": 300, "add.2": 70, "tanh.3": 20, "(no operator)": 40}
    statement = "SELECT start_ns, args ->> 'grid', args ->> 'shared memory', args ->> 'bytes' FROM device_work LIMIT 2"
    assert rows(tool, statement, "t") == [(700, "[2,1,1]", 64, None), (1100, None, None, 4096)]
    for copy in "copy.json", "copy.pftrace":
        tool.run("convert", "t", "-o", copy)
        assert (figures(tool, copy), operators(tool, copy)) == (figures(tool, "t"), operators(tool, "t"))


def test_a_tpu_has_operations_for_streams(tool):
    work = [("while.3", 0, 90, {}), ("fusion.1", 10, 20, {}), ("all-reduce.2", 40, 30, {})]
    summary = tool.summary(plane("/device:TPU:0", {"XLA Ops": work, "Steps": [("0", 0, 90, {})]}))
    assert summary.rows("devices", "compute_ns", "communication_ns") == [(20, 30)]


def test_an_idle_tpu_is_not_sent_to_another_makers_profiler(tool):
    work = [("fusion.1", start * 10**6, 10**6, {}) for start in (0, 1, 9)]
    summary = tool.summary(plane("/device:TPU:0", {"XLA Ops": work}))
    assert summary.findings["unexplained-idle"]["advice"].startswith("See in `warpsight view`")


def test_xla_tells_copies_and_collectives_from_compute(tool):
    work = [
        ("copy-done.2", 0, 7, {}),
        ("psum.7", 10, 30, {"hlo_category": "all-reduce"}),
        ("scan.1", 40, 90, {"hlo_category": "while"}),
        ("copy_fusion", 50, 20, {"hlo_category": "loop fusion"}),
    ]
    of_rocm = plane("/device:GPU:1", {"Stream #8(MemcpyOther)": [("CopyDeviceToDevice", 0, 5, {})]})
    summary = tool.summary(plane("/device:TPU:0", {"XLA Ops": work}) + of_rocm)
    assert summary.rows("devices", "compute_ns", "communication_ns", "memory_ns") == [(20, 30, 7), (0, 0, 5)]


def test_xla_copies_say_their_link_memory_and_size(tool):
    def copy(start, source):
        return "MemcpyH2D", start, 5, {"memcpy_details": f"kind_src:{source} kind_dst:device size:64 dest:0 async:1"}

    fill = "Memset 3", 30, 5, {"Memset_details": "kind:device num_bytes:512 async:1"}
    work = [copy(0, "pageable"), copy(10, "pinned"), ("MemcpyP2P", 20, 5, {}), fill]
    tool.write("t", plane("/device:GPU:0", {"Stream #1(MemcpyH2D,Memset)": work}))
    assert rows(tool, "SELECT name, args ->> 'bytes' FROM device_work", "t") == [
        ("Memcpy HtoD (Pageable -> Device)", 64),
        ("Memcpy HtoD (Pinned -> Device)", 64),
        ("Memcpy PtoP", None),
        ("Memset 3", 512),
    ]


def test_only_work_counts_on_the_lines_of_cupti(tool):
    lines = {
        "Stream #0(MemoryResidency)": [("Memory device", 0, 9000, {})],
        "Stream #268435457(UnifiedMemory)": [("UM_BYTES_TRANSFER_HTOD", 0, 7, {}), ("UM_GPU_PAGE_FAULT", 10, 50, {})],
        "CUPTI overhead": [("BUFFER_FLUSH", 100, 400, {}), ("gemm", 600, 30, {"correlation_id": 1})],
    }
    assert tool.summary(plane("/device:GPU:0", lines)).rows("devices", "compute_ns", "memory_ns") == [(30, 7)]


def test_xla_values_that_mean_nothing(tool):
    details = "regs:3000000000 static_shared:32000 dynamic_shared:0 grid:2,1,1 block:64,1,1"
    device = plane("/device:GPU:0", {"Stream #1": [("k", 5, 3, {"kernel_details": details})]})
    tool.write("t", device + plane("/host:CPU", {"main": [("NVTX:forward", 0, 9, {"correlation_id": 0})]}))
    statement = "SELECT args ->> 'grid', args ->> 'registers per thread', args ->> 'shared memory' FROM device_work"
    assert rows(tool, statement, "t") == [("[2,1,1]", None, None)]
    assert rows(tool, "SELECT category FROM slices WHERE name = 'NVTX:forward'", "t") == [("user_annotation",)]
    marked = {"ph": "X", "name": "NVTX:forward", "pid": 1, "tid": 1, "ts": 0, "dur": 9, "args": {"correlation_id": "0"}}
    tool.write("t.json", chrome([process_name(1, "/host:CPU"), marked]))
    assert rows(tool, "SELECT kind FROM slices", "t.json") == [("range",)]


def test_what_xla_dropped_is_a_loss_in_copies_too(tool):
    warning = "Collected 8 device events. 30 events dropped because of one; 4 events dropped because of another."
    tool.write("t", plane("/device:TPU:0", {"XLA Ops": [("k", 0, 3, {})]}, dropped_traces=6) + message((3, warning)))
    for copy in "t.json", "t.pftrace", "t.sqlite":
        tool.run("convert", "t", "-o", copy)
    for path in "t", "t.json", "t.pftrace", "t.sqlite":
        assert tool.analyze("summary", path).warnings["dropped-records"]["count"] == 40


@pytest.mark.parametrize("binary", [xplane(), gzip.compress(b"[]")], ids=["xplane", "gzip"])
def test_a_binary_file_that_was_saved_as_text(tool, binary):
    path = tool.write("t", binary.decode(errors="replace").encode())
    assert "saved as UTF-8 text" in tool.run("summary", path, status=1).stderr


def test_a_cut_xplane_gives_every_whole_event(tool):
    whole = plane("/device:GPU:0", {"Stream #1": [("k", 10 * index, 3, {}) for index in range(1, 13)]})
    ends = [whole.index(message((2, 10_000 * index), (3, 3000))) + 7 for index in range(2, 13)]
    for count, end in list(enumerate(ends, 2))[::3]:
        for length, wanted in (end - 1, count - 1), (end, count):
            summary = tool.summary(whole[:length])
            assert (summary.totals["kernels"], set(summary.warnings)) == (wanted, {"truncated", "no-name"})
            assert "byte " in summary.warnings["truncated"]["message"]
    endless = whole + b"\n\xff\xff\xff\xff\xff\xff\xff\x7f"
    assert tool.summary(endless).totals["kernels"] == 12


def test_jax_json(tool):
    events = [
        process_name(1, "/device:GPU:3"),
        process_name(9, "/host:CPU"),
        thread_name(1, 1, "Stream #1(Compute)"),
        thread_name(1, 2, "XLA Ops"),
        plain("train", 0, 50, 9, step_num="7"),
        plain("cuLaunchKernel", 1, 2, 9, correlation_id="5"),
        plain("gemm", 5, 30, 1, correlation_id="5", hlo_op="dot.1"),
        plain("dot.1", 5, 30, 1, 2),
    ]
    summary = tool.summary(chrome(events), "--strict")
    assert summary.rows("devices", "device", "busy_ns") == [(3, 30_000)]
    assert (summary.totals["kernels"], summary.rows("steps", "step", "activities")) == (1, [(7, 1)])
    for copy in "copy.json", "copy.pftrace", "copy.sqlite":
        tool.run("convert", "trace", "-o", copy, "--step", 7)
        assert tool.analyze("analyze", "ops", copy).rows("operators", "name", "calls", "self_device_ns") == [
            ("dot.1", 1, 30_000)
        ]


@pytest.mark.parametrize("form", ["json", "sorted", "csv", "rocpd"])
def test_rocprof(tool, form):
    if form == "csv":
        for name, text in rocprof_tables("out/node/50_").items():
            tool.write(name, text)
    path = {
        "json": lambda: tool.write("t", rocprof_json()),
        "sorted": lambda: tool.write("t", rocprof_json(sort_keys=True, indent=1)),
        "csv": lambda: "out",
        "rocpd": lambda: rocpd(tool, "t"),
    }[form]()
    summary = tool.analyze("summary", path, "--strict")
    assert summary.rows("devices", "device", "name", "compute_ns", "memory_ns") == [(1, "Agent 2", 700, 400)]
    assert summary.rows("trace", "instants", "slices") == [(1, 5)]
    statement = "SELECT d.name, stream, operator, s.name AS caller, d.args ->> 'grid' FROM device_work d JOIN slices s ON s.id = launch"
    assert rows(tool, statement, path) == [
        ("scale(float*)", 4, "forward", "hipLaunchKernel", "[10,2,1]"),
        ("Memcpy DtoH", "copies", None, "hipMemcpy", None),
    ]
    pools = tool.analyze("analyze", "allocations", path).rows("pools", "device", "peak_net_bytes", "final_net_bytes")
    assert pools == [(1, 512, 0)]
    assert ("Not read: scratch_memory (1)" in summary.notes) == (form in ("json", "sorted"))
    tool.run("convert", path, "-o", "copy.json")
    assert figures(tool, "copy.json") == figures(tool, path)


def test_rocprof_tables_that_were_compressed(tool):
    for name, text in rocprof_tables("out/50_").items():
        tool.write(f"{name}.gz", gzip.compress(text.encode()))
    summary = tool.analyze("summary", "out", "--strict")
    assert summary.rows("devices", "device", "name", "compute_ns", "memory_ns") == [(1, "Agent 2", 700, 400)]


def test_the_tables_that_rocpd_makes_of_two_processes(tool):
    times = "Correlation_Id,Start_Timestamp,End_Timestamp"
    tables = {
        "agent_info": [
            "Guid,Logical_Node_Id,Agent_Type," + "Cap," * 70 + "Product_Name",
            *(f"{guid},{node},GPU,{'0,' * 70}Made-up {node}" for guid in "ab" for node in (4, 5)),
        ],
        "regions_trace": [
            f"Guid,Domain,Function,Process_Id,Thread_Id,{times}",
            "a,HIP_RUNTIME_API_EXT,hipLaunchKernel,10,10,1,100,110",
            "b,HIP_RUNTIME_API_EXT,hipGraphLaunch,20,20,1,100,110",
        ],
        "kernel_trace": [f"Guid,Agent_Id,Kernel_Name,{times}", "a,Agent 4,one,1,200,300", "b,Agent 5,two,1,200,300"],
        "graph_launch_trace": [f"Guid,Kind,Agent_Id,Thread_Id,{times}", "b,Graph Launch,Agent 5,20,1,100,110"],
    }
    for name, lines in tables.items():
        tool.write(f"run/out_{name}.csv", "\n".join(lines))
    summary = tool.analyze("summary", "run", "--strict")
    assert summary.rows("devices", "device", "name") == [(0, "Made-up 4"), (1, "Made-up 5")]
    statement = (
        "SELECT d.name, s.name AS caller, pid FROM device_work d "
        "JOIN slices s ON s.id = launch JOIN tracks t ON t.id = s.track"
    )
    assert rows(tool, statement, "run") == [("one", "hipLaunchKernel", "10"), ("two", "hipGraphLaunch", "20")]


def test_a_small_grid_of_rocprof_counts_workgroups(tool):
    trace = tool.write("t", rocprof_json().replace(": 2000,", ": 20000,").replace(": 2700,", ": 70000,"))
    assert tool.analyze("analyze", "efficiency", trace, "--peaks", "MI300X").column("small_grids", "blocks") == [20]


def test_damaged_rocprof(tool):
    whole = rocprof_json()
    cut = tool.summary(whole[: whole.index('"hip_api"') + 40])
    assert (cut.totals["kernel_ns"], cut.records, list(cut.warnings)) == (700, 1, ["truncated"])
    compact = rocprof_json(separators=(",", ":"))
    holed = tool.summary(compact.replace('"start_timestamp":1200', "\0" * 9))
    assert (holed.records, holed.totals["activities"], list(holed.warnings)) == (7, 2, ["unreadable-text"])
    table = rocprof_tables("")["kernel_trace.csv"]
    torn = tool.summary(table + table.splitlines()[1][:70])
    assert torn.records == 1
    assert torn.warnings["bad-row"]["message"].startswith("line 3")
    totals = ["Total", *(cell if cell.isdigit() else "" for cell in table.splitlines()[1].split(",")[1:])]
    summed = tool.summary(table + ",".join(totals) + "\n")
    assert (summed.totals["kernel_ns"], list(summed.warnings)) == (700, ["bad-row"])
    assert "later schema" in tool.run("summary", rocpd(tool, "t", timestamp=[{"id": 1}]), status=1).stderr


def test_onnx_runtime(tool):
    events = [
        host("first_fence_before", 9, 0, "Node", op_name="Conv"),
        host("first_kernel_time", 10, 30, "Node", op_name="Conv"),
        host("tile", 60, 200, "Kernel", -1, -1, op_name="Conv", stream="13"),
        host("copy_kernel_time", 50, 5, "Node", op_name="MemcpyToHost"),
        host("MemcpyDeviceToHost", 100, 40, "Kernel", -1, -1, op_name="MemcpyToHost", stream="14"),
    ]
    summary = tool.summary(json.dumps(events), "--strict")
    assert summary.rows("devices", "device", "name", "activities") == [(0, None, 2)]
    assert summary.totals["kernels"] == 1
    tool.run("convert", "trace", "-o", "copy.pftrace")
    assert operators(tool, "trace") == operators(tool, "copy.pftrace") == {"Conv": 200_000, "MemcpyToHost": 40_000}


def test_the_launches_of_rpd(tool):
    events = [
        process_name("2", "GPU2"),
        plain("forward", 0, 50, "77", desc="forward"),
        plain("hipLaunchKernel", 10, 9, "77"),
        plain("hipExtLaunchKernel", 20, 1, "77"),
        plain("long", 30, 5, "2"),
        plain("short", 40, 2, "2"),
        *flow(1, ("77", 1, 17), ("2", 1, 30), cat="api_op", name="api_op"),
        *flow(2, ("77", 1, 19), ("2", 1, 40), cat="api_op", name="api_op"),
    ]
    statement = "SELECT operator, s.name FROM device_work JOIN slices s ON s.id = launch"
    wanted = [("forward", "hipLaunchKernel"), ("forward", "hipExtLaunchKernel")]
    assert rows(tool, statement, tool.write("t", chrome(events))) == wanted


def test_the_launches_of_proton(tool):
    events = [
        host("attention", 0, 9, "scope", 0, 1, call_stack=["ROOT", "attention"]),
        host("softmax", 5, 20, "kernel", 0, 107, call_stack=["ROOT", "attention", "softmax"]),
        *flow(3, (0, 1, 0), (0, 107, 5), cat="flow", name="launch->kernel"),
    ]
    assert operators(tool, tool.write("t", chrome(events))) == {"attention": 20_000}


def test_the_categories_of_pytorch(tool):
    kinds = {
        "api_call": "xpu_driver privateuse1_runtime privateuse1_driver glow_runtime hpu_op",
        "profiler": "cuda_profiler_range xpu_scope_profiler mtia_counters mtia_insight external_correlation",
        "device_note": "cuda_event xpu_sync",
        "range": "collective_comm",
    }
    events = [host(name, 0, 1, name) for names in kinds.values() for name in names.split()]
    events.append(kernel("ring", 0, 4, "collective_comm"))
    tool.write("t", chrome(events))
    found = dict(rows(tool, "SELECT name, replace(replace(kind, '-', '_'), ' ', '_') FROM slices", "t"))
    assert found == {"ring": "activity", **{name: kind for kind, names in kinds.items() for name in names.split()}}
    assert tool.analyze("summary", "t").column("devices", "communication_ns") == [4000]


def memory(size, **more):
    return host("[memory]", 5, 9000, "cpu_instant_event", Bytes=size, Addr=64, **more)


def test_memory_events_with_a_duration_are_instants(tool):
    summary = tool.summary(chrome([host("aten::add", 0, 10), memory(8), memory(-8)]))
    assert summary.rows("trace", "span_ns", "slices", "memory_events") == [(10_000, 1, 2)]


@pytest.mark.parametrize(("call", "device"), [("hipLaunchKernel", 0), ("cudaLaunchKernel", 2)])
def test_rocm_numbers_a_gpu_as_its_memory_does(tool, call, device):
    events = [
        host(call, 0, 1, "cuda_runtime"),
        kernel("k", 2, 1, device=2),
        memory(8, **{"Device Type": 6, "Device Id": 0}),
    ]
    assert tool.summary(chrome(events)).column("devices", "device") == [device]


def test_pinned_memory_in_a_snapshot(tool):
    history = [{"action": "alloc", "addr": 64, "size": 100, "time_us": 5}]
    block = {"size": 100, "address": 64, "state": "active_allocated"}
    snapshot = {"segments": [], "host_traces": history, "host_segments": [{"total_size": 128, "blocks": [block]}]}
    pools = tool.analyze("analyze", "allocations", tool.write("t", pickle.dumps(snapshot)))
    assert pools.rows("pools", "kind", "allocs", "peak_bytes") == [("pinned", 1, 100)]


@pytest.mark.parametrize("inputs", [1, 2])
def test_a_copy_has_no_slice_without_a_duration(tool, inputs):
    tool.write("t", chrome([kernel("a", 5, -4), without(kernel("b", 6, 0), "dur")]))
    assert "ends before it starts" in tool.run("convert", *["t"] * inputs, "-o", "copy.json").stderr
    assert {event["dur"] for event in json.loads(tool.read("copy.json"))["traceEvents"] if event["ph"] == "X"} == {0}
    tool.run("lint", "copy.json", "--strict")


def test_nsight_tables_and_gpus(tool):
    work = [{"start": 1, "end": 1 + pid, "deviceId": 0, "globalPid": global_id(pid)} for pid in (10, 20)]
    path = database(
        tool,
        "t",
        C_KERNEL_V2=work,
        TARGET_INFO_CUDA_DEVICE=[{"pid": 10, "cudaId": 0, "gpuId": 4}, {"pid": 20, "cudaId": 0, "gpuId": 5}],
        META_DATA_EXPORT=[{"name": "EXPORT_PRODUCT_VERSION", "value": "2025.1"}],
        OSRT_API=[{"start": 1, "end": 2, "eventClass": kind} for kind in (27, 31, 32)],
        MPI_P2P_EVENTS=[{"start": 1}] * 3,
        CUDNN_EVENTS=[],
    )
    summary = tool.analyze("summary", path)
    assert (summary.rows("devices", "device", "busy_ns"), summary.records) == ([(4, 10), (5, 20)], 3)
    assert "Exported by Nsight Systems 2025.1. Not read: MPI_P2P_EVENTS (3)." in summary.notes


def test_nsight_domains_and_the_raw_clock(tool):
    raw = 10**12
    ranges = [(1, None, 75, "alpha", 1), (10, 20, 59, "work", 0), (30, 50, 59, "work", 1), (60, 90, 59, "own", 1)]
    ranges += [(raw + 5, raw + 80, 59, "left open", 0), (7, raw + 900, 60, "started", 0)]
    events = [
        dict(zip(("start", "end", "eventType", "text", "domainId"), each), globalTid=global_id(1, 1)) for each in ranges
    ]
    path = database(
        tool, "t", NVTX_EVENTS=events, StringIds=strings(), ANALYSIS_DETAILS=[{"startTime": raw, "stopTime": raw + 900}]
    )
    wanted = [("work", 10), ("alpha:work", 20), ("own", 30), ("left open", 85), ("started", 83)]
    assert rows(tool, "SELECT name, duration_ns FROM slices", path) == wanted
    assert tool.analyze("summary", path).warnings["unclosed-begin"]["count"] == 2


def test_real_dispatches_equal_the_raw_records(tool, corpus):
    path = corpus / "producers/rocprofv3.json.gz"
    (process,) = json.loads(gzip.decompress(path.read_bytes()))["rocprofiler-sdk-tool"]
    names = {symbol["kernel_id"]: symbol["formatted_kernel_name"] for symbol in process["kernel_symbols"]}
    wanted = Counter()
    for each in process["buffer_records"]["kernel_dispatch"]:
        wanted[names[each["dispatch_info"]["kernel_id"]].removesuffix(".kd")] += (
            each["end_timestamp"] - each["start_timestamp"]
        )
    assert dict(rows(tool, "SELECT name, sum(duration_ns) FROM device_work GROUP BY 1", path)) == wanted
    assert not tool.analyze("summary", path).warnings


def test_the_two_real_files_of_one_jax_run_agree(tool, corpus):
    statement = "SELECT kind, start_ns, duration_ns FROM slices WHERE kind IN ('step', 'operator') ORDER BY 2"
    binary, text = (
        rows(tool, statement, corpus / f"producers/jax_cpu.{form}") for form in ("xplane.pb", "trace.json.gz")
    )
    assert len(binary) > 20
    assert binary == text
