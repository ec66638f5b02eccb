"""CLP archives, which only the program clp-s can read. The library runs no program itself."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ._errors import TraceError

_MAGIC = b"\xfd\x2f\xc5\x30"


def _starts_as_archive(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def is_archive(path: Path) -> bool:
    """clp-s makes a folder of that name, and puts the archive into it."""
    return path.suffix == ".clp" if path.is_dir() else _starts_as_archive(path)


def _extract(archive: Path, folder: Path) -> list[Path]:
    command = ["clp-s", "x", "--ordered", os.path.abspath(archive), os.fspath(folder)]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    except FileNotFoundError:
        advice = "it comes with CLP, as in `pip install --pre yscope-clp-core`"
        raise TraceError(f"{archive}: reading a CLP archive needs clp-s on the PATH; {advice}") from None
    if done.returncode:
        complaint = done.stderr.strip().rpartition("\n")[2]
        raise TraceError(f"{archive}: clp-s failed with exit status {done.returncode}: {complaint}")
    return sorted(folder.iterdir())


@contextmanager
def plain_file(path: Path) -> Iterator[Path]:
    """The path itself; or, for an archive, a temporary file of its records in their order."""
    if not is_archive(path):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="warpsight-") as folder:
        parts = _extract(path, Path(folder))
        if len(parts) > 1:
            raise TraceError(f"{path}: it holds {len(parts)} archives, whose order is not known; name one of them")
        yield parts[0] if parts else Path(os.devnull)
