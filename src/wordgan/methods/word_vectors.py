"""A model's word vectors, and the stage that fits them by GloVe."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from wordgan.networks.glove import Glove
from wordgan.objectives.glove import compute_glove_loss
from wordgan.recipes.schema.vectors import VectorSettings
from wordgan.text.corpus import Corpus
from wordgan.training.stage import Losses, Stage, StageSpec, Update
from wordgan.vectors.cooccurrence import count_cooccurrences, infer_vectors
from wordgan.vectors.geometry import whiten_vectors
from wordgan.vectors.matching import PretrainedVectors

_TOKENS_PER_STEP = 300
_MIN_STEPS = 100
_MAX_STEPS = 1500
_BATCHES_PER_EPOCH = 64
_MIN_BATCH_SIZE = 4096
_MAX_BATCH_SIZE = 16_384
# Adam updates every fitted word at each step, and rarer words occur too seldom to gain by it.
_MAX_FITTED_WORDS = 1 << 15


class WordVectors(nn.Module):
    """A vector for each token of the vocabulary."""

    vectors: Tensor  # [vocabulary_size, dim]
    pretrained: Tensor  # bool [vocabulary_size]: the vectors that come from a file, and are not fitted

    def __init__(self, vocabulary_size: int, dim: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(vocabulary_size, dim))
        self.register_buffer("pretrained", torch.zeros(vocabulary_size, dtype=torch.bool))

    def load_pretrained(self, pretrained: PretrainedVectors) -> None:
        self.vectors.copy_(torch.from_numpy(pretrained.vectors))
        self.pretrained.copy_(torch.from_numpy(pretrained.match_mask))

    def compute_whitened(self, counts: np.ndarray) -> Tensor:
        """Return the vectors with zero mean and unit covariance, given `counts` [vocabulary_size]."""
        # With plain counts as weights, a dozen function words would determine the axes.
        whitened = whiten_vectors(self.vectors.cpu().numpy(), np.sqrt(counts))
        return torch.from_numpy(whitened).to(self.vectors.device)


class GloveStage(Stage):
    """Fits the vectors that are not pretrained, and then calls `on_finish`."""

    def __init__(
        self,
        word_vectors: WordVectors,
        corpus: Corpus,
        settings: VectorSettings,
        on_finish: Callable[[], None] | None,
    ) -> None:
        self.word_vectors = word_vectors
        self.corpus = corpus
        self.settings = settings
        self.on_finish = on_finish
        vectors = word_vectors.vectors
        self.fitted_count = min(len(vectors), _MAX_FITTED_WORDS)
        pairs = count_cooccurrences(corpus.train, len(vectors), settings.window)
        self.word_ids, self.context_ids, self.counts = (
            torch.from_numpy(array).to(vectors.device)
            for array in pairs.truncate_vocabulary(self.fitted_count, len(vectors))
        )
        self.batch_size = min(max(len(self.counts) // _BATCHES_PER_EPOCH, _MIN_BATCH_SIZE), _MAX_BATCH_SIZE)
        frozen_mask = word_vectors.pretrained[: self.fitted_count]
        # A word has separate context vectors for its left and its right side.
        self.glove = Glove(vectors[: self.fitted_count], frozen_mask, 2 * self.fitted_count).to(
            vectors.device
        )
        optimizer = torch.optim.Adam(self.glove.parameters(), settings.learning_rate, fused=True)
        super().__init__([Update("glove", optimizer, self.sample_batch, self.compute_losses)], self.glove)

    def sample_batch(self, iteration: int) -> Tensor:
        """Return the indices [batch_size] of random co-occurrence pairs."""
        return torch.randint(len(self.counts), (self.batch_size,), device=self.counts.device)

    def compute_losses(self, indices: Tensor) -> Losses:
        predictions = self.glove(self.word_ids[indices], self.context_ids[indices])
        return compute_glove_loss(predictions, self.counts[indices], self.settings.full_weight_count)

    def finish(self) -> None:
        vectors = self.word_vectors.vectors
        vectors[: self.fitted_count] = self.glove.get_word_vectors()
        if self.fitted_count < len(vectors):
            self._infer_rare_vectors()
        if self.on_finish:
            self.on_finish()

    def _infer_rare_vectors(self) -> None:
        """Set the vectors of the words that were too rare to fit from those of their context words."""
        vectors = self.word_vectors.vectors
        pairs = count_cooccurrences(self.corpus.train, len(vectors), self.settings.window)
        inferred = infer_vectors(vectors[: self.fitted_count].cpu().numpy(), pairs, len(vectors))
        rare = slice(self.fitted_count, None)
        is_pretrained = self.word_vectors.pretrained[rare, None]
        vectors[rare] = vectors[rare].where(is_pretrained, torch.from_numpy(inferred).to(vectors.device))


def build_glove_spec(
    word_vectors: WordVectors,
    corpus: Corpus,
    settings: VectorSettings,
    on_finish: Callable[[], None] | None = None,
) -> StageSpec:
    step_count = min(max(len(corpus.train.ids) // _TOKENS_PER_STEP, _MIN_STEPS), _MAX_STEPS)
    return StageSpec(
        "vectors",
        partial(GloveStage, word_vectors, corpus, settings, on_finish),
        settings.share,
        default_steps=step_count,
        max_steps=step_count,
        skip_on_extension=True,
        can_generate=False,
    )
