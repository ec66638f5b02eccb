"""What `summary` finds: each problem in a trace that has it, and not in one that is alike but healthy."""

import random

import pytest
from jobs import launched, random_job, training_step
from losses import assert_every_large_loss_is_found
from made_up import chrome, host, kernel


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


BUSY = launched("gemm", 90, 1000, 2020, stream=8)


def communicating(offset, scale):
    starts = [1000 + offset + 200 * scale * index for index in range(20)]
    collectives = [
        launched("ncclAllReduce", 100 + 3 * i, start, 90 * scale, stream=8) for i, start in enumerate(starts)
    ]
    compute = paced(200 * scale, (100 if offset >= 100 * scale else 199) * scale, ahead=True)
    return compute + [event for pair in collectives for event in pair]


def delayed(name, category):
    """The same slices cost nothing while the device has work."""
    slices = [host(name, 1100 + 300 * index, 190, category) for index in range(19)]
    caller = host("train.py(7): step", 0, 10_000, "python_function")
    return [*paced(300, 100), *slices, caller], [*paced(300, 299, ahead=True), *slices, caller], 19 * 190


def steps(longest):
    return [training_step(number, 1000 * number, longest if number == 3 else 100) for number in range(6)]


CASES = {
    "host-bound": (paced(300, 100), paced(105, 100), 19 * 199),
    "tiny-kernels": (paced(5, 2, 100, ahead=True), paced(103, 100, 100, ahead=True), 99 * 3),
    "blocking-sync": (blocking(120), paced(108, 100), 19 * 20),
    "pageable-copies": (copies("Pageable"), copies("Pageable") + BUSY, 20 * 100),
    "copy-bound": (copies("Pinned"), copies("Pinned") + BUSY, 20 * 100),
    "exposed-communication": (communicating(1000, 10), communicating(50, 10), 20 * 900),
    "small-collectives": (communicating(100, 1), communicating(5, 1), 20 * 90),
    "long-gap": (paced(101, 100) + launched("gemm", 9019, 9019, 100), paced(101, 100), 6000),
    "launch-gaps": (paced(130, 100, ahead=True), paced(103, 100, ahead=True), 19 * 30),
    "unexplained-idle": (paced(300, 100, ahead=True), paced(103, 100, ahead=True), 19 * 200),
    "slow-launch": (paced(101, 100) + launched("new", 3019, 9019, 100, call_length=6000), paced(101, 100), 6000),
    "data-loading": delayed("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", "user_annotation"),
    "recompilation": delayed("dynamo", "cpu_op"),
    "garbage-collection": delayed("Python GC", "python_function"),
    "allocator-calls": delayed("cudaMalloc", "cuda_runtime"),
    "host-communication": delayed("MPI_Allreduce", "user_annotation"),
    "host-waits": delayed("threading.py(323): wait", "python_function"),
    "slow-step": (steps(900), steps(120), 800),
}


@pytest.mark.parametrize("code", CASES)
def test_a_problem_is_found_with_its_stake(tool, code):
    sick, healthy, microseconds = CASES[code]
    result = tool.summary(chrome(sick))
    assert result.rows("stakes", "code", "time_ns") == [(code, 1000 * microseconds)]
    assert result.findings[code]["advice"].endswith(".")
    assert tool.summary(chrome(healthy)).findings == {}


def test_findings_are_ranked_and_end_the_text(tool):
    events = paced(300, 100) + steps(900)
    assert list(tool.summary(chrome(events)).findings) == ["host-bound", "slow-step"]
    assert tool.out("summary", "trace").split("\nNext\n")[0].split()[-2:] == ["--step", "3`."]


@pytest.mark.parametrize("code", ["data-loading", "recompilation", "garbage-collection", "allocator-calls"])
def test_a_cause_names_the_users_line(tool, code):
    assert "`train.py(7): step`" in tool.summary(chrome(CASES[code][0])).findings[code]["message"]


def test_host_bound_names_the_innermost_of_the_users_frames_that_holds_most(tool):
    events = [*paced(300, 100), host("train.py(1): main", 0, 10_000, "python_function")]
    for index in range(19):
        names = ["model.py(5): forward", "torch/nn/functional.py(9): linear", "inspect.py(3): signature"]
        events += [
            host(name, 1100 + 300 * index + depth, 150 - 2 * depth, "python_function")
            for depth, name in enumerate(names)
        ]
    finding = tool.summary(chrome(events)).findings["host-bound"]
    assert finding["message"].endswith("75.4% of that is in `model.py(5): forward`.")
    assert "without stacks" not in finding["advice"]
    events += [
        host("<built-in function len>", 1104 + 300 * index + 2 * call, 1, "python_function")
        for index in range(19)
        for call in range(50)
    ]
    assert "without stacks" in tool.summary(chrome(events)).findings["host-bound"]["advice"]


