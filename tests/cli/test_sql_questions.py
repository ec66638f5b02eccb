"""The manual's ten statements, against answers that are worked out from the raw events."""

import gzip
import json
import re
import statistics
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest
from conftest import ROOT, Tool
from made_up import chrome, header, host, kernel, ndjson, step

Event = dict[str, Any]
STATEMENTS = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/sql-questions.md").read_text(), re.S)
LONGEST, VARYING, GRIDS, SHAPES, COPIES, EXPOSED, ANCESTORS, WINDOW, WAITS, LANES = STATEMENTS


class Raw:
    """A PyTorch trace, with times in nanoseconds."""

    def __init__(self, path: Path) -> None:
        text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        events = json.loads(text, parse_float=Decimal)["traceEvents"]
        self.path = path
        self.slices = [
            {**event, "ts": int(event["ts"] * 1000), "dur": int(event["dur"] * 1000)}
            for event in events
            if event["ph"] == "X"
        ]
        self.work = [event for event in self.slices if event.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]
        self.compute = [event for event in self.work if event["cat"] == "kernel" and "nccl" not in event["name"]]
        self.calls = {
            e["args"]["correlation"]: e for e in self.slices if e.get("cat") in ("cuda_runtime", "cuda_driver")
        }

    def launch(self, work: Event) -> Event:
        return self.calls[work["args"]["correlation"]]

    def around(self, work: Event, category: str) -> list[Event]:
        """Those that hold its launch, from the innermost."""
        call = self.launch(work)
        found = [
            event
            for event in reversed(self.slices)
            if (event.get("cat"), event["tid"]) == (category, call["tid"])
            and event["ts"] <= call["ts"] < event["ts"] + event["dur"]
        ]
        return sorted(found, key=lambda event: (-event["ts"], event["dur"]))

    def operator(self, work: Event) -> Event:
        return self.around(work, "cpu_op")[0]


def made_up_job() -> str:
    events = []
    for index in range(24):
        at, number, width = 1000 + 400 * index, index + 1, 16 << index % 3
        name = "Memcpy HtoD (Pinned -> Device)" if index % 6 == 5 else f"void ns::gemm<{index % 2}>(float*)"
        details = {"cat": "gpu_memcpy", "bytes": 4096 * number} if index % 6 == 5 else {"grid": [width, 3, 1]}
        events += [
            host("aten::linear", at, 100, **{"Input Dims": [[width, 8]]}),
            host(f"aten::op{index % 4}", at + 10, 50, **{"Input Dims": [[width, 8], [8, 8]]}),
            host("cudaLaunchKernel", at + 20, 5, cat="cuda_runtime", correlation=number),
            kernel(name, at + 30 + index, 10 + index * 7 % 23, correlation=number, **details),
        ]
    steps = [host(f"ProfilerStep#{3 + index}", 900 + 4800 * index, 4800, cat="user_annotation") for index in (0, 1)]
    return chrome(steps + events, indent=1)


@pytest.fixture(params=["made up", "real"])
def raw(request: pytest.FixtureRequest, tool: Tool) -> Raw:
    if request.param == "real":
        return Raw(request.getfixturevalue("corpus") / "chrome/kineto_h100_bert_memory.json.gz")
    return Raw(tool.folder / tool.write("job.json", made_up_job()))


def ask(tool: Tool, statement: str, path: object) -> list[tuple[Any, ...]]:
    rows = tool.json("sql", "-f", tool.write("question.sql", statement), path, "--json")["tables"]["rows"]
    assert rows
    return [tuple(row.values()) for row in rows]


def test_the_longest_kernels(tool: Tool, raw: Raw) -> None:
    longest = sorted(raw.compute, key=lambda event: -event["dur"])[:10]
    rows = ask(tool, LONGEST, raw.path)
    steps = [[e["name"] for e in raw.around(k, "user_annotation") if "Step#" in e["name"]][0] for k in longest]
    assert [row[1:] for row in rows] == [
        (raw.operator(event)["name"], int(name.split("#")[1]), event["dur"]) for event, name in zip(longest, steps)
    ]
    for (short, *_), event in zip(rows, longest):
        assert short.split("<")[0] in event["name"]
        assert "::" not in short


