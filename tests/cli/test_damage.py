"""Damaged input gives every whole record and a warning; what is no trace gives one line."""

import gzip
import json
import zlib

import pytest
from made_up import chrome, header, host, kernel, kernels, ndjson, step, without, zstd


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("raw", "name", "code"),
    [
        (b'get("a")', 'get("a")', "bare-quote"),
        (b'{"x": "1", "ts": "2"} call', '{"x": "1", "ts": "2"} call', "bare-quote"),
        (b"C:\\users\\new\\tab", "C:\\users\\new\\tab", "bare-backslash"),
        (b'x "y" ' + b"z" * 5000, 'x "y" ' + "z" * 5000, "bare-quote"),
        (b"a\tb\x01", "a\tb\x01", "control-byte"),
        (b"caf\xe9 \xc3\xa9", "caf\ufffd é", "invalid-utf8"),
    ],
)
def test_names_that_were_not_escaped(tool, raw, name, code, indent):
    summary = tool.summary(chrome(kernels(3), indent).encode().replace(b"k1", raw))
    assert dict(summary.rows("kernels", "name", "total_ns")) == {"k0": 3000, name: 3000, "k2": 3000}
    assert list(summary.warnings) == [code]


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ('"device": 0', '"device": 0, "rate": -inf', "not-finite"),
        ('"device": 0', '"name": , "device": 0', "missing-value"),
        ('"device": 0', '"device": 0, "a": -nan(0x8000), "b": 1.#INF00', "not-finite"),
        ('"device": 0', '"device": 0, "size "x"": 1', "bare-quote"),
        ('"device": 0', '"device": 0,', "stray-comma"),
        ("}, {", "},, {", "stray-comma"),
        ("}, {", "} {", "missing-comma"),
        ("}, {", "}, \0\0\x07{junk\n {", "unreadable-text"),
        ("}, {", '}, {"ph": "X", "name": "torn{', "unreadable-text"),
        ("}, {", '}, {"ph": "X", "ts": 12\n{', "unreadable-text"),
    ],
)
def test_broken_structure(tool, old, new, code):
    text = chrome(kernels(3))
    summary = tool.summary(text.replace(old, new))
    assert (summary.records, summary.totals["kernel_ns"], list(summary.warnings)) == (3, 9000, [code])
    assert summary.warnings[code]["count"] == text.count(old)


def test_a_warning_gives_the_first_position(tool):
    text = chrome(kernels(4)).replace('"k2"', "nan").replace('"k3"', "nan")
    done = tool.run("summary", tool.write("t.json", text))
    start = text.rindex('{"ph"', 0, text.index("nan"))
    assert done.stderr == f"Warning: t.json: byte {start}: a bare inf or nan; kept as text (2 times)\n"


@pytest.mark.parametrize("value", ['"C:\\runs\\a.json"', '"a "b" c"', "nan"])
def test_damage_beside_the_event_list(tool, value):
    summary = tool.summary(f'{{"traceName": {value}, "traceEvents": {json.dumps(kernels(2))}, "end": {value}}}')
    assert summary.records == 2
    assert [warning["count"] for warning in summary.warnings.values()] == [2]


@pytest.mark.parametrize("ending", ["", ",", ",\n", "]"])
def test_a_bare_list_need_not_be_closed(tool, ending):
    summary = tool.summary(json.dumps(kernels(2))[:-1] + ending)
    assert (summary.records, summary.warnings) == (2, {})


@pytest.mark.parametrize(
    ("odd", "code", "kernel_ns"),
    [
        (kernel("k", 1_700_000_000_000_020, -5), "negative-duration", 4000),
        (without(kernel("k", 1_700_000_000_000_020, 0), "dur"), "no-duration", 4000),
        (kernel("k", 0, 0), "zeroed-time", 4000),
        (kernel("k", 0, 3), "zeroed-time", 7000),
        (kernel("k", 0, 1_700_000_000_000_009), "zeroed-time", 4000),
        (kernel("k", None, 3), "no-time", 7000),
        (kernel("k", 1_700_000_000_000_001, 2), "stream-overlap", 6000),
    ],
)
def test_impossible_times_are_kept_and_warned_of(tool, odd, code, kernel_ns):
    summary = tool.summary(chrome([kernel("k", 1_700_000_000_000_000, 4), odd]))
    assert (summary.totals["kernels"], summary.totals["kernel_ns"], list(summary.warnings)) == (2, kernel_ns, [code])
    assert summary.column("devices", "busy_ns") == [4000]


