"""Rendering of figures to bytes."""

import base64
import io
import logging
import re
import warnings
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from wordgan.report.colors import MUTED, SERIES

logger = logging.getLogger(__name__)

# Prefixes of the families that cover more scripts than matplotlib's default, on Linux, macOS and Windows.
_FALLBACK_FONT_PREFIXES = (
    *("Noto Sans", "Noto Emoji", "Source Han Sans", "WenQuanYi", "Droid Sans"),
    *("Arial Unicode", "PingFang", "Hiragino Sans"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI", "Segoe UI"),
)
_PAGE_STYLE: dict[Any, Any] = {
    "figure.figsize": (3.9, 3.1),  # narrow enough for the text to be legible on a phone
    "svg.fonttype": "none",  # The browser selects the fonts.
    "svg.hashsalt": "wordgan",  # makes the output deterministic
    "axes.prop_cycle": cycler(color=SERIES),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "font.size": 9.5,
}


def use_page_style() -> AbstractContextManager[None]:
    """Return a context in which to create and render the figures of an HTML page."""
    return matplotlib.rc_context(_PAGE_STYLE)


def render_data_url(figure: Figure, size_inches: tuple[float, float] | None = None) -> str:
    """Return `figure` as an SVG data URL."""
    if size_inches:
        figure.set_size_inches(size_inches)
    content, _ = _render(figure, "svg")
    return "data:image/svg+xml;base64," + base64.b64encode(content).decode()


def render_image(figure: Figure, image_format: str) -> bytes:
    """Return `figure` as a file's content, using fallback fonts for glyphs that the default font lacks."""
    content, missing_code_points = _render(figure, image_format)
    if missing_code_points:
        families = sorted(
            name for name in font_manager.get_font_names() if name.startswith(_FALLBACK_FONT_PREFIXES)
        )
        for text in figure.findobj(Text):
            if not text.get_text().isascii():
                text.set_fontfamily([*text.get_fontfamily(), *families])
        content, missing_code_points = _render(figure, image_format)
    if missing_code_points:
        logger.warning(
            "No installed font has U+%04X. Install the Noto Sans font of its script, and delete matplotlib's "
            "font list in %s.",
            missing_code_points[0],
            matplotlib.get_cachedir(),
        )
    return content


def _render(figure: Figure, image_format: str) -> tuple[bytes, list[int]]:
    """Return the rendered `figure`, and the code points that its fonts lack."""
    output = io.BytesIO()
    with warnings.catch_warnings(record=True, action="always") as records:
        metadata = {"Date": None} if image_format == "svg" else None
        figure.savefig(output, format=image_format, dpi=120, metadata=metadata)
    matches = (re.match(r"Glyph (\d+) ", str(record.message)) for record in records)
    return output.getvalue(), [int(match[1]) for match in matches if match]
