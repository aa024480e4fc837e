"""Metrics from pretrained models: perplexity, and the Frechet distance between sentence embeddings."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from torch.nn.functional import cross_entropy

from wordgan.errors import WordganError
from wordgan.metrics.comparison import MIN_LINE_COUNT, Comparison, LineSet, Measurement, select_available
from wordgan.metrics.tokens import ScoringUnit, Tokens, detokenize_line, tokenize_line
lazy from wordgan.networks.pooling import iterate_batches, pool_hidden_states
lazy from wordgan.networks.pretrained import ModelKind, load_pretrained_model, load_tokenizer

MAX_DISTANCE_LINE_COUNT = 5_000
MAX_SEQUENCE_LENGTH = 256


@dataclass(frozen=True)
class Judges:
    """The pretrained scorers, each a Hugging Face Hub name or a directory. The defaults are English."""

    language_model: str = "distilbert/distilgpt2"
    embedding_model: str = "sentence-transformers/all-MiniLM-L6-v2"


class PretrainedScorer:
    """A frozen transformers model and its tokenizer."""

    def __init__(self, name: str, kind: ModelKind, revision: str | None = None) -> None:
        self.name = name
        self.model: Any = load_pretrained_model(name, kind, revision)
        self.tokenizer: Any = load_tokenizer(name, revision)

    def encode_lines(
        self, lines: Iterable[Tokens], unit: ScoringUnit, add_special_tokens: bool
    ) -> list[list[int]]:
        """Return the subword ids of each line, truncated to leave room for one more token."""
        # Unfiltered samples can be empty, and a model needs at least one token.
        texts = [detokenize_line(line, unit) or "." for line in lines]
        return self.tokenizer(
            texts, add_special_tokens=add_special_tokens, truncation=True, max_length=MAX_SEQUENCE_LENGTH - 1
        )["input_ids"]


class Judge(PretrainedScorer):
    """A language model that scores lines by perplexity."""

    score_name = "perplexity"
    max_line_count = 1_000

    def __init__(
        self, name: str = Judges.language_model, kind: ModelKind = "causal", revision: str | None = None
    ) -> None:
        super().__init__(name, kind, revision)

    def perplexity(self, texts: Iterable[str], unit: ScoringUnit = "word") -> tuple[float, float]:
        """Return the perplexity of `texts` as `evaluate` computes it, and its standard error."""
        lines = [tokenize_line(text, unit) for text in ([texts] if isinstance(texts, str) else texts)]
        if not lines:
            raise WordganError("Perplexity needs at least one text, got no lines.")
        return compute_perplexity(*self.compute_nll(lines, unit))

    def measure_perplexity(self, comparison: Comparison, lines: LineSet) -> Measurement:
        """Measure `score_name` and its standard error on at most `max_line_count` lines."""
        nll, token_counts = self.compute_nll(lines.tokens[: self.max_line_count], comparison.unit)

        def compute_scores(indices: np.ndarray) -> dict[str, float]:
            value, error = compute_perplexity(*(select_available(x, indices) for x in (nll, token_counts)))
            return {self.score_name: value, f"{self.score_name}-error": error}

        return Measurement(compute_scores, {self.score_name: {"model": self.name, "lines": len(nll)}})

    def compute_nll(self, lines: Sequence[Tokens], unit: ScoringUnit) -> tuple[np.ndarray, np.ndarray]:
        """Return the negative log-likelihood [n] of each line, and its number of subword tokens [n]."""
        sequences = self.encode_with_bos(lines, unit)
        nll = np.zeros(len(sequences))
        for indices, input_ids, mask in iterate_batches(sequences):
            logits = self.model(input_ids=input_ids, attention_mask=mask).logits
            # Rolling the targets instead of slicing the logits avoids a copy of the largest tensor.
            token_nll = cross_entropy(logits.flatten(0, 1), input_ids.roll(-1, 1).flatten(), reduction="none")
            nll[indices] = (token_nll.view_as(input_ids)[:, :-1] * mask[:, 1:]).sum(1).numpy()
        return nll, np.array([len(ids) - 1 for ids in sequences])

    def encode_with_bos(self, lines: Iterable[Tokens], unit: ScoringUnit) -> list[list[int]]:
        """Return the subword ids of each line, after the BOS token, or after EOS if there is none."""
        tokenizer = self.tokenizer
        bos_id = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        if bos_id is None:
            raise WordganError(f"The model {self.name} has no BOS token. Name a model such as GPT-2.")
        return [[bos_id, *ids] for ids in self.encode_lines(lines, unit, add_special_tokens=False)]


class SentenceEncoder(PretrainedScorer):
    """An encoder that embeds a line as the normalized mean of its last hidden states."""

    def __init__(self, name: str = Judges.embedding_model) -> None:
        super().__init__(name, "encoder")

    def embed_lines(self, lines: Sequence[Tokens], unit: ScoringUnit) -> np.ndarray:
        """Return unit vectors [n, hidden_size]."""
        vectors = self._pool_layers(lines, unit, [-1])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def pool_inner_layers(self, lines: Sequence[Tokens], unit: ScoringUnit) -> np.ndarray:
        """Return the means [n, 2 * hidden_size] of two inner layers, which keep more syntax than the last."""
        return self._pool_layers(lines, unit, [self.model.config.num_hidden_layers // 2, -2])

    def _pool_layers(self, lines: Sequence[Tokens], unit: ScoringUnit, layers: Sequence[int]) -> np.ndarray:
        sequences = self.encode_lines(lines, unit, add_special_tokens=True)
        return pool_hidden_states(self.model, sequences, layers).double().numpy()


class FrechetDistance:
    """The embeddings of the real lines of `comparison` that every distance is measured to."""

    def __init__(self, encoder: SentenceEncoder, comparison: Comparison) -> None:
        real_lines = comparison.real_lines
        # The baseline is the start of `real_lines` and the target is its end, so they share no line.
        line_count = min(MAX_DISTANCE_LINE_COUNT, comparison.line_count, len(real_lines) // 2)
        if line_count < MIN_LINE_COUNT:
            raise WordganError(
                f"`judge` needs at least {2 * MIN_LINE_COUNT} real lines, got {len(real_lines)}."
            )
        self._encoder = encoder
        self._target = encoder.embed_lines(real_lines[-line_count:], comparison.unit)

    def measure_distance(self, comparison: Comparison, lines: LineSet) -> Measurement:
        """Measure "distance" on as many lines as the target has."""
        vectors = self._encoder.embed_lines(lines.tokens[: len(self._target)], comparison.unit)
        return Measurement(
            lambda indices: {
                "distance": compute_frechet_distance(select_available(vectors, indices), self._target)
            },
            {"distance": {"model": self._encoder.name, "lines": len(vectors)}},
        )


def compute_perplexity(nll: np.ndarray, token_counts: np.ndarray) -> tuple[float, float]:
    """Return exp(sum(`nll`) / sum(`token_counts`)) and its standard error, given one value per line."""
    mean = nll.sum() / token_counts.sum()
    error = np.linalg.norm(nll - mean * token_counts) / token_counts.sum()
    return math.exp(mean), math.exp(mean) * float(error)


def compute_frechet_distance(a: np.ndarray, b: np.ndarray) -> float:
    """Return |mean(a) - mean(b)|^2 + trace(A + B - 2 (A B)^1/2), for row vectors of covariances A and B."""
    # With A = Ra' Ra and B = Rb' Rb, the trace of the root is the sum of the singular values of Ra Rb'.
    # Unlike a matrix square root, this is stable with fewer rows than dimensions.
    root_a, root_b = (np.linalg.qr((x - x.mean(axis=0)) / math.sqrt(len(x) - 1)).R for x in (a, b))
    trace = np.sum(root_a**2) + np.sum(root_b**2) - 2 * np.linalg.norm(root_a @ root_b.T, "nuc")
    return max(0.0, float(np.sum((a.mean(axis=0) - b.mean(axis=0)) ** 2) + trace))
