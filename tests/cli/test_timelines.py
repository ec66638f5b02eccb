"""The figures of `summary`, and each producer's way of writing a timeline."""

import csv
import json
import random

import pytest
from jobs import launched
from made_up import chrome, host, kernel, process_name, without


def test_device_breakdown_matches_a_count_of_each_microsecond(tool):
    chance = random.Random(1)
    kinds = {
        "compute": ("gemm", "kernel"),
        "communication": ("ncclKernel", "kernel"),
        "memory": ("Memcpy", "gpu_memcpy"),
    }
    for _ in range(15):
        events, ticks = [], {kind: set() for kind in kinds}
        for stream in range(30):
            kind, start, length = chance.choice(list(kinds)), chance.randrange(300), chance.randrange(1, 30)
            events.append(kernel(kinds[kind][0], start, length, kinds[kind][1], stream=stream))
            ticks[kind] |= set(range(start, start + length))
        busy = set.union(*ticks.values())
        span = max(busy) + 1 - min(busy)
        wanted = {kind: len(ticks[kind]) for kind in kinds}
        wanted.update(
            span=span, busy=len(busy), idle=span - len(busy), overlap=len(ticks["compute"] & ticks["communication"])
        )
        (device,) = tool.summary(chrome(events)).tables["devices"]
        assert {name: device[f"{name}_ns"] / 1000 for name in wanted} == wanted
        parts = ("compute_ns", "exposed_communication_ns", "exposed_memory_ns", "idle_ns")
        assert sum(device[part] for part in parts) == device["span_ns"]


def test_devices_are_apart_and_named(tool):
    properties = [{"id": 0, "name": "Zero"}, {"id": 1, "name": "One"}]
    events = [kernel("b", 0, 5, device=1), kernel("a", 2, 1, device=0)]
    text = json.dumps({"traceEvents": events, "deviceProperties": properties, "distributedInfo": {"rank": 3}})
    summary = tool.summary(text)
    assert summary.rows("devices", "device", "name", "busy_ns") == [(0, "Zero", 1000), (1, "One", 5000)]
    assert summary.column("trace", "rank") == [3]


def test_epoch_times_keep_their_nanoseconds(tool):
    events = ",".join(
        f'{{"ph":"X","cat":"kernel","name":"k","ts":1800000000000000.{ns},"dur":0.24}}' for ns in (131, 372)
    )
    assert tool.summary(f"[{events}]").rows("devices", "span_ns", "idle_ns") == [(481, 1)]


def test_what_is_not_device_work(tool):
    others = [kernel("x", 0, 50, cat) for cat in ("gpu_user_annotation", "cuda_sync", "overhead", "Trace")]
    work = [kernel("k", 1, 2, "Kernel"), kernel("k", 4, 2, "gpu,kernel"), kernel("m", 7, 1, "Memset")]
    totals = tool.summary(chrome(others + work)).totals
    assert totals == {"kernels": 2, "kernel_ns": 4000, "activities": 3, "activity_ns": 5000}


def test_more_kernels_can_be_called_communication(tool):
    summary = tool.summary(chrome([kernel("my_AllToAll", 0, 4)]), "--communication", "alltoall")
    assert summary.rows("devices", "compute_ns", "communication_ns") == [(0, 4000)]


@pytest.mark.parametrize(("ranges", "calls"), [("user_annotation", "cuda_runtime"), ("Operator", "Runtime")])
def test_work_belongs_to_the_step_that_launched_it(tool, ranges, calls):
    events = [
        host("ProfilerStep#4", 0, 100, ranges),
        host("ProfilerStep#5", 100, 50, ranges),
        kernel("ProfilerStep#4", 120, 100, "gpu_user_annotation"),
        host("cudaGraphLaunch", 90, 20, calls, correlation=1),
        host("cuGraphLaunch", 101, 2, "cuda_driver", correlation=1),
        host("cudaLaunchKernel", 120, 2, calls, correlation=2),
        kernel("a", 120, 10, correlation=1),
        kernel("b", 125, 10, stream=8, correlation=1),
        kernel("c", 300, 7, correlation=2),
        kernel("orphan", 400, 1, correlation=3),
    ]
    summary = tool.summary(chrome(events))
    assert summary.rows("steps", "step", "duration_ns", "activities", "busy_ns") == [
        (4, 100_000, 2, 15_000),
        (5, 50_000, 1, 7000),
    ]
    assert "no launch in any step: 1" in summary.notes


