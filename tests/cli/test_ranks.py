import random

import pytest
from conftest import ROOT
from jobs import launched
from made_up import chrome, host, kernel

NOW = 1_700_000_000_000_000


def all_reduce(start, end, group="0", sequence=None, **more):
    args = {"Collective name": "allreduce", "In msg nelems": 250_000, "Out msg nelems": 250_000, "dtype": "Float"}
    args.update({"Group size": 4, "Process Group Name": group, **({} if sequence is None else {"Seq": sequence})})
    return kernel("ncclDevKernel_AllReduce", start, end - start, stream=20, **args, **more)


def write_rank(tool, rank, events, name=None):
    return tool.write(name or f"job/rank{rank}.json", chrome(events, distributedInfo={"rank": rank, "world_size": 4}))


def write_job(tool, late=2, clock=NOW):
    for rank in range(4):
        arrival = 900 if rank == late else 100 + rank
        events = [kernel("gemm", clock + 1000 * step, arrival) for step in range(3)]
        write_rank(
            tool,
            rank,
            events + [all_reduce(clock + 1000 * step + arrival, clock + 1000 * step + 1000) for step in range(3)],
        )


def ranks(tool, *words, status=0):
    return tool.analyze("analyze", "ranks", *words, status=status)


def test_the_straggler_waits_least(tool):
    write_job(tool)
    result = ranks(tool, "job")
    assert result.rows("ranks", "rank", "wait_ns", "times_last", "unmatched", "exposed_communication_ns") == [
        (0, 2_400_000, 0, 0, 2_700_000),
        (1, 2_397_000, 0, 0, 2_697_000),
        (2, 0, 3, 0, 300_000),
        (3, 2_391_000, 0, 0, 2_691_000),
    ]
    assert result.findings["straggler"]["message"].startswith("Rank 2 ")
    assert result.rows("collectives", "calls", "bytes", "transfer_ns", "bytes_per_second", "bus_bytes_per_second") == [
        (12, 10**6, 100_000, 10**10, 15 * 10**9)
    ]


def test_a_balanced_job_has_no_finding(tool):
    write_job(tool, late=None)
    assert ranks(tool, "job").findings == {}


def test_groups_and_sequence_numbers_come_before_order(tool):
    write_rank(tool, 0, [all_reduce(0, 10, "a", 1), all_reduce(20, 50, "a", 2), all_reduce(60, 65, "b", 2)])
    write_rank(tool, 1, [all_reduce(0, 7, "b", 2), all_reduce(40, 50, "a", 2)])
    assert ranks(tool, "job").rows("ranks", "wait_ns", "unmatched") == [(20_000, 1), (2000, 0)]


@pytest.mark.parametrize(("clock", "unmatched"), [(NOW, 1), (0, 0)])
def test_a_common_clock_rejects_matches_that_do_not_meet(tool, clock, unmatched):
    write_rank(tool, 0, [all_reduce(clock, clock + 10)])
    write_rank(tool, 1, [all_reduce(clock + 10, clock + 15)])
    assert ranks(tool, "job").column("ranks", "unmatched") == [unmatched] * 2


def test_older_traces_name_collectives_on_the_host(tool):
    told = host("nccl:all_gather", 0, 10, "user_annotation", **{"Input Dims": [[512]], "Input type": ["c10::Half"]})
    write_rank(tool, 0, [told, *launched("ncclKernel_SendRecv", 1, 20, 8)])
    assert ranks(tool, "job").rows("collectives", "name", "bytes") == [("all_gather", 1024)]


def test_devices_stand_in_for_ranks(tool):
    tool.write("t.json", chrome([all_reduce(0, 10, device=4), all_reduce(6, 10, device=5)]))
    assert ranks(tool, "t.json").rows("ranks", "rank", "device", "wait_ns") == [(0, 4, 6000), (1, 5, 0)]


