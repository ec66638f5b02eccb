"""NDJSON lines as records, completed from the header and the call stacks before them."""

import json
import os
from collections.abc import Callable, Iterable, Iterator

from .._errors import TraceError
from .._options import StrPath
from ._json import loads
from .types import TraceRecord


def _objects(lines: Iterable[str], name: str, on_damage: Callable[[str], None]) -> Iterator[TraceRecord]:
    skipped = first = 0
    for number, line in enumerate(lines, 1):
        try:
            record = loads(line)
        except json.JSONDecodeError:
            record = None
        if isinstance(record, dict):
            yield record
        elif number == 1 and line.startswith("CTX "):
            raise TraceError(f"{name}: this is a text trace; `warpsight convert` makes NDJSON of it")
        elif line.strip():
            skipped, first = skipped + 1, first or number
    if skipped:
        times = f" ({skipped} times)" if skipped > 1 else ""
        on_damage(f"{name}: line {first}: skipped a line that is not a whole record{times}")


def _sass_by_id(header: TraceRecord) -> dict[str, object]:
    table = header.get("instructions")
    entries = table.items() if isinstance(table, dict) else ()
    return {key: entry["sass"] for key, entry in entries if isinstance(entry, dict) and "sass" in entry}


def read_records(lines: Iterable[str], path: StrPath, on_damage: Callable[[str], None]) -> Iterator[TraceRecord]:
    sass: dict[str, object] = {}
    callers: dict[str, object] = {}
    for record in _objects(lines, os.fspath(path), on_damage):
        kind = record.get("type")
        if kind == "callstack_def":
            if isinstance(frames := record.get("frames"), list) and frames:
                callers[str(record.get("callstack_id"))] = frames[-1]
            continue
        if kind == "kernel_metadata":
            sass = _sass_by_id(record)
        elif kind == "kernel_launch" and (key := str(record.get("callstack_id"))) in callers:
            record.setdefault("caller", callers[key])
        elif (key := str(record.get("opcode_id"))) in sass:
            record.setdefault("sass", sass[key])
        yield record
