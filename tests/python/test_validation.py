import json
from pathlib import Path

import pytest
from command import output
from made_up import footer, header, ndjson, opcode_text, register_text, step, without, zstd
from warpsight import TraceError
from warpsight.validation import compare_trace_formats, get_trace_statistics, validate_json_trace, validate_text_trace

RECORDS = [header(["MOV R1, R2"]), *(step(warp, 0, kind="reg_trace") for warp in (0, 1, 1, 1))]
TEXT = "".join(register_text(warp) for warp in (0, 1, 1, 1))


@pytest.fixture(params=[str, Path])
def place(request, write):
    return lambda name, content: request.param(write(name, content))


def in_order(found, **wanted):
    return list(found.items()) == list(wanted.items())


def test_json(place):
    packed = zstd(ndjson(RECORDS))
    found = validate_json_trace(place("k.ndjson.zst", packed))
    assert in_order(
        found,
        valid=True,
        record_count=4,
        file_size=len(packed),
        compression="zstd",
        message_type="reg_trace",
        errors=[],
    )


@pytest.mark.parametrize("content", ["", "{oops\n", ndjson([without(step(0, 0), "warp")])])
def test_invalid_json_is_an_answer(place, content):
    path = place("k.ndjson", content)
    assert validate_json_trace(path) == json.loads(output("validate", path, "--json"))
    assert not validate_json_trace(path)["valid"]


def test_text(place):
    assert in_order(
        validate_text_trace(place("k.log", TEXT)), valid=True, record_count=4, file_size=len(TEXT), errors=[]
    )
    assert validate_text_trace(place("k.log", "hello\n"))["errors"] == ["No trace records found in file"]


def test_compare(place):
    found = compare_trace_formats(place("k.log", TEXT), place("k.ndjson", ndjson(RECORDS)))
    assert in_order(
        found,
        consistent=True,
        record_count_match=True,
        content_match=True,
        text_records=4,
        json_records=4,
        unique_ctas_count=1,
        unique_warps_count=2,
        unique_sass_count=1,
        differences=[],
    )


@pytest.mark.parametrize(("tolerance", "matches"), [(0, False), (0.24, False), (0.25, True)])
def test_tolerance_is_a_share_of_the_larger_count(place, tolerance, matches):
    found = compare_trace_formats(place("k.log", TEXT), place("k.ndjson", ndjson(RECORDS[:-1])), tolerance=tolerance)
    assert (found["record_count_match"], found["content_match"], found["consistent"]) == (matches, False, False)
    counts = [] if matches else ["Record count mismatch: text=4, json=3, diff=1"]
    assert found["differences"] == [*counts, "Type counts mismatch: text={'reg_trace': 4}, json={'reg_trace': 3}"]


def test_statistics_of_json(place):
    content = ndjson([*RECORDS, step(7, 0, ctx="0x2"), {"warp": 8}, {"type": "new"}, footer(7)]) + "{oops\n"
    found = get_trace_statistics(place("k.ndjson", content))
    types = {"reg_trace": 4, "opcode_only": 1, "unknown": 1, "new": 1}
    assert in_order(
        found,
        format="json",
        compression="none",
        record_count=7,
        file_size=len(content),
        message_types=types,
        unique_ctxs=2,
        unique_warps=4,
    )


def test_statistics_of_text(place):
    access = "CTX 0x2 - kernel_launch_id 0 - CTA 0,0,0 - warp 5 - PC 16 - LDG.E R1, [R2] ;:\n  Memory Addresses:\n    T00: 0x0000000000001000 \n\n"
    found = get_trace_statistics(place("k.log", TEXT + access + opcode_text(0, 0, "NOP ;")))
    assert (found["format"], found["record_count"], found["unique_ctxs"], found["unique_warps"]) == ("text", 6, 2, 3)
    assert found["message_types"] == {"reg_info": 4, "mem_access": 1, "opcode_only": 1}


def test_errors(place, tmp_path):
    for check in validate_json_trace, validate_text_trace, get_trace_statistics:
        with pytest.raises(FileNotFoundError):
            check(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        compare_trace_formats(place("k.log", TEXT), tmp_path / "absent")
    with pytest.raises(ValueError, match="Unknown file format: .txt"):
        get_trace_statistics(place("k.txt", TEXT))
    with pytest.raises(TraceError, match="cut or corrupt"):
        get_trace_statistics(place("k.ndjson.zst", zstd(ndjson(RECORDS)) + zstd(ndjson(RECORDS))[:-9]))


def test_cutracers_own_answers(corpus):
    inputs, made = corpus / "cutracer/example_inputs", corpus / "cutracer/constructed"
    for name, found in {
        "validate_ndjson_json": validate_json_trace(inputs / "reg_trace_sample.ndjson"),
        "validate_bad_schema_json": validate_json_trace(inputs / "invalid_schema.ndjson"),
        "validate_mixed_zst_json": validate_json_trace(made / "mixed_3frames.ndjson.zst"),
        "compare_consistent_json": compare_trace_formats(
            made / "reg_trace_sample_as_text.log", inputs / "reg_trace_sample.ndjson"
        ),
    }.items():
        assert in_order(found, **json.loads((corpus / f"cutracer/golden/{name}.out").read_text()))
