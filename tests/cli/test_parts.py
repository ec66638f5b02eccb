"""Every timeline command takes --step, --device, --start and --end."""

import random

import pytest
from jobs import launched, random_job, training_step
from made_up import chrome, header, host, ndjson, step


def two_steps(tool):
    events = [training_step(1, 0, 100), training_step(2, 100, 100), host("first", 10, 20), host("second", 110, 20)]
    events += launched("a", 15, 150, 10) + launched("b", 115, 170, 20, device=1)
    return tool.write("t.json", chrome(events))


@pytest.mark.parametrize(
    ("part", "names"),
    [("--step 1", ["a"]), ("--step 2", ["b"]), ("--device 1", ["b"]), ("--start 160us", ["b"]), ("--end 160us", ["a"])],
)
def test_each_command_sees_the_same_kernels(tool, part, names):
    words = [two_steps(tool), *part.split()]
    assert tool.analyze("summary", *words).column("kernels", "name") == names
    nodes = tool.analyze("tree", *words, "--show-all").rows("nodes", "kind", "name")
    assert [name for kind, name in nodes if kind == "device"] == names
    assert [event["name"] for event in tool.json("query", *words, "-f", "cat=kernel", "--format", "json")] == names
    for command in ("lint", "analyze allocations", "report -o r.html"):
        tool.run(*command.split(), *words)


def test_a_part_without_work_says_why(tool):
    assert "chosen part" in tool.analyze("summary", two_steps(tool), "--step", 9).notes


def test_an_instruction_trace_has_no_parts(tool):
    tool.write("k.ndjson", ndjson([header(["EXIT"]), step(0, 0)]))
    for command in ("summary", "query"):
        assert "for timelines" in tool.run(command, "k.ndjson", "--step", 1, status=1).stderr


@pytest.mark.parametrize("seed", range(4))
def test_parts_side_by_side_add_up_to_the_whole(tool, seed):
    rng = random.Random(seed)
    tool.write("t.json", chrome(random_job(rng)))
    if seed % 2:
        tool.run("index", "t.json")

    def figures(*part):
        nodes = tool.analyze("tree", "t.json", "--show-all", *part).rows(
            "nodes", "depth", "kind", "total_ns", "device_ns"
        )
        operators = tool.analyze("analyze", "ops", "t.json", *part)
        return [
            tool.analyze("summary", "t.json", *part).totals["activity_ns"] or 0,
            sum(total for depth, kind, total, _ in nodes if not depth and kind == "host"),
            sum(device or 0 for depth, _, _, device in nodes if not depth),
            sum(time or 0 for time in operators.column("operators", "self_device_ns")),
            sum(calls or 0 for calls in operators.column("operators", "calls")),
        ]

    middle = f"{rng.randint(20, 200)}us"
    assert [a + b for a, b in zip(figures("--end", middle), figures("--start", middle))] == figures()