def test_unpaired_begins_and_ends(tool):
    events = [{"ph": "E", "ts": 1, "tid": 5}, {"ph": "B", "name": "open", "ts": 2}, host("last", 5, 5)]
    summary = tool.summary(chrome(events))
    assert set(summary.warnings) == {"unclosed-begin", "surplus-end"}
    assert ("open", 8000) in summary.rows("host_slices", "name", "total_ns")


def test_junk_between_lines(tool):
    lines = ndjson([header(["NOP"]), *(step(warp, 0) for warp in range(4))]).encode().splitlines(keepends=True)
    torn = b"".join([*lines[:2], b"\0" * 5000 + lines[2], lines[3][:50] + lines[3], b"\xff\xfe junk\n", lines[4]])
    summary = tool.summary(torn)
    assert (summary.records, summary.totals["warps"]) == (4, 4)
    assert summary.warnings["unreadable-text"]["message"].startswith("line 3:")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd])
def test_other_encodings_read_like_the_clean_file(tool, encoding, pack):
    for text in chrome([kernel("größe 😀", 0, 1)], 2), ndjson([header(["NOP"]), step(0, 0)]):
        saved = tool.summary(pack(text.replace("\n", "\r\n").encode(encoding)))
        assert (saved.tables, saved.warnings) == (tool.summary(text).tables, {})


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_members_and_frames_may_end_anywhere(tool, pack):
    text = chrome(kernels(2000)).encode()
    packed = b"".join(pack(text[start : start + 30_001]) for start in range(0, len(text), 30_001))
    assert tool.summary(packed).tables == tool.summary(text).tables
    assert tool.json("summary", "-", "--json", stdin=packed)["inputs"][0]["records"] == 2000


def test_gzip_cut_anywhere_gives_all_that_can_be_decoded(tool):
    packed = gzip.compress(ndjson(step(warp, warp, sass="NOP ;") for warp in range(12)).encode())
    for cut in range(len(packed)):
        whole = zlib.decompressobj(31).decompress(packed[:cut]).count(b"}")
        if whole:
            summary = tool.summary(packed[:cut])
            assert (summary.records, "compression-cut" in summary.warnings) == (whole, True)


def test_zstd_cut_anywhere_keeps_the_frames_before(tool):
    first, second = (zstd(ndjson([step(warp, 0)] * 3)) for warp in (0, 1))
    for cut in range(1, len(second)):
        summary = tool.summary(first + second[:cut])
        assert (summary.records >= 3, "compression-cut" in summary.warnings) == (True, True)


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
@pytest.mark.parametrize("parts", [3, 60])
def test_reading_goes_on_after_a_corrupt_part(tool, pack, parts):
    packed = [bytearray(pack(ndjson(step(warp, index) for index in range(50)).encode())) for warp in range(parts)]
    packed[-2][20:30] = b"\xff" * 10
    summary = tool.summary(b"".join(packed))
    assert summary.totals["warps"] >= parts - 1
    assert summary.records >= 50 * (parts - 1)
    assert "compression-corrupt" in summary.warnings


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (" \n", "empty"),
        (gzip.compress(b""), "empty"),
        ("some prose\n", "not a trace"),
        ('{"name": "x"}', "traceEvents"),
        ("[1, 2, 3]", "no whole trace event"),
        ('[{"name": "x"}]', "no whole trace event"),
        (b"\x1f\x8b\x08\x00", "compressed"),
        ('[{"site": "a", "ph": "7.2"}]', "no whole trace event"),
        ('[{"name": "bob", "age":', "no whole trace event"),
        ('{"grid": true, "block": "x"}', "not a trace"),
        (b"PK\x03\x04....", "zip"),
        ("[" * 100_000, "limit of 512"),
        ('{"type":"opcode_only","x":' + "[" * 600 + "\n", "limit of 512"),
    ],
    ids=range(14),
)
def test_refusals_are_one_line_with_the_file_and_the_cause(tool, content, cause):
    done = tool.run("summary", tool.write("odd.json", content), status=1)
    (line,) = done.stderr.splitlines()
    assert ("odd.json" in line, cause in line, done.stdout) == (True, True, "")


