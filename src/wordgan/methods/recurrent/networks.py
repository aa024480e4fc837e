"""The weights of `recurrent` and `dp-gan`."""

from copy import deepcopy
from functools import partial

import torch
from torch import Tensor, nn

from wordgan.errors import WordganError
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.methods.method import NO_PARTS, Parts
from wordgan.methods.sampling import MAX_ONE_HOT_SIZE, get_sequence_length
from wordgan.methods.word_vectors import WordVectors, build_glove_spec
from wordgan.networks.custom import CustomCritic, CustomStepGenerator
from wordgan.networks.recurrent import (
    ProductCritic,
    ProjectedCell,
    RecurrentCritic,
    RecurrentGenerator,
    StepGenerator,
    TokenRepresentation,
)
from wordgan.recipes.schema.recurrent import RecurrentBaseRecipe, RecurrentRecipe
from wordgan.runtime.transfers import sample_normal
from wordgan.text.corpus import Corpus
from wordgan.text.sequences import TokenSequences
from wordgan.training.stage import StageSpec

_PSEUDOCOUNT = 0.01


class RecurrentNetworks(nn.Module):
    """A recurrent generator and its critic. DP-GAN's critic is a language model like the generator."""

    def __init__(self, recipe: RecurrentBaseRecipe, schema: CorpusSchema, parts: Parts = NO_PARTS) -> None:
        super().__init__()
        self.settings = settings = recipe.generator
        vocabulary_size = len(schema.vocabulary)
        is_one_hot = settings.symbols == "one-hot"
        if is_one_hot and vocabulary_size > MAX_ONE_HOT_SIZE:
            raise WordganError(
                f"generator.symbols=one-hot allows at most {MAX_ONE_HOT_SIZE:,} tokens, got "
                f"{vocabulary_size:,}. Set generator.symbols=whitened."
            )
        self.word_vectors = WordVectors(vocabulary_size, recipe.vectors.width)
        self.representation = TokenRepresentation(
            vocabulary_size, None if is_one_hot else recipe.vectors.width
        )
        dim = self.representation.dim
        self.sequence_length = get_sequence_length(recipe, schema)
        generator = RecurrentGenerator(settings.cell, dim, settings.hidden)
        generator.cell.initialize_memory_units(round(settings.memory_fraction * settings.hidden))
        self.generator: StepGenerator = generator
        self.critic: nn.Module
        if not isinstance(recipe, RecurrentRecipe):
            self.critic = deepcopy(self.generator)
        elif recipe.critic.kind == "product":
            self.critic = ProductCritic(settings.cell, dim, settings.hidden)
        else:
            self.critic = RecurrentCritic(settings.cell, dim, settings.hidden, recipe.critic.kind)
        with torch.no_grad():
            for module in self.modules():
                if isinstance(module, ProjectedCell):
                    module.input_projection.mul_(settings.input_gain)
        if parts.generator:
            self.generator = CustomStepGenerator(parts.generator(dim, settings.hidden))
        self.custom_critic = CustomCritic(parts.critic(self.sequence_length, dim) if parts.critic else None)

    @property
    def device(self) -> torch.device:
        return self.word_vectors.vectors.device

    def initialize_token_vectors(self, corpus: Corpus) -> None:
        """Copy the fitted word vectors into the token representation."""
        is_raw = self.settings.symbols == "vectors"
        vectors = self.word_vectors.vectors if is_raw else self.word_vectors.compute_whitened(corpus.counts)
        self.representation.vectors.copy_(vectors)

    def initialize_logit_bias(self, corpus: Corpus) -> None:
        """Start a generator that samples its tokens from their corpus frequencies. This is idempotent."""
        if self.settings.choice == "sampled":
            self.representation.logit_bias.copy_(torch.from_numpy(corpus.counts + _PSEUDOCOUNT).log())

    def sample_noise(self, batch_size: int, rng: torch.Generator | None = None) -> Tensor:
        """Return the generator's initial state [batch_size, hidden_size]."""
        return self.settings.start_noise * sample_normal((batch_size, self.settings.hidden), self.device, rng)


def build_vector_specs(
    networks: RecurrentNetworks, recipe: RecurrentBaseRecipe, corpus: Corpus
) -> list[StageSpec]:
    """Return the stage that fits the word vectors, or nothing if tokens are one-hot."""
    if networks.representation.is_one_hot:
        return []
    initialize = partial(networks.initialize_token_vectors, corpus)
    return [build_glove_spec(networks.word_vectors, corpus, recipe.vectors, initialize)]


def sample_real_batch(sequences: TokenSequences, batch_size: int, sequence_length: int) -> Tensor:
    """Return EOS-padded prefixes [at most sequence_length, batch_size] of random rows, on the CPU."""
    token_ids = sequences.to_padded(torch.randint(len(sequences), (batch_size,)).numpy())
    return torch.from_numpy(token_ids[:, :sequence_length]).T.contiguous()
