"""The method `pretrained`."""

import torch

from wordgan.critic.plausibility import PlausibilityScorer
from wordgan.errors import BaseModelUnavailableError, WordganError
from wordgan.generation.config import GenerationConfig
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.generation.sampler import TextSampler
from wordgan.methods.method import NO_PARTS, Method, Parts
from wordgan.methods.pretrained.networks import PretrainedNetworks
from wordgan.methods.pretrained.policy import AdapterPolicy
from wordgan.methods.pretrained.prompted_model import PromptedModel
from wordgan.methods.pretrained.prompts import PromptFormat
from wordgan.methods.pretrained.stage import build_adapter_spec
from wordgan.networks.pretrained import compute_fingerprint, load_pretrained_model, load_tokenizer, pin_model
from wordgan.recipes.schema.pretrained import BaseModelSettings, PretrainedRecipe
from wordgan.text.corpus import Corpus
from wordgan.training.stage import StageSpec
lazy from wordgan.methods.pretrained.sampler import PretrainedSampler


class PretrainedMethod(Method[PretrainedRecipe, PretrainedNetworks]):
    """A frozen causal language model with a LoRA adapter. Its `recipe` records which base model it loaded."""

    def __init__(self, recipe: PretrainedRecipe, schema: CorpusSchema, parts: Parts = NO_PARTS) -> None:
        try:
            name, revision = pin_model(recipe.base_model.name, recipe.base_model.revision)
            with torch.device("cpu"):
                tokenizer = load_tokenizer(name, revision)
                self._base = load_pretrained_model(name, "causal", revision)
        except WordganError as error:
            raise BaseModelUnavailableError(f"The base model is unavailable. {error}") from error
        fingerprint = compute_fingerprint(self._base, tokenizer)
        if recipe.base_model.fingerprint not in (None, fingerprint):
            raise WordganError(
                f"The base model {name} has changed since training: its fingerprint is {fingerprint}, "
                f"expected {recipe.base_model.fingerprint}. Set base_model.name to a copy of the original."
            )
        settings = BaseModelSettings(name=name, revision=revision, fingerprint=fingerprint)
        super().__init__(recipe.model_copy(update={"base_model": settings}), schema, parts)
        self.generator = PromptedModel(
            self._base, PromptFormat(tokenizer), self.networks, list(schema.label_counts)
        )

    def build_networks(self) -> PretrainedNetworks:
        return PretrainedNetworks(self._base, self.recipe.adapter, len(self.schema.label_counts))

    def build_stages(self, corpus: Corpus, seed: int) -> list[StageSpec]:
        adapter_spec = build_adapter_spec(
            self.generator, self.build_sampler, self.recipe.adapter, corpus, seed
        )
        return [adapter_spec, *self.label_check.build_stages(corpus)]

    def build_policy(self) -> AdapterPolicy:
        return AdapterPolicy(self.generator)

    def build_default_plausibility_scorer(self) -> PlausibilityScorer:
        return PlausibilityScorer(self._base, self.generator.prompt_format.tokenizer)

    def build_sampler(self, config: GenerationConfig) -> TextSampler:
        return PretrainedSampler(self.generator, self.recipe, config, self.label_check.predict_label)
