"""The weights of `likelihood` and `latent`, and their teacher-forced forward pass."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.methods.word_vectors import WordVectors
from wordgan.networks.conditioning import ConditionEncoder
from wordgan.networks.decoder import Decoder
from wordgan.networks.embeddings import WordEmbedding
from wordgan.networks.latent import LatentCritic, LatentEncoder, LatentGaussian, LatentGenerator
from wordgan.recipes.schema.decoder import DecoderRecipe, LatentRecipe
from wordgan.runtime.transfers import copy_to_device, sample_normal
from wordgan.text.conditions import Conditions
from wordgan.text.corpus import Corpus
from wordgan.text.sequences import TokenSequences
from wordgan.text.tokenization import strip_joiners
from wordgan.text.vocabulary import EOS_ID
from wordgan.vectors.morphology import compute_word_features, get_feature_dim


class DecoderBatch(NamedTuple):
    token_ids: Tensor  # [n, length], EOS-padded
    label_ids: Tensor  # [n], zeros if there are no labels
    prompt_ids: Tensor  # [n, prompt_length], EOS-padded

    @classmethod
    def from_rows(
        cls, sequences: TokenSequences, conditions: Conditions, rows: np.ndarray, device: torch.device
    ) -> Self:
        label_ids = np.zeros_like(rows) if conditions.labels is None else conditions.labels[rows]
        prompt_ids = (
            conditions.prompts.to_padded(rows) if conditions.prompts else np.full((len(rows), 1), EOS_ID)
        )
        return cls(
            *(copy_to_device(array, device) for array in (sequences.to_padded(rows), label_ids, prompt_ids))
        )

    def truncate(self, sequence_length: int) -> Self:
        return self._replace(token_ids=self.token_ids[:, :sequence_length])


class LatentNetworks(nn.Module):
    """The encoder of a line's latent vector, and the GAN that learns the distribution of those vectors."""

    offset: Tensor  # [latent_dim]: added to every sampled latent, to calibrate the length

    def __init__(self, recipe: LatentRecipe, latent_dim: int, condition_dim: int) -> None:
        super().__init__()
        self.settings = recipe.codes
        self.dim = latent_dim
        self.encoder = LatentEncoder(recipe.decoder.width, latent_dim)
        self.register_buffer("offset", torch.zeros(latent_dim))
        self.gaussian = LatentGaussian(latent_dim, condition_dim)
        self.generator: nn.Module = LatentGenerator(
            latent_dim, condition_dim, recipe.gan.hidden, recipe.gan.layers
        )
        self.critic = LatentCritic(latent_dim, condition_dim, recipe.gan.hidden, recipe.gan.layers)

    def encode_lines(self, token_ids: Tensor, embeddings: Tensor) -> Tensor:
        """Return the latents [n, dim] of `token_ids` [n, length]."""
        return self.encoder.pool_token_latents(self.encoder(token_ids, embeddings))

    def build_conditioning(self, token_ids: Tensor, embeddings: Tensor, has_conditions: bool) -> Tensor:
        """Return [n, length, 2 * dim]: each line's noisy latent, and that minus the earlier tokens'."""
        token_latents = self.encoder(token_ids, embeddings)
        latents = self.encoder.pool_token_latents(token_latents)
        # The noise teaches the decoder to handle the latents between those of real lines.
        latents = (latents + self.settings.noise * torch.randn_like(latents))[:, None].expand_as(
            token_latents
        )
        residual_latents = latents - (token_latents.cumsum(dim=1) - token_latents)
        conditioning = torch.cat([latents, residual_latents], dim=2)
        if self.training and has_conditions:
            # A latent is more informative than a label or a prompt, which the decoder would ignore.
            keep_mask = torch.rand(len(token_ids), 1, 1, device=token_ids.device) > self.settings.dropout
            conditioning = conditioning * keep_mask
        return conditioning


