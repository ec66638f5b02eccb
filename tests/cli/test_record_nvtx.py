from collections import Counter

from recording import build_setting, compile_c, contains, need, record


def test_a_threaded_c_program(tool):
    include = need(build_setting(tool.program, "NVTX_INCLUDE"), "NVTX's headers")
    trace = record(tool, compile_c(tool.folder / "client", "nvtx_client.c", f"-I{include}"))
    workers = {event["tid"] for event in trace.named("thread_name") if event["args"]["name"] == "worker"}
    assert len(workers) == 4
    assert Counter(event["tid"] for event in trace.named("inner")) == dict.fromkeys(workers, 5000)
    outer, inner = (sorted(trace.named(name), key=lambda event: event["tid"]) for name in ("outer", "inner"))
    assert all(map(contains, outer, inner))
    assert [event["ph"] for event in trace.named("handed over")] == ["b", "e"]

    marks = [event for event in trace.events if event["ph"] == "i"]
    assert [event["name"] for event in marks] == ["wide é😀", '"quoted"\n\ufffd', ""]
    # These end with their threads.
    assert [event["ts"] + event["dur"] < marks[0]["ts"] for event in trace.named("left open")] == [True] * 4

    parent, fork = trace.one("in parent"), trace.one("in fork")
    assert parent["args"]["domain"] == fork["args"]["domain"] == "library"
    assert parent["pid"] != fork["pid"]
    begin, end = trace.named("crossing")[:2]
    assert (begin["ph"], end["ph"]) == ("b", "e")
    assert parent["ts"] <= begin["ts"] <= round(parent["ts"] + parent["dur"], 3) <= end["ts"]

    assert "MulBackward0 (aten::mul)" in tool.out("tree", "out.json", "--show-all")
    assert not tool.analyze("lint", "out.json").findings
    assert "NVTX     on   ranges and marks: 40,014" in trace.said


def test_payload_calls_share_their_stack_with_the_plain_ones(tool):
    include = need(build_setting(tool.program, "NVTX_INCLUDE"), "NVTX's headers")
    if not (include / "nvtx3/nvToolsExtCounters.h").exists():
        need(None, "NVTX's headers from CUDA 13 on")
    trace = record(tool, compile_c(tool.folder / "client", "nvtx_payloads.c", f"-I{include}"))
    assert trace.counts == {"ncclCommInitRank": 1, "embedded": 1, "pointer": 1}
    assert [event["args"] for event in trace.slices] == [{"domain": "NCCL"}] * 3
    assert contains(trace.one("ncclCommInitRank"), trace.one("embedded"))
    assert not contains(trace.one("ncclCommInitRank"), trace.one("pointer"))
    assert [event["name"] for event in trace.events if event["ph"] == "i"] == ["registered", "schema"]
