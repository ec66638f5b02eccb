"""Real traces, from the folder that WARPSIGHT_CORPUS names."""

import csv
import gzip
import json
import re
import shlex
from collections import Counter
from decimal import Decimal


def test_kernel_times_agree_with_pythons_json(tool, corpus):
    paths = [*corpus.glob("chrome/kineto_*"), *corpus.glob("ranks/*.gz")]
    assert paths
    for path in paths:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
            events = json.load(file, parse_float=Decimal)["traceEvents"]
        wanted = Counter()
        for event in events:
            if event.get("ph") == "X" and event.get("cat", "").lower() == "kernel":
                wanted[event["name"]] += int(event["dur"] * 1000)
        document = tool.json("summary", path, "--json")
        assert document["inputs"][0]["records"] == len(events), path
        assert {row["name"]: row["total_ns"] for row in document["tables"]["kernels"]} == dict(wanted), path


def test_every_timeline_reads_alike_in_small_chunks(tool, corpus):
    paths = [path for path in corpus.glob("chrome/*") if path.suffix != ".md"]
    assert paths
    for path in paths:
        assert tool.out("summary", path, "--json") == tool.out(
            "summary", path, "--json", "-j", 3, "--chunk-bytes", 1000, "--no-simd"
        )


def test_quirks_give_all_their_events(tool, corpus):
    rows = list(csv.DictReader((corpus / "quirks/expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows
    for row in rows:
        document = tool.json("summary", corpus / "quirks" / row["file"], "--json")
        assert (document["inputs"][0]["records"], bool(document["warnings"])) == (
            int(row["events"]),
            row["warning"] == "yes",
        ), row


def test_output_is_cutracers_own(tool, corpus):
    def without_parser_wording(text):
        return re.sub(r"(JSON decode error - ).*", r"\1", text)

    tool.folder = corpus / "cutracer"
    cases = [line.split("\t") for line in tool.read("golden/cases.tsv").splitlines()]
    assert cases
    for name, status, words in cases:
        ours = tool.out(*shlex.split(words), status=int(status))
        assert without_parser_wording(ours) == without_parser_wording(tool.read(f"golden/{name}.out")), name


def test_real_text_survives_a_round_trip(tool, corpus):
    original = corpus / "cutracer/example_inputs/reg_trace_sample.log"
    tool.run("convert", original, "-o", "t.ndjson.zst")
    assert tool.out("convert", "t.ndjson.zst", "-o", "-", "--to", "text").rstrip() == original.read_text().rstrip()


def test_every_generation_is_valid(tool, corpus):
    for name in (
        "int_pc/reg_trace_sample.ndjson.zst",
        "later/plan_capture_sample.ndjson",
        "constructed/mixed.ndjson",
        "constructed/opcode_hang.ndjson",
        "example_inputs/kernel_events_sample.ndjson",
    ):
        assert tool.json("validate", corpus / "cutracer" / name, "--deep", "--json")["valid"]
