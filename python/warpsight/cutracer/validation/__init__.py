"""The names of `cutracer.validation`."""

from .compression import detect_compression, get_file_size, get_trace_format, iter_lines, open_trace_file
from .consistency import compare_record_counts, compare_trace_content, compare_trace_formats, get_trace_statistics
from .json_validator import JsonValidationError, validate_json_schema, validate_json_syntax, validate_json_trace
from .schema_loader import (
    DEBUGGER_OPCODE_ONLY_SCHEMA,
    DELAY_CONFIG_SCHEMA,
    MEM_ACCESS_SCHEMA,
    MEM_ADDR_TRACE_SCHEMA,
    MEM_VALUE_TRACE_SCHEMA,
    OPCODE_ONLY_SCHEMA,
    REG_INFO_SCHEMA,
    SCHEMAS_BY_TYPE,
    TMA_TRACE_SCHEMA,
)
from .text_validator import TextValidationError, parse_text_trace_record, validate_text_format, validate_text_trace

__all__ = [
    "DEBUGGER_OPCODE_ONLY_SCHEMA",
    "DELAY_CONFIG_SCHEMA",
    "JsonValidationError",
    "MEM_ACCESS_SCHEMA",
    "MEM_ADDR_TRACE_SCHEMA",
    "MEM_VALUE_TRACE_SCHEMA",
    "OPCODE_ONLY_SCHEMA",
    "REG_INFO_SCHEMA",
    "SCHEMAS_BY_TYPE",
    "TMA_TRACE_SCHEMA",
    "TextValidationError",
    "compare_record_counts",
    "compare_trace_content",
    "compare_trace_formats",
    "detect_compression",
    "get_file_size",
    "get_trace_format",
    "get_trace_statistics",
    "iter_lines",
    "open_trace_file",
    "parse_text_trace_record",
    "validate_json_schema",
    "validate_json_syntax",
    "validate_json_trace",
    "validate_text_format",
    "validate_text_trace",
]
