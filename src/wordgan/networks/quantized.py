"""A generator that quantizes its outputs to word vectors, and a critic that scores each token in context.

A line is generated in `pass_count` interleaved passes: position i belongs to pass i mod `pass_count`. At each
position, both networks see only the tokens of earlier passes. So the critic has exactly the context that the
generator had, and its gradient points directly toward a better token.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordgan.networks.feedforward import SwiGlu
from wordgan.networks.image import MatrixSize
from wordgan.networks.word_matrices import find_max_inner_product
from wordgan.runtime.transfers import select_rows_to_compute
from wordgan.text.vocabulary import EOS_ID, UNKNOWN_ID

# Part of the model format.
_WINDOW_RADIUS = 3
_QUERY_SCALE = 0.4
_SCORE_SCALE = 0.3
_MAX_QUERY_NORM = 5

_ROW_MULTIPLE = 32


class QuantizingGenerator(nn.Module):
    """Generates word matrices whose rows are entries of a codebook of word vectors.

    Each token is argmax_w (query + noise / sqrt(embedding_dim)) . codebook_w + logit_bias_w, and a
    straight-through estimator passes its gradient to the query. Queries start near zero, where `logit_bias`
    gives each token roughly its corpus frequency.
    """

    codebook: Tensor  # [vocabulary_size, embedding_dim], each row with a mean square of 1
    logit_bias: Tensor  # [vocabulary_size]
    length_cdf: Tensor  # [length]: the fraction of lines with at most 1, 2, ... tokens

    def __init__(
        self, size: MatrixSize, vocabulary_size: int, channels: int, pass_count: int, label_count: int = 0
    ) -> None:
        super().__init__()
        length, embedding_dim = size
        self.size = size
        self.pass_count = pass_count
        self.noise_size = 2 + length * embedding_dim
        self.context_encoder = _ContextEncoder(size, channels, pass_count, label_count, embedding_dim)
        self.register_buffer("codebook", torch.zeros(vocabulary_size, embedding_dim))
        self.register_buffer("logit_bias", torch.zeros(vocabulary_size))
        self.register_buffer("length_cdf", torch.zeros(length))

    def initialize_from_corpus(self, vectors: Tensor, counts: Tensor, lengths: Tensor) -> None:
        """Fill the buffers from word `vectors`, token `counts` and the line `lengths` [line_count]."""
        self.codebook.copy_(vectors)
        # The noise adds a standard normal to each score, so the bias is the normal quantile of the frequency.
        self.logit_bias.copy_(torch.special.ndtri(counts / counts.sum()))
        self.logit_bias[EOS_ID] = -torch.inf
        self.length_cdf.copy_(lengths.bincount(minlength=self.size[0] + 1).cumsum(0)[1:] / len(lengths))

    def forward(self, noise: Tensor, label_ids: Tensor | None = None) -> Tensor:
        """Return zero-padded matrices [n, length, embedding_dim], from `noise` [n, noise_size]."""
        length, embedding_dim = self.size
        # The angle of a 2-D Gaussian is uniform at any scale, so the temperature does not affect lengths.
        uniform_samples = torch.atan2(noise[:, 0], noise[:, 1]) / math.tau + 0.5
        lengths = 1 + torch.searchsorted(self.length_cdf, uniform_samples).clamp(max=length - 1)
        valid_mask = torch.arange(length, device=noise.device) < lengths[:, None]
        token_noise = noise[:, 2:].view(-1, length, embedding_dim)
        logit_bias = self.logit_bias.clone()
        # Real lines contain the unknown token, so in training the critic must see it in fake lines too.
        if not self.training:
            logit_bias[UNKNOWN_ID] = -torch.inf
        matrices = torch.zeros_like(token_noise)
        for pass_index in range(min(self.pass_count, length)):
            rows, columns = _list_positions(valid_mask[:, pass_index :: self.pass_count])
            positions = pass_index + self.pass_count * columns
            queries = self.context_encoder(matrices, lengths, label_ids, rows, positions)
            # Without this soft limit, the gradient keeps increasing the norm after a token is certain.
            queries = queries * (1 + queries.square().sum(dim=1, keepdim=True) / _MAX_QUERY_NORM**2).rsqrt()
            scaled_noise = token_noise[rows, positions] / math.sqrt(embedding_dim)
            noisy_queries = _QUERY_SCALE * queries.detach() + scaled_noise
            vectors = self.codebook[find_max_inner_product(noisy_queries, self.codebook, logit_bias)]
            vectors = (vectors + (queries - queries.detach())) * valid_mask[rows, positions, None]
            matrices = matrices.index_put((rows, positions), vectors)
        return matrices


class TokenCritic(nn.Module):
    """Scores each token by a linear function whose coefficients depend on the token's context."""

    def __init__(self, size: MatrixSize, channels: int, pass_count: int, label_count: int = 0) -> None:
        super().__init__()
        self.context_encoder = _ContextEncoder(size, channels, pass_count, label_count, size[1] + 1)

    def forward(self, matrices: Tensor, label_ids: Tensor | None = None) -> Tensor:
        """Return scores [k * n, length] for zero-padded `matrices` [k * n, length, embedding_dim].

        `label_ids` [n] is repeated k times, so real and fake lines can be concatenated into one batch.
        """
        valid_mask = matrices.any(dim=2)
        rows, positions = _list_positions(valid_mask)
        lengths = (valid_mask * torch.arange(1, valid_mask.shape[1] + 1, device=matrices.device)).amax(dim=1)
        coefficients = self.context_encoder(matrices, lengths, label_ids, rows, positions)
        products = (coefficients[:, 1:] * matrices[rows, positions]).sum(dim=1)
        scores = coefficients[:, 0] + _SCORE_SCALE * products
        return scores.new_zeros(valid_mask.shape).index_put((rows, positions), scores) * valid_mask


