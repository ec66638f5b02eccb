"""`warpsight.cutracer`, with the command line as the oracle where it has the same answer."""

import gzip
import json
import os
import subprocess

import pytest
from command import ROOT, output
from made_up import gdb_sample, header, launch_event, ndjson, numbered, opcode_text, register_text, step, without, zstd
from warpsight import DamageWarning, TraceError, cutracer
from warpsight.cutracer import query, validation
from warpsight.cutracer.query.formatters import format_records_ndjson

CODE = ["MOV R1, R2", "@P0 EXIT", "PREEXIT"]
STEPS = [
    step(0, 0, kind="reg_trace"),
    step(0, 1),
    step(1, 0),
    step(1, 1, 0xFFFF),
    step(3, 2),
    step(3, 0, kind="mem_value_trace"),
]
TEXT = ndjson([header(CODE, blocks=2), *numbered(STEPS)])


@pytest.fixture
def trace(write):
    return write("k.ndjson.zst", zstd(TEXT[:500]) + zstd(TEXT[500:]))


def records(path, *filters):
    return [each for each in query.TraceReader(path).iter_records(filters) if each["type"] != "kernel_metadata"]


def test_all_names_are_there():
    assert [len(module.__all__) for module in (validation, query)] == [26, 21]
    assert all(hasattr(module, name) for module in (cutracer, validation, query) for name in module.__all__)


@pytest.mark.parametrize(
    ("name", "pack", "compression"),
    [("k.ndjson", bytes, "none"), ("k.ndjson.zst", zstd, "zstd"), ("k.ndjson.gz", gzip.compress, "gzip")],
)
def test_text_comes_whatever_the_compression(write, name, pack, compression):
    text = "é€ line\r\n" * 200_000
    path = write(name, pack(text.encode()))
    assert validation.get_trace_format(str(path)) == ("ndjson", compression)
    assert list(validation.iter_lines(path)) == text.splitlines()
    assert validation.get_file_size(path) == path.stat().st_size
    assert validation.get_file_size(path, compressed=False) == len(text.encode())


@pytest.mark.parametrize(
    "name",
    ["detect_compression", "get_file_size", "validate_json_syntax", "validate_json_schema", "validate_text_format"],
)
def test_a_missing_file(name):
    with pytest.raises(FileNotFoundError):
        getattr(validation, name)("absent.ndjson")


def test_damage_costs_only_the_damaged_records(write):
    cut = write("k.ndjson.zst", zstd(TEXT) + zstd(TEXT)[:40])
    with pytest.warns(DamageWarning, match="compressed data ends early"):
        assert len(records(cut)) == 6
    assert validation.validate_json_syntax(cut)[1][0].startswith("File reading error: ")
    broken = write("k.ndjson", "[1]\n\n" + TEXT + '{"a":NaN}\n{"type')
    with pytest.warns(DamageWarning, match=r"line 1: .*\(3 times\)") as caught:
        assert len(records(broken)) == 6
    assert caught[0].filename == __file__
    count, errors = validation.validate_json_syntax(broken)
    assert (count, [error[:28] for error in errors]) == (8, [f"Line {n}: JSON decode error -" for n in (10, 11)])
    with pytest.raises(TraceError, match="text trace"):
        records(write("k.log", register_text(0)))


def test_schemas_are_the_validators(write, trace):
    assert json.loads(output("validate", "--print-schema", "reg_trace")) == validation.REG_INFO_SCHEMA
    assert validation.SCHEMAS_BY_TYPE["mem_trace"] is validation.MEM_ACCESS_SCHEMA
    assert validation.validate_json_schema(trace, allow_mixed_types=True)
    assert validation.validate_json_schema(write("gdb.ndjson", ndjson([gdb_sample(0, 0, "NOP ;")])), "opcode_only")
    bad = write("bad.ndjson", ndjson([without(step(0, 0), "warp") | {"cta": [0, -1, 0]}, {"type": "x"}] * 9))
    with pytest.raises(validation.JsonValidationError) as caught:
        validation.validate_json_schema(bad, allow_mixed_types=True)
    assert [str(caught.value)] == validation.validate_json_trace(bad)["errors"]
    with pytest.raises(validation.JsonValidationError, match="got 'kernel_metadata'\n... .showing first 1 errors.$"):
        validation.validate_json_schema(trace, max_errors=1)
    with pytest.raises(ValueError, match="Unknown message type: x"):
        validation.validate_json_schema(trace, "x")


