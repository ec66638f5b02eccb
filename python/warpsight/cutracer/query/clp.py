"""CUTracer has a reader of its own for CLP archives. Here one reader takes all."""

from .reader import TraceReader as TraceReaderCLP

__all__ = ["TraceReaderCLP"]
