"""The method `dp-gan`: maximum likelihood, and then policy gradient on DP-GAN's rewards (Xu et al., 2018)."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordgan.decoding.loop import DecodingSetup, decode_tokens
from wordgan.decoding.recurrent import RecurrentStepDecoder
from wordgan.decoding.token_sampler import MinPSampler
from wordgan.generation.config import GenerationConfig
from wordgan.methods.method import Method
from wordgan.methods.recurrent.networks import RecurrentNetworks, build_vector_specs, sample_real_batch
from wordgan.methods.recurrent.sampler import RecurrentSampler
from wordgan.methods.sampling import get_sequence_length
from wordgan.methods.validation import SampleValidatedStage
from wordgan.networks.masks import compute_valid_mask, shift_tokens_right
from wordgan.networks.recurrent import (
    RecurrentGenerator,
    StepGenerator,
    TokenRepresentation,
    select_positions,
)
from wordgan.objectives.policy_gradient import (
    compute_discriminator_loss,
    compute_policy_loss,
    compute_returns,
)
from wordgan.recipes.schema.recurrent import DpGanRecipe
from wordgan.runtime.transfers import copy_to_device
from wordgan.text.corpus import Corpus
from wordgan.text.sequences import TokenSequences
from wordgan.training.adversarial import AdversarialTask, get_schedule
from wordgan.training.batches import bucket_by_length
from wordgan.training.stage import Losses, Stage, StageSpec, Update, ValidationResult

_MAX_GRADIENT_NORM = 1.0


def compute_token_nll(
    network: StepGenerator, representation: TokenRepresentation, token_ids: Tensor, noise: Tensor
) -> Tensor:
    """Return the negative log-likelihood [token_count] of the valid tokens of `token_ids` [length, n]."""
    valid_mask = compute_valid_mask(token_ids)
    token_ids = copy_to_device(token_ids, noise.device)
    outputs = network.forward_teacher_forced(representation(shift_tokens_right(token_ids)), noise, valid_mask)
    target_ids = select_positions(token_ids, valid_mask)
    return F.cross_entropy(representation.compute_logits(outputs), target_ids, reduction="none")


class PretrainingStage(Stage):
    """Trains the generator by maximum likelihood, and then copies it to the critic."""

    def __init__(
        self, networks: RecurrentNetworks, recipe: DpGanRecipe, corpus: Corpus, sequence_length: int
    ) -> None:
        networks.initialize_logit_bias(corpus)
        self.networks = networks
        self.corpus = corpus
        self.batch_size = recipe.gan.batch
        self.sequence_length = sequence_length
        settings = recipe.pretraining
        optimizer = torch.optim.AdamW(
            networks.generator.parameters(),
            settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        update = Update(
            "likelihood",
            optimizer,
            self.sample_batch,
            self.compute_losses,
            max_gradient_norm=_MAX_GRADIENT_NORM,
        )
        super().__init__([update])

    def sample_batch(self, iteration: int) -> Tensor:
        return sample_real_batch(self.corpus.train, self.batch_size, self.sequence_length)

    def compute_losses(self, token_ids: Tensor) -> Losses:
        return {"loss": self._compute_nll(token_ids).mean()}

    def validate(self) -> ValidationResult:
        validation = self.corpus.validation
        batches = (
            torch.from_numpy(validation.to_padded(rows)[:, : self.sequence_length].T)
            for rows in bucket_by_length(validation.lengths)
        )
        return ValidationResult(torch.cat(list(map(self._compute_nll, batches))).mean().item())

    def finish(self) -> None:
        # The critic starts as an exact model of what the generator samples.
        self.networks.critic.load_state_dict(self.networks.generator.state_dict())

    def _compute_nll(self, token_ids: Tensor) -> Tensor:
        networks = self.networks
        noise = networks.sample_noise(token_ids.shape[1])
        return compute_token_nll(networks.generator, networks.representation, token_ids, noise)


class PolicyBatch(NamedTuple):
    generator: RecurrentGenerator  # the policy that sampled `fake_ids`
    noise: Tensor  # [n, hidden_size]
    real_ids: Tensor  # [length, n]
    fake_ids: Tensor  # [length, n]


class PolicyGradientTask(AdversarialTask[PolicyBatch]):
    """A token's reward is its negative log-likelihood under the critic, which is a language model."""

    critic: RecurrentGenerator

    def __init__(
        self,
        networks: RecurrentNetworks,
        recipe: DpGanRecipe,
        sequences: TokenSequences,
        sequence_length: int,
    ) -> None:
        assert isinstance(networks.critic, RecurrentGenerator)
        self.networks = networks
        self.generator = networks.generator
        self.critic = networks.critic
        self.settings = recipe.gan
        self.sequences = sequences
        self.sequence_length = sequence_length

    @torch.no_grad()
    def sample_batch(self, generator: nn.Module, batch_size: int) -> PolicyBatch:
        assert isinstance(generator, RecurrentGenerator)
        real_ids = sample_real_batch(self.sequences, batch_size, self.sequence_length)
        noise = self.networks.sample_noise(batch_size)
        setup = DecodingSetup(
            RecurrentStepDecoder(generator, self.networks.representation),
            generator.cell.create_state(noise),
            MinPSampler(1.0, 0.0, torch.default_generator),
        )
        fake_ids = decode_tokens(setup, self.sequence_length).T
        return PolicyBatch(generator, noise, real_ids, fake_ids[compute_valid_mask(fake_ids).any(dim=1)])

    def compute_critic_losses(self, batch: PolicyBatch) -> Losses:
        real_nll = self._compute_critic_nll(batch.real_ids, batch)
        fake_nll = self._compute_critic_nll(batch.fake_ids, batch)
        return compute_discriminator_loss(real_nll, fake_nll, self.settings.ceiling)

    def compute_generator_losses(self, batch: PolicyBatch) -> Losses:
        settings = self.settings
        representation = self.networks.representation
        valid_mask = compute_valid_mask(batch.fake_ids)
        with torch.no_grad():
            rewards = self._compute_critic_nll(batch.fake_ids, batch).clamp(max=settings.ceiling)
        returns = compute_returns(_scatter_tokens(rewards, valid_mask), valid_mask, settings.discount)
        fake_nll = compute_token_nll(batch.generator, representation, batch.fake_ids, batch.noise)
        policy_loss = compute_policy_loss(_scatter_tokens(fake_nll, valid_mask), returns, valid_mask)
        # Random tokens also get a high reward. The loss on real lines keeps the generator fluent.
        real_nll = compute_token_nll(batch.generator, representation, batch.real_ids, batch.noise).mean()
        loss = policy_loss + settings.likelihood_weight * real_nll
        return {"loss": loss, "policy": policy_loss, "likelihood": real_nll}

    def _compute_critic_nll(self, token_ids: Tensor, batch: PolicyBatch) -> Tensor:
        return compute_token_nll(
            self.critic, self.networks.representation, token_ids, torch.zeros_like(batch.noise)
        )


