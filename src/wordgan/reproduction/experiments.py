"""Training a paper's models at a scale, and sampling text that may be shown."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from wordgan.io.records import TextLines
from wordgan.model import Model
from wordgan.reproduction.exhibits import Cell, Table
from wordgan.runs.train import train

logger = logging.getLogger(__name__)

type ScaleName = Literal["quick", "small", "full"]


@dataclass(frozen=True)
class Scale:
    notice: str  # shown at the top of the page
    recipe_suffix: str
    max_text_count: int  # read from the start of the corpus
    minutes: float | None = None  # for each model; None for the recipe's own number of steps
    vectors: str | None = None  # None for the recipe's own
    # BERT runs once per subword of a line, so its cost is quadratic in the line's length.
    bert_line_count: int = 100
    bert_max_tokens: int = 50


SCALES: dict[ScaleName, Scale] = {
    "quick": Scale(
        "This is a smoke test, not a result. Small networks were trained briefly on a few lines.",
        "-small",
        max_text_count=10_000,
        minutes=1,
        vectors="fitted",
        bert_line_count=5,
        bert_max_tokens=8,
    ),
    "small": Scale(
        "The networks are smaller than the paper's, and their training settings are tuned for a CPU.",
        "-small",
        max_text_count=600_000,
        bert_line_count=20,
    ),
    "full": Scale("The networks have the paper's sizes and settings.", "", max_text_count=10_000_000),
}


@dataclass
class ExperimentRunner:
    """Trains each model in its own subdirectory, which resumes if it exists."""

    models_directory: Path
    scale: Scale
    minutes: float | None
    vectors: str | PathLike[str] | None
    seed: int
    device: str | None
    progress: bool | None
    models: dict[str, Model] = field(default_factory=dict)  # by recipe name

    def train_model(
        self,
        recipe: str,
        texts: Sequence[str],
        settings: Mapping[str, Any] | None = None,
        has_vectors: bool = False,
    ) -> Model:
        """Return the model of `recipe`, trained on `texts`."""
        logger.info(f"Model {len(self.models) + 1}: {recipe}")
        self.models[recipe] = train(
            TextLines("`source`", texts),
            self.models_directory / recipe,
            recipe=recipe,
            settings=settings,
            minutes=self.minutes,
            seed=self.seed,
            vectors=self.vectors if has_vectors else None,
            device=self.device,
            resume=True,
            progress=self.progress,
        )
        return self.models[recipe]

    def summarize_training(self) -> Table:
        """Return what each model was trained on, and for how long."""
        rows: list[list[Cell]] = []
        for recipe, model in self.models.items():
            metadata = model.metadata
            vectors = metadata.vector_file.name if metadata.vector_file else "fitted"
            rows.append(
                [
                    recipe,
                    None if metadata.unit == "char" else vectors,
                    metadata.corpus["train_lines"],
                    metadata.steps,
                    metadata.seconds / 60,
                ]
            )
        return Table(["Recipe", "Word vectors", "Training lines", "Steps", "Minutes"], rows)


def mask_leaks(model: Model, texts: Sequence[str]) -> list[str]:
    """Return unfiltered `texts`, with a placeholder for each that contains corpus text or an identifier."""
    leak_mask = model.filters.check_texts(texts, model.metadata.max_length).leak_mask
    return [
        "(withheld: it contains corpus text or an identifier)" if is_leak else text
        for text, is_leak in zip(texts, leak_mask, strict=True)
    ]