def test_the_spread_of_each_kernel(tool: Tool, raw: Raw) -> None:
    durations = defaultdict(list)
    for event in raw.compute:
        durations[event["name"]].append(event["dur"])
    rows = ask(tool, VARYING, raw.path)
    assert len(rows) == len(durations)
    for name, calls, median, high in rows:
        own = durations[name]
        assert (calls, median) == (len(own), statistics.median(own))
        assert high == pytest.approx(statistics.quantiles(own, n=100, method="inclusive")[98] if calls > 1 else own[0])


def test_small_grids(tool: Tool, raw: Raw) -> None:
    durations = defaultdict(list)
    for event in raw.compute:
        x, y, z = event["args"]["grid"]
        if x * y * z < 132:
            durations[f"[{x},{y},{z}]"].append(event["dur"])
    assert sorted(ask(tool, GRIDS, raw.path)) == sorted((grid, len(own), sum(own)) for grid, own in durations.items())


def test_time_by_shapes(tool: Tool, raw: Raw) -> None:
    totals: Counter[tuple[str, str]] = Counter()
    for event in raw.work:
        operator = raw.operator(event)
        totals[operator["name"], json.dumps(operator["args"]["Input Dims"], separators=(",", ":"))] += event["dur"]
    assert sorted(ask(tool, SHAPES, raw.path)) == sorted((*key, total) for key, total in totals.items())


def test_the_speed_of_copies(tool: Tool, raw: Raw) -> None:
    copies = [event for event in raw.work if event["cat"] == "gpu_memcpy"]
    wanted = []
    for name in sorted({event["name"] for event in copies}):
        size = sum(event["args"]["bytes"] for event in copies if event["name"] == name)
        wanted.append((name, size, size / sum(event["dur"] for event in copies if event["name"] == name)))
    assert ask(tool, COPIES, raw.path) == wanted


def test_exposed_communication(tool: Tool) -> None:
    for rank, length in enumerate((8, 20)):
        work = [kernel("gemm", 0, 10), kernel("gemm", 12, 2), kernel("ncclKernel_AllReduce", 5, length, stream=9)]
        tool.write(f"ranks/{1 - rank}.json", chrome(work, distributedInfo={"rank": rank}))
    assert ask(tool, EXPOSED, "ranks") == [(0, 2000), (1, 13000)]


def test_the_code_behind_a_kernel(tool: Tool, raw: Raw) -> None:
    longest = max(raw.compute, key=lambda event: event["dur"])
    rows = ask(tool, ANCESTORS, raw.path)
    assert [distance for distance, _, _ in rows] == list(range(1, len(rows) + 1))
    assert [name for _, kind, name in rows if kind == "operator"] == [e["name"] for e in raw.around(longest, "cpu_op")]
    assert "step" in [kind for _, kind, _ in rows]


def test_a_window_of_time(tool: Tool, raw: Raw) -> None:
    start = min(event["ts"] for event in raw.slices)
    counts = Counter((str(e["pid"]), str(e["tid"])) for e in raw.slices if 2e6 <= e["ts"] - start < 4e6)
    tool.run("index", raw.path, "-o", "t.wsi")
    for path in raw.path, "t.wsi":
        assert ask(tool, WINDOW, path) == sorted((*track, count) for track, count in counts.items())


def test_waits_by_operator(tool: Tool, raw: Raw) -> None:
    waits = defaultdict(list)
    for event in raw.work:
        waits[raw.operator(event)["name"]].append(event["ts"] - raw.launch(event)["ts"])
    assert {name: wait for name, _, wait in ask(tool, WAITS, raw.path)} == {k: max(own) for k, own in waits.items()}


def test_idle_lanes(tool: Tool) -> None:
    records = [step(0, 0), step(1, 0), step(0, 1, 0xFF), step(1, 1, 0xF), step(0, 2), step(1, 2)]
    path = tool.write("k.ndjson", ndjson([header(["NOP", "FADD R1, R1, R1", "EXIT"]), *records]))
    ((pc, sass, executions, lanes),) = ask(tool, LANES, path)
    assert (pc, sass.split()[0], executions, lanes) == ("0x10", "FADD", 2, 6)
