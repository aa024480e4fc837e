"""The real and fake samples of the method `recurrent`."""

import torch
from torch import Tensor, nn

from wordgan.decoding.token_sampler import sample_by_inverse_cdf
from wordgan.methods.method import Parts
from wordgan.methods.recurrent.networks import RecurrentNetworks, sample_real_batch
from wordgan.networks.masks import compute_valid_mask, shift_tokens_right
from wordgan.networks.recurrent import (
    PrefixCritic,
    ProductCritic,
    StepGenerator,
    compute_linear_scores,
    select_positions,
)
from wordgan.objectives.adversarial import Critic
from wordgan.recipes.schema.recurrent import RecurrentRecipe
from wordgan.runtime.transfers import copy_to_device
from wordgan.text.sequences import TokenSequences
from wordgan.text.vocabulary import EOS_ID
from wordgan.training.adversarial import GanBatch, GanTask, build_objective

_MIN_PROBABILITY = 1e-12


class RecurrentGanTask(GanTask):
    """Real samples come from the first `sequence_length` positions of `sequences`."""

    def __init__(
        self,
        networks: RecurrentNetworks,
        recipe: RecurrentRecipe,
        parts: Parts,
        sequences: TokenSequences,
        sequence_length: int,
    ) -> None:
        self.networks = networks
        self.generator = networks.generator
        self.critic = networks.custom_critic if parts.critic else networks.critic
        self.objective = parts.objective or build_objective(recipe.gan)
        self.settings = recipe.critic
        self.sequences = sequences
        self.sequence_length = sequence_length

    @property
    def is_critic_linear(self) -> bool:
        """Whether the critic's score is linear in all that the generator outputs."""
        return isinstance(self.critic, ProductCritic) and self.settings.teacher_helping

    def sample_token_ids(self, batch_size: int) -> tuple[Tensor, Tensor]:
        """Return real prefixes [length, n], and a CPU mask of the positions that may end a sample."""
        token_ids = sample_real_batch(self.sequences, batch_size, self.sequence_length)
        position_mask = compute_valid_mask(token_ids)
        if not self.settings.teacher_helping:  # A generated line has no EOS to end at.
            position_mask = torch.ones_like(position_mask)
        if not self.settings.variable_length:
            position_mask &= position_mask.cumsum(dim=0) == position_mask.sum(dim=0)
        return copy_to_device(token_ids, self.networks.device), position_mask

    def generate_last_tokens(self, generator: nn.Module, token_ids: Tensor, position_mask: Tensor) -> Tensor:
        """Return generated token vectors [m, dim] for the selected positions, each after its real prefix."""
        assert isinstance(generator, StepGenerator)
        inputs = self.networks.representation(shift_tokens_right(token_ids))
        noise = self.networks.sample_noise(token_ids.shape[1])
        return self._to_critic_input(generator.forward_teacher_forced(inputs, noise, position_mask))

    def generate_sequences(self, generator: nn.Module, token_ids: Tensor) -> Tensor:
        """Return token vectors [length, n, dim], as many as `token_ids` has, without teacher forcing."""
        assert isinstance(generator, StepGenerator)
        start_vectors = self.networks.representation(torch.full_like(token_ids[0], EOS_ID))
        noise = self.networks.sample_noise(token_ids.shape[1])
        return generator.forward_free_running(start_vectors, noise, len(token_ids), self._to_critic_input)

    def _to_critic_input(self, outputs: Tensor) -> Tensor:
        """Return the token vectors [m, dim] that the critic sees for generator `outputs` [m, dim]."""
        representation = self.networks.representation
        if self.networks.settings.choice == "greedy":
            return outputs.softmax(dim=1) if representation.is_one_hot else outputs
        probabilities = representation.compute_logits(outputs).softmax(dim=1)
        expected_vectors = representation.compute_expected_vectors(probabilities)
        if self.is_critic_linear:
            return expected_vectors  # This critic is linear, so their score is the expected score.
        # Any other critic would recognize an average. It gets a sample, with a straight-through gradient.
        sampled_ids = sample_by_inverse_cdf(probabilities.detach(), torch.rand_like(probabilities[:, :1]))
        return representation(sampled_ids) + (expected_vectors - expected_vectors.detach())