def test_host_slices_count_recursion_once(tool):
    events = [host("f", 0, 100), host("f", 10, 50), host("g", 20, 10), host("g", 100, 5), host("f", 0, 1, tid="2")]
    assert tool.summary(chrome(events)).rows("host_slices", "name", "calls", "self_ns", "total_ns") == [
        ("f", 3, 91_000, 101_000),
        ("g", 2, 15_000, 15_000),
    ]


def test_self_times_of_slices_that_overlap_add_up_to_their_union(tool):
    summary = tool.summary(chrome([host("a", 0, 10), host("b", 5, 10), host("c", 12, 1)]))
    assert summary.rows("host_slices", "name", "self_ns") == [("b", 9000), ("a", 5000), ("c", 1000)]
    assert not summary.warnings


def test_call_depth_has_no_limit(tool):
    summary = tool.summary(chrome([host("f", level, 2 * (50_000 - level)) for level in range(50_000)]))
    assert summary.rows("host_slices", "self_ns", "total_ns") == [(100_000_000, 100_000_000)]


def mark(phase, time, name=None, tid=1, **more):
    return {"ph": phase, "ts": time, "pid": 1, "tid": tid, **({"name": name} if name else {}), **more}


def test_begins_and_ends_pair_up_even_out_of_order(tool):
    events = [
        mark("B", 0, "a"),
        mark("B", 2, "b", tid="1"),
        mark("E", 5),
        mark("E", 9),
        mark("E", 4, tid=2),
        mark("B", 3, "c", tid=2),
    ]
    summary = tool.summary(chrome(events))
    assert summary.rows("host_slices", "name", "total_ns") == [("a", 9000), ("b", 3000), ("c", 1000)]
    assert not summary.warnings


def test_every_phase_is_read(tool):
    events = [
        *(mark(phase, 1, "x", id=1, cat="c") for phase in "iIRnTpstfbeSFPNODVvc()"),
        mark("b", 2, "y", id2={"local": "0x1"}),
        mark("C", 1, "load", args={"a": 1, "b": "2.5"}),
        mark("i", 1, "[memory]", args={"Bytes": -512, "Addr": 4096, "Device Type": 1, "Device Id": 0}),
        {**host("x", 1, 1), "bind_id": "0xa", "flow_out": True},
    ]
    summary = tool.summary(chrome(events))
    counts = summary.rows(
        "trace", "instants", "flow_points", "async_spans", "counter_samples", "memory_events", "slices"
    )
    assert (summary.records, counts, summary.warnings) == (len(events), [(6, 4, 3, 2, 1, 1)], {})


def test_ids_of_any_width_and_zeros_are_legal(tool):
    ids = [2**64 + 1, 2**64 + 2, -1, "stream 7", "", 0]
    summary = tool.summary(chrome([host("f", 0, 0, pid=2**70, tid=tid, correlation=tid) for tid in ids]))
    assert (summary.column("trace", "tracks"), summary.warnings) == ([6], {})


def uncategorised(name, start, duration, pid, **args):
    return without(host(name, str(start), duration, pid=pid, **args), "cat")


