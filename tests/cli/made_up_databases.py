"""Builders of small made-up profiler databases, and the figures that converting must keep."""

import sqlite3
import struct
from collections import Counter
from contextlib import closing

KIND = "CUPTI_ACTIVITY_KIND_"


def database(tool, name, **tables):
    """Each table is a list of dicts. A name that starts with C_ gets CUPTI's prefix."""
    (tool.folder / name).unlink(missing_ok=True)
    with closing(sqlite3.connect(tool.folder / name)) as connection:
        for table, rows in tables.items():
            table = KIND + table[2:] if table.startswith("C_") else table
            columns = list(dict.fromkeys(key for row in rows for key in row)) or ["id"]
            connection.execute(f"CREATE TABLE {table} ({', '.join(f'[{column}]' for column in columns)})")
            values = [[row.get(column) for column in columns] for row in rows]
            connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", values)
        connection.commit()
    return name


def global_id(pid, tid=0):
    return (1 << 48) + (pid << 24) + tid


def strings(*values, key="id"):
    return [{key: index, "value": value} for index, value in enumerate(values, 1)]


def nvprof_markers(ranges):
    """Each range is (text, start, end) or (text, start, end, thread); an end of None leaves it open."""
    rows = []
    for index, (_, start, end, *thread) in enumerate(ranges, 1):
        place = {"id": index, "objectId": struct.pack("<III", 9, *(thread or [1]), 0)}
        rows.append({"timestamp": start, "flags": 2, "name": index, **place})
        if end is not None:
            rows.append({"timestamp": end, "flags": 4, "name": 0, **place})
    return {"StringTable": strings(*(text for text, *_ in ranges), key="_id_"), "C_MARKER": rows}


def cpu_database(tool, events):
    """Each event is (time, "call" or "return" or "line", function, file)."""
    files, functions = (list(dict.fromkeys(event[column] for event in events)) for column in (3, 2))
    records = [
        {
            "id": index,
            "timestamp": time,
            "what": {"call": 0, "line": 2, "return": 3}[what],
            "line": 1,
            "function": functions.index(function) + 1,
            "filename": files.index(file) + 1,
        }
        for index, (time, what, function, file) in enumerate(events)
    ]
    return database(tool, "cpu.db", FILENAMES=strings(*files), FUNCTIONS=strings(*functions), RECORDS=records)


def figures(tool, path):
    summary = tool.analyze("summary", path)
    nodes = Counter()
    for node in tool.analyze("tree", path, "--show-all").tables["nodes"]:
        for column in "calls", "self_ns", "total_ns":
            nodes[node["depth"], node["name"], node["forward"], column] += node[column] or 0
    tables = {name: rows for name, rows in summary.tables.items() if name != "trace"}
    return tables, summary.column("trace", "span_ns"), nodes, tool.analyze("analyze", "allocations", path).tables
