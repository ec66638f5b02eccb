"""The command line, as the oracle."""

import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(sys.prefix, "bin/warpsight")
TRAINING, KERNEL = ROOT / "examples/made_up_training.json", ROOT / "examples/made_up_kernel.ndjson"


def output(*words):
    return subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True, env={}).stdout


def as_in_json(table, rows):
    """JSON spells addresses in hexadecimal."""
    addresses = [name for name, kind in table.columns.items() if kind == "address"]
    return [{**row, **{name: hex(row[name]) for name in addresses if row[name] is not None}} for row in rows]


def assert_same(result, *words):
    text = output(*words, "--json")
    assert result.to_json() == text
    document = json.loads(text)
    for item in (*document["findings"], *(row for rows in document["tables"].values() for row in rows)):
        item.pop("input", None)
    assert {name: as_in_json(table, table) for name, table in result.tables.items()} == document["tables"]
    for name, table in result.tables.items():
        arrow = table.to_arrow()
        arrow.validate(full=True)
        assert as_in_json(table, arrow.to_pylist()) == document["tables"][name]
    assert [note for table in result.tables.values() for note in table.notes] == [
        note["message"] for note in document["notes"]
    ]
    findings = [
        {key: value for key, value in asdict(finding).items() if value is not None} for finding in result.findings
    ]
    assert findings == document["findings"]
    assert [(w.code, w.message, w.count) for w in result.warnings] == [
        (w["code"], w["message"], w["count"]) for w in document["warnings"]
    ]
    assert [(i.path, i.format, i.records) for i in result.inputs] == [
        (i["path"], i["format"], i["records"]) for i in document["inputs"]
    ]