def test_a_missing_file(tool):
    assert (
        tool.run("summary", "gone.json", status=1).stderr
        == "Error: gone.json: cannot open: No such file or directory\n"
    )


def test_a_record_past_the_size_limit(tool):
    endless = zstd('[{"ph": "X", "name": "') + zstd(b"a" * (1 << 20)) * 300
    assert "limit of 256 MiB" in tool.run("summary", tool.write("long.zst", endless), status=1).stderr


def test_strict_makes_a_warning_fatal(tool):
    tool.run("summary", tool.write("whole.json", chrome(kernels(2))), "--strict")
    done = tool.run("summary", tool.write("cut.json", chrome(kernels(2))[:-9]), "--strict", status=1)
    assert (done.stdout, "cut short" in done.stderr) == ("", True)


def test_an_unescaped_python_stack(tool):
    summary = tool.summary(
        chrome(kernels(3)).replace('"device": 0', '"stack": "File "a.py", line 1\nFile "b.py", line 2"')
    )
    assert (summary.totals["kernel_ns"], set(summary.warnings)) == (9000, {"bare-quote", "control-byte"})


EVENTS = json.dumps(kernels(3))[1:-1]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('{"traceEvents": [{"ph": "X", "args": {"grid": [1,' + EVENTS + "]}", "unreadable-text"),
        ('{"traceEvents": [' + chrome(kernels(3)), "truncated"),
        ('{"traceEvents": [' + chrome(kernels(3))[:-2], "unreadable-text"),
        (EVENTS, "no-event-list"),
        (ndjson(kernels(3)), "no-event-list"),
        ("starting\n[" + EVENTS, "unreadable-text"),
        (f'[{EVENTS}, {{"ph": "x", "dur": 1}}]', "not-an-event"),
    ],
    ids=range(7),
)
def test_whole_events_are_found_wherever_they_stand(tool, text, code):
    summary = tool.summary(text)
    assert (summary.totals["kernel_ns"], code in summary.warnings) == (9000, True)


@pytest.mark.parametrize("key", [b"a\xff", b"a\\q", b'a"b'])
def test_a_damaged_root_key_hides_no_later_member(tool, key):
    summary = tool.summary(b'{"' + key + b'": 1, ' + chrome(kernels(1), distributedInfo={"rank": 3}).encode()[1:])
    assert (summary.column("trace", "rank"), len(summary.warnings)) == ([3], 1)


@pytest.mark.parametrize("before", ["[INFO] start\n", "\0" * 300_000, " " * 300_000], ids=range(3))
def test_what_comes_first_does_not_hide_the_format(tool, before):
    first = header(["NOP"], unmangled_name="traceEvents", cpu_callstack=["a frame"] * 40_000)
    assert tool.summary(before + ndjson([first, step(0, 0)])).column("opcodes", "opcode") == ["NOP"]


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_corrupt_data_reads_the_same_in_any_chunks(tool, pack):
    packed = pack(ndjson(step(warp, warp) for warp in range(6000)).encode())
    for at in (len(packed) // 2, len(packed) - 1):
        spoiled = packed[:at] + bytes([packed[at] ^ 0x55]) + packed[at + 1 :]
        assert tool.summary(spoiled).document == tool.summary(spoiled, "--chunk-bytes", 1000).document
    assert tool.summary(spoiled).records == 6000
