"""An index changes no answer, stands alone, and is never believed when it is stale or damaged."""

import gzip
import os
import random
import shutil

import pytest
from conftest import ROOT
from jobs import random_job
from made_up import chrome, header, host, kernel, kernels, ndjson, step
from made_up_databases import cpu_database, database, nvprof_markers
from released import EVERY_PHASE, OF_ANY_TIMELINE, OF_DEVICE_WORK, PARTS, TIMELINES, TRAINING

QUESTIONS = [
    *(question for question in OF_ANY_TIMELINE + OF_DEVICE_WORK if "ranks" not in question),
    *(
        f"{question} {part}"
        for question in ("summary", "tree", "analyze ops", "analyze critical-path")
        for part in PARTS
    ),
]


def answers(tool, path, questions=QUESTIONS):
    documents = {}
    for question in questions:
        done = tool.run(*question.split(), path, "--json", status=None)
        documents[question] = done.returncode, done.stdout[done.stdout.index('"tables"') :]
    return documents


def copy_in(tool, source):
    (shutil.copytree if (ROOT / source).is_dir() else shutil.copy)(ROOT / source, tool.folder / "t")
    return "t"


def is_indexed(summary):
    return summary.document["inputs"][0].get("indexed", False)


@pytest.mark.parametrize("source", TIMELINES)
def test_it_changes_no_answer_and_stands_alone(tool, source):
    path = copy_in(tool, source)
    questions = QUESTIONS if source == EVERY_PHASE else OF_ANY_TIMELINE
    plain = answers(tool, path, questions)
    assert os.listdir(tool.folder) == ["t"]
    tool.run("index", path)
    assert is_indexed(tool.analyze("summary", path))
    assert answers(tool, path, questions) == plain
    os.rename(tool.folder / "t.wsi", tool.folder / "alone")
    assert answers(tool, "alone", questions) == plain


def test_the_kept_index_of_version_1(tool):
    """It is never to be written again."""
    kept = ROOT / "tests/fixtures/made_up_version_1.wsi"
    assert answers(tool, kept) == answers(tool, ROOT / EVERY_PHASE)
    words = ("-o", "-", "--to", "chrome")
    assert tool.json("convert", kept, *words) == tool.json("convert", ROOT / EVERY_PHASE, *words)


@pytest.mark.parametrize("cut", ["", *PARTS])
@pytest.mark.parametrize("source", [EVERY_PHASE, TRAINING, "tests/fixtures/made_up_version_1.spool"])
def test_every_argument_comes_back(tool, source, cut):
    tool.run("index", ROOT / source, "-o", "t.wsi", "--chunk-bytes", 700)
    for words in (["convert", "-o", "-", "--to", "chrome"], ["query", "-a", "--format", "ndjson"]):
        got, wanted = (tool.run(*words, path, *cut.split(), status=None) for path in ("t.wsi", ROOT / source))
        assert (got.returncode, got.stdout) == (wanted.returncode, wanted.stdout)


def test_a_pipe_is_indexed_under_a_name(tool):
    text = chrome(kernels(5)).encode()
    assert "needs a name" in tool.run("index", "-", stdin=text, status=1).stderr
    tool.run("index", "-", "-o", "t.wsi", stdin=gzip.compress(text))
    assert tool.analyze("summary", "t.wsi").totals["kernels"] == 5
    packed = gzip.compress((tool.folder / "t.wsi").read_bytes())
    assert tool.json("summary", "-", "--json", stdin=packed)["tables"]["totals"][0]["kernels"] == 5


def test_two_databases_make_one_index(tool):
    cpu_database(tool, [(1, "call", "main", "app.py"), (9, "return", "main", "app.py")])
    database(tool, "cuda.db", **nvprof_markers([]))
    assert "needs a name" in tool.run("index", "cpu.db", "cuda.db", status=1).stderr
    tool.run("index", "cpu.db", "cuda.db", "-o", "run.wsi")
    assert tool.analyze("tree", "run.wsi").tables == tool.analyze("tree", "cpu.db", "cuda.db").tables


def test_it_remembers_the_damage_of_its_trace(tool):
    tool.write("t.json", chrome(kernels(5))[:-30])
    assert "Warning" in tool.run("index", "t.json").stderr
    os.remove(tool.folder / "t.json")
    assert "truncated" in tool.analyze("summary", "t.json.wsi").warnings
    tool.run("summary", "t.json.wsi", "--strict", status=1)
    tool.run("lint", "t.json.wsi", status=1)
    assert "t.json.wsi" in tool.run("summary", "t.json", status=1).stderr


def test_kernels_are_classed_by_the_patterns_of_each_question(tool):
    tool.run("index", tool.write("t.json", chrome([kernel("shuffle", 0, 3)])))
    for words, wanted in ((["--communication", "shuffle"], 3000), ([], 0)):
        assert tool.analyze("summary", "t.json", *words).column("devices", "communication_ns") == [wanted]


