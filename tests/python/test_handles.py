"""A trace keeps its file, and one reading serves every question."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import warpsight
from command import TRAINING, assert_same
from made_up import chrome, header, kernel, kernels, ndjson, step


def bytes_read():
    with open("/proc/self/io") as figures:
        return int(figures.readline().split()[1])


def test_one_reading_serves_every_question(write):
    path = write("t.json", chrome(kernels(20_000)))
    trace = warpsight.open(path)
    trace.summary()
    trace.events().to_arrow()
    before = bytes_read()
    for name, analysis in warpsight.analyses().items():
        if analysis.reads == "timeline":
            trace.analyze(name)
    assert trace.events().to_arrow().num_rows == 20_000
    assert trace.events("flows").to_arrow().num_rows == 0
    assert bytes_read() - before < path.stat().st_size / 10


def test_a_replaced_file_does_not_change_the_answer(write):
    timeline, records = write("t.json", chrome(kernels(2))), write("k.ndjson", ndjson([header(["EXIT"]), step(0, 0)]))
    traces = warpsight.open(timeline), warpsight.open(records)
    os.replace(write("other", chrome(kernels(9))), timeline)
    os.remove(records)
    assert traces[0].summary().tables["totals"][0]["kernels"] == traces[0].events().to_arrow().num_rows == 2
    assert traces[1].summary().inputs[0].records == traces[1].records().to_arrow().num_rows == 1


def test_lint_of_a_pipe_finds_the_same_after_another_question(write, tmp_path):
    text = chrome([kernel("k", 0, 1), {"ph": "X", "ts": 1, "dur": 1}])
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=[text]).start()
    trace = warpsight.open(tmp_path / "pipe")
    trace.summary()
    assert trace.lint().findings == warpsight.open(write("t.json", text)).lint().findings != []
    assert trace.events().to_arrow().num_rows == trace.events().to_arrow().num_rows == 2


def test_streams_and_analyses_share_a_trace_among_threads():
    rows = warpsight.open(TRAINING).events().to_arrow().num_rows
    trace = warpsight.open(TRAINING)
    jobs = [lambda: trace.events().to_arrow().num_rows, lambda: len(trace.ops().tables["operators"])] * 4
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(lambda job: job(), jobs))
    assert counts == [rows, len(trace.ops().tables["operators"])] * 4


def test_any_analysis_by_name():
    trace = warpsight.open(TRAINING)
    assert_same(trace.analyze("ops", by_shape=True, step=1), "analyze", "ops", TRAINING, "--by-shape", "--step", "1")
    assert_same(trace.analyze("critical_path"), "analyze", "critical-path", TRAINING)
    assert_same(trace.analyze("tree", show_all=False), "tree", TRAINING)
    assert_same(trace.summary(start_ns=1000, device=0), "summary", TRAINING, "--start", "1us", "--device", "0")
    assert all(hasattr(trace, name.replace("-", "_")) for name in warpsight.analyses())
    with pytest.raises(TypeError, match="by_colour"):
        trace.analyze("ops", by_colour=True)
    with pytest.raises(ValueError, match="no analysis called"):
        trace.analyze("nothing")
    with pytest.raises(ValueError, match="nvml-baseline"):
        trace.analyze("lint", nvml_baseline="much")


def test_an_index_is_used_unasked(write):
    path = write("t.json", chrome(kernels(3)))
    assert warpsight.index(path).tables["index"][0]["events"] == 3
    assert '"indexed": true' in warpsight.open(path).summary().to_json()
    assert warpsight.open(f"{path}.wsi").events().to_arrow() == warpsight.open(path).events().to_arrow()
    path.write_text(chrome(kernels(4)))
    with pytest.warns(warpsight.DamageWarning, match="its index"):
        assert warpsight.open(path).summary().tables["totals"][0]["kernels"] == 4
