"""What can be done with anything that offers the Arrow C stream interface."""

from __future__ import annotations

import contextlib
import importlib
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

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


@contextlib.contextmanager
def replacing(path: StrPath) -> Iterator[str]:
    """Gives a name to write to, which becomes `path` once it is whole. A device or a pipe is written in place."""
    if os.path.exists(path) and not os.path.isfile(path):
        yield os.path.abspath(path)
        return
    folder, name = os.path.split(os.path.realpath(path))
    partial = os.path.join(folder, f".{name[:50]}.{os.urandom(4).hex()}.partial")
    try:
        yield partial
        os.replace(partial, os.path.join(folder, name))
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(partial)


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
            replacing(path) as partial,
            parquet.ParquetWriter(partial, reader.schema, compression=compression, **options) as writer,
        ):
            for batch in _each_batch(reader):
                writer.write_batch(batch)
