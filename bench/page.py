"""Reads figures back out of a report, so that they can be checked."""

import json
from pathlib import Path
from typing import Any

MOST_BYTES = 5_000_000


def summary_in(page: Path) -> Any:
    """The numbers of its summary, laid out as `summary --json` has them."""
    if page.stat().st_size > MOST_BYTES:
        raise SystemExit(f"{page} is larger than {MOST_BYTES} bytes")
    data = json.loads(page.read_text().partition('id="report-data">')[2].partition("</script>")[0])
    tables = next(sheet["tables"] for sheet in data["sheets"] if sheet["analysis"] == "summary")
    return {"tables": {table["name"]: [named(table, row) for row in table["rows"]] for table in tables}}


def named(table: Any, row: Any) -> Any:
    return {column["name"]: cell for column, cell in zip(table["columns"], row) if column["type"] != "text"}
