"""The method `latent`: an autoencoder maps each line to a latent vector, and a GAN learns the latents."""

from functools import partial

from wordgan.generation.config import GenerationConfig
from wordgan.methods.decoder.label_bias_stage import build_label_bias_specs
from wordgan.methods.decoder.latent_stage import LatentGanStage, LatentGanTask
from wordgan.methods.decoder.likelihood_stage import build_likelihood_specs
from wordgan.methods.decoder.networks import DecoderNetworks
from wordgan.methods.decoder.sampler import DecoderSampler
from wordgan.methods.method import Method
from wordgan.methods.word_vectors import build_glove_spec
from wordgan.networks.custom import CustomCritic, CustomLatentGenerator
from wordgan.recipes.schema.decoder import LatentRecipe
from wordgan.text.conditions import NO_CONDITIONS
from wordgan.text.corpus import Corpus
from wordgan.text.sequences import TokenSequences
from wordgan.training.adversarial import get_schedule
from wordgan.training.stage import StageSpec


class LatentGan(Method[LatentRecipe, DecoderNetworks]):
    def build_networks(self) -> DecoderNetworks:
        networks = DecoderNetworks(self.recipe, self.schema)
        latent = networks.latent
        assert latent
        if self.parts.generator:
            latent.generator = CustomLatentGenerator(self.parts.generator(2 * latent.dim, latent.dim))
        networks.custom_critic = CustomCritic(self.parts.critic(latent.dim) if self.parts.critic else None)
        return networks

    def build_stages(self, corpus: Corpus, seed: int) -> list[StageSpec]:
        networks = self.networks
        settings = self.recipe.gan
        max_gan_steps = settings.max_steps_per_line * len(corpus.train)
        gan_spec = StageSpec(
            "gan",
            partial(LatentGanStage, networks, self.recipe, self.parts, self.schema, corpus),
            settings.share,
            default_steps=min(settings.steps, max_gan_steps),
            max_steps=max_gan_steps,
            schedule=get_schedule(settings),
        )
        initialize = partial(networks.initialize_from_corpus, corpus)
        return [
            build_glove_spec(networks.word_vectors, corpus, self.recipe.vectors, initialize),
            *build_likelihood_specs("autoencoder", networks, self.recipe, self.schema, corpus, seed),
            gan_spec,
            *build_label_bias_specs(networks, self.recipe, self.schema, corpus),
            *self.label_check.build_stages(corpus),
        ]

    def build_sampler(self, config: GenerationConfig) -> DecoderSampler:
        return DecoderSampler(self.networks, self.recipe, self.schema, config)

    def build_adversarial_task(
        self, sequences: TokenSequences, sequence_length: int | None = None
    ) -> LatentGanTask:
        return LatentGanTask(self.networks, self.recipe, self.parts, sequences, NO_CONDITIONS)
