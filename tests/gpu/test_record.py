"""`record` with a real driver. Until these pass, its CUDA and NVML sources are untested on hardware."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
PROGRAM = Path(os.environ.get("WARPSIGHT", HERE.parents[1] / "build/warpsight"))
TORCH_PYTHON = os.environ.get("WARPSIGHT_TORCH_PYTHON", sys.executable)
BYTES = 256 << 20
TRAINING = """
import torch
model = torch.nn.Linear(256, 256).cuda()
def step(): model(torch.randn(64, 256, device="cuda")).relu().sum().backward()
"""

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="this needs an NVIDIA GPU")


def run(*words, status=0, **options):
    done = subprocess.run(words, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status, done.stderr
    return done.stdout


def load(path):
    document = json.loads(path.read_text())
    assert document["droppedRecords"] == 0
    assert not document["recordedSources"]["cuda"]["reason"]
    return document["traceEvents"]


def of(events, category):
    return [event for event in events if event.get("cat") == category]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    path = tmp_path_factory.mktemp("record") / "client"
    run("nvcc", "-arch=native", HERE / "record_client.cu", "-o", path, "-ldl")
    return path


@pytest.fixture(scope="module")
def torch_python():
    if subprocess.run([TORCH_PYTHON, "-c", "import torch; assert torch.cuda.is_available()"], timeout=300).returncode:
        pytest.skip("WARPSIGHT_TORCH_PYTHON names no Python with PyTorch for CUDA")
    return TORCH_PYTHON


@pytest.mark.parametrize(("ending", "status"), [([], 0), (["kill"], 137)])
def test_known_work(client, tmp_path, ending, status):
    assert run(PROGRAM, "record", "-o", tmp_path / "out.json", client, *ending, status=status) == "3\n"
    events = load(tmp_path / "out.json")
    kernels = sorted(of(events, "kernel"), key=lambda event: event["ts"])
    assert [(event["name"], event["args"]["grid"][0], "graph id" in event["args"]) for event in kernels] == [
        ("add_one", 1 << 18, False),
        ("add_one", 1, True),
        ("add_one", 1, True),
    ]
    assert [event["args"]["bytes"] for event in of(events, "gpu_memset") + of(events, "gpu_memcpy")] == [BYTES, 64]

    calls = {event["args"]["correlation"]: event for event in of(events, "cuda_driver") + of(events, "cuda_runtime")}
    launches = [calls[event["args"]["correlation"]] for event in kernels]
    assert all(launch["ts"] <= kernel["ts"] for launch, kernel in zip(launches, kernels))
    (direct,) = of(events, "user_annotation")
    assert direct["tid"] == launches[0]["tid"]
    assert direct["ts"] <= launches[0]["ts"] <= direct["ts"] + direct["dur"]

    memory = of(events, "memory")
    block = [event for event in memory if event["args"].get("bytes") == BYTES]
    assert [event["name"] for event in block] == ["alloc", "free"]
    series = f"device {block[0]['args']['device']}"
    used = [event["args"][series] for event in memory if series in event["args"]]
    assert max(used) - min(used) >= BYTES


def test_a_training_step_links_kernels_to_operators(torch_python, tmp_path):
    run(
        PROGRAM,
        "record",
        "--torch",
        "-o",
        tmp_path / "out.json",
        torch_python,
        "-c",
        TRAINING + "step(); torch.cuda.synchronize()",
    )
    kernels = {event["name"] for event in of(load(tmp_path / "out.json"), "kernel")}
    tree = json.loads(run(PROGRAM, "tree", tmp_path / "out.json", "--show-all", "--json"))
    path, above_kernels = [], set()
    for node in tree["tables"]["nodes"]:
        path[node["depth"] :] = [node["name"]]
        if node["name"] in kernels:
            above_kernels.update(path)
    assert {"step", "aten::addmm", "AddmmBackward0"} <= above_kernels


def test_emit_nvtx_gives_sequence_numbers(torch_python, tmp_path):
    job = TRAINING + "with torch.autograd.profiler.emit_nvtx(): step()"
    run(PROGRAM, "record", "--no-python", "-o", tmp_path / "out.json", torch_python, "-c", job)
    assert "ReluBackward0 (aten::relu)" in run(PROGRAM, "tree", tmp_path / "out.json", "--show-all")


def test_a_window_in_a_process_that_already_uses_the_gpu(torch_python, tmp_path):
    job = TRAINING + (
        "import os, signal, time\n"
        "for _ in range(2):\n"
        "    step(); torch.cuda.synchronize(); os.kill(os.getppid(), signal.SIGUSR1); time.sleep(1)\n"
        "step(); torch.cuda.synchronize()\n"
    )
    run(PROGRAM, "record", "--signal", "USR1", "-o", tmp_path / "out.json", torch_python, "-c", job)
    events = load(tmp_path / "out.json")
    assert [event["name"] for event in of(events, "python_function")].count("step") == 1
    launches = {event["args"]["correlation"] for event in of(events, "cuda_driver") + of(events, "cuda_runtime")}
    kernels = {event["args"]["correlation"] for event in of(events, "kernel")}
    assert kernels
    assert kernels <= launches


def test_a_running_process_starts_and_stops(torch_python, tmp_path):
    job = TRAINING + (
        "import warpsight_recorder as recorder\n"
        "step(); torch.cuda.synchronize()\n"
        "for folder in 'one', 'two':\n"
        "    recorder.start(folder); step(); torch.cuda.synchronize(); recorder.stop()\n"
    )
    run(torch_python, "-c", job, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(PROGRAM.parent / "record_python")})
    counts = []
    for folder in ("one", "two"):
        run(PROGRAM, "convert", tmp_path / folder, "-o", tmp_path / "out.json")
        counts.append(len(of(load(tmp_path / "out.json"), "kernel")))
    assert counts[0] == counts[1] > 0


def test_waits_blocks_and_a_sudden_exit(torch_python, tmp_path):
    job = TRAINING + (
        "import os\n"
        "step(); other = torch.cuda.Stream(); other.wait_stream(torch.cuda.current_stream())\n"
        "with torch.cuda.stream(other): step()\n"
        "torch.cuda.synchronize(); os._exit(0)\n"
    )
    run(PROGRAM, "record", "--torch", "-o", tmp_path / "out.json", torch_python, "-c", job)
    events = load(tmp_path / "out.json")
    assert any("wait_on_stream" in event["args"] for event in of(events, "cuda_sync"))
    assert any(event["args"].get("Kind") == "tensor" and event["args"]["Device Type"] for event in of(events, "memory"))
    findings = json.loads(run(PROGRAM, "lint", tmp_path / "out.json", "--json"))["findings"]
    assert "cached-memory" in {finding["code"] for finding in findings}