def test_ascend(tool):
    events = [
        host("ProfilerStep#1", 0, 50),
        uncategorised("Node@launch", 1, 1, 900, connection_id=8),
        uncategorised("MatMul", 10, 5, 800, connection_id=8),
        uncategorised("hcom_allReduce_", 15, 3, 800),
        uncategorised("MEMCPY_ASYNC", 20, 1, 800),
        uncategorised("EVENT_WAIT", 21, 9, 800),
        uncategorised("Computing", 10, 5, 700),
        *(process_name(*named) for named in ((900, "CANN"), (800, "Ascend Hardware"), (700, "Overlap Analysis"))),
    ]
    summary = tool.summary(json.dumps(events))
    assert summary.rows("devices", "compute_ns", "communication_ns", "memory_ns", "busy_ns") == [
        (5000, 3000, 1000, 9000)
    ]
    assert summary.column("steps", "activities") == [1]
    assert "told by name" in summary.notes


def test_mtia(tool):
    work = [
        host(name, 10 * index, 2, "mtia_ccp_events", pid=17)
        for index, name in enumerate(["job", "dma_request", "event_wait", "event_record"])
    ]
    summary = tool.summary(chrome([process_name(17, "MTIA 17"), *work]))
    assert summary.rows("devices", "device", "compute_ns", "memory_ns", "activities") == [(17, 2000, 2000, 2)]


def test_rpd(tool):
    events = [
        {},
        process_name("2", "GPU2"),
        uncategorised("gemm", 5, "4", "2", desc="KernelExecution"),
        uncategorised("CopyHostToDevice", 1, "2", "2"),
        uncategorised("forward", 0, "50", "2", desc="UserMarker"),
        uncategorised("hipLaunchKernel", 0, "1", "77"),
    ]
    summary = tool.summary(chrome(events))
    assert summary.rows("devices", "device", "compute_ns", "memory_ns") == [(2, 4000, 2000)]
    assert (summary.records, summary.warnings) == (6, {})


def test_a_browsers_gpu_process_is_no_device(tool):
    assert tool.summary(chrome([process_name(2, "GPU"), uncategorised("Flush", 1, 1, 2)])).totals["activities"] == 0


def test_proton_writes_one_document_for_each_stream(tool):
    lines = [
        chrome([without(host("k", 0, 2.5, "kernel", tid=stream, call_stack=["ROOT"]), "pid")]) for stream in (7, 8)
    ]
    summary = tool.summary("\n".join(lines))
    assert (summary.totals["kernel_ns"], summary.column("trace", "producer"), summary.warnings) == (
        5000,
        ["Proton"],
        {},
    )


def test_clangs_totals_are_not_work(tool):
    events = [uncategorised("Frontend", 0, 9, 1), {**uncategorised("Total Frontend", 0, 9, 1), "tid": 2}]
    assert tool.summary(chrome(events, beginningOfTime=1700000000000000)).column("host_slices", "name") == ["Frontend"]


def test_a_marker_at_zero_is_legal_far_from_the_rest(tool):
    assert not tool.summary(chrome([host("start", 0, 0), kernel("k", 2_000_000, 30)])).warnings


def test_begins_out_of_order_nest_by_time(tool):
    summary = tool.summary(chrome([mark("B", 2, "inner"), mark("B", 1, "outer"), mark("E", 3), mark("E", 9)]))
    assert summary.rows("host_slices", "name", "total_ns") == [("outer", 8000), ("inner", 1000)]


def test_a_correlation_id_that_two_processes_use_links_nothing(tool):
    events = [kernel("k", 50, 5, device=pid, correlation=1) for pid in (0, 1)]
    for pid in (10, 11):
        events += [
            host("ProfilerStep#1", 0, 40, "user_annotation", pid),
            host("launch", pid, 1, "cuda_runtime", pid, correlation=1),
        ]
    assert tool.summary(chrome(events)).column("steps", "activities") == [None, None]


