"""Rendering of rows of strings as a plain-text or HTML table. The first row is the header."""

import sys
from collections.abc import Container, Sequence
from html import escape
from io import StringIO

lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

Rows = Sequence[Sequence[str]]


def render_text_table(rows: Rows, left: Container[int] = (0,)) -> str:
    """Return `rows` as padded, unwrapped text. Columns with an index in `left` are left-aligned."""
    table = Table.grid(padding=(0, 2))
    for index in range(len(rows[0])):
        table.add_column(justify="left" if index in left else "right")
    for row in rows:
        table.add_row(*map(Text, row))
    output = StringIO()
    Console(file=output, width=sys.maxsize, color_system=None, force_jupyter=False).print(table)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())


def render_html_table(rows: Rows, left: Container[int] = (0,), caption: str = "") -> str:
    """Return `rows` as an escaped HTML table. Columns with an index in `left` are left-aligned."""

    def render_row(row: Sequence[str], tag: str) -> str:
        cells = "".join(
            f'<{tag} style="white-space:pre-wrap;text-align:{"left" if index in left else "right"}">'
            f"{escape(cell)}</{tag}>"
            for index, cell in enumerate(row)
        )
        return f"<tr>{cells}</tr>"

    body = "".join(render_row(row, "td") for row in rows[1:])
    # The classes stop Jupyter from typesetting $x$ as mathematics.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f'<caption style="caption-side:bottom;text-align:left">{escape(caption)}</caption>'
        f"<thead>{render_row(rows[0], 'th')}</thead><tbody>{body}</tbody></table>"
    )
