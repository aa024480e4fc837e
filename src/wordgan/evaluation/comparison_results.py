"""The result of `compare`: each entry's scores with confidence intervals, beside those of real text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import Any

from wordgan.metrics.intervals import Estimate
from wordgan.metrics.results import ScoreParameters, format_parameters
from wordgan.metrics.scores import MAIN_SCORES
from wordgan.tables import render_html_table, render_text_table


@dataclass(frozen=True)
class ComparisonEntry:
    """The scores of one model, one sample file, or the real text."""

    name: str
    scores: dict[str, Estimate]
    is_model: bool = False
    sweep: dict[float, dict[str, float]] = field(default_factory=dict)  # a model's scores by temperature
    examples: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """Return the scores and the sweep as JSON-serializable values."""
        return {
            "scores": {
                name: {"value": value, "low": max(value - margin, 0.0), "high": value + margin}
                for name, (value, margin) in self.scores.items()
            },
            "sweep": [{"temperature": temperature, **scores} for temperature, scores in self.sweep.items()],
        }


@dataclass(frozen=True)
class SeedGroup:
    """Runs that differ only in their seed, or a single entry."""

    name: str
    entries: list[ComparisonEntry]

    def compute_mean(self, score_name: str) -> float:
        """Return the mean of a score over the runs."""
        return fmean(entry.scores[score_name].value for entry in self.entries)

    def compute_std(self, score_name: str) -> float:
        """Return the standard deviation of a score over two or more runs."""
        return stdev(entry.scores[score_name].value for entry in self.entries)

    def compute_mean_sweep(self, score_name: str) -> dict[float, float]:
        """Return the mean of a score at each temperature that every run has."""
        return {
            temperature: fmean(entry.sweep[temperature][score_name] for entry in self.entries)
            for temperature in self.entries[0].sweep
            if all(temperature in entry.sweep for entry in self.entries)
        }


@dataclass(frozen=True, repr=False)
class ComparisonResults:
    """The result of `wordgan.compare`. `results[name]` is the entry of that name."""

    real: ComparisonEntry
    groups: list[SeedGroup]
    settings: ScoreParameters

    def __getitem__(self, name: str) -> ComparisonEntry:
        return {entry.name: entry for group in self.groups for entry in group.entries}[name]

    @property
    def legend(self) -> str:
        """The meaning of the error terms in the tables."""
        if any(len(group.entries) > 1 for group in self.groups):
            return "± is a 95% confidence interval, and sd the standard deviation between seeds."
        return "± is a 95% confidence interval."

    def to_dict(self) -> dict[str, Any]:
        """Return the results as JSON-serializable values, without the example lines."""
        return {
            "settings": dict(self.settings),
            "real": self.real.to_dict()["scores"],
            "entries": {entry.name: entry.to_dict() for group in self.groups for entry in group.entries},
            "groups": {
                group.name: {
                    "entries": [entry.name for entry in group.entries],
                    "scores": {
                        name: {"mean": group.compute_mean(name), "deviation": group.compute_std(name)}
                        for name in self.real.scores
                    },
                }
                for group in self.groups
                if len(group.entries) > 1
            },
        }

    def format_tables(self) -> list[list[list[str]]]:
        """Return a header and rows for each table of `MAIN_SCORES`, with runs indented under their mean."""
        names_by_table: dict[str, list[str]] = {}
        for name, spec in MAIN_SCORES.items():
            if spec.table and name in self.real.scores:
                names_by_table.setdefault(spec.table, []).append(name)
        return [[[table, *names], *self._format_rows(names)] for table, names in names_by_table.items()]

    def __repr__(self) -> str:
        footer = f"{self.legend}\n{format_parameters(self.settings)}"
        return "\n\n".join([*map(render_text_table, self.format_tables()), footer])

    def _repr_html_(self) -> str:
        *tables, last_table = self.format_tables()
        caption = f"{self.legend} {format_parameters(self.settings)}"
        return "".join(map(render_html_table, tables)) + render_html_table(last_table, caption=caption)

    def _format_rows(self, names: Sequence[str]) -> Iterator[list[str]]:
        for group in [SeedGroup(self.real.name, [self.real]), *self.groups]:
            indent = ""
            if len(group.entries) > 1:
                indent = "  "
                cells = (
                    _format_cell(name, group.compute_mean(name), group.compute_std(name), "sd ")
                    for name in names
                )
                yield [group.name, *cells]
            for entry in group.entries:
                yield [indent + entry.name, *(_format_cell(name, *entry.scores[name], "±") for name in names)]


def _format_cell(score_name: str, value: float, error: float, error_prefix: str) -> str:
    decimals = MAIN_SCORES[score_name].decimals
    return f"{value:,.{decimals}f} {error_prefix}{error:,.{decimals}f}"