def test_the_text_format(write):
    assert validation.validate_text_format(write("k.log", register_text(0)))
    assert validation.validate_text_format(write("k.log", "\n"))
    for text in register_text(0) + "junk\n", "junk\n":
        with pytest.raises(validation.TextValidationError, match="^Text format validation failed:\n[LN]"):
            validation.validate_text_format(write("k.log", text))
    common = {"ctx": "0x1000", "cta": [1, 0, 0], "warp": 3, "sass": "MOV R1, R2 ;", "data": {}}
    assert validation.parse_text_trace_record(register_text(3).splitlines()) == common | {"record_type": "reg_info"}
    line = opcode_text(3, 0, "MOV R1, R2 ;").strip()
    for ending, kind in (":", "mem_access"), ("", "opcode_only"):
        wanted = common | {"kernel_launch_id": 0, "pc": 0, "record_type": kind}
        assert validation.parse_text_trace_record([line + ending]) == wanted
    for lines in [], ["CTX 0x1 - CTA 0,0,0 - warp 0 - NOP ;"]:
        with pytest.raises(ValueError, match="Empty|Unrecognized"):
            validation.parse_text_trace_record(lines)


def test_comparing(write):
    steps = [step(0, 0, kind="reg_trace"), step(2, 0, kind="mem_addr_trace")]
    both = write("k.ndjson", ndjson([header(CODE, blocks=2), *steps]))
    found = validation.compare_trace_content(write("k.log", output("convert", both, "-o", "-", "--to", "text")), both)
    sets = {"unique_ctas": {(0, 0, 0), (1, 0, 0)}, "unique_warps": {0, 2}, "unique_sass": {"MOV R1, R2 ;"}}
    stats = {"type_counts": {"reg_trace": 1, "mem_trace": 1}, **sets}
    assert found == {"consistent": True, "differences": [], "text_stats": stats, "json_stats": stats}
    other = write("k.log", register_text(0) + register_text(1))
    assert validation.compare_trace_content(other, both)["differences"][1:] == [
        "CTA set mismatch: text_only=set(), json_only={(1, 0, 0)}",
        "Warp set mismatch: text_only={1}, json_only={2}",
    ]
    assert "line 1" in validation.compare_trace_content(other, write("bad.ndjson", "{"))["differences"][0]
    cases = [(0, 0, 0), (0, 1, 1), (9, 10, 0.1), (10, 9, 0.09)]
    matches = [validation.compare_record_counts({"record_count": a}, {"record_count": b}, most) for a, b, most in cases]
    assert matches == [True, False, True, False]


@pytest.mark.parametrize(
    ("expression", "count"),
    [
        ("warp=0x1", 2),
        ("pc=16; warp = 0", 1),
        ("cta=[1, 0, 0]", 2),
        ("is_load=true", 1),
        ("sass=@P0 EXIT ;", 2),
        ("no=1", 0),
    ],
)
def test_filters(trace, expression, count):
    found = records(trace, expression)
    assert found == list(
        map(json.loads, output("query", trace, "-af", expression, "--format", "ndjson").split("\n")[:count])
    )
    assert len(found) == count


@pytest.mark.parametrize("expression", ["", " ; ", "warp", "=1"])
def test_a_wrong_filter(expression):
    with pytest.raises(ValueError, match="[Ff]ilter"):
        query.parse_filter_expr(expression)