@pytest.mark.parametrize("duration", [4, 44])
def test_a_stale_one_is_named_and_passed_over(tool, duration):
    tool.run("index", tool.write("t.json", chrome([kernel("k", 0, 3)])))
    before = os.stat(tool.folder / "t.json")
    tool.write("t.json", chrome([kernel("k", 0, duration)]))
    os.utime(tool.folder / "t.json", ns=(before.st_atime_ns, before.st_mtime_ns))
    summary = tool.analyze("summary", "t.json", "--strict")
    assert (summary.totals["kernel_ns"], list(summary.warnings)) == (duration * 1000, ["stale-index"])
    assert not tool.analyze("lint", "t.json").findings


def test_a_copy_of_both_is_still_good(tool):
    tool.run("index", tool.write("a/t.json", chrome(kernels(3))))
    shutil.copytree(tool.folder / "a", tool.folder / "b")
    summary = tool.analyze("summary", "b/t.json")
    assert is_indexed(summary)
    assert not summary.warnings


def test_a_changed_spool_is_noticed(tool):
    tool.run("index", copy_in(tool, "tests/fixtures/made_up_version_1.spool") + "/")
    victim = max((tool.folder / "t").glob("[0-9]*"), key=os.path.getsize)
    victim.write_bytes(victim.read_bytes().replace(b"main", b"mein"))
    assert "stale-index" in tool.analyze("summary", "t").warnings


def test_a_damaged_one_never_gives_another_answer(tool):
    rng = random.Random(1)
    # Enough for many blocks, of which each question reads only some.
    events = [*random_job(rng), *(kernel(f"k{rng.random()}", 5000 + 10 * index, 3) for index in range(3000))]
    tool.run("index", tool.write("t.json", chrome(events)))
    whole = (tool.folder / "t.json.wsi").read_bytes()
    questions = ["summary --csv totals", "analyze ops --csv operators --step 0", "convert -o - --to chrome --end 1ms"]
    wanted = [tool.out(*question.split(), "t.json") for question in questions]
    noticed = 0
    for at in [0, 9, len(whole) - 1, *rng.sample(range(len(whole)), 12)]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            tool.write("t.json.wsi", damaged)
            for question, right in zip(questions, wanted):
                beside, alone = (
                    tool.run(*question.split(), "t.json"),
                    tool.run(*question.split(), "t.json.wsi", status=None),
                )
                assert beside.stdout == right
                assert alone.stdout == right if not beside.stderr else alone.returncode == 1
                noticed += "its index is damaged" in beside.stderr
    assert noticed > 45


def test_a_later_version_is_refused_by_name(tool):
    tool.run("index", tool.write("t.json", chrome(kernels(1))))
    whole = (tool.folder / "t.json.wsi").read_bytes()
    assert (
        "later warpsight"
        in tool.run("summary", tool.write("new.wsi", whole[:8] + b"\x63" + whole[9:]), status=1).stderr
    )


def test_in_a_folder_it_is_a_rank_only_without_its_trace(tool):
    for rank in (0, 1):
        tool.write(f"job/{rank}.json", chrome(kernels(2), distributedInfo={"rank": rank}))
    tool.run("index", "job")
    every_file = [f"job/{name}" for name in os.listdir(tool.folder / "job")]
    assert len(every_file) == 4
    assert tool.analyze("analyze", "ranks", *every_file).column("ranks", "path") == ["job/0.json", "job/1.json"]
    os.remove(tool.folder / "job/1.json")
    assert not tool.run("analyze", "ranks", "job").stderr
    assert tool.analyze("analyze", "ranks", "job").column("ranks", "path") == ["job/0.json", "job/1.json.wsi"]


def test_what_is_refused(tool):
    tool.run("index", tool.write("t.json", chrome(kernels(1))))
    tool.write("k.ndjson", ndjson([header(["EXIT"]), step(0, 0)]))
    assert "only a timeline" in tool.run("index", "k.ndjson", status=1).stderr
    assert "already" in tool.run("index", "t.json.wsi", status=1).stderr
    assert "overwritten" in tool.run("index", "t.json", "-o", "t.json", status=1).stderr
    tool.run("index", "t.json", "k.ndjson", "-o", "both.wsi", status=2)
    tool.run("index", tool.write("bad.json", "[1, 2]"), status=1)
    assert sorted(os.listdir(tool.folder)) == ["bad.json", "k.ndjson", "t.json", "t.json.wsi"]


def test_a_slow_reading_ends_with_a_hint(tool):
    tool.write("t.json", chrome(kernels(1)))
    assert not tool.run("summary", "t.json").stderr
    assert "`warpsight index t.json`" in tool.run("summary", "t.json", "--always-hint").stderr
    tool.run("index", "t.json")
    assert not tool.run("summary", "t.json", "--always-hint").stderr


def test_a_window_without_operators_beside_a_collective(tool):
    told = host("record_param_comms", 0, 5, **{"Collective name": "allreduce"})
    tool.write("t.json", chrome([told, kernel("k", 100, 5)]))
    tool.run("index", "t.json", "-o", "saved.wsi")
    direct, indexed = (
        tool.json("analyze", "ops", path, "--start", "50us", "--json") for path in ("t.json", "saved.wsi")
    )
    assert indexed["tables"] == direct["tables"]
