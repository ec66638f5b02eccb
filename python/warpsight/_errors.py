"""The library's errors and warnings as Python's."""

import os
import sys
import warnings

_IO, _FORMAT, _LIMIT, _MEMORY = range(1, 5)  # ws_status


class TraceError(ValueError):
    """The input is not a trace, or passes a stated limit."""

    __module__ = "warpsight"


class DamageWarning(UserWarning):
    """Part of the input was repaired or skipped."""

    __module__ = "warpsight"


def exception_for(status: int, number: int, words: bytes) -> Exception:
    message = os.fsdecode(words)
    if status == _IO:
        # The number chooses the class, such as FileNotFoundError.
        return OSError(number, message) if number else OSError(message)
    if status in (_FORMAT, _LIMIT):
        return TraceError(message)
    return MemoryError(message) if status == _MEMORY else ValueError(message)


def warn_of_damage(message: str) -> None:
    """Warns at the first line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and (frame.f_globals.get("__package__") or "").partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DamageWarning, stacklevel=level)
