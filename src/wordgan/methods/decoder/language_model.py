"""The method `likelihood`: a GRU language model, which is the baseline of every GAN."""

from functools import partial

from wordgan.generation.config import GenerationConfig
from wordgan.methods.decoder.label_bias_stage import build_label_bias_specs
from wordgan.methods.decoder.likelihood_stage import build_likelihood_specs
from wordgan.methods.decoder.networks import DecoderNetworks
from wordgan.methods.decoder.sampler import DecoderSampler
from wordgan.methods.method import Method
from wordgan.methods.word_vectors import build_glove_spec
from wordgan.recipes.schema.decoder import DecoderRecipe
from wordgan.text.corpus import Corpus
from wordgan.training.stage import StageSpec


class LikelihoodMethod(Method[DecoderRecipe, DecoderNetworks]):
    """The decoder of `latent` without a latent, so that what improves one improves the other."""

    def build_networks(self) -> DecoderNetworks:
        return DecoderNetworks(self.recipe, self.schema)

    def build_stages(self, corpus: Corpus, seed: int) -> list[StageSpec]:
        networks = self.networks
        initialize = partial(networks.initialize_from_corpus, corpus)
        return [
            build_glove_spec(networks.word_vectors, corpus, self.recipe.vectors, initialize),
            *build_likelihood_specs("language model", networks, self.recipe, self.schema, corpus, seed),
            *build_label_bias_specs(networks, self.recipe, self.schema, corpus),
            *self.label_check.build_stages(corpus),
        ]

    def build_sampler(self, config: GenerationConfig) -> DecoderSampler:
        return DecoderSampler(self.networks, self.recipe, self.schema, config)
