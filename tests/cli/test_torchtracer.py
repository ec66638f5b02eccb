"""`aggregate`, with a test for each fault of torchtracer's own, and its databases as timelines."""

import json

import pytest
from made_up_databases import cpu_database, database, figures, nvprof_markers


def call(function, start, end, file="app.py"):
    return [(start, "call", function, file), (end, "return", function, file)]


def aggregate(tool, events, ranges=()):
    """Self nanoseconds by path of function names."""

    def walk(node, path):
        yield path, round(node["self_time"] * 1e9)
        for identifier, child in node["children"].items():
            yield from walk(child, f"{path}/{identifier.split(chr(0))[0]}")

    tool.run("aggregate", cpu_database(tool, events), database(tool, "cuda.db", **nvprof_markers(ranges)), "tree.json")
    return dict(walk(json.loads(tool.read("tree.json")), ""))


def test_the_layout(tool):
    aggregate(tool, call("main", 0, 30_100), [("mm, seq=7", 10, 20)])
    assert tool.read("tree.json") == (
        '{"children":{"main\\u0000app.py\\u00001":{"children":{"mm\\u0000<cuda>\\u00000":{"children":{},"function":"mm",'
        '"identifier":"mm\\u0000<cuda>\\u00000","self_time":1e-08,"seq":0}},"function":"",'
        '"identifier":"main\\u0000app.py\\u00001","self_time":3.009e-05,"seq":null}},"function":"",'
        '"identifier":"<root>\\u0000file.py\\u00000","self_time":0.0,"seq":null}'
    )


def test_the_tracers_own_rows_take_no_time_with_them(tool):
    events = [*call("main", 0, 10), *call("hook", 4, 6, "/opt/torchtracer.py"), *call("mine", 7, 8, "mytorchtracer.py")]
    assert aggregate(tool, events) == {"": 0, "/main": 9, "/main/mine": 1}


def test_other_threads_hang_under_python_which_waits(tool):
    ranges = [("own", 1, 2), ("worker", 10, 40, 2), ("inner", 20, 30, 2), ("third", 25, 50, 3)]
    assert aggregate(tool, call("main", 0, 100), ranges) == {
        "": 0,
        "/main": 59,
        "/main/own": 1,
        "/main/worker": 20,
        "/main/worker/inner": 10,
        "/main/third": 25,
    }


def test_a_range_that_outlives_its_call(tool):
    tree = aggregate(tool, [*call("main", 0, 100), *call("push", 10, 20)], [("range", 15, 50)])
    assert tree == {"": 0, "/main": 60, "/main/push": 5, "/main/push/range": 5, "/main/range": 30}


@pytest.mark.parametrize(
    "text",
    ["MmBackward, stashed seq=4", "MmBackward, seq = 4", "MmBackward0, seq = 4, op_id = 9", "CopyBackwards, seq =4"],
)
def test_backward_ranges_are_named_after_their_forward_ones(tool, text):
    tree = aggregate(
        tool, [*call("a", 0, 9), *call("b", 10, 19)], [("mm, seq=3", 1, 2), ("mm, seq=4", 11, 12), (text, 20, 25)]
    )
    assert tree[f"/{text.split(',')[0]} (mm:1)"] == 5


def test_names_are_cut_only_at_pytorchs_own_parts(tool):
    assert set(aggregate(tool, [], [("a,b", 0, 1), ("a, c", 1, 2), ("a, sizes = [[1]]", 2, 3)])) == {
        "",
        "/a,b",
        "/a, c",
        "/a",
    }


def test_ends_need_no_string_and_rows_need_no_order(tool):
    assert aggregate(tool, call("main", 0, 10)[::-1], [("late", 6, 8), ("early", 1, 2)]) == {
        "": 0,
        "/main": 7,
        "/main/early": 1,
        "/main/late": 2,
    }


def test_a_node_is_numbered_when_first_needed(tool):
    assert "/MmBackward (mm:0)" in aggregate(
        tool, [], [("mm", 0, 1), ("mm, seq=9", 2, 3), ("MmBackward, stashed seq=9", 4, 5)]
    )