@pytest.mark.parametrize(
    ("name", "communicates"),
    [
        ("void vllm::cross_device_reduce_2stage<__half, 8>(vllm::RankData*)", True),
        ("void (anonymous namespace)::multimem_all_gather_kernel<16>(char*)", True),
        ("void deep_ep::internode_ll::combine<7168>(void*)", True),
        ("nvshmemi_proxy_rma_entrypoint", True),
        ("void flashinfer::trtllm_allreduce_fusion::allreduce_fusion_kernel_oneshot_lamport<1>()", True),
        ("void at::native::reduce_kernel<512, 1, ReduceOp<float>>()", False),
        ("void softmax_kernel<WarpAllReduce<float>>()", False),
        ("triton_poi_fused_add_all_reduce_0", False),
    ],
)
def test_collectives_of_other_libraries(tool, name, communicates):
    assert tool.summary(chrome([kernel(name, 0, 5)])).column("devices", "communication_ns") == [5000 * communicates]


def test_a_kernel_that_only_collective_operators_launch_communicates(tool):
    events = [host("c10d::allreduce_", 0, 20), *launched("ring", 1, 30, 5), *launched("scale", 5, 40, 3)]
    events += launched("void at::native::copy()", 9, 50, 2) + launched("scale", 25, 60, 3)
    assert tool.summary(chrome(events)).rows("devices", "communication_ns", "compute_ns") == [(5000, 8000)]


@pytest.mark.parametrize(
    ("major", "name", "is_damage"), [(9, "k", False), (8, "k", True), (None, "k", True), (None, "gemm_sm90", False)]
)
def test_programmatic_launch_lets_a_kernel_start_early(tool, major, name, is_damage):
    devices = [{"id": 0, "name": "Made-up GPU", "computeMajor": major}]
    result = tool.summary(chrome([kernel(name, 0, 10), kernel("next", 8, 10)], deviceProperties=devices))
    assert ("stream-overlap" in result.warnings) == is_damage


def test_a_runaway_duration_is_blamed_on_its_own_kernel(tool):
    events = [
        kernel("before", 0, 5),
        kernel("void ns::runaway(int)", 10, 9000),
        kernel("after", 20, 5),
        kernel("after", 30, 5),
    ]
    tool.write("t.json", chrome(events, deviceProperties=[{"id": 0, "computeMajor": 9}]))
    for _ in ("read", "indexed"):
        warning = tool.analyze("summary", "t.json").warnings["stream-overlap"]
        assert (warning["message"].startswith("event 1: runaway: "), warning["count"]) == (True, 1)
        tool.run("index", "t.json")


def test_names_that_differ_in_any_one_place_stay_apart(tool):
    names = ["k" * length for length in range(1, 70)]
    names += [name[:at] + odd + name[at + 1 :] for name in names for at in range(len(name)) for odd in 'x"']
    events = [kernel(name, 2 * i, 1) for i, name in enumerate(names * 2)]
    statement = "SELECT name, count(*) AS calls FROM device_work GROUP BY 1"
    rows = tool.out("sql", statement, tool.write("t.json", chrome(events)), "--csv", "rows").splitlines()[1:]
    assert sorted(csv.reader(rows)) == sorted([name, "2"] for name in names)


def test_a_main_thread_may_begin_with_the_profilers_own_slice(tool):
    loading = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
    events = [host("PyTorch Profiler (0)", 0, 9000, "Trace")]
    for start in range(10, 8000, 2000):
        events += [host(loading, start, 1500, "user_annotation"), host("aten::mm", start + 1500, 400)]
    assert "data-loading" in tool.summary(chrome(events)).findings


def test_a_slow_step_on_a_track_that_begins_with_the_profilers_own_slice(tool):
    events = [host("PyTorch Profiler (0)", 0, 9000, "Trace")]
    for number, length in enumerate((900, 900, 900, 5000)):
        events.append(host(f"ProfilerStep#{number}", 10 + 1000 * number, length, "user_annotation"))
    assert "Step 3 takes 5.00 ms" in tool.summary(chrome(events)).findings["slow-step"]["message"]
