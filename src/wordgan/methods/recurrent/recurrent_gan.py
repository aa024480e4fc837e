"""The method `recurrent`: a GAN without likelihood training (Press et al., 2017; Yuan et al., 2018)."""

from functools import partial

from wordgan.generation.config import GenerationConfig
from wordgan.methods.curriculum import split_by_length
from wordgan.methods.method import Method
from wordgan.methods.recurrent.networks import RecurrentNetworks, build_vector_specs
from wordgan.methods.recurrent.sampler import RecurrentSampler
from wordgan.methods.recurrent.tasks import PaddedPrefixTask, RecurrentGanTask, SharedPrefixTask
from wordgan.methods.validation import SampleValidatedStage
from wordgan.recipes.schema.recurrent import RecurrentRecipe
from wordgan.text.corpus import Corpus
from wordgan.text.sequences import TokenSequences
from wordgan.training.adversarial import get_schedule
from wordgan.training.stage import Stage, StageSpec


class RecurrentGan(Method[RecurrentRecipe, RecurrentNetworks]):
    def build_networks(self) -> RecurrentNetworks:
        return RecurrentNetworks(self.recipe, self.schema, self.parts)

    def build_stages(self, corpus: Corpus, seed: int) -> list[StageSpec]:
        settings = self.recipe.gan
        build_stage = partial(self._build_gan_stage, corpus)
        gan_spec = StageSpec(
            "gan", build_stage, settings.share, settings.steps, schedule=get_schedule(settings)
        )
        return [
            *build_vector_specs(self.networks, self.recipe, corpus),
            *split_by_length(gan_spec, self.recipe.curriculum, corpus.max_length, build_stage),
        ]

    def build_sampler(self, config: GenerationConfig) -> RecurrentSampler:
        return RecurrentSampler(self.networks, self.recipe, self.schema, config)

    def build_adversarial_task(
        self, sequences: TokenSequences, sequence_length: int | None = None
    ) -> RecurrentGanTask:
        is_padded = self.parts.critic or self.recipe.critic.prefixes == "padded"
        task_class = PaddedPrefixTask if is_padded else SharedPrefixTask
        sequence_length = sequence_length or self.networks.sequence_length
        return task_class(self.networks, self.recipe, self.parts, sequences, sequence_length)

    def _build_gan_stage(self, corpus: Corpus, sequence_length: int | None = None) -> Stage:
        self.networks.initialize_logit_bias(corpus)
        task = self.build_adversarial_task(corpus.train, sequence_length)
        return SampleValidatedStage(task, self.recipe.gan, self.build_sampler, self.schema, corpus)
