"""CUTracer's Python interface. A script changes `cutracer` to `warpsight.cutracer` in its imports, and no more."""

from .. import _native
from . import query, validation
from .validation import compare_trace_formats, validate_json_trace, validate_text_trace

__version__ = _native.version()
__all__ = ["__version__", "compare_trace_formats", "query", "validate_json_trace", "validate_text_trace", "validation"]