@pytest.mark.parametrize("fields", ["*", "sass, regs,absent,is_load"])
def test_layouts(trace, fields):
    found = records(trace)
    names = query.get_display_fields(found, fields)
    layouts = {"table": query.format_records_table, "csv": query.format_records_csv, "json": query.format_records_json}
    for name, layout in layouts.items():
        assert layout(found, names) + "\n" == output("query", trace, "--fields", fields, "--format", name)
    assert [layout([], names) for layout in layouts.values()] == ["No records found.", "", "[]"]
    assert format_records_ndjson(found[:2], ["warp", "x"]) == '{"warp":0}\n{"warp":0}'


def test_selecting_and_grouping(trace, write):
    found = records(trace)
    assert [query.select_records(iter(found), *ends) for ends in [(2,), (2, 1), (-1,), ()]] == [
        found[:2],
        found[5:],
        [],
        found,
    ]
    assert query.StreamingGrouper(iter(found), "cta").count_per_group() == {(0, 0, 0): 4, (1, 0, 0): 2}
    assert query.StreamingGrouper(iter(found), "warp").head_per_group(1) == {0: found[:1], 1: found[2:3], 3: found[4:5]}
    grouper = query.StreamingGrouper(iter(found), "absent")
    assert grouper.tail_per_group(2) == {None: found[4:]}
    with pytest.raises(RuntimeError, match="consumed"):
        grouper.all_per_group()
    stack = {"type": "callstack_def", "callstack_id": "a", "frames": ["outer", "inner"]}
    events = write("events.ndjson", ndjson([stack, launch_event(0, callstack_id="a")]))
    assert [event["caller"] for event in records(events)] == ["inner"]


def test_the_warp_summary(trace):
    summary = query.compute_warp_summary(
        query.StreamingGrouper(query.TraceReader(trace).iter_records(), "warp").all_per_group()
    )
    assert summary == query.WarpSummary(3, 0, 3, [0], [1, 3], [2])
    assert query.format_warp_summary_text(summary) + "\n" == output("analyze", "warp-summary", trace)
    printed = json.loads(output("analyze", "warp-summary", trace, "-f", "json"))
    assert json.loads(json.dumps(query.warp_summary_to_dict(summary))) == printed
    assert [query.is_exit_instruction({"sass": sass}) for sass in ("EXIT.KEEPREFCOUNT;", "PREEXIT ;", "")] == [
        True,
        False,
        False,
    ]
    assert query.format_ranges(query.merge_to_ranges([7, 2, 1, 3, 5])) == "1-3, 5, 7"
    assert query.compute_warp_summary({None: [{}]}) is None


def test_sass(write, monkeypatch, caplog):
    tool = write("tool", '#!/bin/sh\n[ "$1" = -c ] && { echo bad cubin >&2; exit 3; }; echo "$1 $2"; echo code\n')
    tool.chmod(0o755)
    monkeypatch.setenv("NVDISASM", str(tool))
    cubin = write("k.cubin", "")
    sass = query.dump_sass(cubin)
    assert (sass.raw_text, sass.line_count, sass.flags_used) == ("-g -c\ncode\n", 2, ["-g", "-c"])
    assert query.dump_sass_to_file(str(cubin)).read_text() == cubin.with_suffix(".sass").read_text() == sass.raw_text
    assert query.dump_sass_to_file(cubin, include_source_info=False) is None
    assert "bad cubin" in caplog.text
    assert query.dump_sass(cubin.with_name("absent")) is None


def test_a_clp_archive_with_a_stand_in_for_its_program(write, trace, monkeypatch):
    tools, archive = ROOT / "tests/fixtures/bin", trace.with_name("k.clp")
    subprocess.run([tools / "clp-s", "c", "--single-file-archive", archive, write("k.ndjson", TEXT)], check=True)
    monkeypatch.setenv("PATH", os.fspath(trace.parent))
    with pytest.raises(TraceError, match="needs clp-s on the PATH"):
        records(archive)
    monkeypatch.setenv("PATH", os.fspath(tools))
    assert records(archive) == records(trace)
