"""What `summary` finds: each problem in a trace that has it, and not in one that is alike but healthy."""

import pytest
from jobs import launched, training_step
from made_up import chrome, host


def paced(period, duration, count=20, name="gemm", ahead=False, **args):
    """With `ahead`, all is launched at the start."""
    starts = [1000 + index * period for index in range(count)]
    return [
        event
        for index, start in enumerate(starts)
        for event in launched(name, 3 * index if ahead else start - 3, start, duration, **args)
    ]


def blocking(period):
    waits = [host("cudaStreamSynchronize", 1000 + index * period, 101, "cuda_runtime") for index in range(20)]
    return paced(period, 100) + waits


def copies(kind):
    return paced(101, 100, name=f"Memcpy HtoD ({kind} -> Device)", ahead=True, cat="gpu_memcpy")


def communicating(offset):
    collectives = [launched("ncclAllReduce", 100 + 3 * i, 1000 + offset + 200 * i, 90, stream=8) for i in range(20)]
    return paced(200, 100, ahead=True) + [event for pair in collectives for event in pair]


def steps(longest):
    return [training_step(number, 1000 * number, longest if number == 3 else 100) for number in range(6)]


CASES = {
    "host-bound": (paced(300, 100), paced(105, 100), 19 * 199),
    "tiny-kernels": (paced(5, 2, 100, ahead=True), paced(103, 100, 100, ahead=True), 99 * 3),
    "blocking-sync": (blocking(120), paced(120, 100), 19 * 20),
    "pageable-copies": (copies("Pageable"), copies("Pinned"), 20 * 100),
    "exposed-communication": (communicating(100), communicating(5), 20 * 90),
    "slow-step": (steps(900), steps(120), 800),
}


@pytest.mark.parametrize("code", CASES)
def test_a_problem_is_found_with_its_stake(tool, code):
    sick, healthy, microseconds = CASES[code]
    result = tool.summary(chrome(sick))
    assert result.rows("stakes", "code", "time_ns") == [(code, 1000 * microseconds)]
    assert "`warpsight analyze" in result.findings[code]["advice"]
    assert tool.summary(chrome(healthy)).findings == {}


def test_findings_are_ranked_and_end_the_text(tool):
    events = paced(300, 100) + steps(900)
    assert list(tool.summary(chrome(events)).findings) == ["host-bound", "slow-step"]
    assert tool.out("summary", "trace").split()[-2:] == ["--step", "3`."]


def test_one_long_gap_is_told_from_steady_overhead(tool):
    events = paced(110, 100) + launched("gemm", 90_000, 90_005, 100)
    assert "One gap" in tool.summary(chrome(events)).findings["host-bound"]["advice"]


def test_a_host_that_runs_ahead_has_no_slow_step(tool):
    events = [training_step(number, 100 * number, 4600 if number == 4 else 100) for number in range(5)]
    events += [event for number in range(5) for event in launched("k", 100 * number + 1, 5 + 1000 * number, 999)]
    assert tool.summary(chrome(events)).findings == {}


def test_copies_behind_compute_cost_nothing(tool):
    assert tool.summary(chrome(copies("Pageable") + launched("gemm", 90, 1000, 2020, stream=8))).findings == {}
