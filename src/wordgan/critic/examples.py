"""The critic's training examples: real lines, their corruptions, and lines generated for their conditions."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wordgan.critic.corruption import Corrupter
from wordgan.critic.rejection import ContextualCritic
from wordgan.generation.sampler import Condition
from wordgan.text.corpus import Corpus, Split
from wordgan.text.tokenization import REDACTION_MARKER, remove_redaction_markers

_MAX_TRAINING_LINE_COUNT = 20_000
_MAX_HELD_OUT_LINE_COUNT = 256
# Each use of random numbers has its own stream.
_CORRUPTION_STREAM = 0
_GENERATION_STREAM = 1
_HELD_OUT_STREAM = 2

# Takes conditions and a seed, and returns a line for each condition, or None if the filters reject it.
type SampleTexts = Callable[[Sequence[Condition], int], list[str | None]]


class ConditionedTexts(NamedTuple):
    texts: list[str]
    conditions: list[Condition]

    def select_rows(self, rows: Sequence[int]) -> ConditionedTexts:
        return ConditionedTexts([self.texts[row] for row in rows], [self.conditions[row] for row in rows])


class Examples[Lines](NamedTuple):
    """The three kinds of line, as texts or as features [lines, feature_count]."""

    real: Lines
    generated: Lines
    corrupted: Lines


class ExampleSource:
    """Adds a batch of each kind of line at every step, and keeps the features of `step_count` steps."""

    def __init__(
        self, critic: ContextualCritic, sample_texts: SampleTexts, corpus: Corpus, step_count: int, seed: int
    ) -> None:
        assert critic.network
        self._critic = critic
        self._sample_texts = sample_texts
        self._corpus = corpus
        self._seed = seed
        self._batch_size = critic.settings.batch_size
        self.real = _read_split(corpus, "train", _MAX_TRAINING_LINE_COUNT, seed)
        self._corrupter = Corrupter(self.real.texts, by_character=corpus.vocabulary.unit == "char")
        # Generated lines are checkpointed, since the generator may change. The others are computed again.
        self.generated_buffer = _RingBuffer(step_count, self._batch_size, len(critic.network.weight))
        self.generated_buffer.to(critic.network.weight.device)
        self._real_features: list[Tensor] = []
        self._corrupted_features: list[Tensor] = []
        self._step = -1
        self.latest_samples = ConditionedTexts([], [])
        self.latest_features = torch.zeros(0)
        self.features = Examples(torch.zeros(0), torch.zeros(0), torch.zeros(0))

    def advance_to_step(self, step: int) -> None:
        """Generate and encode the lines of `step`, unless it is the current one."""
        if step == self._step:
            return
        self._step = step
        for index in range(len(self._real_features), min(step + 1, len(self.generated_buffer.features))):
            texts = self._select_batch(index).texts
            rng = np.random.default_rng([self._seed, _CORRUPTION_STREAM, index])
            self._real_features.append(self._critic.encode(texts))
            self._corrupted_features.append(self._critic.encode(self._corrupt_texts(texts, rng)))
        rng = np.random.default_rng([self._seed, _GENERATION_STREAM, step])
        self.latest_samples = self._generate_texts(self._select_batch(step).conditions, rng)
        self.latest_features = self._critic.encode(self.latest_samples.texts)
        self.generated_buffer.write_batch(step, self.latest_features)
        self.features = Examples(
            torch.cat(self._real_features),
            self.generated_buffer.read_features(),
            torch.cat(self._corrupted_features),
        )

    def build_held_out_texts(self) -> Examples[list[str]]:
        """Return validation lines, new generated lines, and corruptions of the validation lines."""
        rng = np.random.default_rng([self._seed, _HELD_OUT_STREAM])
        texts = _read_split(self._corpus, "validation", _MAX_HELD_OUT_LINE_COUNT, self._seed).texts
        rows = rng.integers(len(self.real.texts), size=_MAX_HELD_OUT_LINE_COUNT).tolist()
        generated = self._generate_texts(self.real.select_rows(rows).conditions, rng)
        return Examples(texts, generated.texts, self._corrupt_texts(texts, rng))

    def _select_batch(self, step: int) -> ConditionedTexts:
        rows = np.arange(step * self._batch_size, (step + 1) * self._batch_size) % len(self.real.texts)
        return self.real.select_rows(rows.tolist())

    def _corrupt_texts(self, texts: Iterable[str], rng: np.random.Generator) -> list[str]:
        return [self._corrupter.corrupt(text, rng) for text in texts]

    def _generate_texts(self, conditions: list[Condition], rng: np.random.Generator) -> ConditionedTexts:
        texts = self._sample_texts(conditions, int(rng.integers(2**32)))
        return ConditionedTexts([text for text in texts if text], list(compress(conditions, texts)))


class _RingBuffer(nn.Module):
    """The features of the last `step_count` batches, each of at most `batch_size` lines."""

    def __init__(self, step_count: int, batch_size: int, feature_count: int) -> None:
        super().__init__()
        self.features = nn.Buffer(torch.zeros(step_count, batch_size, feature_count))
        self.is_used = nn.Buffer(torch.zeros(step_count, batch_size, dtype=torch.bool))

    def write_batch(self, step: int, features: Tensor) -> None:
        index = step % len(self.features)
        self.features[index, : len(features)] = features
        self.is_used[index] = torch.arange(self.is_used.shape[1]) < len(features)

    def read_features(self) -> Tensor:
        return self.features[self.is_used]


def _read_split(corpus: Corpus, split: Split, max_count: int, seed: int) -> ConditionedTexts:
    """Return at most `max_count` rows in random order. Redacted spans, which no sample has, are avoided."""
    conditions = corpus.train_conditions if split == "train" else corpus.validation_conditions
    stride = math.ceil(len(corpus.train if split == "train" else corpus.validation) / max_count) or 1
    texts = list(islice(corpus.iterate_texts(split), 0, None, stride))
    labels = [None] * len(texts) if conditions.labels is None else conditions.labels[::stride].tolist()
    prompts = list(islice(corpus.iterate_prompts(split), 0, None, stride)) or [""] * len(texts)
    lines = ConditionedTexts(
        [remove_redaction_markers(text) or text for text in texts],
        list(map(Condition, labels, map(remove_redaction_markers, prompts), strict=True)),
    )
    rows = np.random.default_rng(seed).permutation(len(texts)).tolist()
    unredacted_rows = [row for row in rows if REDACTION_MARKER not in texts[row]]
    return lines.select_rows(unredacted_rows if 2 * len(unredacted_rows) > len(rows) else rows)
