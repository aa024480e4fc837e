"""The weights of the method `matrix`."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordgan.errors import WordganError
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.methods.method import Parts
from wordgan.methods.sampling import MAX_ONE_HOT_SIZE
from wordgan.methods.word_vectors import WordVectors
from wordgan.networks.custom import CustomCritic
from wordgan.networks.dcgan import build_dcgan_1, build_dcgan_2
from wordgan.networks.image import MatrixSize
from wordgan.networks.quantized import QuantizingGenerator, TokenCritic
from wordgan.networks.wgan_1d import build_wgan_1d
from wordgan.networks.wgan_2d import build_wgan_2d
from wordgan.networks.word_matrices import MatrixCodec, OneHotCodec, VectorCodec
from wordgan.recipes.schema.matrix import MatrixRecipe
from wordgan.runtime.transfers import sample_normal
from wordgan.text.corpus import Corpus

_THESIS_ARCHITECTURES: dict[str, Callable[[MatrixSize, int, int], tuple[nn.Module, nn.Module]]] = {
    "dcgan-1": build_dcgan_1,
    "dcgan-2": build_dcgan_2,
    "wgan-1d": build_wgan_1d,
    "wgan-2d": build_wgan_2d,
}
_GLOVE_STD = 0.7  # of a coordinate of the published vectors, approximately


class MatrixNetworks(nn.Module):
    """A generator and a critic of matrices [max_length, width], which have one row for each word.

    The thesis's architectures use word vectors or one-hot rows. The quantizing architecture uses `codebook`,
    in which each word vector is concatenated with a second one that is always fitted on the corpus. A
    pretrained vector says little about a word's syntactic role, and is the same for "The" and "the".
    """

    codebook: Tensor  # [corpus_vocabulary_size, width]

    def __init__(self, recipe: MatrixRecipe, schema: CorpusSchema, parts: Parts) -> None:
        super().__init__()
        self.settings = settings = recipe.matrix
        vocabulary_size = len(schema.vocabulary)
        label_count = len(schema.label_counts)
        if settings.words == "one-hot" and vocabulary_size > MAX_ONE_HOT_SIZE:
            raise WordganError(
                f"matrix.words=one-hot allows at most {MAX_ONE_HOT_SIZE:,} tokens, got {vocabulary_size:,}. "
                "Lower text.max_vocabulary, and set vectors.whole_file=false."
            )
        self.word_vectors = WordVectors(vocabulary_size, recipe.vectors.width)
        self.generator: nn.Module
        self.critic: nn.Module
        if settings.is_quantized:
            width = recipe.vectors.width + settings.own_width
            self.size = (schema.max_length, width)
            self.generator = QuantizingGenerator(
                self.size, schema.corpus_vocabulary_size, settings.channels, settings.rounds, label_count
            )
            self.critic = TokenCritic(self.size, settings.channels, settings.rounds, label_count)
            self.fitted_vectors = WordVectors(vocabulary_size, settings.own_width)
            self.register_buffer("codebook", torch.zeros(schema.corpus_vocabulary_size, width))
        else:
            self.size = (
                schema.max_length,
                vocabulary_size if settings.words == "one-hot" else recipe.vectors.width,
            )
            build_networks = _THESIS_ARCHITECTURES[settings.networks]
            if settings.networks == "wgan-1d":
                build_networks = partial(build_wgan_1d, scales_input=settings.scaled_path == "input")
            self.generator, self.critic = build_networks(self.size, settings.noise, settings.channels)
        if parts.generator:
            self.generator = parts.generator(*self.size)
        self.custom_critic = CustomCritic(parts.critic(*self.size) if parts.critic else None)

    @property
    def device(self) -> torch.device:
        return self.word_vectors.vectors.device

    def initialize_from_corpus(self, corpus: Corpus) -> None:
        """Fill the buffers that depend on the corpus and on its fitted word vectors."""
        if self.settings.is_quantized:
            halves = [
                vectors.compute_whitened(corpus.counts)
                for vectors in (self.word_vectors, self.fitted_vectors)
            ]
            self.codebook.copy_(F.rms_norm(torch.cat(halves, dim=1)[: len(self.codebook)], self.size[1:]))
            if isinstance(self.generator, QuantizingGenerator):
                counts = torch.from_numpy(corpus.counts[: len(self.codebook)])
                self.generator.initialize_from_corpus(
                    self.codebook, counts, torch.from_numpy(corpus.train.lengths)
                )
        elif not self.word_vectors.pretrained.any():
            # The padding threshold and the critic's tanh assume vectors of GloVe's scale.
            self.word_vectors.vectors.copy_(_GLOVE_STD * self.word_vectors.compute_whitened(corpus.counts))

    def build_codec(self, candidate_count: int) -> MatrixCodec:
        """Return the codec between ids and matrices. It decodes to the first `candidate_count` tokens."""
        if self.settings.words == "one-hot":
            return OneHotCodec(self.size[1])
        vectors = self.codebook if self.settings.is_quantized else self.word_vectors.vectors
        return VectorCodec(vectors, self.settings.padding_threshold, candidate_count)

    def sample_noise(self, batch_size: int, rng: torch.Generator | None = None) -> Tensor:
        """Return the generator's input [batch_size, noise_size]."""
        noise_size = getattr(self.generator, "noise_size", self.settings.noise)
        return sample_normal((batch_size, noise_size), self.device, rng)
