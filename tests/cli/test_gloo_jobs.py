"""Real jobs on gloo with a planted fault, in the Python that WARPSIGHT_TORCH_PYTHON names."""

import os
import subprocess

import pytest
from conftest import ROOT
from recording import need


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    python = need(os.environ.get("WARPSIGHT_TORCH_PYTHON"), "WARPSIGHT_TORCH_PYTHON")
    folder = tmp_path_factory.mktemp("jobs")
    done = subprocess.run(
        [python, ROOT / "tests/cli/programs/gloo_jobs.py"], cwd=folder, capture_output=True, text=True
    )
    assert not done.returncode, done.stderr[-3000:]
    return folder


@pytest.mark.parametrize(
    ("job", "culprits"),
    [
        ("absent", [(1, "absent")]),
        ("other_call", [(2, "mismatch")]),
        ("chain", [(2, "absent")]),
        ("cycle", [(0, "deadlock"), (1, "deadlock"), (2, "deadlock")]),
        ("timed_out", [(2, "absent")]),
    ],
)
def test_the_planted_culprit_is_found(tool, jobs, job, culprits):
    result = tool.analyze("analyze", "hang", jobs / job)
    assert result.rows("culprits", "rank", "reason") == culprits
    assert "at gloo_jobs.py:" in result.findings["hang"]["message"]


def test_a_healthy_job_has_no_culprit(tool, jobs):
    result = tool.analyze("analyze", "hang", jobs / "healthy", "--fail-on", "warning")
    assert (result.tables["culprits"], "no-hang" in result.findings) == ([], True)


def test_the_slow_range_of_the_slow_rank_is_named(tool, jobs):
    result = tool.analyze("analyze", "ranks", jobs / "slow")
    assert result.findings["straggler"]["message"].startswith("Rank 1 ")
    assert result.column("differences", "name")[0] == "load_batch"
    assert result.rows("stages", "receives_from", "sends_to") == [(None, "1"), ("0", "2"), ("1", None)]
