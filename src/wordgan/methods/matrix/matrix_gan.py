"""The stages and the adversarial task of the method `matrix`."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from wordgan.generation.config import GenerationConfig
from wordgan.methods.matrix.networks import MatrixNetworks
from wordgan.methods.matrix.sampler import MatrixSampler
from wordgan.methods.method import Method, Parts
from wordgan.methods.validation import SampleValidatedStage
from wordgan.methods.word_vectors import build_glove_spec
from wordgan.recipes.schema.matrix import MatrixRecipe
from wordgan.runtime.transfers import copy_to_device
from wordgan.text.corpus import Corpus
from wordgan.text.sequences import TokenSequences
from wordgan.training.adversarial import GanBatch, GanTask, build_objective, get_schedule
from wordgan.training.stage import Stage, StageSpec

_MAX_VALIDATION_CANDIDATES = 20_000
_FAKES_PER_NEGATIVE = 4


class MatrixGanTask(GanTask):
    """Real samples are the word matrices of `sequences`. Any `negatives` replace a quarter of the fakes."""

    def __init__(
        self,
        networks: MatrixNetworks,
        recipe: MatrixRecipe,
        parts: Parts,
        sequences: TokenSequences,
        label_ids: np.ndarray | None = None,
        negatives: TokenSequences | None = None,
    ) -> None:
        self.networks = networks
        self.sequences = sequences
        self.label_ids = label_ids
        self.negatives = negatives
        self.codec = networks.build_codec(len(networks.word_vectors.vectors))
        self.objective = parts.objective or build_objective(recipe.gan)
        self.generator = networks.generator
        self.critic = networks.custom_critic if parts.critic else networks.critic

    def sample_batch(self, generator: nn.Module, batch_size: int) -> GanBatch:
        rows = torch.randint(len(self.sequences), (batch_size,)).numpy()
        conditions: tuple[Tensor, ...] = ()
        if self.label_ids is not None:
            # Each fake has the label of the real line that it is compared with.
            conditions = (copy_to_device(self.label_ids[rows], self.networks.device),)
        fake = self.codec.to_critic_input(generator(self.networks.sample_noise(batch_size), *conditions))
        negatives = None
        if self.negatives:
            negative_rows = torch.randint(len(self.negatives), (batch_size // _FAKES_PER_NEGATIVE,)).numpy()
            negatives = self._encode_rows(self.negatives, negative_rows)
        return GanBatch(self._encode_rows(self.sequences, rows), fake, conditions, negatives)

    def _encode_rows(self, sequences: TokenSequences, rows: np.ndarray) -> Tensor:
        token_ids = sequences.to_padded(rows, self.networks.size[0])
        return self.codec.encode(copy_to_device(token_ids, self.networks.device))


class MatrixGan(Method[MatrixRecipe, MatrixNetworks]):
    def build_networks(self) -> MatrixNetworks:
        return MatrixNetworks(self.recipe, self.schema, self.parts)

    def build_stages(self, corpus: Corpus, seed: int) -> list[StageSpec]:
        settings = self.recipe.gan
        gan_spec = StageSpec(
            "gan",
            partial(self._build_gan_stage, corpus),
            settings.share,
            settings.steps,
            schedule=get_schedule(settings),
        )
        return [*self._build_vector_specs(corpus), gan_spec]

    def build_sampler(self, config: GenerationConfig) -> MatrixSampler:
        schema = self.schema
        candidate_count = (
            len(schema.vocabulary) if self.recipe.vectors.whole_file else schema.corpus_vocabulary_size
        )
        return MatrixSampler(self.networks, schema, config, candidate_count)

    def build_adversarial_task(
        self, sequences: TokenSequences, sequence_length: int | None = None
    ) -> MatrixGanTask:
        return MatrixGanTask(self.networks, self.recipe, self.parts, sequences)

    def _build_gan_stage(self, corpus: Corpus) -> Stage:
        task = MatrixGanTask(
            self.networks,
            self.recipe,
            self.parts,
            corpus.train,
            corpus.train_conditions.labels,
            corpus.negatives,
        )
        candidate_count = min(self.schema.corpus_vocabulary_size, _MAX_VALIDATION_CANDIDATES)
        build_sampler = partial(MatrixSampler, self.networks, self.schema, candidate_count=candidate_count)
        stage = SampleValidatedStage(task, self.recipe.gan, build_sampler, self.schema, corpus)
        if self.networks.custom_critic.module is not None:  # Checkpoints have it there since format 1.
            stage.auxiliary_module = nn.ModuleList(
                [stage.online_generator, self.networks.custom_critic.module]
            )
        return stage

    def _build_vector_specs(self, corpus: Corpus) -> list[StageSpec]:
        networks = self.networks
        settings = self.recipe.vectors
        initialize = partial(networks.initialize_from_corpus, corpus)
        if self.recipe.matrix.is_quantized:
            return [
                build_glove_spec(networks.word_vectors, corpus, settings),
                build_glove_spec(networks.fitted_vectors, corpus, settings, initialize),
            ]
        are_all_pretrained = settings.missing == "drop" and networks.word_vectors.pretrained.any()
        if self.recipe.matrix.words == "one-hot" or are_all_pretrained:
            return []
        return [build_glove_spec(networks.word_vectors, corpus, settings, initialize)]
