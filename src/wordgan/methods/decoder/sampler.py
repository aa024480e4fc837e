"""The text sampler of `likelihood` and `latent`."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from wordgan.decoding.constrained import decode_constrained, select_token_variants
from wordgan.decoding.gru import GruStepDecoder, LogitBias
from wordgan.decoding.loop import DecodingSetup, decode_tokens, select_state_rows
from wordgan.decoding.source_bias import EncodedSource, SourceBias
from wordgan.decoding.token_constraints import TokenConstraints, TokenIds, encode_known_words
from wordgan.decoding.token_sampler import MinPSampler
from wordgan.generation.config import GenerationConfig
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.generation.sampler import Condition, SampleBatch
from wordgan.methods.decoder.latent_sampler import LatentSampler
from wordgan.methods.decoder.networks import DecoderBatch, DecoderNetworks
from wordgan.methods.sampling import AutoregressiveSampler, detokenize_batch
from wordgan.networks.decoder_step import DecoderStep
from wordgan.networks.masks import MASKED_LOGIT
from wordgan.recipes.schema.decoder import DecoderRecipe
from wordgan.text.conditions import MAX_PROMPT_LENGTH, Conditions
from wordgan.text.sequences import TokenSequences
from wordgan.text.token_lookup import TokenLookup
from wordgan.text.vocabulary import Vocabulary

_MAX_BATCH_SIZE = 4096
_MIN_DRAFTS_PER_LINE = 2  # With one, more lines are duplicates, which costs as much.
_MIN_DRAFTS_PER_CONDITION = 128
_PREFIX_PROBE_COUNT = 16


class DecoderSampler(AutoregressiveSampler):
    """A `TextSampler`, `BeamSearcher` and `SourceReader`."""

    def __init__(
        self,
        networks: DecoderNetworks,
        recipe: DecoderRecipe,
        schema: CorpusSchema,
        config: GenerationConfig,
        rng: torch.Generator | None = None,
    ) -> None:
        """`rng` replaces the generator that `config.seed` would seed."""
        super().__init__(config, recipe, schema, networks.device, _MAX_BATCH_SIZE)
        self.networks = networks.eval()
        self.recipe = recipe
        self.rng = rng or torch.Generator().manual_seed(config.seed)
        self.constraints = TokenConstraints.from_config(config, schema)
        if self.constraints.keyword:
            # Many rejected lines are long because they repeat the keyword, so their lengths are no target.
            self.limits = self.limits._replace(max_oversampling=1)
        self._encode_prompt(config.prompt)  # An unusable prompt must fail before the first line.
        self.keyword_uncertainty = self._compute_keyword_uncertainty()
        self.prefix_ids = self._select_prefix_ids() if config.prefix else ()

    def sample_batch(self, conditions: Sequence[Condition]) -> SampleBatch:
        token_ids = self.sample_ids(conditions)
        vocabulary = self.schema.vocabulary
        if unknown_tokens := self.constraints.unknown_prefix_tokens:
            new_ids = len(vocabulary) + torch.arange(len(unknown_tokens), device=self.device)
            token_ids[:, list(unknown_tokens)] = new_ids
            vocabulary = Vocabulary(vocabulary.unit, [*vocabulary.tokens, *unknown_tokens.values()])
        return detokenize_batch(token_ids, vocabulary)

    def decode_batch(self, conditions: Sequence[Condition]) -> Tensor:
        if not (self.prefix_ids or self.constraints.keyword or self.constraints.suffix_ids):
            setup = self._build_setup(conditions, self._sampling_step)
            return decode_tokens(setup, self.sequence_length, self.constraints.min_length)
        distinct_conditions, group_ids = _deduplicate_conditions(conditions)
        draft_count = self._choose_draft_count(len(conditions) / len(distinct_conditions))
        drafts = [condition for condition in conditions for _ in range(draft_count)]
        setup = self._build_setup(drafts, self._sampling_step)
        return decode_constrained(setup, group_ids, self.prefix_ids, self.constraints, self.sequence_length)

    def prepare_decoding(self, conditions: Sequence[Condition]) -> DecodingSetup:
        return self._build_setup(conditions, self._build_step(allow_int8=False))

    def _choose_draft_count(self, lines_per_condition: float) -> int:
        """Return the number of drafts for each line. The lines of one condition share all their drafts."""
        max_count = self.recipe.constraints.draft_count
        if self.constraints.suffix_ids:
            return max_count
        count = max(math.ceil(_MIN_DRAFTS_PER_CONDITION / lines_per_condition), _MIN_DRAFTS_PER_LINE)
        return min(count, max_count)

    @cached_property
    def _sampling_step(self) -> DecoderStep:
        return self._build_step(allow_int8=True)

    def _build_step(self, allow_int8: bool) -> DecoderStep:
        return DecoderStep(self.networks.decoder, self.networks.embedding.compute_matrix(), allow_int8)

    def _build_setup(self, conditions: Sequence[Condition], decoder_step: DecoderStep) -> DecodingSetup:
        networks = self.networks
        distinct_conditions, indices = _deduplicate_conditions(conditions)
        indices = indices.to(self.device)
        label_ids = torch.tensor(
            [condition.label or 0 for condition in distinct_conditions], device=self.device
        )
        prompts = TokenSequences.from_lists(
            self._encode_prompt(condition.prompt) for condition in distinct_conditions
        )
        prompt_ids = torch.from_numpy(prompts.to_padded(np.arange(len(prompts)))).to(self.device)
        conditioning = networks.condition_encoder(label_ids, prompt_ids, networks.embedding)[indices]
        sources_by_condition = [self._encode_sources(condition) for condition in distinct_conditions]

        embeddings = decoder_step.embeddings
        if networks.latent:
            latent_sampler = LatentSampler(networks.latent, embeddings, self.rng)
            latents, token_latents = self._sample_latents(
                latent_sampler, conditioning, sources_by_condition, indices
            )
            # The second copy is the residual latent, from which each generated token's latent is subtracted.
            conditioning = torch.cat([conditioning, latents, latents], dim=1)
            deltas = F.pad(token_latents, (conditioning.shape[1] - token_latents.shape[1], 0))
        else:
            deltas = conditioning.new_zeros(len(embeddings), conditioning.shape[1])

        distinct_label_ids, bias_rows = label_ids.unique(return_inverse=True)
        suppressed_ids = self.constraints.suppressed_ids
        bias = self._build_logit_bias(distinct_label_ids, suppressed_ids)
        bias_before_min_length = bias
        if self.constraints.sentence_end_ids:
            bias_before_min_length = self._build_logit_bias(
                distinct_label_ids, suppressed_ids + self.constraints.sentence_end_ids
            )
        decoder = GruStepDecoder(decoder_step, deltas, bias, bias_before_min_length, self.recipe.constraints)
        state: tuple[Tensor, ...] = (
            networks.sample_initial_hidden(len(conditions), self.rng),
            conditioning,
            bias_rows[indices],
        )
        if any(sources_by_condition):
            state += select_state_rows(SourceBias.from_sources(sources_by_condition, self.device), indices)
        return DecodingSetup(decoder, state, self._build_token_sampler())

    def validate_condition(self, condition: Condition) -> None:
        self._encode_prompt(condition.prompt)
        self._encode_sources(condition)

    @torch.no_grad()
    def predict_label(self, text: str) -> int:
        label_ids = np.arange(len(self.schema.label_counts))
        sequences = TokenSequences.from_lists([self._encode_source_text(text)] * len(label_ids))
        batch = DecoderBatch.from_rows(sequences, Conditions(label_ids), label_ids, self.device)
        return int(self.networks.compute_line_nll(batch).argmin())

    def _sample_latents(
        self,
        sampler: LatentSampler,
        condition_embeddings: Tensor,
        sources_by_condition: Sequence[Sequence[EncodedSource]],
        condition_indices: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Return the latents [n, dim] of the lines, and the latents [vocabulary_size, dim] of the tokens."""
        # A typical latent without noise leaves a rare keyword as the only unusual part of its line.
        confidence = 1 - self.keyword_uncertainty
        keyword_ids = [token_ids[0] for token_ids in self.constraints.keyword]
        required_ids = [*self.prefix_ids, *keyword_ids, *self.constraints.suffix_ids]
        if required_ids:
            latents = sampler.sample_with_tokens(condition_embeddings, required_ids, confidence)
        else:
            latents = sampler.sample_prior(condition_embeddings)
        if any(sources_by_condition):
            latents = sampler.mix_with_sources(latents, sources_by_condition, condition_indices)
        latents = sampler.perturb(latents, confidence)
        if self.constraints.min_length > self.schema.max_length:
            sampler.disable_length_countdown()
        else:
            sampler.clamp_length(latents, self.constraints)
        return latents, sampler.token_latents

    def _build_logit_bias(self, label_ids: Tensor, suppressed_ids: TokenIds) -> LogitBias | None:
        if self.networks.label_bias is not None:
            token_bias = self.recipe.decoder.label_words * self.networks.label_bias[label_ids].detach()
        elif suppressed_ids:
            token_bias = torch.zeros(1, len(self.schema.vocabulary), device=self.device)
        else:
            return None
        token_bias[:, list(suppressed_ids)] = MASKED_LOGIT
        return LogitBias.from_token_bias(token_bias, self.networks.decoder.head)

    def _build_token_sampler(self) -> MinPSampler:
        """Return the recipe's sampler, made stricter in proportion to the keyword's uncertainty."""
        settings = self.recipe.decoder
        strictest = self.recipe.constraints
        uncertainty = self.keyword_uncertainty
        min_p = settings.cutoff or 0.0
        return MinPSampler(
            self.config.temperature,
            min_p + uncertainty * max(strictest.keyword_min_p - min_p, 0),
            self.rng,
            frequency_exponent=settings.rarity
            + uncertainty * (strictest.keyword_frequency_exponent - settings.rarity),
            flattening=(1 - uncertainty) * settings.levelling,
        )

    def _compute_keyword_uncertainty(self) -> float:
        """Return a value in [0, 1) that rises as the keyword's rarest token gets rarer, or 0 without one."""
        counts = (
            self.networks.decoder.head.get_token_count(token_ids[0]) for token_ids in self.constraints.keyword
        )
        pseudocount = self.recipe.constraints.keyword_pseudocount
        return pseudocount / (pseudocount + min(counts, default=math.inf))

    @torch.no_grad()
    def _select_prefix_ids(self) -> TokenIds:
        """Return the prefix in the casing that the model finds most probable."""
        probe = DecoderSampler(self.networks, self.recipe, self.schema, GenerationConfig(seed=0))
        setup = probe.prepare_decoding([Condition()] * _PREFIX_PROBE_COUNT)
        return select_token_variants(setup, self.constraints.prefix)

    @cached_property
    def _lookup(self) -> TokenLookup:
        return TokenLookup(self.schema.vocabulary)

    def _encode_prompt(self, prompt: str) -> TokenIds:
        return encode_known_words(prompt, "prompt", self._lookup)[:MAX_PROMPT_LENGTH] if prompt else ()

    def _encode_source_text(self, text: str) -> TokenIds:
        return encode_known_words(text, "line", self._lookup)[: self.schema.max_length]

    def _encode_sources(self, condition: Condition) -> list[EncodedSource]:
        """Return the sources of `condition` without their excluded words."""
        suppressed_ids = self.constraints.suppressed_ids
        return [
            EncodedSource(
                tuple(index for index in self._encode_source_text(text) if index not in suppressed_ids),
                weight,
            )
            for text, weight in condition.sources
        ]


def _deduplicate_conditions(conditions: Sequence[Condition]) -> tuple[list[Condition], Tensor]:
    """Return the distinct `conditions`, and the index [n] of each condition among them."""
    indices = {condition: index for index, condition in enumerate(dict.fromkeys(conditions))}
    return list(indices), torch.tensor([indices[condition] for condition in conditions])