def _list_positions(valid_mask: Tensor) -> tuple[Tensor, ...]:
    """Return the row and column indices [m] to compute, which include all of `valid_mask` [n, length]."""
    indices = select_rows_to_compute(valid_mask.flatten())
    return indices // valid_mask.shape[1], indices % valid_mask.shape[1]


class _ContextEncoder(nn.Module):
    """Encodes a position from the tokens of earlier passes, its distance to both ends, and the label.

    The tokens within `_WINDOW_RADIUS` are separate inputs. The sum of all earlier tokens gives the topic.
    """

    def __init__(
        self, size: MatrixSize, channels: int, pass_count: int, label_count: int, output_size: int
    ) -> None:
        super().__init__()
        length, embedding_dim = size
        self.pass_count = pass_count
        self.window_projection = nn.Linear((2 * _WINDOW_RADIUS + 1) * embedding_dim, channels)
        self.position_embeddings = nn.Parameter(0.3 * torch.randn(2, length, channels))
        self.label_embeddings = (
            nn.Parameter(0.5 * torch.randn(label_count, channels)) if label_count else None
        )
        self.feedforward = SwiGlu(channels, channels, channels)
        self.output = nn.Linear(channels, output_size)
        with torch.no_grad():
            self.output.weight.mul_(0.1)

    def forward(
        self, matrices: Tensor, lengths: Tensor, label_ids: Tensor | None, rows: Tensor, positions: Tensor
    ) -> Tensor:
        """Return encodings [m, output_size] for the tokens of `matrices` at `rows` [m] and `positions` [m].

        The context is detached, so a token receives a gradient only from its own score.
        """
        # The CPU backend compiles a kernel for each bfloat16 matrix shape. Padding limits their number.
        position_count = len(positions)
        padding = (0, -position_count % _ROW_MULTIPLE)
        rows = F.pad(rows, padding)
        positions = F.pad(positions, padding)
        distances_to_end = (lengths[rows] - 1 - positions).clamp(min=0)
        from_start = F.embedding(positions, self.position_embeddings[0])
        from_end = F.embedding(distances_to_end, self.position_embeddings[1])
        windows = self._gather_windows(matrices.detach(), lengths, rows, positions)
        hidden = self.window_projection(windows) + (from_start + from_end)
        if self.label_embeddings is not None and label_ids is not None:
            hidden = hidden + F.embedding(label_ids[rows % len(label_ids)], self.label_embeddings)
        return self.output(hidden + self.feedforward(hidden))[:position_count].float()

    def _gather_windows(self, matrices: Tensor, lengths: Tensor, rows: Tensor, positions: Tensor) -> Tensor:
        """Return the visible token vectors around each position, [m, window_size * embedding_dim].

        The center of a window, which would be the token itself, holds the scaled sum of all visible tokens.
        """
        length = matrices.shape[1]
        device = positions.device
        pass_indices = torch.arange(self.pass_count, device=device)
        earlier_mask = torch.arange(length, device=device) % self.pass_count < pass_indices[:, None]
        scales = (1 + lengths[:, None] * pass_indices / self.pass_count).sqrt()
        sums = earlier_mask.float() @ matrices / scales[..., None]

        position_passes = positions % self.pass_count
        neighbors = positions[:, None] + torch.arange(-_WINDOW_RADIUS, _WINDOW_RADIUS + 1, device=device)
        in_bounds = (neighbors >= 0) & (neighbors < length)
        visible_mask = in_bounds & (neighbors % self.pass_count < position_passes[:, None])
        windows = F.embedding(
            rows[:, None] * length + neighbors.where(visible_mask, 0), matrices.flatten(0, 1)
        )
        windows *= visible_mask[..., None]
        windows[:, _WINDOW_RADIUS] = sums[rows, position_passes]
        return windows.flatten(1)
