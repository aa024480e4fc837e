"""What the samplers over a word or character vocabulary share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from wordgan.decoding.beam_search import search_beams
from wordgan.decoding.loop import DecodingSetup, decode_tokens
from wordgan.generation.config import GenerationConfig
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.generation.sampler import Condition, SampleBatch, SamplerLimits
from wordgan.recipes.schema.base import Recipe
from wordgan.runtime.precision import create_autocast_context
from wordgan.runtime.threads import limit_spin_waiting
from wordgan.text.sequences import TokenSequences
from wordgan.text.vocabulary import EOS_ID, Vocabulary

MAX_ONE_HOT_SIZE = 30_002  # the default vocabulary limit, and the two special tokens

_MAX_TOKENS_PER_BATCH = 1 << 17


def get_sequence_length(recipe: Recipe, schema: CorpusSchema) -> int:
    """Return the number of positions that are learned and decoded. A truncated line has no EOS to learn."""
    return schema.max_length if recipe.text.long_lines == "cut" else schema.max_length + 1


def detokenize_batch(token_ids: Tensor, vocabulary: Vocabulary) -> SampleBatch:
    """Return the texts of EOS-padded `token_ids` [n, width]. A row without an EOS counts as truncated."""
    rows = token_ids.cpu().numpy()
    lengths = TokenSequences.from_padded(rows).lengths
    texts = vocabulary.decode(rows)
    # A character model that is stopped at the limit may have just generated a space.
    for row in np.flatnonzero(lengths == rows.shape[1] - 1).tolist():
        texts[row] = texts[row].removesuffix(" ")
    return SampleBatch(texts, lengths, truncated=lengths == rows.shape[1])


class AutoregressiveSampler(ABC):
    """A `TextSampler` and `BeamSearcher` for a network that decodes one token at a time."""

    def __init__(
        self,
        config: GenerationConfig,
        recipe: Recipe,
        schema: CorpusSchema,
        device: torch.device,
        max_batch_size: int,
    ) -> None:
        self.config = config
        self.schema = schema
        self.device = device
        self.sequence_length = config.length or get_sequence_length(recipe, schema)
        self.limits = SamplerLimits(
            max_batch_size=min(max_batch_size, _MAX_TOKENS_PER_BATCH // (config.length or 1))
        )
        self._stops_without_eos = bool(config.length) or recipe.text.long_lines == "cut"

    @abstractmethod
    def prepare_decoding(self, conditions: Sequence[Condition]) -> DecodingSetup:
        """Return the decoder, and an initial state with a row for each of `conditions`."""

    def decode_batch(self, conditions: Sequence[Condition]) -> Tensor:
        """Return EOS-padded ids [n, sequence_length]."""
        return decode_tokens(self.prepare_decoding(conditions), self.sequence_length, self.config.length or 0)

    @torch.no_grad()
    def sample_ids(self, conditions: Sequence[Condition]) -> Tensor:
        """Return EOS-padded ids [n, width], in which every line that is complete has an EOS."""
        with limit_spin_waiting(), create_autocast_context(self.device):
            return self._append_eos(self.decode_batch(conditions))

    def sample_batch(self, conditions: Sequence[Condition]) -> SampleBatch:
        return detokenize_batch(self.sample_ids(conditions), self.schema.vocabulary)

    @torch.no_grad()
    def search_beams(self, condition: Condition, width: int) -> tuple[SampleBatch, list[float]]:
        decoder, state, _ = self.prepare_decoding([condition])
        token_ids, scores = search_beams(
            decoder, state, width, self.sequence_length, allow_eos=not self.config.length
        )
        return detokenize_batch(self._append_eos(token_ids), self.schema.vocabulary), scores.tolist()

    def _append_eos(self, token_ids: Tensor) -> Tensor:
        return F.pad(token_ids, (0, 1), value=EOS_ID) if self._stops_without_eos else token_ids
