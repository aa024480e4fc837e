"""The options of every command that can use pretrained scorers."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

lazy from wordgan.metrics.judges import Judges


@Parameter(name="*", group="Judges")
@dataclass(frozen=True, kw_only=True)
class ScorerOptions:
    """Scores from pretrained models.

    Parameters
    ----------
    judge
        Add perplexity and Frechet distance, and in a report the fluency verdict. Downloads the models
        on first use.
    language_model
        The causal language model, in place of distilgpt2: a hub name or a directory. Implies --judge.
    embedding_model
        The sentence encoder, in place of all-MiniLM-L6-v2: a hub name or a directory. Implies --judge.
    """

    judge: Annotated[bool, Parameter(negative="", show_default=False)] = False
    language_model: str | None = None
    embedding_model: str | None = None

    def to_judges(self) -> Judges | bool:
        """Return the `judge` argument of the Python API."""
        if not self.language_model and not self.embedding_model:
            return self.judge
        return Judges(
            self.language_model or Judges.language_model, self.embedding_model or Judges.embedding_model
        )
