"""The networks of a latent-space GAN: a line encoder, a Gaussian fit, a generator and a critic."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordgan.text.vocabulary import EOS_ID

_MIN_LENGTH_STD = 0.5  # All lines of a corpus may have the same length.
_RIDGE = 1e-3
_LEAKY_RELU_SLOPE = 0.2  # Part of the model format.


class LatentEncoder(nn.Module):
    """A bag-of-words encoder: a line's latent is the sum of its token latents, plus a constant.

    The last dimension is the standardized line length, and the others encode content. Each has a variance
    of about 1 over lines, so the encoder cannot escape the latent noise by scaling its output up.
    """

    length_moments: Tensor  # [2]: mean and std of the line length
    projection_moments: Tensor  # [2, latent_dim - 1]: mean and std of `projection` over corpus tokens

    def __init__(self, embedding_dim: int, latent_dim: int) -> None:
        super().__init__()
        self.projection = nn.Linear(embedding_dim, latent_dim - 1, bias=False)
        self.register_buffer("length_moments", torch.ones(2))
        self.register_buffer("projection_moments", torch.ones(2, latent_dim - 1))

    def fit_length_moments(self, lengths: Tensor) -> None:
        """Store the mean and std of the floating-point line `lengths` [line_count]."""
        std, mean = torch.std_mean(lengths)
        self.length_moments.copy_(torch.stack([mean, std.clamp(min=_MIN_LENGTH_STD)]))

    def fit_projection_moments(self, embeddings: Tensor) -> None:
        """Store the statistics that eval mode uses, from a sample of token `embeddings` [n, embedding_dim].

        Training mode uses the statistics of each batch instead, as batch normalization does.
        """
        content = self.projection(embeddings).float()
        self.projection_moments.copy_(_compute_moments(content, content.new_ones(len(content))))

    def forward(self, token_ids: Tensor, embeddings: Tensor) -> Tensor:
        """Return the token latents [..., latent_dim] of `token_ids` [...]. They are zero for EOS.

        `embeddings` is [..., embedding_dim].
        """
        content = self.projection(embeddings).float()
        token_mask = token_ids != EOS_ID
        moments = self.projection_moments
        mean, std = (
            _compute_moments(content.flatten(0, -2), token_mask.flatten()) if self.training else moments
        )
        length_mean, length_std = self.length_moments
        content = (content - mean) / (std * length_mean.sqrt())
        length_increments = (1 / length_std).expand(*token_ids.shape, 1)
        return torch.cat([content, length_increments], dim=-1) * token_mask[..., None]

    def pool_token_latents(self, token_latents: Tensor) -> Tensor:
        """Return the line latents [n, latent_dim], from `token_latents` [n, length, latent_dim]."""
        sums = token_latents.sum(dim=1)
        return torch.cat([sums[:, :-1], sums[:, -1:] + self.standardize_length(0)], dim=1)

    def standardize_length(self, length: float) -> Tensor:
        """Return the last latent dimension of a line with `length` tokens."""
        mean, std = self.length_moments
        return (length - mean) / std


def _compute_moments(values: Tensor, mask: Tensor) -> Tensor:
    """Return the mean and std [2, dim] of the rows of `values` [n, dim] that `mask` [n] selects."""
    weights = (mask / mask.sum())[:, None]
    mean = (weights * values).sum(dim=0)
    variance = (weights * (values - mean).square()).sum(dim=0)
    return torch.stack([mean, (variance + 1e-8).sqrt()])


class LatentGaussian(nn.Module):
    """A conditional Gaussian fitted to the latents, used to standardize (whiten) them.

    latent = [1, conditioning] @ mean_weights + standardized @ cholesky_factor.T

    Latents are [n, latent_dim], and `conditioning` is [n, conditioning_dim].
    """

    mean_weights: Tensor
    cholesky_factor: Tensor

    def __init__(self, latent_dim: int, conditioning_dim: int) -> None:
        super().__init__()
        self.register_buffer("mean_weights", torch.zeros(1 + conditioning_dim, latent_dim))
        self.register_buffer("cholesky_factor", torch.zeros(latent_dim, latent_dim).fill_diagonal_(1))

    def fit(self, latents: Tensor, conditioning: Tensor) -> None:
        """Estimate the mean by ridge regression on `conditioning`, and the covariance from the residuals."""
        latents = latents.cpu()
        inputs = F.pad(conditioning.cpu(), (1, 0), value=1)
        # Regularization is relatively stronger when there are few lines per conditioning dimension.
        ridge = (_RIDGE * len(latents) + conditioning.shape[1]) * torch.eye(inputs.shape[1])
        mean_weights = torch.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ latents)
        covariance = (latents - inputs @ mean_weights).T.cov() + _RIDGE * torch.eye(latents.shape[1])
        self.mean_weights.copy_(mean_weights)
        self.cholesky_factor.copy_(torch.linalg.cholesky(covariance))

    def standardize(self, latents: Tensor, conditioning: Tensor) -> Tensor:
        """Return `latents` in coordinates where the fitted Gaussian is standard normal."""
        return (latents - self._compute_mean(conditioning)) @ self.cholesky_factor.inverse().T

    def unstandardize(self, standardized: Tensor, conditioning: Tensor) -> Tensor:
        """Return the latents for which `standardize` gives `standardized`."""
        return self._compute_mean(conditioning) + standardized @ self.cholesky_factor.T

    def _compute_mean(self, conditioning: Tensor) -> Tensor:
        return self.mean_weights[0] + conditioning @ self.mean_weights[1:]


class LatentGenerator(nn.Module):
    """Maps noise to standardized latents: the first half of the noise, plus a learned residual.

    The residual is initialized to zero. So the generator starts as the fitted Gaussian, which covers all
    modes, and only has to learn how the latents deviate from it.
    """

    def __init__(self, latent_dim: int, conditioning_dim: int, hidden_size: int, layer_count: int) -> None:
        super().__init__()
        self.latent_dim = latent_dim
        self.mlp = build_mlp(2 * latent_dim + conditioning_dim, hidden_size, layer_count, latent_dim)
        for parameter in self.mlp[-1].parameters():
            nn.init.zeros_(parameter)

    def forward(self, noise: Tensor, conditioning: Tensor) -> Tensor:
        """Return latents [n, latent_dim], from `noise` [n, 2 * latent_dim] and `conditioning` [n, ...]."""
        return noise[:, : self.latent_dim] + self.mlp(torch.cat([noise, conditioning], dim=1))


class LatentCritic(nn.Module):
    """Scores standardized latents, given their conditioning."""

    def __init__(self, latent_dim: int, conditioning_dim: int, hidden_size: int, layer_count: int) -> None:
        super().__init__()
        self.mlp = build_mlp(latent_dim + conditioning_dim, hidden_size, layer_count, 1)

    def forward(self, latents: Tensor, conditioning: Tensor) -> Tensor:
        """Return scores [k * n] for `latents` [k * n, latent_dim], given `conditioning` [n, ...].

        `conditioning` is repeated k times, so real and fake latents can be concatenated into one batch.
        """
        repeated = conditioning.repeat(len(latents) // len(conditioning), 1)
        return self.mlp(torch.cat([latents, repeated], dim=1))[:, 0]


def build_mlp(input_size: int, hidden_size: int, layer_count: int, output_size: int) -> nn.Sequential:
    """Return a multilayer perceptron with `layer_count` hidden layers and leaky ReLU activations."""
    mlp = nn.Sequential()
    for in_features, out_features in pairwise([input_size, *[hidden_size] * layer_count]):
        mlp.extend([nn.Linear(in_features, out_features), nn.LeakyReLU(_LEAKY_RELU_SLOPE)])
    return mlp.append(nn.Linear(hidden_size, output_size))
