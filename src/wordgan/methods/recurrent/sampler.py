"""The text sampler of `recurrent` and `dp-gan`."""

from collections.abc import Sequence

import torch

from wordgan.decoding.loop import DecodingSetup
from wordgan.decoding.recurrent import RecurrentStepDecoder
from wordgan.decoding.token_sampler import MinPSampler
from wordgan.generation.config import GenerationConfig
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.generation.sampler import Condition
from wordgan.methods.recurrent.networks import RecurrentNetworks
from wordgan.methods.sampling import AutoregressiveSampler
from wordgan.recipes.schema.recurrent import RecurrentBaseRecipe

_MAX_BATCH_SIZE = 2048  # Each step holds the logits of the whole vocabulary for each line.


class RecurrentSampler(AutoregressiveSampler):
    """The temperature scales the logits, or the initial state if the generator decodes greedily."""

    def __init__(
        self,
        networks: RecurrentNetworks,
        recipe: RecurrentBaseRecipe,
        schema: CorpusSchema,
        config: GenerationConfig,
    ) -> None:
        super().__init__(config, recipe, schema, networks.device, _MAX_BATCH_SIZE)
        self.networks = networks.eval()
        self.rng = torch.Generator().manual_seed(config.seed)

    def prepare_decoding(self, conditions: Sequence[Condition]) -> DecodingSetup:
        networks = self.networks
        noise = networks.sample_noise(len(conditions), self.rng)
        temperature = self.config.temperature
        if networks.settings.choice == "greedy":
            noise = temperature * noise
            temperature = 0
        return DecodingSetup(
            RecurrentStepDecoder(networks.generator, networks.representation),
            networks.generator.create_state(noise),
            MinPSampler(temperature, networks.settings.cutoff, self.rng),
        )
