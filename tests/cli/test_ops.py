import pytest
from jobs import launched, training_step
from made_up import chrome, host, kernel, process_name, without


def ops(tool, events, *words):
    return tool.analyze("analyze", "ops", tool.write("t.json", chrome(events)), *words)


def by_name(result, *columns):
    return {row[0]: row[1:] for row in result.rows("operators", "name", *columns)}


def shaped(name, start, dims, values=None, types=None):
    args = {"Input Dims": dims, "Input type": types or ["float"] * len(dims)}
    return host(name, start, 10, **args, **({"Concrete Inputs": values} if values else {}))


def test_work_goes_to_the_innermost_operator_and_totals_count_recursion_once(tool):
    events = [host("outer", 0, 100), host("inner", 10, 50), host("outer", 20, 10)]
    events += (
        launched("k", 21, 200, 7) + launched("k", 40, 210, 5) + launched("k", 90, 220, 3) + launched("k", 150, 230, 2)
    )
    assert by_name(
        ops(tool, events), "calls", "self_host_ns", "total_host_ns", "self_device_ns", "total_device_ns"
    ) == {
        "outer": (2, 60_000, 100_000, 10_000, 15_000),
        "inner": (1, 40_000, 50_000, 5000, 12_000),
        "(no operator)": (0, 0, 0, 2000, 2000),
    }


def with_id(number):
    return {"External id": 900_000 + number}


@pytest.mark.parametrize(("ids_agree", "owner"), [(True, "second"), (False, "(no operator)")])
@pytest.mark.parametrize("launch", [None, 19.7])
def test_the_external_id_counts_where_the_launch_does_not_tell_and_ids_agree(tool, ids_agree, owner, launch):
    events = [host("first", 0, 10, **with_id(1)), host("second", 20, 10, **with_id(2))]
    events += launched("k", 1, 50, 7, **with_id(1 if ids_agree else 2))
    events += launched("k", launch, 60, 3, **with_id(2)) if launch else [kernel("k", 60, 3, **with_id(2))]
    times = by_name(ops(tool, events), "self_device_ns")
    assert (times["first"], times[owner]) == ((7000,), (3000,))


def test_correlation_id_0_joins_nothing(tool):
    events = [
        host("op", 0, 10),
        host("cudaLaunchKernel", 1, 2, "cuda_runtime", correlation=0),
        kernel("k", 5, 3, correlation=0),
    ]
    assert by_name(ops(tool, events), "self_device_ns")["(no operator)"] == (3000,)


def test_work_without_an_operator_is_split_by_reason(tool):
    events = (
        launched("old", 0, 0, 5)[1:] + launched("node", 1, 10, 7, api="cuGraphLaunch") + launched("triton", 5, 20, 11)
    )
    events += [*launched("lost", 0, 40, 2)[1:], host("op", 50, 10), *launched("k", 51, 60, 13)]
    result = ops(tool, events)
    assert result.rows("unattributed", "reason", "time_ns") == [
        ("graph-replay", 7000),
        ("before-trace", 5000),
        ("no-operator", 13_000),
    ]
    assert by_name(result, "self_device_ns")["(no operator)"] == (25_000,)
    assert "replayed from graphs" in result.notes


@pytest.mark.parametrize(("numbers", "recomputed"), [((8, 9), 14_000), ((8, 8), None)])
def test_forward_work_that_is_run_again_is_not_the_backward_operators(tool, numbers, recomputed):
    """Old versions give the operators of ordinary backward work a number too, but always the same."""
    events = []
    for number, name in enumerate(["relu", "add"]):
        backward = {"Sequence number": number, "Fwd thread id": 1}
        events += [host(name, 20 * number, 10, **{"Sequence number": number})]
        events += [host(f"autograd::engine::evaluate_function: {name}", 200 - 100 * number, 90, tid=2, **backward)]
    for index, number in enumerate(numbers):
        events += [host("conv", 210 + 20 * index, 10, tid=2, **{"Sequence number": number})]
        events += launched("k", 211 + 20 * index, 300 + 10 * index, 7, tid=2)
    result = ops(tool, events + launched("grad", 280, 330, 3, tid=2))
    assert by_name(result, "backward_device_ns")["relu"] == (17_000 - (recomputed or 0),)
    assert result.column("backward", "recomputed_device_ns") == [recomputed]


