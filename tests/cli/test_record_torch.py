"""Real PyTorch, in the Python that WARPSIGHT_TORCH_PYTHON names."""

import os
import subprocess
from collections import Counter

import pytest
from recording import DEADLINE, Trace, contains, need, record, script

TRAINING = """
    import contextlib, os, sys, torch
    model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.ReLU(), torch.nn.Linear(8, 1))
    def step():
        with torch.profiler.record_function("predict"):
            loss = model(torch.randn(4, 8)).square().mean()
        loss.backward()
        with torch.no_grad():
            for weight in model.parameters(): weight -= 0.1 * weight.grad
    def train():
        for _ in range(3): step()
"""


@pytest.fixture
def python():
    return need(os.environ.get("WARPSIGHT_TORCH_PYTHON"), "WARPSIGHT_TORCH_PYTHON")


def operators(events):
    return [
        (event["name"], event["args"].get("Sequence number"), bool(event["args"].get("Fwd thread id")))
        for event in sorted(events, key=lambda event: (event["ts"], -event["dur"]))
        if event["cat"] in ("cpu_op", "user_annotation")
    ]


def test_operators_are_those_that_pytorchs_profiler_sees(tool, python):
    job = """
    with torch.profiler.profile() as profile: train()
    profile.export_chrome_trace("theirs.json")
    """
    trace = record(tool, "--torch", "--min-duration", "50us", python, script(tool, TRAINING + job))
    train = trace.one("train")
    theirs = operators(Trace(tool.read("theirs.json")).slices)
    assert len(theirs) > 300
    assert operators(event for event in trace.slices if contains(train, event)) == theirs
    tree = tool.out("tree", "out.json", "--show-all", COLUMNS="300")
    assert "AddmmBackward0 (aten::addmm)" in tree
    assert "ReluBackward0 (aten::relu)" in tree
    assert not tool.analyze("lint", "out.json").findings


