"""The names of `cutracer.query`."""

from .formatters import (
    DEFAULT_FIELDS,
    format_records_csv,
    format_records_json,
    format_records_table,
    format_value,
    get_display_fields,
)
from .grouper import StreamingGrouper
from .reader import TraceReader, build_filter_predicate, parse_filter_expr, select_records
from .sass import SassOutput, dump_sass, dump_sass_to_file
from .warp_summary import (
    WarpSummary,
    compute_warp_summary,
    format_ranges,
    format_warp_summary_text,
    is_exit_instruction,
    merge_to_ranges,
    warp_summary_to_dict,
)

__all__ = [
    "DEFAULT_FIELDS",
    "SassOutput",
    "StreamingGrouper",
    "TraceReader",
    "WarpSummary",
    "build_filter_predicate",
    "compute_warp_summary",
    "dump_sass",
    "dump_sass_to_file",
    "format_ranges",
    "format_records_csv",
    "format_records_json",
    "format_records_table",
    "format_value",
    "format_warp_summary_text",
    "get_display_fields",
    "is_exit_instruction",
    "merge_to_ranges",
    "parse_filter_expr",
    "select_records",
    "warp_summary_to_dict",
]
