"""The text sampler of the method `matrix`."""

from collections.abc import Sequence
from itertools import batched

import torch
from torch import Tensor

from wordgan.generation.config import GenerationConfig
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.generation.sampler import Condition, SampleBatch, SamplerLimits
from wordgan.methods.matrix.networks import MatrixNetworks
from wordgan.methods.sampling import detokenize_batch
from wordgan.runtime.precision import create_autocast_context
from wordgan.runtime.threads import limit_spin_waiting

_FORWARD_BATCH_SIZE = 64  # The activations of a convolutional generator are large.


class MatrixSampler:
    """A `TextSampler` that maps each generated row to the nearest of the first `candidate_count` tokens.

    The temperature scales the generator's noise.
    """

    def __init__(
        self, networks: MatrixNetworks, schema: CorpusSchema, config: GenerationConfig, candidate_count: int
    ) -> None:
        self.limits = SamplerLimits()
        self.networks = networks.eval()
        self.schema = schema
        self.codec = networks.build_codec(candidate_count)
        self.noise_scale = config.temperature * networks.settings.sampling_noise
        self.rng = torch.Generator().manual_seed(config.seed)

    def sample_batch(self, conditions: Sequence[Condition]) -> SampleBatch:
        chunks = batched(conditions, _FORWARD_BATCH_SIZE, strict=False)
        with limit_spin_waiting():
            token_ids = torch.cat(list(map(self._sample_ids, chunks)))
        return detokenize_batch(token_ids, self.schema.vocabulary)

    @torch.no_grad()
    def _sample_ids(self, conditions: Sequence[Condition]) -> Tensor:
        device = self.networks.device
        inputs = [self.noise_scale * self.networks.sample_noise(len(conditions), self.rng)]
        if self.schema.label_counts:
            inputs.append(torch.tensor([condition.label for condition in conditions], device=device))
        with create_autocast_context(device):
            matrices = self.networks.generator(*inputs)
        return self.codec.decode(matrices)
