"""What can be done with anything that offers the Arrow C stream interface."""

from __future__ import annotations

import contextlib
import importlib
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

from . import _native
from ._options import StrPath


def optional_module(name: str, extra: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"this needs {name}: pip install 'warpsight[{extra}]'", name=name) from error


def refuse_to_overwrite(path: StrPath, inputs: Iterable[str]) -> None:
    for name in inputs:
        with contextlib.suppress(OSError):
            if os.path.samefile(path, name):
                raise ValueError(f"{path}: this is an input, and would be overwritten; choose another output")


class _Output:
    """As much of a binary file as pyarrow needs."""

    closed = False

    def __init__(self, path: StrPath) -> None:
        self._handle = _native.file_create(os.fsencode(os.path.abspath(path)))

    def write(self, data: bytes) -> None:
        if not self.closed and not _native.file_write(self._handle, bytes(data)):
            self.commit()  # which raises the cause

    def commit(self) -> None:
        self.closed = True
        _native.file_commit(self._handle)

    def drop(self) -> None:
        self.closed = True
        del self._handle


@contextlib.contextmanager
def replacing(path: StrPath) -> Iterator[_Output]:
    """Writes as the commands do. What is written becomes `path` once it is whole."""
    output = _Output(path)
    try:
        yield output
        output.commit()
    finally:
        output.drop()


def _take_pending_signal() -> None:
    """An interrupted stream fails, and the KeyboardInterrupt follows. Entering a function brings it on now."""


def _each_batch(reader: Any) -> Iterator[Any]:
    try:
        yield from reader
    except OSError:
        _take_pending_signal()
        raise


class ArrowRows(ABC):
    @abstractmethod
    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """For pyarrow, pandas, Polars, DuckDB and others. The schema is always the same."""

    @abstractmethod
    def _input_paths(self) -> Iterable[str]: ...

    def batches(self) -> Any:
        """A `pyarrow.RecordBatchReader`, which holds one batch at a time."""
        return optional_module("pyarrow", "arrow").RecordBatchReader.from_stream(self)

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`."""
        with self.batches() as reader:
            return optional_module("pyarrow", "arrow").Table.from_batches(list(_each_batch(reader)), reader.schema)

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame` with Arrow's types, in which an integer column with nulls stays exact."""
        return self.to_arrow().to_pandas(types_mapper=optional_module("pandas", "pandas").ArrowDtype)

    def to_parquet(self, path: StrPath, *, compression: str = "zstd", **options: Any) -> None:
        """Writes a batch at a time, and replaces `path` only once it is whole. `options` are for `ParquetWriter`."""
        refuse_to_overwrite(path, self._input_paths())
        parquet = optional_module("pyarrow.parquet", "arrow")
        with (
            self.batches() as reader,
            replacing(path) as output,
            parquet.ParquetWriter(output, reader.schema, compression=compression, **options) as writer,
        ):
            for batch in _each_batch(reader):
                writer.write_batch(batch)
