"""Sampling the latent vectors that the decoder turns into lines."""

from collections.abc import Sequence

import torch
from torch import Tensor

from wordgan.decoding.source_bias import EncodedSource
from wordgan.decoding.token_constraints import TokenConstraints
from wordgan.methods.decoder.networks import LatentNetworks

LENGTH_INDEX = -1  # the dimension of a latent that encodes the length of its line


class LatentSampler:
    """Samples latents [n, dim] for one batch. `condition_embeddings` is always [n, condition_dim]."""

    def __init__(self, networks: LatentNetworks, embeddings: Tensor, rng: torch.Generator) -> None:
        """`embeddings` is [vocabulary_size, embedding_dim], and `rng` is on the CPU."""
        self.networks = networks
        self.settings = networks.settings
        self.rng = rng
        self.device = embeddings.device
        self.token_latents = networks.encoder(torch.arange(len(embeddings), device=self.device), embeddings)

    def sample_prior(self, condition_embeddings: Tensor) -> Tensor:
        """Return latents from the generator, or from the fitted Gaussian if the settings ask for that."""
        dim = self.networks.dim
        noise = torch.randn(len(condition_embeddings), 2 * dim, generator=self.rng).to(self.device)
        standardized = (
            noise[:, :dim] if self.settings.gaussian else self.networks.generator(noise, condition_embeddings)
        )
        return self.networks.gaussian.unstandardize(standardized, condition_embeddings).float()

    def sample_with_tokens(
        self, condition_embeddings: Tensor, token_ids: Sequence[int], strength: float
    ) -> Tensor:
        """Return latents for lines that contain `token_ids`, each resampled from several of the prior.

        A candidate's log weight is `strength` times its dot product with the tokens' latents.
        """
        count = self.settings.candidate_count
        candidates = self.sample_prior(condition_embeddings.repeat(count, 1)).unflatten(0, (count, -1))
        direction = strength * self.token_latents[list(token_ids)].sum(dim=0)
        log_weights = candidates[..., :-1] @ direction[:-1]
        gumbel_noise = -torch.empty(log_weights.shape).exponential_(generator=self.rng).log().to(self.device)
        return candidates.take_along_dim((log_weights + gumbel_noise).argmax(dim=0)[None, :, None], dim=0)[0]

    def mix_with_sources(
        self,
        latents: Tensor,
        sources_by_condition: Sequence[Sequence[EncodedSource]],
        condition_indices: Tensor,
    ) -> Tensor:
        """Return sum_i w_i source_i + sqrt(1 - (sum_i w_i)^2) `latents`, which keeps the variance at 1.

        `condition_indices` [n] selects each line's sources among `sources_by_condition`.
        """
        targets = torch.stack(
            [
                torch.stack(list(map(self._encode_source, sources))).sum(dim=0)
                for sources in sources_by_condition
            ]
        )
        total_weights = latents.new_tensor(
            [sum(source.weight for source in sources) for sources in sources_by_condition]
        )
        scales = (1 - total_weights**2).clamp(min=0).sqrt()
        return targets[condition_indices] + scales[condition_indices, None] * latents

    def perturb(self, latents: Tensor, noise_scale: float) -> Tensor:
        """Return `latents` with the calibrated offset, and `noise_scale` times the sampling noise."""
        noise = noise_scale * torch.randn(latents.shape, generator=self.rng).to(self.device)
        return latents + self.networks.offset + (self.settings.sampling_noise or 0) * noise

    def clamp_length(self, latents: Tensor, constraints: TokenConstraints) -> None:
        """Move in place the length dimension of each latent to just within the allowed lengths."""
        standardize_length = self.networks.encoder.standardize_length
        jitter = self.settings.length_jitter * torch.rand(len(latents), generator=self.rng).to(self.device)
        margin = constraints.length_margin
        if constraints.min_length:
            latents[:, LENGTH_INDEX].clamp_(min=standardize_length(constraints.min_length + margin) + jitter)
        if constraints.max_length:
            latents[:, LENGTH_INDEX].clamp_(max=standardize_length(constraints.max_length + margin) - jitter)

    def disable_length_countdown(self) -> None:
        """Keep generated tokens from lowering the remaining length, for lines longer than any latent's."""
        self.token_latents[:, LENGTH_INDEX] = 0

    def _encode_source(self, source: EncodedSource) -> Tensor:
        token_latents = self.token_latents[list(source.token_ids)]
        return source.weight * self.networks.encoder.pool_token_latents(token_latents[None])[0]
