"""Scores as a table for the terminal."""

lazy from rich import box
lazy from rich.table import Table
lazy from rich.text import Text

lazy from wordgan.metrics.results import Scores, format_parameters


def build_score_table(scores: Scores) -> Table:
    """Return `scores` as a rich table."""
    header, *rows = scores.format_rows()
    # Text keeps rich from reading the brackets in a model's directory name as markup.
    table = Table(
        box=box.SIMPLE_HEAD, caption=Text(format_parameters(scores.settings)), caption_justify="left"
    )
    table.add_column(header[0], no_wrap=True)
    table.add_column(header[1], justify="right", no_wrap=True)
    table.add_column(header[2], justify="right", no_wrap=True)
    table.add_column(header[3], style="dim", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return table
