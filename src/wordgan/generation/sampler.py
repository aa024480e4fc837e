"""The boundary between a method and the generation pipeline: conditions go in, and texts come out."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from wordgan.filters.reasons import RejectionReason


class WeightedSource(NamedTuple):
    """A text that a generated line should resemble."""

    text: str
    weight: float  # in [0, 1]. The further a line's weights sum below 1, the more of it is random.


class Condition(NamedTuple):
    """What one line is conditioned on. The lines of a batch may differ in it, but share their config."""

    label: int | None = None  # an index into the model's labels; None only if it has none
    prompt: str = ""
    sources: tuple[WeightedSource, ...] = ()  # one for `vary`, and two for `interpolate`


class SampleBatch(NamedTuple):
    """Unfiltered lines. Every field has one entry for each line."""

    texts: list[str]
    lengths: np.ndarray  # int, in the sampler's own tokens
    truncated: np.ndarray  # bool: the line reached the length limit without ending
    improbable: np.ndarray | None = None  # bool: the sampler itself finds the line too improbable


class SamplerLimits(NamedTuple):
    """What a sampler's cost allows the pipeline to request."""

    min_batch_size: int = 64
    max_batch_size: int = 2048
    # Selection may wait for a line of a given length while it has found fewer than so many per line used.
    max_oversampling: float = 4.0
    affordable_token_count: int = 100_000  # what it samples in under about half a minute on a CPU


class TextSampler(Protocol):
    """Samples lines for one `GenerationConfig`, from a random stream that the config's seed determines.

    It meets the config's constraints as well as it can. The output filters reject the lines that miss them.
    """

    limits: SamplerLimits

    def sample_batch(self, conditions: Sequence[Condition]) -> SampleBatch:
        """Return one line for each of `conditions`, in their order."""


@runtime_checkable
class BeamSearcher(Protocol):
    """What a sampler also implements if its recipe has the capability "beam"."""

    def search_beams(self, condition: Condition, width: int) -> tuple[SampleBatch, list[float]]:
        """Return at least `width` lines where as many exist, and their log-probabilities, highest first."""


@runtime_checkable
class SourceReader(Protocol):
    """What a sampler also implements if its recipe has the capabilities "vary" and "interpolate"."""

    def validate_condition(self, condition: Condition) -> None:
        """Raise `WordganError` if the model can make nothing of the prompt or of one of the sources."""

    def predict_label(self, text: str) -> int:
        """Return the index of the label under which `text` is most probable."""


class TextScorer(Protocol):
    """Rates lines that passed the output filters, for rejection sampling."""

    rejection_reason: RejectionReason

    def compute_acceptance(self, texts: Sequence[str], conditions: Sequence[Condition]) -> np.ndarray:
        """Return the probability [n] with which to keep each of at least one line."""
