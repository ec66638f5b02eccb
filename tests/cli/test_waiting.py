"""`analyze idle` and `analyze critical-path`."""

import random

import pytest
from jobs import CORRELATIONS, launched, random_job
from made_up import chrome, host, kernel


def analyze(tool, name, events, *words):
    return tool.analyze("analyze", name, tool.write("t.json", chrome(events)), *words)


def path(tool, events):
    result = analyze(tool, "critical-path", events)
    return {part: time // 1000 for part, time in result.rows("parts", "part", "time_ns") if time}, result


def test_a_gap_is_split_at_its_launch(tool):
    events = [kernel("a", 0, 10), host("load", 5, 50, "user_annotation"), host("aten::add", 12, 30)]
    result = analyze(tool, "idle", [*events, *launched("b", 40, 50, 10, call_length=4), kernel("c", 67, 1)])
    assert result.rows("idle", "host_ns", "call_ns", "queued_ns", "unknown_ns") == [(30_000, 4000, 6000, 7000)]
    assert result.rows("gaps", "duration_ns", "cause", "frames")[0] == (40_000, "host", "aten::add < load")


def test_latency_is_one_for_each_launch_and_skew_is_not_clamped(tool):
    graph = launched("a", 0, 5, 1, api="cudaGraphLaunch")
    events = [
        *graph,
        {**graph[1], "ts": 90},
        *launched("b", 20, 18, 1),
        *launched("c", 30, 39, 1),
        *launched("d", 40, 47, 1),
    ]
    assert analyze(tool, "idle", events).rows(
        "launches", "launches", "least_latency_ns", "median_latency_ns", "skewed"
    ) == [(4, -2000, 5000, 1)]


def test_a_full_queue_leaves_the_host_off_the_path(tool):
    events = launched("a", 0, 5, 100) + launched("nccl", 3, 106, 50) + launched("Memcpy", 6, 158, 10, cat="gpu_memcpy")
    assert path(tool, events)[0] == {"compute": 100, "communication": 50, "memory": 10, "gap": 3}


def test_the_path_crosses_the_host_after_a_blocking_call(tool):
    events = [*launched("a", 0, 5, 100), host("cudaStreamSynchronize", 3, 104, "cuda_runtime"), host("think", 110, 45)]
    parts, result = path(tool, events + launched("b", 150, 156, 10))
    assert parts == {"compute": 110, "gap": 6, "host": 45}
    assert ("think", 56_000, 40_000) in result.rows("operators", "name", "time_ns", "host_ns")


def test_the_path_follows_a_recorded_wait(tool):
    events = launched("nccl", 0, 10, 100, stream=8)
    recorded, waiting = next(CORRELATIONS), next(CORRELATIONS)
    events += launched("b", 9, 112, 10)
    waits = [
        host("cudaEventRecord", 3, 1, "cuda_runtime", correlation=recorded),
        host("cudaStreamWaitEvent", 6, 1, "cuda_runtime", correlation=waiting),
        kernel(
            "Stream Wait Event",
            7,
            1,
            "cuda_sync",
            correlation=waiting,
            wait_on_stream=8,
            wait_on_cuda_event_record_corr_id=recorded,
        ),
    ]
    parts, result = path(tool, events + waits)
    assert (parts, result.column("path", "accuracy")) == ({"compute": 10, "communication": 100, "gap": 2}, ["exact"])
    parts, result = path(tool, events)
    assert parts == {"compute": 10, "communication": 100, "gap": 2}
    assert result.rows("path", "accuracy", "inferred_waits", "inferred_ns") == [("approximate", 1, 100_000)]


@pytest.mark.parametrize(("call", "start"), [(9, 300), (108, 112)], ids=["long after", "launched late"])
def test_no_wait_is_inferred_where_another_cause_fits(tool, call, start):
    parts, result = path(tool, launched("nccl", 0, 10, 100, stream=8) + launched("b", call, start, 10))
    assert ("communication" in parts, result.column("path", "inferred_waits")) == (False, [0])


def test_a_gap_is_described_by_the_frames_that_cover_most_of_it(tool):
    events = [kernel("a", 0, 10), host("prepare", 10, 990), host("blink", 504, 2), *launched("b", 1000, 1002, 10)]
    assert analyze(tool, "idle", events).column("gaps", "frames") == ["prepare"]


@pytest.mark.parametrize("seed", range(5))
def test_idle_time_by_frame_agrees_with_counting_each_microsecond(tool, seed):
    rng = random.Random(seed)
    frames = [host(rng.choice("abc"), rng.randrange(1000), rng.randint(1, 120)) for _ in range(40)]
    calls = range(90, 1000, 100)
    events = [*frames, host("a", 0, 1000, tid=2), kernel("k", 0, 20)]
    events += [event for call in calls for event in launched("k", call, call + 10, 20)]
    idle = {tick for call in calls for tick in range(call - 70, call)}
    open_at = {
        name: {tick for f in frames if f["name"] == name for tick in range(f["ts"], f["ts"] + f["dur"])}
        for name in "abc"
    }
    wanted = {name: 1000 * len(ticks & idle) for name, ticks in open_at.items()}
    assert dict(analyze(tool, "idle", events).rows("idle_frames", "name", "idle_ns")) == wanted


def test_the_path_runs_through_a_graph(tool):
    call, first = launched("a", 0, 10, 30, api="cudaGraphLaunch")
    assert path(tool, [call, first, {**first, "ts": 41, "dur": 20, "tid": 9}])[0] == {"compute": 50, "gap": 1}


@pytest.mark.parametrize("seed", range(12))
def test_parts_add_up_in_any_order_of_events(tool, seed):
    rng = random.Random(seed)
    events = random_job(rng)
    tool.write("a.json", chrome(events))
    tool.write("b.json", chrome(rng.sample(events, len(events))))
    results = {}
    for words in (["summary"], *(["analyze", name] for name in ("ops", "idle", "critical-path"))):
        results[words[-1]], shuffled = (tool.analyze(*words, name) for name in ("a.json", "b.json"))
        assert results[words[-1]].tables == shuffled.tables
    summed = results["summary"].totals["activity_ns"]
    assert sum(results["ops"].column("operators", "self_device_ns")) == summed
    causes = results["idle"].rows("idle", "host_ns", "call_ns", "queued_ns", "unknown_ns")
    assert list(map(sum, causes)) == results["summary"].column("devices", "idle_ns")
    work = [event for event in events if "device" in event["args"]]
    span = round(1000 * (max(event["ts"] + event["dur"] for event in work) - min(event["ts"] for event in work)))
    assert sum(results["critical-path"].column("parts", "time_ns")) == span
    assert sum(results["critical-path"].column("operators", "time_ns")) == span
    halves = (tool.analyze("analyze", "ops", "a.json", side, "90us") for side in ("--start", "--end"))
    assert sum(sum(half.column("operators", "self_device_ns")) for half in halves) == summed
