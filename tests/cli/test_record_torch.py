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
