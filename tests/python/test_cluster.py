import gzip
import os
import re
import signal
import subprocess

import pytest
import warpsight
from command import PROGRAM, ROOT, assert_same, output
from distributed import Client, LocalCluster, WorkerPlugin
from made_up import chrome, kernel
from made_up_dumps import Job

RANKS, CORRUPT, LATE = 64, 13, 42
pytestmark = pytest.mark.filterwarnings("ignore::warpsight.DamageWarning")


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    for rank in range(RANKS):
        arrival, events = 900 if rank == LATE else 100 + rank, []
        for step in range(3):
            collective = {"Collective name": "allreduce", "Group size": RANKS, "Process Group Name": "0", "Seq": step}
            events.append(kernel("gemm", 1000 * step, arrival))
            events.append(
                kernel("ncclDevKernel_AllReduce", 1000 * step + arrival, 1000 - arrival, stream=20, **collective)
            )
        packed = gzip.compress(chrome(events, distributedInfo={"rank": rank, "world_size": RANKS}).encode())
        (folder / f"rank{rank}.json.gz").write_bytes(packed[:10] + b"\xff" * 50 if rank == CORRUPT else packed)
    (folder / "notes.txt").write_text("not a trace\n")
    return folder


@pytest.fixture(scope="module")
def client():
    """The tests kill three workers. Dask does not always replace one that dies young, so they do not count on that."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"allowed_failures": 0}}
    with LocalCluster(n_workers=4, threads_per_worker=1, **options) as cluster, Client(cluster) as connected:
        yield connected


def test_dumps_give_the_same_answer_everywhere(client, job, tmp_path):
    hung = Job(16)
    hung.call(hung.ranks)
    hung.call([rank for rank in hung.ranks if rank != 11], state="scheduled")
    hung.write(tmp_path)
    here, there = warpsight.analyze_hang(tmp_path), warpsight.cluster.analyze_hang(tmp_path, client)
    assert [(row["rank"], row["reason"]) for row in there.tables["culprits"]] == [(11, "absent")]
    assert [finding.message for finding in here.findings] == [finding.message for finding in there.findings]
    with pytest.raises(warpsight.TraceError, match="flight-recorder"):
        warpsight.analyze_hang(job)


class Killer(WorkerPlugin):
    """Kills its worker as that begins to read `victim`, until that has been done `times` times."""

    name = "killer"

    def __init__(self, victim, times, folder):
        self.victim, self.times, self.folder = os.fsencode(victim), times, folder

    def setup(self, worker):
        self.reduce = warpsight._native.ranks_reduce

        def reduce_or_die(paths, *more):
            if paths == (self.victim,) and len(os.listdir(self.folder)) < self.times:
                (self.folder / str(os.getpid())).touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return self.reduce(paths, *more)

        warpsight._native.ranks_reduce = reduce_or_die

    def teardown(self, worker):
        warpsight._native.ranks_reduce = self.reduce


def check(result, job):
    assert_same(result, "analyze", "ranks", job)
    assert result.tables["ranks"]["rank"] == [rank for rank in range(RANKS) if rank != CORRUPT]
    assert [(damage.code, damage.path) for damage in result.warnings] == [
        ("unreadable-rank", f"{job}/rank{CORRUPT}.json.gz")
    ]
    assert [finding.message.split()[:2] for finding in result.findings if finding.code == "straggler"] == [
        ["Rank", str(LATE)]
    ]


def test_on_one_machine(job):
    check(warpsight.analyze_ranks(job), job)
    check(warpsight.compare_ranks(warpsight.reduce_ranks([path]) for path in job.glob("*.gz")), job)


def test_on_a_cluster_that_loses_a_worker_midway(job, client, tmp_path):
    client.register_plugin(Killer(job / "rank30.json.gz", 1, tmp_path))
    result = warpsight.cluster.analyze_ranks(job, client)
    client.unregister_worker_plugin("killer")
    assert len(list(tmp_path.iterdir())) == 1
    check(result, job)


def test_a_file_that_kills_every_worker_is_left_out(job, client, tmp_path):
    paths = [job / f"rank{rank}.json.gz" for rank in range(3)]
    client.register_plugin(Killer(paths[1], 99, tmp_path))
    result = warpsight.cluster.analyze_ranks(paths)
    client.unregister_worker_plugin("killer")
    assert result.tables["ranks"]["rank"] == [0, 2]
    assert [(damage.path, "died" in damage.message) for damage in result.warnings] == [(str(paths[1]), True)]


def test_options_and_relative_paths_reach_the_workers(job, client, monkeypatch):
    monkeypatch.chdir(job.parent)
    reduced = warpsight.cluster.reduce_ranks(job.name, client, communication=["gemm"], start_ns=1_000_000)
    assert reduced == output("analyze", "ranks", job, "--communication", "gemm", "--start", "1ms", "--save", "-")


def test_wrong_names_are_errors(client, tmp_path):
    with pytest.raises(FileNotFoundError):
        warpsight.cluster.analyze_ranks(tmp_path / "absent", client)
    with pytest.raises(warpsight.TraceError, match="holds no traces"):
        warpsight.cluster.analyze_ranks(tmp_path, client)
    with pytest.raises(warpsight.TraceError, match="no ranks"):
        warpsight.cluster.analyze_ranks([], client)


def test_the_documented_job_array(job, tmp_path):
    """Slurm itself is not here: each task is run with the variables that it would set."""
    script = re.search(r"```bash\n(#!/bin/bash\n#SBATCH.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1]
    for task in range(16):
        variables = {"SLURM_ARRAY_TASK_ID": str(task), "SLURM_ARRAY_TASK_COUNT": "16", "SLURM_CPUS_PER_TASK": "2"}
        environment = {"PATH": f"{PROGRAM.parent}:{os.defpath}", **variables}
        subprocess.run(
            ["bash", "-c", script, "reduce.sbatch", job, "reduced"],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            check=True,
        )
    check(warpsight.analyze_ranks(tmp_path / "reduced"), job)
