"""`lint`, with a test for each fault of apr's checks, and `gpu-memtrace-lint`."""

import json

import pytest
from made_up import chrome, host, kernel, without

MIB = 1 << 20


def event(name, time, address="0xa000", size=256, pid=0, tid=1):
    args = {key: value for key, value in (("addr", address), ("bytes", size)) if value is not None}
    return {"ph": "i", "name": name, "ts": time, "pid": pid, "tid": tid, "args": args}


def script(words):
    """`+a` allocates block a and `-a` frees it; a digit after it is the device."""
    return [
        event("alloc" if word[0] == "+" else "free", time, f"0x{word[1]}000", pid=int(word[2:] or 0))
        for time, word in enumerate(words.split())
    ]


def errors(tool, events, *words, status=1):
    result = tool.analyze(
        "lint", tool.write("t.json", events if isinstance(events, str) else chrome(events)), *words, status=status
    )
    return {code for code, finding in result.findings.items() if finding["severity"] == "error"}


def outcomes(tool, *words, status=0):
    return dict(tool.analyze("lint", "t.json", *words, status=status).rows("checks", "check", "outcome"))


@pytest.mark.parametrize(
    ("words", "codes"),
    [
        ("+a +b -a +a -a -b", set()),
        ("+a -a -a", {"double-free"}),
        ("+a -a +a", {"leak"}),
        ("+a +a -a", {"alloc-overlap"}),
        ("-a +a", {"unknown-free", "leak"}),
        ("+a -b", {"unknown-free", "leak"}),
        ("+a0 -a1", {"unknown-free", "leak"}),
    ],
)
def test_allocations_are_replayed_and_every_kind_is_reported(tool, words, codes):
    assert errors(tool, script(words), status=int(bool(codes))) == codes


def test_the_replay_goes_by_time_across_tracks(tool):
    assert (
        errors(tool, [event("free", 2, tid=2), event("alloc", 1), event("alloc", 2), event("free", 2)], status=0)
        == set()
    )


@pytest.mark.parametrize(
    ("first", "second"), [("0xA000", "0xa000"), (40960, "0xa000"), ("40960", "0x0a000"), ("block", "block")]
)
def test_addresses_are_numbers_unless_they_are_none(tool, first, second):
    assert errors(tool, [event("alloc", 0, first), event("free", 1, second)], status=0) == set()


def test_partial_overlap_a_wrong_size_and_no_address(tool):
    blocks = [
        event("alloc", 0, 4096),
        event("alloc", 1, 4096 + 255),
        event("free", 2, 4096),
        event("free", 3, 4096 + 255),
    ]
    assert errors(tool, blocks) == {"alloc-overlap"}
    assert errors(tool, [event("alloc", 0), event("free", 1, size=128)]) == {"size-mismatch"}
    assert errors(tool, [event("alloc", 0), event("free", 1, size=None), event("free", 2, None)]) == {"schema"}


def test_a_check_that_did_not_run_says_so(tool):
    tool.write("t.json", chrome([host("free", 0, 1)]))
    assert outcomes(tool) == {
        "structure": "passed",
        "pairing": "passed",
        "time order": "passed",
        "allocations": "skipped",
        "nvidia-smi": "skipped",
    }


def test_legal_forms_pass(tool):
    events = [
        {"ph": "M", "name": "process_name", "args": {"name": "p"}},
        {"ph": "B", "name": "a", "ts": "1"},
        {"ph": "E", "ts": 2},
    ]
    unsorted_and_overlapping = [host("late", 50, 10), host("early", 45, 10), kernel("k", 0, 5), kernel("k", 3, 5)]
    assert errors(tool, json.dumps(events + unsorted_and_overlapping)[:-1], status=0) == set()
    assert errors(tool, chrome(events, displayTimeUnit="us"), status=0) == set()


@pytest.mark.parametrize(
    "odd",
    [{**host("a", 0, 1), key: None} for key in ("ph", "name", "ts", "dur", "pid", "args")]
    + [
        without(host("a", 0, 1), "name"),
        host("a", 0, -1),
        {"ph": "s", "name": "a", "ts": 0},
        {"ph": "C", "name": "a", "ts": 0},
        7,
    ],
)
def test_each_phase_needs_its_keys_and_types(tool, odd):
    assert errors(tool, [host("fine", 0, 1), odd]) == {"schema"}


