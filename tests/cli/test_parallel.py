"""Every command answers the same at any thread count and chunk size, with or without vector code."""

import gzip
import json
import random

import pytest
import report_traces
from jobs import random_job
from made_up import chrome, header, kernel, ndjson, numbered, step, zstd

SPLITS = [["-j", 2, "--chunk-bytes", 4096], ["-j", 7, "--chunk-bytes", 333, "--no-simd"], ["-j", 3]]
PROGRAM = ["CS2R R4, SR_CLOCKLO", "LDG.E R2, [R4]", "FADD R2, R2, R2", "EXIT"]


def instruction_trace():
    chance = random.Random(1)
    kinds = ["opcode_only", "reg_trace", "mem_addr_trace", "mem_value_trace"]
    records = [
        step(chance.randrange(40), chance.randrange(4), chance.getrandbits(32) | 1, chance.choice(kinds))
        for _ in range(1500)
    ]
    return ndjson(numbered([header(PROGRAM, blocks=21), *records]))


def assert_any_split_agrees(tool, words, status=0):
    plain = tool.run(*words, "-j", 1, status=status)
    assert plain.stdout
    for split in SPLITS:
        other = tool.run(*words, *split, status=status)
        assert (other.stdout, other.stderr) == (plain.stdout, plain.stderr)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd])
def test_timelines_with_decoys_and_damage(tool, pack):
    decoys = [kernel("decoy", 0, 1)] * 5
    events = [kernel(f"k{index % 7}", 10 * index, 3, inner=decoys, text=chrome(decoys)) for index in range(500)]
    text = chrome(events, 0).replace('"k3"', '"k"3"').encode()[:-300]
    packed = b"".join(pack(text[start : start + 50_000]) for start in range(0, len(text), 50_000))
    assert tool.summary(packed).totals["kernels"] == 499
    assert_any_split_agrees(tool, ["summary", "trace", "--json"])


def test_a_loss_that_is_told_before_the_events(tool):
    events = ",".join(json.dumps(kernel("k", 10 * index, 3)) for index in range(200))
    tool.write("trace", f'{{"droppedRecords": 3, "traceEvents": [{events}]}}')
    assert "event 200: the recorder says that it dropped" in tool.run("summary", "trace").stderr
    assert_any_split_agrees(tool, ["summary", "trace", "--json"])


@pytest.mark.parametrize(
    "command",
    [
        "summary --json",
        "validate --deep",
        "analyze warp-summary",
        "analyze histogram --json",
        "query -g sass --count",
        "query -g cta --count -f type~mem",
        "query -g warp --tail 2 -f sass!=EXIT",
        "query --tail 30 --format csv",
        "query -a --format ndjson -f pc>=0x20",
        "convert -o - --to text",
    ],
)
def test_instruction_commands(tool, command):
    lines = instruction_trace().splitlines(keepends=True)
    frames = b"".join(zstd("".join(lines[start : start + 100])) for start in range(0, len(lines), 100))
    assert_any_split_agrees(tool, [*command.split(), tool.write("t.ndjson.zst", frames)])


def test_faults_are_listed_in_file_order(tool):
    text = instruction_trace()
    assert_any_split_agrees(tool, ["validate", tool.write("t.ndjson", text.replace('"warp":7}', '"warp":-7}'))], 1)
    assert_any_split_agrees(tool, ["validate", tool.write("t.ndjson", text.replace('"warp":7}', '"warp":7'))], 1)


def test_the_text_format(tool):
    tool.run("convert", tool.write("t.ndjson", instruction_trace()), "-o", "t.log")
    assert_any_split_agrees(tool, ["query", "t.log", "-a", "--format", "ndjson"])
    assert_any_split_agrees(tool, ["compare", "--deep", "t.log", "t.ndjson"], 1)


@pytest.mark.parametrize(
    "command", ["query -g name --count", "query -n 3", "convert -o - --to chrome --start 1ms", "lint --json"]
)
def test_timeline_commands(tool, command):
    events = [kernel(f"k{index % 7}", 10 * index, 3) for index in range(5000)]
    assert_any_split_agrees(tool, [*command.split(), tool.write("t.json", chrome(events, 1))])


def test_the_report(tool):
    paths = tool.write("t.json", report_traces.training()), tool.write("k.ndjson", report_traces.scan())
    assert_any_split_agrees(tool, ["report", *paths, "-o", "-"])


@pytest.mark.parametrize(
    "command", ["summary", "tree", "analyze ops", "analyze idle", "analyze critical-path --step 0"]
)
def test_ordering_nesting_and_launch_links(tool, command):
    rng = random.Random(2)
    events = [{**event, "tid": f"{event['tid']}.{job}"} for job in range(12) for event in random_job(rng)]
    rng.shuffle(events)
    assert_any_split_agrees(tool, [*command.split(), tool.write("t.json", chrome(events)), "--json"])
    tool.run("index", "t.json", *SPLITS[1])
    assert_any_split_agrees(tool, [*command.split(), "t.json", "--json"])
