import json
import subprocess

import pytest
from made_up import chrome, header, kernels, launch_event, ndjson, numbered, opcode_text, step, without

PROGRAM = ["S2R R0, SR_TID.X", "@P0 LDG.E R2, [R4]", "EXIT"]
RECORDS = numbered([step(warp, index, timestamp=2**63 + warp) for index in range(3) for warp in (0, 2, 10)])


@pytest.fixture
def trace(tool):
    return tool.write("t.ndjson", ndjson([header(PROGRAM, blocks=6), *RECORDS]))


def selected(tool, trace, *words):
    return [record["trace_index"] for record in tool.json("query", trace, "--format", "json", *words)]


@pytest.mark.parametrize(
    ("condition", "indexes"),
    [
        ("warp=2", [1, 4, 7]),
        (" warp = 0xa ; pc=0b10000;", [5]),
        ("warp!=2;opcode_id=0", [0, 2]),
        ("warp>2", [2, 5, 8]),
        ("warp>=2;pc<0x10", [1, 2]),
        ("pc<=16;warp<1.5", [0, 3]),
        (f"timestamp>{2**63 + 9}", [2, 5, 8]),
        ("cta=[5, 0, 0]", [2, 5, 8]),
        (r"sass~^@P\d LDG", [3, 4, 5]),
        (r"sass~^[\w.]+\sR0", [0, 1, 2]),
        ("warp==2", [1, 4, 7]),
        ("cta~^.1,", [1, 4, 7]),
        ("type>opcode;warp=0", [0, 3, 6]),
        ("absent=1", []),
        ("absent!=1;warp=0", [0, 3, 6]),
    ],
)
def test_filters(tool, trace, condition, indexes):
    assert selected(tool, trace, "-f", condition) == indexes


@pytest.mark.parametrize(
    ("words", "indexes"),
    [
        ("-n 2", [0, 1]),
        ("-n 2 -t 3", [6, 7, 8]),
        ("-t 1 -a", list(range(9))),
        ("-n 0", []),
        ("-t -1", []),
        ("-t 2 -f warp=0", [3, 6]),
    ],
)
def test_all_beats_tail_beats_head(tool, trace, words, indexes):
    assert selected(tool, trace, *words.split()) == indexes


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--count", "--count requires --group-by"),
        ("-g warp --top 1", "--top requires --count"),
        ("--compress", "--compress requires --output"),
        ("-f warp", "Invalid filter expression"),
        ("-f =1", "field name is empty"),
        ("-f ;", "cannot be empty"),
        ("-f sass~(", "Invalid regular expression"),
    ],
)
def test_errors(tool, trace, words, message):
    assert message in tool.run("query", trace, *words.split(), status=1).stderr


def test_cells_and_the_union_of_fields(tool):
    first = {"type": "x", "n": [[1, 2], [3]], "o": {"a": [1.5]}, "s": "é\x1b"}
    path = tool.write(
        "t.ndjson", json.dumps(first) + "\n" + json.dumps({"b": False, "type": "y", "n": ["a", None, True], "s": None})
    )
    assert tool.out("query", path).splitlines() == [
        "TYPE  N              O            S      B    ",
        'x     [[1, 2],[3]]   {"a":[1.5]}  é\\x1b       ',
        "y     [a,None,True]                      false",
    ]
    assert (
        tool.out("query", path, "--format", "csv", "--fields", "n, b", "--no-header")
        == '"[[1, 2],[3]]",\n"[a,None,True]",false\n'
    )
    assert (
        tool.out("query", path, "--format", "ndjson").splitlines()[1]
        == '{"type":"y","n":["a",null,true],"s":null,"b":false}'
    )
    assert tool.out("query", path, "--format", "ndjson", "--fields", "all").splitlines()[1].startswith('{"b":false,')
    assert (
        tool.out("query", path, "--format", "json", "-n", 1) == json.dumps([first], indent=2, ensure_ascii=False) + "\n"
    )


def test_groups_sort_as_text(tool, trace):
    assert tool.out("query", trace, "-g", "warp", "-t", 1, "--fields", "pc", "--format", "ndjson").splitlines() == [
        f'{{"pc":"0x20","_group":{warp}}}' for warp in (0, 10, 2)
    ]
    assert (
        tool.out("query", trace, "-g", "absent", "-n", 1, "--fields", "warp")
        == "\n=== Group: None (1 records) ===\nWARP\n0   \n"
    )
    assert (
        tool.out("query", trace, "-g", "warp", "--count", "--top", 2)
        == "  WARP    COUNT\n     0        3\n    10        3\n"
    )


def test_launches_get_their_caller(tool):
    stack = {"type": "callstack_def", "callstack_id": "a1", "frames": ["main.py:1", "model.py:9"]}
    path = tool.write(
        "events.ndjson", ndjson([stack, launch_event(0, callstack_id="a1"), launch_event(1, callstack_id=None)])
    )
    assert tool.json("query", path, "-g", "caller", "--count", "--format", "json") == {"None": 1, "model.py:9": 1}
    assert (
        tool.out("query", path, "-f", "caller~model", "--fields", "kernel_launch_id", "--format", "csv")
        == "kernel_launch_id\n0\n"
    )


