import random

from jobs import launched
from made_up import chrome, host, kernel


def tree(tool, events, *words):
    return tool.analyze("tree", tool.write("t.json", chrome(events)), *words)


def test_threads_merge_and_kernels_hang_under_their_launch(tool):
    events = [kernel("void ns::k(int)", 500, 300, correlation=1), kernel("orphan", 900, 50)]
    for tid in 1, 2:
        events += [
            host("step", 0, 100, tid=tid),
            host("launch", 10, 20, "cuda_runtime", tid=tid, correlation=tid),
            host("other", 40, 30, tid=tid),
        ]
    tree(tool, events)
    assert tool.out("tree", "t.json").splitlines()[3:] == [
        "    total     self   device  calls  name",
        "   200 us   100 us   300 us      2  step",
        "  60.0 us  60.0 us        0      2  ├ other",
        "  40.0 us  40.0 us   300 us      2  └ launch",
        "   300 us   300 us   300 us      1    └ [device] k",
        "  50.0 us  50.0 us  50.0 us      1  [device] orphan",
    ]


def test_backward_work_is_named_after_its_forward_operator(tool):
    def numbered(name, start, length, number, thread=0):
        return host(name, start, length, tid=1 + thread, **{"Sequence number": number, "Fwd thread id": thread})

    flow = {"cat": "fwdbwd", "name": "fwdbwd", "id": 1, "pid": 1, "bp": "e"}
    events = [
        numbered("aten::linear", 0, 9, 1),
        numbered("aten::addmm", 1, 5, 1),
        numbered("aten::relu", 10, 5, 2),
        numbered("aten::view", 16, 1, 2),
        numbered("autograd::engine::evaluate_function: AddmmBackward0", 50, 30, 1, 1),
        numbered("AddmmBackward0", 51, 20, 1, 1),
        numbered("ReluBackward0", 30, 10, 2, 1),
        {**flow, "ph": "s", "tid": 1, "ts": 10},
        {**flow, "ph": "f", "tid": 2, "ts": 30},
    ]
    labels = [label for label, forward in tree(tool, events, "--show-all").rows("nodes", "label", "forward") if forward]
    assert labels == ["AddmmBackward0 (aten::addmm)", "ReluBackward0 (aten::relu)"]


def test_folding(tool):
    def frames(*names):
        return [host(name, depth, 1000 - 2 * depth, "python_function") for depth, name in enumerate(names)]

    library = [f"/usr/lib/python3/lib{index}.py(1): f" for index in range(4)]
    events = frames("main.py(1): main", "<frozen importlib._bootstrap>(1): _load", *library, "model.py(1): forward")
    events += [host("tiny", 100, 9), host("stray", 2000, 1)]
    assert tree(tool, events).rows("nodes", "depth", "name", "self_ns", "folded_ns") == [
        (0, "main.py(1): main", 2000, 2000),
        (1, library[0], 2000, 0),
        (2, "[2 frames hidden]", 4000, 0),
        (3, library[3], 2000, 0),
        (4, "model.py(1): forward", 979_000, 9000),
        (0, "[1 small nodes]", 1000, 0),
    ]
    assert len(tree(tool, events, "--show-all").tables["nodes"]) == len(events)


def test_steps_are_one_node_unless_all_is_shown(tool):
    events = [host(f"ProfilerStep#{number}", 10 * number, 10, "user_annotation") for number in range(300)]
    assert tree(tool, events).rows("nodes", "name", "calls") == [("ProfilerStep#*", 300)]


def test_no_time_is_lost_by_folding(tool):
    chance = random.Random(1)
    names = ["a", "b", "x/lib/c.py(1): c", "x/lib/d.py(1): d", "<frozen importlib>(1): e"]
    for _ in range(10):
        events = [
            host(chance.choice(names), chance.randrange(1000), int(chance.expovariate(0.02)), tid=chance.randrange(2))
            for _ in range(80)
        ]
        ticks = {(event["tid"], tick) for event in events for tick in range(event["ts"], event["ts"] + event["dur"])}
        for words in [], ["--show-all"]:
            times = tree(tool, events, *words).rows("nodes", "self_ns", "folded_ns")
            assert sum(own + (folded or 0) for own, folded in times) == 1000 * len(ticks)


def test_depth_has_no_limit_and_still_fits(tool):
    depth = 30_000
    assert tree(tool, [host("f", level, 2 * (depth - level)) for level in range(depth)], "--show-all").column(
        "nodes", "depth"
    ) == list(range(depth))
    lines = tool.out("tree", "t.json", "--show-all", COLUMNS="70").splitlines()
    assert (max(map(len, lines)) <= 70, lines[-1].endswith("└ f"), f" {depth - 1} " in lines[-1]) == (True, True, True)


def test_a_range_is_counted_where_it_lasted_longest(tool):
    events = [host("__enter__", 0, 2, "python_function"), host("range", 1, 50, "user_annotation")]
    nodes = tool.analyze("tree", tool.write("t.json", chrome(events)), "--show-all").rows(
        "nodes", "depth", "name", "calls"
    )
    assert nodes == [(0, "range", 1), (0, "__enter__", 1), (1, "range", 0)]


def test_ranges_in_flight_keep_their_own_time_and_get_no_kernel(tool):
    events = [
        host("special" if index == 900 else "request", 20 * index, 1000, "user_annotation") for index in range(2000)
    ]
    events += [host("serve", -10, 50_000, "user_annotation"), *launched("k", 18_500, 18_600, 7)]
    nodes = tree(tool, events, "--show-all").rows("nodes", "name", "depth", "kind", "total_ns", "device_ns")
    assert nodes[0] == ("request", 0, "in_flight", 1999 * 1_000_000, 0)
    assert ("special", 0, "in_flight", 1_000_000, 0) in nodes
    assert ("serve", 0, "host", 50_000_000, 7000) in nodes
    assert len(tool.out("convert", "t.json", "--to", "folded", "-o", "-").splitlines()) == 5


def test_the_stacks_of_older_traces_are_frames(tool):
    stack = {"Call stack": "/x/torch/nn/functional.py(9): linear;model.py(4): forward;train.py(1): <module>"}
    events = [host("aten::linear", 0, 10, "Operator", **stack), host("aten::mm", 1, 5, "Operator", **stack)]
    assert tree(tool, events, "--show-all").rows("nodes", "name", "total_ns", "calls") == [
        ("train.py(1): <module>", 10_000, None),
        ("model.py(4): forward", 10_000, None),
        ("/x/torch/nn/functional.py(9): linear", 10_000, None),
        ("aten::linear", 10_000, 1),
        ("aten::mm", 5000, 1),
    ]


def test_a_launch_that_is_stamped_just_before_its_operator_is_in_it(tool):
    events = [host("aten::mm", 20, 30), *launched("k", 19.7, 30, 500, call_length=5)]
    assert tree(tool, events).rows("nodes", "depth", "name") == [(0, "aten::mm"), (1, "cudaLaunchKernel"), (2, "k")]