class SharedPrefixTask(RecurrentGanTask):
    """One pass over a line scores all its prefixes.

    With teacher forcing, a sample is one token vector [dim] after a real prefix, so the gradient penalty
    applies to the last token alone. Without it, a sample is a whole sequence [length, dim].
    """

    critic: PrefixCritic

    def sample_batch(self, generator: nn.Module, batch_size: int) -> GanBatch:
        token_ids, position_mask = self.sample_token_ids(batch_size)
        sequences = self.networks.representation(token_ids)
        if self.settings.teacher_helping:
            fake = self.generate_last_tokens(generator, token_ids, position_mask)
            return GanBatch(select_positions(sequences, position_mask), fake, (sequences, position_mask))
        fake = self.generate_sequences(generator, token_ids)
        return GanBatch(sequences.transpose(0, 1), fake.transpose(0, 1))

    def bind_critic(self, batch: GanBatch) -> Critic:
        if not self.settings.teacher_helping:
            return lambda samples: self.critic(samples, all_prefixes=self.settings.variable_length)
        score_prefixes = self.critic.build_prefix_scorer(*batch.conditions)
        representation = self.networks.representation
        has_probabilities = representation.is_one_hot and self.networks.settings.choice == "sampled"
        if not (self.settings.density_ratio and self.is_critic_linear and has_probabilities):
            return score_prefixes
        # The optimal score is log(p_real / p_generator). Given the denominator, the network has to learn only
        # the numerator, which does not change as the generator learns (Finn et al., 2016).
        log_probabilities = batch.fake.detach().clamp(min=_MIN_PROBABILITY).log()
        offsets = representation.logit_bias.log_softmax(dim=0) - log_probabilities
        return lambda vectors: score_prefixes(vectors) + compute_linear_scores(vectors, offsets)


class PaddedPrefixTask(RecurrentGanTask):
    """A sample is one random prefix of a line, left-padded with zeros, as in Press et al. (2017).

    Real and fake samples come from independent lines, and the gradient penalty covers all their positions.
    """

    def sample_batch(self, generator: nn.Module, batch_size: int) -> GanBatch:
        embed_tokens = self.networks.representation
        token_ids, end_positions = self._sample_prefixes(batch_size)
        real = self._pad_prefixes(embed_tokens(token_ids), end_positions)
        token_ids, end_positions = self._sample_prefixes(batch_size)
        if self.settings.teacher_helping:
            end_mask = torch.arange(len(token_ids))[:, None] == end_positions
            last_vectors = self.generate_last_tokens(generator, token_ids, end_mask)
            end_indices = copy_to_device(end_mask.nonzero(), token_ids.device).unbind(dim=1)
            sequences = embed_tokens(token_ids).index_put(end_indices, last_vectors)
        else:
            sequences = self.generate_sequences(generator, token_ids)
        return GanBatch(real, self._pad_prefixes(sequences, end_positions))

    def _sample_prefixes(self, batch_size: int) -> tuple[Tensor, Tensor]:
        """Return token ids [length, n], and a random end position [n] in each line, on the CPU."""
        token_ids, position_mask = self.sample_token_ids(batch_size)
        return token_ids, (position_mask + torch.rand(token_ids.shape)).argmax(dim=0)

    def _pad_prefixes(self, sequences: Tensor, end_positions: Tensor) -> Tensor:
        """Return `sequences` [length, n, dim] up to `end_positions`, as samples [n, padded_length, dim]."""
        # A custom critic was built for one input size.
        is_built_in = isinstance(self.critic, PrefixCritic)
        padded_length = self.sequence_length if is_built_in else self.networks.sequence_length
        positions = copy_to_device(
            end_positions[:, None] + torch.arange(1 - padded_length, 1), sequences.device
        )
        samples = sequences.transpose(0, 1).take_along_dim(positions.clamp(min=0)[..., None], dim=1)
        return samples.where(positions[..., None] >= 0, 0)