def test_surplus_ends_and_line_rows_pop_nothing(tool):
    events = [(0, "return", "x", "app.py"), *call("main", 1, 9), (5, "line", "main", "app.py")]
    assert aggregate(tool, events) == {"": 1, "/main": 8}
    assert "row 1 of RECORDS: an end has no begin" in tool.run("aggregate", "cpu.db", "cuda.db", "tree.json").stderr


def test_odd_ranges_are_kept_and_failures_are_errors(tool):
    assert aggregate(tool, [], [("", 0, 1), (f"big, seq={10**30}", 1, 3)]) == {"": 0, "/": 1, "/big": 2}
    tool.run("aggregate", "cpu.db", status=2)
    tool.run("aggregate", "cpu.db", "cuda.db", "no/such/folder.json", status=1)
    tool.run("aggregate", "cpu.db", "cuda.db", "cpu.db", status=1)
    before = tool.read("tree.json")
    assert (
        "expected the torchtracer database"
        in tool.run("aggregate", "cuda.db", "cpu.db", "tree.json", status=255).stderr
    )
    assert tool.read("tree.json") == before


def test_the_tree_of_one_database_of_both_and_of_the_saved_file(tool):
    aggregate(tool, call("main", 0, 100), [("mm, seq=1", 10, 30)])

    def nodes(*paths):
        return tool.analyze("tree", *paths, "--show-all").rows("nodes", "depth", "label", "calls", "self_ns")

    assert nodes("cpu.db") == [(0, "main  app.py:1", 1, 100)]
    assert nodes("cpu.db", "cuda.db") == nodes("cuda.db", "cpu.db") == [(0, "main  app.py:1", 1, 80), (1, "mm", 1, 20)]
    assert nodes("tree.json") == [
        (0, "<root>  file.py:0", None, 0),
        (1, "main  app.py:1", None, 80),
        (2, "mm:0", None, 20),
    ]


def self_times(tool, *paths):
    times, path = {}, []
    for depth, name, time in tool.analyze("tree", *paths, "--show-all").rows("nodes", "depth", "name", "self_ns"):
        path[depth:] = [name]
        times["/" + "/".join(path)] = time
    return times


@pytest.mark.parametrize(
    "ranges",
    [
        [("range", 15, 50)],
        [("own", 1, 2), ("worker", 30, 40, 2), ("inner", 32, 33, 2), ("third", 35, 50, 3)],
        [("open", 50, None), ("last", 110, 120)],
    ],
)
def test_tree_agrees_with_aggregate(tool, ranges):
    saved = aggregate(tool, [*call("main", 0, 100), *call("push", 10, 20)], ranges)
    del saved[""]
    tool.run("convert", "cpu.db", "cuda.db", "-o", "both.json")
    assert self_times(tool, "cpu.db", "cuda.db") == self_times(tool, "both.json") == saved


def test_an_open_range_is_a_warning(tool):
    aggregate(tool, call("main", 0, 100), [("open", 50, None)])
    assert "never ends" in tool.run("aggregate", "cpu.db", "cuda.db", "tree.json").stderr


def test_a_saved_tree_has_no_depth_limit(tool):
    events = [(time, "call" if time < 900 else "return", "f", "app.py") for time in range(1800)]
    tool.run(
        "aggregate", cpu_database(tool, events), database(tool, "cuda.db", **nvprof_markers([("r", 1, 1)])), "tree.json"
    )
    assert max(tool.analyze("tree", "tree.json", "--show-all").column("nodes", "depth")) == 900
    assert "cut or garbled" in tool.run("tree", tool.write("cut.json", tool.read("tree.json")[:-900]), status=1).stderr


def test_locations_survive_conversion(tool):
    tool.run("convert", cpu_database(tool, [*call("f", 0, 5), *call("f", 6, 9, "other.py")]), "-o", "t.json")
    assert tool.analyze("tree", "t.json").column("nodes", "location") == ["app.py:1", "other.py:1"]
    assert figures(tool, "t.json") == figures(tool, "cpu.db")