def test_torchrun_and_data_loader_workers(tool, python):
    job = """
    train()
    list(torch.utils.data.DataLoader(range(4), num_workers=1, collate_fn=lambda batch: torch.eye(2), multiprocessing_context="fork"))
    """
    launcher = [python, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    launcher += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    trace = record(tool, "--torch", "--min-duration", "50us", *launcher, script(tool, TRAINING + job))
    ranks = Counter(event["pid"] for event in trace.named("ReluBackward0"))
    assert list(ranks.values()) == [3, 3]
    assert {event["pid"] for event in trace.named("train") if "job.py" in event["args"]["location"]} == set(ranks)
    assert sorted(trace.ranks()[pid] for pid in ranks) == ["rank 0", "rank 1"]
    assert len({event["pid"] for event in trace.named("aten::eye")} - set(ranks)) == 2


def test_a_process_records_its_own_operators(tool, python):
    job = f"""
    sys.path.append({str(tool.program.parent / "record_python")!r})
    import warpsight_recorder as recorder
    for folder, wanted in ("one", True), ("two", False), ("three", True):
        step()
        recorder.start(folder, torch=wanted); train(); recorder.stop()
    """
    subprocess.run([python, script(tool, TRAINING + job)], cwd=tool.folder, check=True, timeout=DEADLINE)
    for folder, calls in (("one", 3), ("two", 0), ("three", 3)):
        counts = Trace(tool.out("convert", folder, "--to", "chrome", "-o", "-")).counts
        assert (counts["step"], counts["aten::relu"]) == (3, calls)


def inputs(events):
    keys = ("Input Dims", "Input type", "Concrete Inputs")
    ordered = sorted(events, key=lambda event: (event["ts"], -event["dur"]))
    return [(event["name"], *(event["args"].get(key) for key in keys)) for event in ordered if event["cat"] == "cpu_op"]


def test_shapes_are_those_that_pytorchs_profiler_sees(tool, python):
    job = """
        import torch
        convolution = torch.nn.Conv2d(4, 6, 3, groups=2)
        def train():
            convolution(torch.ones(2, 4, 9, 9)).sum().backward()
            query = torch.ones(1, 2, 16, 8, dtype=torch.bfloat16)
            torch.nn.functional.scaled_dot_product_attention(query, query, query, is_causal=True)
            torch.cat([torch.ones(1, 2, 1, 2, 1, 2, 3)] * 2).long()
        with torch.profiler.profile(record_shapes=True) as profile: train()
        profile.export_chrome_trace("theirs.json")
    """
    trace = record(tool, "--shapes", python, script(tool, job))
    ours = inputs(event for event in trace.slices if contains(trace.one("train"), event))
    theirs = inputs(Trace(tool.read("theirs.json")).slices)
    assert ours == theirs
    flops = [
        tool.analyze("analyze", "ops", name, "--by-shape").rows("arithmetic", "name", "flops")
        for name in ("out.json", "theirs.json")
    ]
    assert sorted(flops[0]) == sorted(flops[1])
    assert len(flops[0]) == 3


def test_the_compiler_and_tensors_without_plain_sizes_are_unharmed(tool, python):
    job = """
        import torch, warnings
        warnings.simplefilter("ignore")
        def after(): pass
        compiled = torch.compile(torch.nn.Linear(4, 4), backend="aot_eager", dynamic=True, fullgraph=True)
        print(*compiled(torch.ones(3, 4)).shape, (torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]) * 2).dim())
        after()
    """
    trace = record(tool, "-q", "--shapes", "--min-duration", "0", python, script(tool, job), HOME=str(tool.folder))
    assert (trace.printed, trace.said, trace.counts["after"]) == ("3 4 2\n", "", 1)


def test_a_training_run_feeds_the_analyses(tool, python):
    job = """
        import torch
        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__(); self.first, self.second = torch.nn.Linear(8, 8), torch.nn.Linear(8, 1)
            def forward(self, x): return self.second(self.first(x))
        net = Net()
        optimizers = [torch.optim.SGD(layer.parameters(), 0.1) for layer in net.children()]
        try: net(None)
        except TypeError: pass
        def step():
            with torch.profiler.record_function("predict"): loss = net(torch.ones(4, 8)).sum()
            loss.backward()
            for optimizer in optimizers: optimizer.step()
        for _ in range(4): step()
        def spike(): torch.empty(50 << 20, dtype=torch.uint8)
        spike()
    """
    trace = record(tool, "--torch", python, script(tool, job))
    steps = [trace.one(f"ProfilerStep#{number}") for number in range(4)]
    assert tool.analyze("summary", "out.json").column("steps", "step") == [0, 1, 2, 3]
    for step, call, net in zip(steps, trace.named("step")[::3], trace.named("nn.Module: Net_0")[1:], strict=True):
        assert step["ts"] <= net["ts"] < step["ts"] + step["dur"] <= call["ts"] + call["dur"]
        assert net["args"]["location"].endswith("job.py:6")
    assert trace.named("step")[0]["ts"] < steps[0]["ts"]
    assert [trace.counts[f"nn.Module: Linear_{number}"] for number in range(3)] == [5, 4, 0]
    assert all(map(contains, trace.named("predict"), trace.named("nn.Module: Net_0")[1:]))
    names = tool.analyze("tree", "out.json").column("nodes", "name")
    assert (names.count("import torch"), "ProfilerStep#*" in names) == (1, False)
    ((peak,),) = tool.analyze("analyze", "allocations", "out.json").rows("pools", "peak_bytes")
    assert 0 < peak - (50 << 20) < 20000
    assert not tool.analyze("lint", "out.json").findings


def test_a_spawned_process_has_the_rank_that_it_joins_with(tool, python):
    job = """
        import os, torch, torch.distributed as dist
        def work(index):
            dist.init_process_group("gloo", f"file://{os.getcwd()}/store", rank=1 - index, world_size=2)
            open(f"rank {dist.get_rank()}", "w").write(str(os.getpid()))
            dist.destroy_process_group()
        torch.multiprocessing.start_processes(work, nprocs=2, start_method="fork")
    """
    trace = record(tool, "--torch", python, script(tool, job), GLOO_SOCKET_IFNAME="lo")
    assert trace.ranks() == {int(tool.read(rank)): rank for rank in ("rank 0", "rank 1")}
