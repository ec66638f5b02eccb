"""`analyze allocations`, and PyTorch memory snapshots."""

import pickle
import random

import pytest
from made_up import chrome, host
from made_up_databases import figures


def memory(time, size, address=None, total=None, device=0, **more):
    known = {"Addr": address, "Total Allocated": total, "Total Reserved": total and 4096}
    args = {
        "Device Type": int(device >= 0),
        "Device Id": device,
        "Bytes": size,
        **{key: value for key, value in known.items() if value is not None},
    }
    return {"ph": "i", "name": "[memory]", "pid": 1, "tid": 1, "ts": time, "args": args, **more}


def allocations(tool, content, *words, status=0):
    return tool.analyze("analyze", "allocations", tool.write("trace", content), *words, status=status)


def test_peak_holders_and_leftovers(tool):
    events = [
        host("aten::linear", 0, 10),
        host("aten::empty", 1, 2),
        host("aten::relu", 20, 10),
        memory(25, 300, 0x2000, 1400),
        memory(2, 100, 0x1000, 1100),
        memory(40, -100, 0x1000, 1300),
        memory(50, -500, 0x9000, 800),
        memory(5, 8, 0x1000, 8, device=-1),
    ]
    result = allocations(tool, chrome(events))
    columns = (
        "device",
        "allocs",
        "frees",
        "peak_net_bytes",
        "final_net_bytes",
        "peak_bytes",
        "peak_ns",
        "peak_reserved_bytes",
    )
    assert result.rows("pools", *columns) == [
        (0, 2, 2, 400, -200, 1400, 25_000, 4096),
        (None, 1, 0, 8, 8, 8, 5000, 4096),
    ]
    assert result.rows("live_at_peak", "holder", "bytes") == [
        ("(live before the trace)", 1000),
        ("aten::relu", 300),
        ("aten::linear", 100),
        ("aten::linear", 8),
    ]
    assert result.rows("never_freed", "holder", "bytes") == [("aten::relu", 300), ("aten::linear", 8)]
    assert result.column("usage", "chart")[0] == "6" * 30 + "8" * 19 + "7" * 11
    assert "▆█" in tool.out("analyze", "allocations", "trace")


def test_what_is_not_known_is_not_zero(tool):
    result = allocations(tool, chrome([memory(1, 64), memory(2, -64)]))
    assert (result.rows("pools", "peak_net_bytes", "peak_bytes"), "Without addresses" in result.notes) == (
        [(64, None)],
        True,
    )
    assert "no memory events" in allocations(tool, chrome([host("free", 0, 1)])).notes


FRAMES = [
    {"filename": "??", "line": 0, "name": "c10::allocate"},
    {"filename": "/env/site-packages/torch/linear.py", "line": 5, "name": "forward"},
    {"filename": "C:\\work\\model.py", "line": 39, "name": "attend"},
]