class DpGan(Method[DpGanRecipe, RecurrentNetworks]):
    def build_networks(self) -> RecurrentNetworks:
        return RecurrentNetworks(self.recipe, self.schema)

    def build_stages(self, corpus: Corpus, seed: int) -> list[StageSpec]:
        recipe = self.recipe
        step_count = max(1, round(recipe.pretraining.epochs * len(corpus.train) / recipe.gan.batch))
        pretraining_spec = StageSpec(
            "likelihood",
            partial(
                PretrainingStage, self.networks, recipe, corpus, get_sequence_length(recipe, self.schema)
            ),
            recipe.pretraining.share,
            default_steps=step_count,
            max_steps=step_count,
            skip_on_extension=True,
            snapshot_name="likelihood",
        )
        task = self.build_adversarial_task(corpus.train)
        gan_spec = StageSpec(
            "gan",
            partial(SampleValidatedStage, task, recipe.gan, self.build_sampler, self.schema, corpus),
            recipe.gan.share,
            recipe.gan.steps,
            schedule=get_schedule(recipe.gan),
        )
        return [*build_vector_specs(self.networks, recipe, corpus), pretraining_spec, gan_spec]

    def build_sampler(self, config: GenerationConfig) -> RecurrentSampler:
        return RecurrentSampler(self.networks, self.recipe, self.schema, config)

    def build_adversarial_task(
        self, sequences: TokenSequences, sequence_length: int | None = None
    ) -> PolicyGradientTask:
        return PolicyGradientTask(
            self.networks, self.recipe, sequences, get_sequence_length(self.recipe, self.schema)
        )


def _scatter_tokens(values: Tensor, valid_mask: Tensor) -> Tensor:
    """Return [length, n], with `values` [token_count] where `valid_mask` is true and zeros elsewhere."""
    return values.new_zeros(valid_mask.shape).masked_scatter(valid_mask, values)