def test_a_backward_thread_with_nothing_to_do_points_to_the_main_thread(tool):
    events = [kernel("k", 0, 10), training_step(1, 0, 2000), host("dataloader", 10, 900, "user_annotation")]
    assert list(tool.summary(chrome(events + launched("k", 920, 925, 10, tid=2))).findings) == ["data-loading"]


def test_copies_are_given_their_rate(tool):
    events = paced(101, 100, name="Memcpy HtoD (Pinned -> Device)", ahead=True, cat="gpu_memcpy", bytes=2**30 // 10_000)
    assert "at 1.00 GiB/s" in tool.summary(chrome(events)).findings["copy-bound"]["message"].replace(
        "1024 MiB", "1.00 GiB"
    )


def test_compiling_in_the_first_step_is_warming_up(tool):
    events = [training_step(number, 100 * number, 100) for number in range(2)] + [host("op", 100, 100)]
    assert list(tool.summary(chrome([*events, host("dynamo", 0, 40), host("dynamo", 50, 50)])).findings) == [
        "compilation"
    ]


@pytest.mark.parametrize("is_shown", [True, False])
def test_work_that_was_queued_before_is_not_the_first_steps(tool, is_shown):
    events = launched("left over", 0, 0, 3000)[1:] * is_shown
    for number in range(3):
        events += [
            training_step(number, 900 * number, 890),
            *launched("k", 900 * number + 10, 3000 + 1000 * number, 1000),
        ]
    assert tool.summary(chrome(events)).findings == {}


@pytest.mark.parametrize(("slow", "severity"), [(0, "info"), (2, "warning")])
def test_a_slow_step_names_what_grew(tool, slow, severity):
    events, now = [], 0
    for number in range(5):
        length = 4000 if number == slow else 1000
        events += [training_step(number, now, length + 10), *launched("attention", now, now + 5, length)]
        now += length + 10
    finding = tool.summary(chrome(events)).findings["slow-step"]
    assert (finding["severity"], "`attention`: from 1.00 ms to 4.00 ms" in finding["message"]) == (severity, True)


def test_a_job_without_device_work(tool):
    events = [host("wait", 0, 3000, "python_function", tid=tid, location="/usr/lib/threading.py:323") for tid in (2, 3)]
    for number in range(3):
        events += [training_step(number, 1000 * number, 1000), host("aten::mm", 1000 * number + 700, 300)]
        events += [
            host("__next__", 1000 * number, 700, "python_function", location="/x/torch/utils/data/dataloader.py:720")
        ]
    result = tool.summary(chrome(events))
    assert result.rows("stakes", "code", "time_ns") == [("data-loading", 2_100_000)]
    assert result.rows("host_slices", "name", "location")[0] == ("__next__", "/x/torch/utils/data/dataloader.py:720")
    assert "wait" not in result.column("host_slices", "name")
    assert "only wait" in result.notes


@pytest.mark.parametrize(("helper", "code"), [("gloo:all_reduce", "host-communication"), ("other", "untraced-host")])
def test_a_main_thread_that_shows_nothing(tool, helper, code):
    events = [training_step(0, 0, 1000), host("aten::mm", 0, 300), host(helper, 100, 900, "user_annotation", tid=2)]
    assert tool.summary(chrome(events)).rows("stakes", "code", "time_ns") == [(code, 700_000)]


def test_equal_findings_of_devices_and_of_ranks_make_one(tool):
    for rank, period in enumerate([300, 900, 400]):
        tool.write(f"job/{rank}.json", chrome(paced(period, 100) + paced(period, 100, device=1)))
    result = tool.analyze("summary", "job")
    (finding,) = result.document["findings"]
    assert finding["input"] == "job/1.json"
    assert "1 more of the devices." in finding["message"]
    assert finding["message"].endswith("2 more of the 3 traces.")
    assert len(result.tables["stakes"]) == 3


def test_one_finding_for_several_says_when_they_differ_much(tool):
    # The waits are 19 x 799 us of 17.2 ms, and 19 x 299 us of 17.7 ms.
    uneven = tool.summary(chrome(paced(900, 100) + paced(900, 600, device=1)))
    assert "1 more of the devices, but for as little as 32.1%." in uneven.findings["host-bound"]["message"]
    for rank, duration in enumerate([600, 100, 200]):
        tool.write(f"job/{rank}.json", chrome(paced(900, duration)))
    (finding,) = tool.analyze("summary", "job").document["findings"]
    assert finding["input"] == "job/1.json"
    assert finding["message"].endswith("2 more of the 3 traces, but job/0.json has only 36.4% as much at stake.")


def test_no_large_loss_is_without_a_finding(tool):
    rng = random.Random(1)
    for _ in range(40):
        assert_every_large_loss_is_found(tool.summary(chrome(random_job(rng))))


def test_a_host_that_runs_ahead_has_no_slow_step(tool):
    events = [training_step(number, 100 * number, 4600 if number == 4 else 100) for number in range(5)]
    events += [event for number in range(5) for event in launched("k", 100 * number + 1, 5 + 1000 * number, 999)]
    assert tool.summary(chrome(events)).findings == {}
