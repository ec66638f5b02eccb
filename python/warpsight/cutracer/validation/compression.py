"""A trace's text, whatever its compression."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from ... import _native
from ..._clp import plain_file
from ..._errors import TraceError, warn_of_damage
from ..._options import StrPath

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_GZIP_MAGIC = b"\x1f\x8b"


class _Decompressed(io.RawIOBase):
    def __init__(self, path: StrPath, on_damage: Callable[[str], None]) -> None:
        self._text: _native.TextHandle | None = None
        self._text = _native.cutracer_text_open(os.fsencode(os.path.abspath(path)))
        self._piece = memoryview(b"")
        self._on_damage = on_damage

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer) -> int:
        if not self._piece and self._text is not None:
            try:
                self._piece = memoryview(_native.cutracer_text_next(self._text))
            except TraceError as damage:
                self._on_damage(str(damage))
        room = memoryview(buffer).cast("B")
        count = min(len(room), len(self._piece))
        room[:count], self._piece = self._piece[:count], self._piece[count:]
        return count

    def close(self) -> None:
        self._text = None
        super().close()


def existing(filepath: StrPath) -> Path:
    path = Path(filepath)
    if not path.exists():
        raise FileNotFoundError(f"File not found: {path}")
    return path


@contextmanager
def open_text(filepath: StrPath, encoding_errors: str, on_damage: Callable[[str], None]) -> Iterator[TextIO]:
    """`on_damage` is told if the compressed data is cut or corrupt, once all before that has been read."""
    with (
        plain_file(existing(filepath)) as path,
        io.TextIOWrapper(io.BufferedReader(_Decompressed(path, on_damage), 1 << 16), "utf-8", encoding_errors) as text,
    ):
        yield text


def detect_compression(filepath: StrPath) -> str:
    """ "zstd", "gzip" or "none", by the file's first bytes."""
    path = existing(filepath)
    if path.is_dir():
        return "none"
    with path.open("rb") as file:
        start = file.read(len(ZSTD_MAGIC))
    return "zstd" if start == ZSTD_MAGIC else "gzip" if start.startswith(_GZIP_MAGIC) else "none"


def get_trace_format(filepath: StrPath) -> tuple[str, str]:
    """ "ndjson", "text" or "unknown", by the file's name; and its compression."""
    endings = "".join(Path(filepath).suffixes).lower()
    is_text = endings.endswith((".log", ".log.zst", ".log.gz"))
    return "ndjson" if ".ndjson" in endings else "text" if is_text else "unknown", detect_compression(filepath)


@contextmanager
def open_trace_file(filepath: StrPath, encoding_errors: str = "strict") -> Iterator[TextIO]:
    """Opens a plain or compressed file, or a CLP archive, as text. Damaged compression gives a `DamageWarning`."""
    with open_text(filepath, encoding_errors, warn_of_damage) as text:
        yield text


def iter_lines(filepath: StrPath) -> Iterator[str]:
    """Each line, without its ending."""
    with open_trace_file(filepath) as text:
        for line in text:
            yield line.rstrip("\r\n")


def get_file_size(filepath: StrPath, compressed: bool = True) -> int:
    """The bytes on disk; or, with `compressed` false, those of the text."""
    if compressed or detect_compression(filepath) == "none":
        return existing(filepath).stat().st_size
    with _Decompressed(filepath, warn_of_damage) as data:
        return sum(len(block or b"") for block in iter(lambda: data.read(1 << 20), b""))
