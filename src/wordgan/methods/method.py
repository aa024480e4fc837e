"""The interface of a method: a recipe, a module of weights, training stages and a sampler."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import batched
from typing import Any

import torch
from torch import nn

from wordgan.critic.fine_tuning import Policy
from wordgan.critic.plausibility import DEFAULT_LANGUAGE_MODEL, PlausibilityScorer
from wordgan.critic.rejection import ContextualCritic
from wordgan.critic.stage import build_critic_specs
from wordgan.errors import WordganError
from wordgan.filters.output_filters import OutputFilters
from wordgan.generation.best_of import ScoreTexts
from wordgan.generation.config import GenerationConfig
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.generation.pipeline import GenerationPipeline
from wordgan.generation.sampler import Condition, TextSampler, TextScorer
from wordgan.methods.label_check import LabelCheck
from wordgan.methods.word_vectors import WordVectors
from wordgan.objectives.adversarial import Objective
from wordgan.recipes.schema.base import Recipe
from wordgan.text.corpus import Corpus
from wordgan.text.sequences import TokenSequences
from wordgan.training.adversarial import AdversarialTask
from wordgan.training.stage import StageSpec
from wordgan.vectors.matching import PretrainedVectors


@dataclass(frozen=True)
class Parts:
    """Custom components for the methods `matrix`, `recurrent` and `latent`.

    `generator` and `critic` are factories, which take the sizes below and return a module.

    matrix      generator(length, width): noise [n, its `noise_size`] -> matrices [n, length, width]
                critic(length, width): matrices -> scores [n]
    recurrent   generator(width, hidden_size): (tokens [n, width], state [n, hidden_size]) -> (outputs, state)
                critic(length, width): prefixes [n, length, width], left-padded with zeros -> scores [n]
    latent      generator(noise_size, width): noise [n, noise_size] -> latents [n, width]
                critic(width): latents -> scores [n]
    """

    generator: Callable[..., nn.Module] | None = None
    critic: Callable[..., nn.Module] | None = None
    objective: Objective | None = None

    def __post_init__(self) -> None:
        for name, factory in {"generator": self.generator, "critic": self.critic}.items():
            if isinstance(factory, nn.Module) or not (factory is None or callable(factory)):
                raise WordganError(
                    f"Parts.{name} must be a function or class that builds a module, got a "
                    f"{type(factory).__name__} instance. It is called with sizes from the corpus."
                )
        if not isinstance(self.objective, Objective | None):
            raise WordganError(f"Parts.objective must be an instance of Objective, got {self.objective!r}.")

    def list_names(self) -> list[Any]:
        """Return the names of the components that are set."""
        return [name for name, component in vars(self).items() if component is not None]


NO_PARTS = Parts()
_SCORE_DECIMALS = 3


class Method[RecipeT: Recipe, NetworksT: nn.Module](ABC):
    """One way to learn and generate text. The state dict of `networks` is the saved model."""

    def __init__(self, recipe: RecipeT, schema: CorpusSchema, parts: Parts = NO_PARTS) -> None:
        if (parts.generator or parts.critic) and (schema.label_counts or schema.has_prompts):
            raise WordganError(
                "A custom generator or critic gets no labels or prompts. "
                "Leave out `label_column` and `prompt_column`."
            )
        self.label_check = LabelCheck(recipe.label_check, list(schema.label_counts))
        self.contextual_critic = ContextualCritic(recipe.discriminator)
        update = {"label_check": self.label_check.settings, "discriminator": self.contextual_critic.settings}
        self.recipe = recipe.model_copy(update=update)
        self.schema = schema
        self.parts = parts
        self.networks = self.build_networks()
        self.networks.add_module("label_classifier", self.label_check.classifier)
        self.networks.add_module("contextual_critic", self.contextual_critic.network)

    @property
    def device(self) -> torch.device:
        return next(self.networks.parameters()).device

    @abstractmethod
    def build_networks(self) -> NetworksT:
        """Return the untrained networks. Loading calls this on the meta device, and assigns the weights."""

    @abstractmethod
    def build_stages(self, corpus: Corpus, seed: int) -> list[StageSpec]:
        """Return the training stages in order. Their work is deferred to `StageSpec.build`."""

    @abstractmethod
    def build_sampler(self, config: GenerationConfig) -> TextSampler:
        """Return a sampler of the current weights. Raise `WordganError` if it can't meet `config`."""

    def build_scorers(self, config: GenerationConfig) -> list[TextScorer]:
        """Return the method's own checks of the lines that pass the output filters."""
        return [*self.label_check.build_scorers(config), *self.contextual_critic.build_scorers(config)]

    def build_critic_specs(self, corpus: Corpus, filters: OutputFilters, seed: int) -> list[StageSpec]:
        """Return the stage that follows those of `build_stages` if the recipe enables `discriminator`."""
        policy = self.build_policy() if self.recipe.discriminator.generator_learning_rate else None
        return build_critic_specs(
            self.contextual_critic, partial(self._sample_texts, filters), policy, corpus, seed
        )

    def build_policy(self) -> Policy:
        """Return the generator for adversarial fine-tuning. Raise `WordganError` if there is none."""
        raise WordganError(
            f"discriminator.generator_learning_rate must be 0 for the method {self.recipe.method}, got "
            f"{self.recipe.discriminator.generator_learning_rate}. Only the method pretrained is fine-tuned."
        )

    def _sample_texts(
        self, filters: OutputFilters, conditions: Sequence[Condition], seed: int
    ) -> list[str | None]:
        """Return a line for each of `conditions`, or None where `filters` reject it."""
        config = GenerationConfig(seed=seed)
        self.networks.eval()
        pipeline = GenerationPipeline(config, self.build_sampler(config), self.schema, filters)
        return [
            None if candidate.rejection_reason else candidate.text
            for batch in batched(conditions, pipeline.sampler.limits.max_batch_size, strict=False)
            for candidate in pipeline.sample_candidates(batch)
        ]

    def build_score_function(self) -> ScoreTexts:
        """Return the function that scores lines. The first call loads its language model."""
        scorer = self._plausibility_scorer
        # Rounding removes the effect of a text's batch.
        return lambda texts: scorer.score_texts(texts, self.device).round(_SCORE_DECIMALS).tolist()

    def build_default_plausibility_scorer(self) -> PlausibilityScorer:
        """Return the scorer for a recipe that names no language model."""
        return PlausibilityScorer.from_name(DEFAULT_LANGUAGE_MODEL)

    @cached_property
    def _plausibility_scorer(self) -> PlausibilityScorer:
        name = self.recipe.scoring.language_model
        return PlausibilityScorer.from_name(name) if name else self.build_default_plausibility_scorer()

    def build_adversarial_task(
        self, sequences: TokenSequences, sequence_length: int | None = None
    ) -> AdversarialTask[Any] | None:
        """Return the GAN's losses against the real `sequences`, or None if the method has no critic.

        A method with a curriculum reads only the first `sequence_length` positions, if that is given.
        """
        return None

    def get_word_vectors(self) -> torch.Tensor | None:
        """Return the word vectors [vocabulary_size, dim], or None if the method has none."""
        word_vectors = getattr(self.networks, "word_vectors", None)
        return None if word_vectors is None else word_vectors.vectors

    def load_word_vectors(self, pretrained: PretrainedVectors) -> None:
        """Copy in the vectors of a file, before training. The recipe must have `vectors`."""
        assert isinstance(self.networks.word_vectors, WordVectors)
        self.networks.word_vectors.load_pretrained(pretrained)