def snapshot():
    def entry(action, size, time, address=None):
        return {
            "action": action,
            "size": size,
            "time_us": 1_790_000_000_000_000 + time,
            "frames": FRAMES,
            "stream": 0,
            **({"addr": address} if address else {}),
        }

    top = 2**63 + 4096
    history = [
        entry("segment_alloc", 2048, 0, top),
        entry("alloc", 700, 1, top),
        entry("alloc", 50, 2, top + 1024),
        entry("oom", 9000, 3),
        entry("free_requested", 700, 4, top),
        entry("free_completed", 700, 5, top),
        entry("something_new", 1, 6),
    ]
    old = [
        {"size": 512, "requested_size": 500, "state": "active_allocated", "frames": FRAMES[:2]},
        {"size": 512, "requested_size": 9, "state": "inactive"},
    ]
    segments = [
        {
            "device": 1,
            "address": 4096,
            "total_size": 1024,
            "blocks": old,
            "segment_pool_id": (0, 0),
            "is_expandable": False,
        },
        {
            "device": 1,
            "address": top,
            "total_size": 2048,
            "blocks": [{"address": top + 1024, "size": 512, "requested_size": 50, "state": "active_pending_free"}],
        },
    ]
    return {
        "segments": segments,
        "device_traces": [[], history],
        "allocator_settings": {"fraction": 0.5, "none": None, "huge": -(2**90)},
    }


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_a_snapshot(tool, protocol):
    result = allocations(tool, pickle.dumps(snapshot(), protocol), "--fail-on", "error", status=1)
    assert result.rows("pools", "device", "allocs", "frees", "peak_net_bytes", "peak_bytes", "peak_reserved_bytes") == [
        (1, 2, 1, 750, 1250, 3072)
    ]
    assert result.rows("live_at_peak", "holder", "bytes") == [
        ("attend (model.py:39)", 750),
        ("forward (linear.py:5)", 500),
    ]
    assert "8.79 KiB" in result.findings["out-of-memory"]["message"]
    tool.run("lint", "trace")
    tool.run("convert", "trace", "-o", "back.json")
    assert figures(tool, "back.json") == figures(tool, "trace")


def test_a_snapshot_without_history_still_says_who_holds_what(tool):
    result = allocations(tool, pickle.dumps({"segments": snapshot()["segments"]}))
    assert result.rows("pools", "allocs", "peak_bytes", "peak_reserved_bytes") == [(0, 550, 3072)]


class Calls:
    def __reduce__(self):
        return open, ("made-by-the-pickle", "w")


@pytest.mark.parametrize(("protocol", "opcode"), [(2, "GLOBAL"), (4, "STACK_GLOBAL")])
def test_a_pickle_that_would_call_is_refused_by_name(tool, protocol, opcode):
    done = tool.run("summary", tool.write("t.pickle", pickle.dumps({"segments": [Calls()]}, protocol)), status=1)
    assert (f"opcode {opcode} " in done.stderr, (tool.folder / "made-by-the-pickle").exists()) == (True, False)


def test_cycles_and_other_pickles(tool):
    loop = {"segments": []}
    loop["segments"].append(loop)
    loop["blocks"] = loop["frames"] = loop["segments"]
    assert allocations(tool, pickle.dumps(loop)).column("pools", "peak_bytes") == [0]
    assert "not a memory snapshot" in tool.run("summary", tool.write("t", pickle.dumps([1])), status=1).stderr


def test_a_spoiled_pickle_gives_a_result_or_an_error(tool):
    whole, chance = pickle.dumps(snapshot()), random.Random(1)
    cuts = [tool.write(f"cut{length}", whole[:length]) for length in range(3, len(whole), 7)]
    assert tool.run("summary", *cuts, status=1).stderr.count("cut short") == len(cuts)
    places = [chance.randrange(2, len(whole)) for _ in range(300)]
    paths = [
        tool.write(f"odd{index}", whole[:at] + bytes([chance.randrange(256)]) + whole[at + 1 :])
        for index, at in enumerate(places)
    ]
    done = tool.run("analyze", "allocations", *paths, "--csv", "pools", status=1)
    assert done.stderr.count("Error: ") + len({line.split(",")[0] for line in done.stdout.splitlines()[1:]}) > 250


def test_a_snapshot_of_an_emptied_cache(tool):
    history = [{"action": "free_completed", "addr": 16, "size": 1000}]
    result = allocations(tool, pickle.dumps({"segments": [], "device_traces": [history]}))
    assert result.rows("pools", "start_bytes", "peak_bytes") == [(1000, 1000)]


def test_malformed_parts_of_a_snapshot(tool):
    result = allocations(tool, pickle.dumps({"segments": [5, {"blocks": [7, {"size": -4}]}]}))
    assert result.warnings["bad-entry"]["count"] == 3
    tool.run("summary", tool.write("t", pickle.dumps({"segments": "x", "device_traces": 5})), status=1)
