"""Results at the prompt and in notebooks."""

from __future__ import annotations

import html
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._result import Result, Table

_SHOWN_ROWS = 20
_WIDEST_CELL = 60
# The library's terminal styles, in colours that suit light and dark pages.
_STYLES = {
    "1": "font-weight:bold",
    "2": "opacity:.7",
    "36": "color:#2b8cbe",
    "32": "color:#2e9b4f",
    "1;33": "font-weight:bold;color:#c77c00",
    "1;31": "font-weight:bold;color:#e04343",
}


def visible(text: str) -> str:
    """Spells out control characters and direction overrides."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def extent(table: Table) -> str:
    return f"{len(table):,} row{'' if len(table) == 1 else 's'}"


def _title(table: Table) -> str:
    return f"{table.name}: {extent(table)}" + (
        f", of which the first {_SHOWN_ROWS}" if len(table) > _SHOWN_ROWS else ""
    )


def _cell(value: Any, kind: str) -> str:
    if value is None:
        return "n/a"
    if isinstance(value, str):
        return visible(value)
    if kind in ("real", "any"):
        return format(value, ".10g" if isinstance(value, float) else "d")
    return format(value, {"id": "d", "share": ".1%", "address": "#x"}.get(kind, ","))


def _shown_cells(table: Table) -> list[list[str]]:
    return [[_cell(row[name], kind) for name, kind in table.columns.items()] for row in table[:_SHOWN_ROWS]]


def _shorten(text: str) -> str:
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…"


def table_as_text(table: Table) -> str:
    rows = [list(table.columns), *([_shorten(cell) for cell in row] for row in _shown_cells(table))]
    formats = [
        f"{'<' if kind == 'text' else '>'}{max(len(row[index]) for row in rows)}"
        for index, kind in enumerate(table.columns.values())
    ]
    lines = ("  ".join(map(format, row, formats)).rstrip() for row in rows)
    return "\n".join([_title(table), *lines, *map(visible, table.notes)])


def table_as_html(table: Table) -> str:
    sides = ["left" if kind == "text" else "right" for kind in table.columns.values()]

    def row(tag: str, cells: list[str]) -> str:
        parts = []
        for cell, side in zip(cells, sides, strict=True):
            whole = f' title="{html.escape(cell)}"' if len(cell) > _WIDEST_CELL else ""
            style = f"text-align:{side};white-space:nowrap;padding:.2em .5em"
            parts.append(f'<{tag} style="{style}"{whole}>{html.escape(_shorten(cell))}</{tag}>')
        return f"<tr>{''.join(parts)}</tr>"

    body = "".join(row("td", cells) for cells in _shown_cells(table))
    notes = "".join(f'<p style="{_STYLES["2"]}">{html.escape(visible(note))}</p>' for note in table.notes)
    # Jupyter would otherwise take text between dollar signs for a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto"><b>{_title(table)}</b>'
        f"<table><thead>{row('th', list(table.columns))}</thead><tbody>{body}</tbody></table>{notes}</div>"
    )


def _styled(style: str, text: str) -> str:
    text = html.escape(text)
    return f'<span style="{_STYLES[style]}">{text}</span>' if text and style in _STYLES else text


def result_as_html(result: Result) -> str:
    """The terminal's screen, then the warnings, and then each table folded up."""
    pieces = ["0", *re.split(r"\x1b\[([\d;]+)m", result.to_text(color=True))]
    screen = "".join(map(_styled, pieces[::2], pieces[1::2]))
    for damage in result.warnings:
        screen += "\n" + _styled("1;33", "damaged input") + _styled("0", visible(f" {damage.path}: {damage.message}"))
    tables = "".join(
        f"<details><summary><code>.tables[{name!r}]</code> {extent(table)}</summary>{table_as_html(table)}</details>"
        for name, table in result.tables.items()
    )
    return f'<div><pre style="white-space:pre;overflow-x:auto;line-height:1.3">{screen}</pre>{tables}</div>'