def test_older_spellings_answer_to_the_current_ones(tool):
    path = tool.write("t.ndjson", ndjson([{**without(step(0, 0), "type"), "message_type": "opcode_only"}]))
    assert tool.out("query", path, "-f", "type=opcode_only", "--fields", "type", "--no-header") == "opcode_only\n"


def test_several_files_a_folder_and_standard_input(tool):
    for name, sass in ("a", "NOP"), ("b", "EXIT"):
        tool.write(f"run/{name}.ndjson", ndjson([header([sass]), step(0, 0)]))
    count = ["-g", "sass", "--count", "--format", "json"]
    assert tool.json("query", "run", *count) == {"EXIT ;": 1, "NOP ;": 1}
    assert tool.json("query", "run/a.ndjson", "-", *count, stdin=ndjson([step(0, 0)]).encode()) == {
        "NOP ;": 1,
        "None": 1,
    }


def test_output_files(tool, trace):
    done = tool.run("query", trace, "-n", 4, "--format", "ndjson", "-o", "new/folder/out.zst", "--compress")
    assert (done.stdout, done.stderr) == ("", "4 records written to new/folder/out.zst\n")
    assert selected(tool, "new/folder/out.zst") == [0, 1, 2, 3]
    assert tool.run("query", trace, "-g", "pc", "-o", "groups").stderr == "Output written to groups\n"


def test_a_table_too_large_for_memory_is_still_aligned(tool):
    path = tool.write("t.ndjson", ndjson({"type": "x", "warp": warp, "text": "a" * 1000} for warp in range(10_001)))
    lines = tool.out("query", path, "-a", "--fields", "warp,type").splitlines()
    assert lines == ["WARP   TYPE", *(f"{warp:<5}  x   " for warp in range(10_001))]


def test_head_does_not_wait_for_the_rest(tool):
    command = [tool.program, "query", "-", "-n", "2", "--fields", "warp", "--format", "csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(ndjson([step(3, 0)] * 5).encode())
        process.stdin.flush()
        assert (process.wait(60), process.stdout.read()) == (0, b"warp\n3\n3\n")


def test_a_closed_pipe_ends_quietly(tool):
    command = [tool.program, "query", tool.write("t.ndjson", ndjson(RECORDS * 2000)), "-a", "--format", "ndjson"]
    with subprocess.Popen(command, cwd=tool.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_warp_summary_refuses_a_timeline(tool):
    assert (
        "not an instruction trace"
        in tool.run("analyze", "warp-summary", tool.write("t.json", chrome(kernels(1))), status=1).stderr
    )


def test_head_is_not_troubled_by_damage_past_its_rows(tool):
    path = tool.write("t.ndjson", ndjson(RECORDS[:2]) + "junk\n" + ndjson(RECORDS))
    assert selected(tool, path, "-n", 2, "--strict") == [0, 1]
    assert "line 3" in tool.run("query", path, "-n", 3, "--strict", status=1).stderr


def test_warp_summary_takes_any_record_with_a_warp(tool):
    records = [{"warp": 0, "pc": 100, "sass": "exit;"}, {"warp": 1}, {"type": "something_new", "warp": 2}]
    summary = tool.json("analyze", "warp-summary", tool.write("t.ndjson", ndjson(records)), "-f", "json")
    assert (summary["completed"]["ranges"], summary["in_progress"]["ranges"]) == ([[0, 0]], [[1, 2]])


def test_warp_summary_goes_by_the_last_record_of_any_launch(tool):
    records = [
        step(0, 0, sass=sass, grid_launch_id=launch) for launch, sass in ((0, "NOP ;"), (1, "NOP ;"), (0, "EXIT ;"))
    ]
    assert (
        tool.json("analyze", "warp-summary", tool.write("t.ndjson", ndjson(records)), "-f", "json")["completed"][
            "count"
        ]
        == 1
    )


def test_a_cut_address_record_is_not_filled_with_zeros(tool):
    cut = opcode_text(1, 0, "LDG R0, [R2] ;")[:-2] + ":\n  Memory Addresses:\n  * T00: 0x0000000000001000 \n"
    done = tool.run("query", tool.write("t.log", opcode_text(0, 0, "NOP ;") + cut), "--fields", "warp", "--no-header")
    assert (done.stdout, "line 3: the trace is cut short" in done.stderr) == ("0\n", True)


def test_repeats_that_multiply_are_answered_or_refused(tool):
    trace = tool.write("t.ndjson", ndjson([header(["EXIT", "a" * 60 + "!b"]), step(0, 0), step(0, 1)]))
    assert tool.json("query", trace, "-f", "sass~(a{100}){100}", "--format", "json") == []
    assert "backtracks too much" in tool.run("query", trace, "-f", "sass~^(a|aa)+b", status=1).stderr
    assert "EXIT" in tool.out("query", trace, "-f", "sass~^([A-Z+{]{2,8}|x+)+ ")