def test_pairs_and_damage_fail(tool):
    assert errors(tool, [{"ph": "B", "name": "a", "ts": 1}, {"ph": "E", "ts": 2, "tid": 9}]) == {
        "unclosed-begin",
        "surplus-end",
    }
    assert errors(tool, chrome(script("+a -a +a -a"))[:-9]) == {"truncated", "leak"}


def test_order_is_exact_in_ids_and_in_times(tool):
    def marks(tid, *times):
        return ",".join(
            f'{{"ph": "{phase}", "name": "a", "tid": "{tid}", "ts": {time}}}' for phase, time in zip("BEBE", times)
        )

    assert errors(tool, f"[{marks('one', 5, 6)}, {marks('two', 1, 2)}]", status=0) == set()
    assert errors(tool, f"[{marks('one', *(f'1800000000000000.00{digit}' for digit in (1, 3, 2, 4)))}]") == {
        "time-order"
    }
    assert "time-order" in errors(tool, [event("alloc", "5"), event("free", "4")])


def test_pytorchs_memory_events_are_checked_as_a_window(tool):
    def memory(*changes):
        args = [{"Device Type": 1, "Device Id": 0, "Addr": address, "Bytes": size} for address, size in changes]
        return [{"ph": "i", "name": "[memory]", "ts": time, "args": one} for time, one in enumerate(args)]

    assert errors(tool, memory((64, -8), (128, 8)), status=0) == set()
    assert errors(tool, memory((64, 8), (64, -8), (64, -8))) == {"double-free"}


HEADER = "timestamp, index, memory.used [MiB]\n"


@pytest.mark.parametrize(
    ("log", "words", "outcome"),
    [
        (HEADER + "t, 0, 0 MiB\nt, 0, 1111 MiB\n", "", "passed"),
        (HEADER + "t, 0, 0 MiB\nt, 0, 1112 MiB\n", "", "failed"),
        (HEADER + "t, 0, 600 MiB\n" + HEADER + "t, 0, [N/A]\nt, 0, 1600 MiB\n", "", "passed"),
        ("2026/01/02 03:04:05.678, 0, 1600\n", "--nvml-baseline 600", "passed"),
        ("2026/01/02 03:04:05.678, 0, 1600\n", "", "failed"),
        ("memory.used [MiB], index\n5 MiB, 0\n1000 MiB, 3\n", "--nvml-gpus 3", "passed"),
        (HEADER + "t, 2, 1000 MiB\nt, 3, 5 MiB\n", "", "skipped"),
    ],
    ids=range(7),
)
def test_the_peak_against_nvidia_smi(tool, log, words, outcome):
    tool.write("t.json", chrome([event("alloc", 0, size=1000 * MIB), event("free", 1, size=1000 * MIB)]))
    assert (
        outcomes(tool, "--nvml", tool.write("smi.csv", log), *words.split(), status=int(outcome == "failed"))[
            "nvidia-smi"
        ]
        == outcome
    )


def test_a_log_without_samples(tool):
    tool.write("t.json", chrome(script("+a -a")))
    assert "no sample" in tool.run("lint", "t.json", "--nvml", tool.write("smi.csv", HEADER), status=1).stderr


@pytest.mark.parametrize(
    ("text", "gate", "outcome"),
    [
        ("[1]", "schema", "NotAnObject"),
        (chrome([], displayTimeUnit="us"), "schema", 'InvalidDisplayTimeUnit { got: "us" }'),
        ("{}", "schema", "MissingTraceEvents"),
        ('{"traceEvents": 1}', "schema", "TraceEventsNotArray"),
        (chrome([]), "schema", "TraceEventsEmpty"),
        (chrome([event("k", 0), 1]), "schema", "EventNotAnObject { index: 1 }"),
        (chrome([{"ph": "M", "name": "x"}]), "schema", 'EventMissingField { index: 0, field: "ts" }'),
        (chrome([event("alloc", 0, 16)]), "alloc_free_pairing", "AllocMissingAddr { index: 0 }"),
        (chrome(script("+b +a -a +a -c")), "alloc_free_pairing", 'OrphanAllocs { addresses: ["0xa000", "0xb000"] }'),
        (chrome(script("+a -a -a -a1")), "alloc_free_pairing", 'OrphanFrees { addresses: ["0xa000"] }'),
        (
            chrome([event("k", 1e16), event("k", 0.5)]),
            "monotonic_timestamps",
            "NonMonotonic { index: 1, pid: 0, tid: 1, prev_ts: 1e16, got_ts: 0.5 }",
        ),
    ],
    ids=range(11),
)
def test_aprs_outcomes(tool, text, gate, outcome):
    done = tool.run("--json", "gpu-memtrace-lint", "--trace-file", tool.write("t.json", text), status=5)
    assert json.loads(done.stdout)[gate] == outcome
    assert done.stderr.endswith(f" gate rejected body: {outcome}\n")