def test_ranges_stand_in_for_operators(tool):
    result = ops(tool, [host("load", 0, 10, "user_annotation"), *launched("k", 1, 20, 4)])
    assert by_name(result, "self_device_ns") == {"load": (4000,)}
    assert "ranges" in result.notes


def test_backward_time_is_charged_to_the_forward_operator(tool):
    root = "autograd::engine::evaluate_function: "
    events = [host("aten::mm", 0, 10, **{"Sequence number": 5}), *launched("forward", 1, 5, 2)]
    events += [host(root + "MmBackward0", 20, 10, tid=2, **{"Sequence number": 5, "Fwd thread id": 1})]
    events += [
        host(root + "AccumulateGrad", 40, 10, tid=2),
        *launched("a", 21, 30, 9, tid=2),
        *launched("b", 41, 50, 4, tid=2),
    ]
    result = ops(tool, events)
    assert result.rows("forward", "name", "backward_device_ns", "total_device_ns") == [("aten::mm", 9000, 2000)]
    assert result.rows("backward", "device_ns", "linked_device_ns") == [(13_000, 9000)]


def test_by_shape(tool):
    events = [shaped("aten::relu", 0, [[2, 3]]), shaped("aten::relu", 20, [[4]]), shaped("aten::relu", 40, [[2, 3]])]
    assert ops(tool, events).column("operators", "calls") == [3]
    assert ops(tool, events, "--by-shape").rows("operators", "shapes", "calls") == [("[2,3]", 2), ("[4]", 1)]


CONVOLUTION = ["", "", "", "[2, 2]", "[3, 3]", "[1, 1]", "False", "[0, 0]", "1"]
QKV = [[2, 4, 128, 64]] * 3


@pytest.mark.parametrize(
    ("name", "dims", "values", "flops", "elements"),
    [
        ("mm", [[8, 16], [16, 4]], None, 2 * 8 * 16 * 4, 128 + 64 + 32),
        ("addmm", [[4], [8, 16], [16, 4]], None, 2 * 8 * 16 * 4, 4 + 128 + 64 + 32),
        ("bmm", [[3, 8, 16], [3, 16, 4]], None, 3 * 2 * 8 * 16 * 4, 3 * (128 + 64 + 32)),
        ("convolution", [[1, 3, 224, 224], [64, 3, 7, 7], []], CONVOLUTION, 236_027_904, 150_528 + 9408 + 802_816),
        ("_scaled_dot_product_flash_attention", QKV, ["", "", "", "0.", "False"], 4 * 8 * 128 * 128 * 64, 4 * 65_536),
        ("_scaled_dot_product_flash_attention", QKV, ["", "", "", "0.", "True"], 2 * 8 * 128 * 128 * 64, 4 * 65_536),
    ],
)
def test_arithmetic(tool, name, dims, values, flops, elements):
    result = ops(tool, [shaped(f"aten::{name}", 0, dims, values), *launched("k", 1, 20, 4)])
    assert result.rows("arithmetic", "flops", "bytes", "flops_per_second") == [(flops, 4 * elements, flops * 250_000)]


def test_shapes_that_tell_nothing_give_no_figure(tool):
    for dims in ([], [[2**62, 2**62], [2**62, 4]], [["x"], None], "text"):
        result = ops(tool, [shaped("aten::mm", 0, dims), *launched("k", 1, 20, 4)])
        assert result.tables["arithmetic"] == []
        assert "No FLOPs for 1" in result.notes


