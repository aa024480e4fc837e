"""The content of a reproduction's page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

type Cell = str | float | None  # None where there is no value


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Exhibit:
    """The counterpart of one of the paper's tables or figures."""

    label: str  # the paper's, such as "Figure 3"
    title: str
    note: str
    figures: Sequence[Figure] = ()
    table: Table | None = None

    @property
    def slug(self) -> str:
        return "-".join(re.findall(r"\w+", self.label.lower()))

    @property
    def figure_names(self) -> list[str]:
        """The file name of each figure."""
        if len(self.figures) == 1:
            return [f"{self.slug}.png"]
        return [f"{self.slug}-{index + 1}.png" for index in range(len(self.figures))]


@dataclass(frozen=True)
class Reproduction:
    """The result of `wordgan.reproduce`."""

    page: Path
    exhibits: dict[str, Exhibit]  # by label, in the paper's order

    def __repr__(self) -> str:
        return f"<wordgan.Reproduction: {len(self.exhibits)} tables and figures in {self.page}>"