def test_aprs_report_and_exit_codes(tool):
    assert tool.out(
        "gpu-memtrace-lint", "--trace-file", tool.write("t.json", chrome(script("+a -a")))
    ).splitlines() == [
        "gpu-memtrace-lint report for t.json",
        "  schema              : Ok { event_count: 2 }",
        "  alloc_free_pairing  : Ok",
        "  monotonic_timestamps: Ok",
    ]
    tool.run("gpu-memtrace-lint", status=2)
    for path, status in ("gone", 3), (tool.write("cut", "{"), 4), (tool.write("bytes", b'"\xff"'), 7), (".", 7):
        tool.run("gpu-memtrace-lint", "--trace-file", path, status=status)


def test_unpaired_async_events_are_warnings(tool):
    events = [{"ph": phase, "name": "a", "cat": "c", "id": id, "ts": 1} for phase, id in (("b", 1), ("e", 2))]
    assert errors(tool, events, status=0) == set()
    assert outcomes(tool)["pairing"] == "passed with warnings"


@pytest.mark.parametrize(
    "bad",
    [
        {"ph": "M", "name": "thread_name", "args": {"name": None}},
        {"ph": "C", "name": "c", "ts": 1, "args": {"x": None}},
        {"ph": "i", "name": "i", "ts": 1, "s": 5},
    ],
)
def test_wrong_types_in_known_places(tool, bad):
    assert errors(tool, [bad]) == {"schema"}


def test_an_overlap_hides_no_later_one(tool):
    events = [
        event("alloc", 0, 0, 100),
        event("alloc", 1, 50, 100),
        event("free", 2, 0, 100),
        event("alloc", 3, 120, 10),
    ]
    result = tool.analyze("lint", tool.write("t.json", chrome(events)), status=1)
    assert ": 2, of" in result.findings["alloc-overlap"]["message"]


def test_the_log_is_not_overwritten_and_the_baseline_can_be_none(tool):
    events = [event("alloc", 0, size=100 * MIB), event("free", 1, size=100 * MIB)]
    log = tool.write("smi.csv", "index, memory.used [MiB]\n0, 9900 MiB\n0, 10000 MiB\n")
    assert errors(tool, events, "--nvml", log, status=0) == set()
    assert errors(tool, events, "--nvml", log, "--nvml-baseline", 0) == {"nvml-mismatch"}
    assert "would be overwritten" in tool.run("lint", "t.json", "--nvml", log, "-o", log, status=1).stderr


@pytest.mark.parametrize(("seen", "codes"), [(105, set()), (150, {"nvml-mismatch"})])
def test_samples_in_the_trace_stand_in_for_the_log(tool, seen, codes):
    events = [event("alloc", 0, size=100 * MIB, pid="GPU 1"), event("free", 2, size=100 * MIB, pid="GPU 1")]
    events += [{"ph": "C", "name": "GPU memory used", "ts": 1, "args": {"device 1": used * MIB}} for used in (0, seen)]
    assert errors(tool, events, "--nvml-baseline", 0, status=len(codes)) == codes
    assert outcomes(tool, status=0)["nvidia-smi"] == ("skipped" if codes else "passed")


def test_levels_follow_the_blocks_despite_faults(tool):
    for words, peak in ("+a -a -a +b +c", 512), ("+a +a -a", 256):
        result = tool.analyze("analyze", "allocations", tool.write("t.json", chrome(script(words))))
        assert result.column("pools", "peak_bytes") == [peak]
        assert "do not match" in result.notes


def test_a_piece_is_not_blamed_for_what_was_cut_off(tool):
    tool.run("convert", tool.write("t.json", chrome(script("+a +b -a -b"))), "--start", "2us", "-o", "piece.json")
    tool.run("lint", "piece.json")