def two_steps():
    events = [training_step(1, 0, 100), training_step(2, 100, 100), host("first", 10, 10), host("second", 110, 10)]
    return events + launched("k", 11, 150, 7) + launched("k", 111, 160, 5, device=2)


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        (["--step", 1], {"first": (7000,)}),
        (["--step", "1-2"], {"first": (7000,), "second": (5000,)}),
        (["--device", 2], {"first": (0,), "second": (5000,)}),
        (["--start", "155us"], {"second": (5000,)}),
        (["--start", "50us", "--end", "155us"], {"first": (7000,), "second": (0,)}),
    ],
)
def test_parts(tool, words, wanted):
    assert by_name(ops(tool, two_steps(), *words), "self_device_ns") == wanted


@pytest.mark.parametrize("command", ["ops", "idle", "critical-path", "ranks"])
def test_nothing_to_show_is_explained(tool, command):
    tool.write("steps.json", chrome(two_steps()))
    tool.write("host.json", chrome([host("op", 0, 1)]))
    tool.write("bare.json", chrome([kernel("k", 0, 1)]))
    assert "chosen part" in tool.analyze("analyze", command, "steps.json", "--step", 9).notes
    assert "no device work" in tool.analyze("analyze", command, "host.json").notes
    assert "no steps" in tool.analyze("analyze", command, "bare.json", "--step", 1).notes


@pytest.mark.parametrize(
    "words", [["--step", "x"], ["--step", "3-1"], ["--device", "-1"], ["--end", "0"], ["--start", "5"]]
)
def test_bad_parts_are_usage_errors(tool, words):
    assert words[0] in tool.run("analyze", "ops", tool.write("t.json", chrome(two_steps())), *words, status=2).stderr


def test_a_pipe_gives_the_same(tool):
    text = chrome([shaped("aten::mm", 0, [[8, 16], [16, 4]]), *launched("k", 1, 20, 4)])
    piped = tool.json("analyze", "ops", "-", "--json", stdin=text.encode())
    assert piped["tables"] == tool.json("analyze", "ops", tool.write("t.json", text), "--json")["tables"]


def test_very_deep_nests_are_climbed_rightly(tool):
    depth = 1000
    events = [host(f"op{level}", level, 11 * (depth - level)) for level in range(depth)]
    events += [
        event
        for level in range(depth)
        for event in launched("k", 11 * depth - 10 * level - 5, 20 * depth + 2000 * level, level + 1)
    ]
    assert by_name(ops(tool, events), "self_device_ns") == {
        f"op{level}": (1000 * (level + 1),) for level in range(depth)
    }


def test_flows_of_different_processes_are_kept_apart(tool):
    events = []
    for pid in (1, 2):
        flow = {"cat": "fwdbwd", "name": "fwdbwd", "id": 1, "pid": pid, "tid": 1, "bp": "e"}
        events += [host(f"forward{pid}", 0, 5, pid=pid), host("autograd::engine::evaluate_function: B", 10, 9, pid=pid)]
        call, work = launched("k", 11, 100 * pid, pid)
        events += [{**flow, "ph": "s", "ts": 0}, {**flow, "ph": "f", "ts": 10}, {**call, "pid": pid}, work]
    assert ops(tool, events).rows("forward", "name", "backward_device_ns") == [("forward2", 2000), ("forward1", 1000)]


def test_a_flow_stands_in_for_a_correlation_id(tool):
    flow = {"cat": "async_npu", "name": "torch_to_npu", "id": 7, "bp": "e"}
    events = [
        process_name(800, "Ascend Hardware"),
        host("aten::add", 0, 9),
        host("aclnnAdd", 2, 3),
        without(host("Add", 20, 4, pid=800), "cat"),
    ]
    events += [{**flow, "ph": "s", "ts": 2, "pid": 1, "tid": 1}, {**flow, "ph": "f", "ts": 20, "pid": 800, "tid": 1}]
    assert by_name(ops(tool, events), "total_device_ns") == {"aclnnAdd": (4000,), "aten::add": (4000,)}
