"""Which warps have finished, which have not, and which were never seen."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from ..types import TraceRecord

_EXIT = re.compile(r"\s*(?:@\S+\s+)?EXIT\b.*;\s*", re.IGNORECASE)
_RULE = "─" * 50


@dataclass
class WarpSummary:
    total_observed: int
    min_warp_id: int
    max_warp_id: int
    completed_warp_ids: list[int] = field(default_factory=list)
    inprogress_warp_ids: list[int] = field(default_factory=list)
    missing_warp_ids: list[int] = field(default_factory=list)


def is_exit_instruction(record: TraceRecord) -> bool:
    """Whether the mnemonic is EXIT, with any guard or modifier."""
    return bool(_EXIT.fullmatch(record.get("sass") or ""))


def merge_to_ranges(ids: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive ids."""
    runs = (list(run) for _, run in groupby(enumerate(sorted(ids)), lambda pair: pair[1] - pair[0]))
    return [(run[0][1], run[-1][1]) for run in runs]


def format_ranges(ranges: Iterable[tuple[int, int]]) -> str:
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in ranges) or "(none)"


def _has_finished(records: Sequence[TraceRecord]) -> bool:
    """An exit ends only the lanes that took it."""
    seen = exited = 0
    for record in records:
        mask = str(record.get("active_mask"))
        lanes = int(mask, 16) if re.fullmatch("0x[0-9a-fA-F]+", mask) else 0
        seen |= lanes
        if is_exit_instruction(record):
            exited |= lanes or -1
    return is_exit_instruction(records[-1]) and not seen & ~exited


def compute_warp_summary(groups: Mapping[Any, Sequence[TraceRecord]]) -> WarpSummary | None:
    """From each warp's last records. Keys that are no numbers are passed over; None if all are."""
    warps = {int(key): records for key, records in groups.items() if re.fullmatch(r"-?\d+", str(key))}
    if not warps:
        return None
    has_finished = {warp: _has_finished(warps[warp]) for warp in sorted(warps) if warps[warp]}
    return WarpSummary(
        len(warps),
        min(warps),
        max(warps),
        [warp for warp, has in has_finished.items() if has],
        [warp for warp, has in has_finished.items() if not has],
        [warp for warp in range(max(warps)) if warp not in warps],
    )


def _parts(summary: WarpSummary) -> list[tuple[str, str, list[int], float]]:
    """The key, title, ids and percentage of each. The missing are a share of all ids up to the highest."""
    parts = [
        ("completed", "Completed (EXIT):", summary.completed_warp_ids, summary.total_observed),
        ("in_progress", "In-progress:", summary.inprogress_warp_ids, summary.total_observed),
        ("missing", "Missing (never seen):", summary.missing_warp_ids, summary.max_warp_id + 1),
    ]
    return [(key, title, ids, len(ids) / whole * 100 if whole > 0 else 0) for key, title, ids, whole in parts]


def format_warp_summary_text(summary: WarpSummary) -> str:
    lines = ["", _RULE, "Warp Summary", _RULE]
    lines.append(f"  {'Total warps observed:':24}{summary.total_observed}")
    lines.append(f"  {'Warp ID range:':24}{summary.min_warp_id} - {summary.max_warp_id}")
    for _, title, ids, percent in _parts(summary):
        lines += ["", f"  {title:24}{len(ids):6}  ({percent:.1f}%)", f"    IDs: {format_ranges(merge_to_ranges(ids))}"]
    return "\n".join(lines)


def warp_summary_to_dict(summary: WarpSummary) -> dict[str, Any]:
    return {"total_observed": summary.total_observed, "warp_id_range": [summary.min_warp_id, summary.max_warp_id]} | {
        key: {"count": len(ids), "percentage": round(percent, 1), "ranges": merge_to_ranges(ids)}
        for key, _, ids, percent in _parts(summary)
    }
