"""Named scores, each with its value on real text and its parameters."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from wordgan.tables import render_html_table, render_text_table

ScoreParameters = dict[str, str | int | float | bool]
_TEXT_COLUMNS = (0, 3)


@dataclass(frozen=True)
class Score:
    """A metric's value on the samples, and on as many real lines (None where it does not apply to them)."""

    samples: int | float  # With `int` in the union, a count in scores.json is not read back as a float.
    real: int | float | None = None
    settings: ScoreParameters = field(default_factory=dict)


@dataclass(frozen=True)
class Scores(Mapping[str, Score]):
    """Scores by name in display order, with the `settings` that apply to all of them.

    `scores | {"name": Score(...)}` returns a copy with the added score.
    """

    by_name: dict[str, Score]
    settings: ScoreParameters

    def __getitem__(self, name: str) -> Score:
        return self.by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_name)

    def __len__(self) -> int:
        return len(self.by_name)

    def __or__(self, scores: Mapping[str, Score]) -> Scores:
        return Scores({**self, **scores}, self.settings)

    def to_dict(self) -> dict[str, Any]:
        """Return the scores as JSON-serializable values."""
        return {"settings": dict(self.settings), "scores": {name: asdict(self[name]) for name in self}}

    def format_rows(self) -> list[tuple[str, str, str, str]]:
        """Return a header and one row per score. Settings equal to the previous row's become a ditto mark."""
        rows = [("score", "samples", "real", "settings")]
        previous_settings = None
        for name, score in self.items():
            is_repeated = score.settings and score.settings == previous_settings
            settings = '"' if is_repeated else format_parameters(score.settings)
            rows.append((name, format_number(score.samples), format_number(score.real), settings))
            previous_settings = score.settings
        return rows

    def __str__(self) -> str:
        return f"{render_text_table(self.format_rows(), _TEXT_COLUMNS)}\n{format_parameters(self.settings)}"

    def _repr_html_(self) -> str:
        return render_html_table(self.format_rows(), _TEXT_COLUMNS, format_parameters(self.settings))


def format_parameters(parameters: ScoreParameters) -> str:
    """Return `parameters` as space-separated key=value pairs."""
    return " ".join(f"{key}={value}" for key, value in parameters.items())


def format_number(value: float | None) -> str:
    """Return a count without decimals, any other value with about three digits, and None as ""."""
    if value is None:
        return ""
    if isinstance(value, int):
        return f"{value:,}"
    if 0 < value < 0.01:
        return f"{value:.4f}"
    return f"{value:,.1f}" if value >= 10 else f"{value:.3f}"