class DecoderNetworks(nn.Module):
    """A GRU language model conditioned on a line's label and prompt, and on its latent if it has one."""

    def __init__(self, recipe: DecoderRecipe, schema: CorpusSchema) -> None:
        super().__init__()
        self.settings = settings = recipe.decoder
        latent_dim = recipe.codes.size if isinstance(recipe, LatentRecipe) else 0
        if settings.hidden is None or settings.dropout is None or latent_dim is None:
            raise ValueError("The recipe's corpus-dependent settings are not resolved.")
        vocabulary_size = len(schema.vocabulary)
        label_count = len(schema.label_counts)
        self.word_vectors = WordVectors(vocabulary_size, recipe.vectors.width)
        self.embedding = WordEmbedding(vocabulary_size, get_feature_dim(recipe.vectors.width), settings.width)
        self.condition_encoder = ConditionEncoder(
            label_count, schema.has_prompts, settings.width, settings.dropout, settings.prompt_dropout
        )
        condition_dim = self.condition_encoder.output_size
        self.label_bias = nn.Parameter(torch.zeros(label_count, vocabulary_size)) if label_count else None
        self.decoder = Decoder(
            vocabulary_size,
            embedding_dim=settings.width,
            hidden_size=settings.hidden,
            conditioning_dim=condition_dim + 2 * latent_dim,
            shortlist_size=settings.common_words,
            dropout=settings.dropout,
            feedforward_size=settings.gated_width,
        )
        self.latent = (
            LatentNetworks(recipe, latent_dim, condition_dim) if isinstance(recipe, LatentRecipe) else None
        )

    @property
    def device(self) -> torch.device:
        return self.word_vectors.vectors.device

    def initialize_from_corpus(self, corpus: Corpus) -> None:
        """Fill the buffers that depend on the corpus and on its fitted word vectors."""
        vectors = self.word_vectors.compute_whitened(corpus.counts)
        # The fitted vector of a word that occurs once describes that line, and lets the network memorize it.
        confidence = corpus.counts / (corpus.counts + self.settings.vector_pseudocount)
        confidence = np.where(self.word_vectors.pretrained.cpu().numpy(), 1, confidence)
        words = list(map(strip_joiners, corpus.vocabulary.tokens))
        features = compute_word_features(words, vectors.cpu().numpy(), confidence, corpus.counts)
        self.embedding.features.copy_(torch.from_numpy(features))
        self.decoder.head.build_clusters(vectors, torch.from_numpy(corpus.counts).float().to(self.device))
        if self.latent:
            self.latent.encoder.fit_length_moments(torch.from_numpy(corpus.train.lengths).float())

    def forward(self, batch: DecoderBatch) -> Tensor:
        """Return the negative log-likelihood [n, length] of each token of `batch`, and 0 for padding."""
        token_ids = batch.token_ids
        conditioning = self.encode_conditions(batch)[:, None].expand(-1, token_ids.shape[1], -1)
        if self.latent:
            has_conditions = conditioning.shape[2] > 0
            latents = self.latent.build_conditioning(token_ids, self.embedding(token_ids), has_conditions)
            conditioning = torch.cat([conditioning, latents], dim=2)
        return self.decoder(
            token_ids, self.embedding, conditioning, self.sample_initial_hidden(len(token_ids))
        )

    def encode_conditions(self, batch: DecoderBatch) -> Tensor:
        """Return the encoding [n, condition_dim] of each line's label and prompt."""
        return self.condition_encoder(batch.label_ids, batch.prompt_ids, self.embedding)

    def compute_line_nll(self, batch: DecoderBatch) -> Tensor:
        """Return the negative log-likelihood [n] of each line, given its label and prompt but no latent."""
        conditions = self.encode_conditions(batch)
        conditioning = F.pad(conditions, (0, self.decoder.conditioning_dim - conditions.shape[1]))
        conditioning = conditioning[:, None].expand(-1, batch.token_ids.shape[1], -1)
        return self.decoder(batch.token_ids, self.embedding, conditioning).sum(dim=1)

    def sample_initial_hidden(self, line_count: int, rng: torch.Generator | None = None) -> Tensor:
        """Return the GRU's initial state [line_count, hidden_size]."""
        shape = (line_count, self.decoder.gru.hidden_size)
        if self.settings.start_noise:
            return self.settings.start_noise * sample_normal(shape, self.device, rng)
        return torch.zeros(shape, device=self.device)
