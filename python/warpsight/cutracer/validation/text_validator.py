"""The text format."""

import re
from typing import Any

from ..._options import StrPath
from ...validation import validate_text_trace
from .compression import iter_lines

__all__ = ["TextValidationError", "parse_text_trace_record", "validate_text_format", "validate_text_trace"]

_HEADER = re.compile(
    r"CTX (?P<ctx>0x[0-9a-fA-F]+) - (?:kernel_launch_id (?P<launch>\d+) - )?CTA (?P<cta>\d+,\d+,\d+) - "
    r"warp (?P<warp>\d+) - (?(launch)PC (?P<pc>\d+) - )(?P<sass>.+?)(?P<colon>:)?".replace(" ", r"\s+")
)


class TextValidationError(Exception):
    """Lines are not of the text format."""


def validate_text_format(filepath: StrPath) -> bool:
    """True, or a `TextValidationError`. An empty file passes."""
    errors = validate_text_trace(filepath)["errors"]
    if errors and any(map(str.strip, iter_lines(filepath))):
        failed = "Text format validation failed:\n"
        raise TextValidationError(failed + "\n".join(errors).removeprefix(failed))
    return True


def parse_header(line: str) -> dict[str, Any] | None:
    found = _HEADER.fullmatch(line.rstrip("\r\n"))
    if not found or not (found["colon"] or found["launch"]):
        return None
    fields: dict[str, Any] = {
        "ctx": found["ctx"],
        "kernel_launch_id": found["launch"] and int(found["launch"]),
        "cta": [int(index) for index in found["cta"].split(",")],
        "warp": int(found["warp"]),
        "pc": found["pc"] and int(found["pc"]),
        "sass": found["sass"],
        "record_type": "reg_info" if not found["launch"] else "mem_access" if found["colon"] else "opcode_only",
        "data": {},
    }
    return {name: value for name, value in fields.items() if value is not None}


def parse_text_trace_record(lines: list[str]) -> dict[str, Any]:
    """The fields of a record's first line. As in CUTracer, `data` stays empty."""
    if not lines:
        raise ValueError("Empty record")
    fields = parse_header(lines[0])
    if fields is None:
        raise ValueError(f"Unrecognized header format: {lines[0]}")
    return fields
