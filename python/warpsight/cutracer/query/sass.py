"""A cubin's code, from nvdisasm."""

from __future__ import annotations

import logging
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from ..._options import StrPath

logger = logging.getLogger(__name__)


@dataclass
class SassOutput:
    raw_text: str
    cubin_path: Path
    flags_used: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.raw_text)

    @property
    def line_count(self) -> int:
        return self.raw_text.rstrip("\n").count("\n") + 1 if self.raw_text else 0

    def save(self, output_path: StrPath) -> None:
        """Makes the folder if it is missing."""
        Path(output_path).parent.mkdir(parents=True, exist_ok=True)
        Path(output_path).write_text(self.raw_text, encoding="utf-8")


def dump_sass(
    cubin_path: StrPath, *, include_source_info: bool = True, include_line_info: bool = True, timeout: float = 60
) -> SassOutput | None:
    """Runs `nvdisasm -g -c`, or the program that NVDISASM names. If that fails, logs why and gives None."""
    cubin = Path(cubin_path)
    flags = ["-g"] * include_source_info + ["-c"] * include_line_info
    name = os.path.abspath(cubin) if str(cubin).startswith("-") else str(cubin)
    command = [os.environ.get("NVDISASM") or "nvdisasm", *flags, name]
    try:
        cubin.stat()
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=timeout)
    except (OSError, subprocess.TimeoutExpired) as error:
        logger.warning("%s was not disassembled: %s", cubin, error)
        return None
    if done.returncode:
        logger.warning("nvdisasm failed on %s with exit status %d: %s", cubin, done.returncode, done.stderr.strip())
        return None
    return SassOutput(done.stdout, cubin, flags)


def dump_sass_to_file(
    cubin_path: StrPath,
    output_path: StrPath | None = None,
    *,
    include_source_info: bool = True,
    include_line_info: bool = True,
    timeout: float = 60,
) -> Path | None:
    """The same into a file, by default the cubin's name with `.sass`."""
    sass = dump_sass(
        cubin_path, include_source_info=include_source_info, include_line_info=include_line_info, timeout=timeout
    )
    if sass is None:
        return None
    path = Path(cubin_path).with_suffix(".sass") if output_path is None else Path(output_path)
    sass.save(path)
    return path