def test_bad_files_are_named_and_the_rest_go_on(tool):
    write_job(tool)
    clean = ranks(tool, "job").tables
    tool.write("job/rank4.json", b"\0\1 not a trace")
    write_rank(tool, 0, [], "job/second-try.json")
    done = tool.run("analyze", "ranks", "job")
    assert "rank4.json" in done.stderr
    result = ranks(tool, "job")
    assert result.tables == clean
    assert {code: warning["input"] for code, warning in result.warnings.items()} == {
        "unreadable-rank": "job/rank4.json",
        "repeated-rank": "job/second-try.json",
    }
    tool.run("analyze", "ranks", "job", "--strict", status=1)
    assert "no rank could be read" in tool.run("analyze", "ranks", "job/rank4.json", status=1).stderr


def test_saved_ranks_merge_to_the_same_in_any_order(tool):
    write_job(tool)
    tool.write("job/rank3.json", tool.read("job/rank3.json")[:-9])
    names = [f"saved/{rank}.ranks" + ".gz" * (rank % 2) for rank in range(4)]
    (tool.folder / "saved").mkdir()
    for rank, name in enumerate(names):
        tool.run("analyze", "ranks", f"job/rank{rank}.json", "--save", name)
    whole = ranks(tool, "job", "-j", 1).document
    assert whole["warnings"]
    random.Random(1).shuffle(names)
    assert (
        ranks(tool, *names).document == ranks(tool, "saved").document == ranks(tool, "job", "-j", 5).document == whole
    )
    assert "analyze ranks" in tool.run("summary", "saved/0.ranks", status=1).stderr
    assert "reduced already" in tool.run("analyze", "ranks", "saved", "--step", 1, status=1).stderr


def test_damage_to_saved_ranks_loses_only_its_line(tool):
    write_job(tool)
    lines = tool.out("analyze", "ranks", "job", "--save", "-").splitlines()
    lines[1] = lines[1][:-30]
    result = ranks(tool, tool.write("cut.ranks", "\r\n".join(lines)))
    assert result.column("ranks", "rank") == [0, 2, 3]
    assert "line 2" in result.warnings["unreadable-rank"]["message"]
    tool.write("later.ranks", lines[0].replace('"warpsightRanks":1', '"warpsightRanks":99'))
    assert "later warpsight" in tool.run("analyze", "ranks", "later.ranks", status=1).stderr


def test_version_1_of_saved_ranks_opens(tool):
    result = ranks(tool, ROOT / "tests/fixtures/made_up_version_1.ranks")
    assert result.rows("ranks", "rank", "wait_ns") == [(0, 2_400_000), (1, 2_397_000), (2, 0), (3, 2_391_000)]


def test_a_short_trace_does_not_pass_for_the_straggler(tool):
    for rank, count in enumerate([1, 20, 20]):
        arrivals = [1000 * step + (500 if rank == 2 and step else 100 + 10 * rank) for step in range(count)]
        write_rank(tool, rank, [all_reduce(start, start // 1000 * 1000 + 600) for start in arrivals])
    assert ranks(tool, "job").column("job", "straggler") == [2]


@pytest.mark.parametrize(
    ("names", "unmatched"), [("send recv", 0), ("send recv send recv", 1), ("send send", 1), ("broadcast allreduce", 1)]
)
def test_only_one_operation_is_matched(tool, names, unmatched):
    for rank, name in enumerate(names.split()):
        write_rank(tool, rank, [kernel("nccl", 0, 10 + rank, **{"Collective name": name})])
    assert set(ranks(tool, "job").column("ranks", "unmatched")) == {unmatched}


def test_a_trace_and_its_saved_form_count_once_and_a_missing_one_is_named(tool):
    tool.write("job/t.json", chrome([all_reduce(0, 10)]))
    tool.run("analyze", "ranks", "job", "--save", "job/all.ranks")
    result = ranks(tool, "job", "gone.json")
    assert (result.column("job", "ranks"), set(result.warnings)) == ([1], {"repeated-rank", "unreadable-rank"})
