import pytest
import torch
from torch.nn import functional as F

from wordgan.networks.quantized import QuantizingGenerator, TokenCritic
from wordgan.text.vocabulary import EOS_ID, UNKNOWN_ID

MATRIX_SIZE = (9, 32)


@pytest.fixture
def generator():
    torch.manual_seed(0)
    generator = QuantizingGenerator(MATRIX_SIZE, vocabulary_size=12, channels=8, pass_count=3)
    generator.initialize_from_corpus(
        vectors=F.rms_norm(torch.randn(12, 32), [32]),
        counts=torch.tensor([100, 100, 400, *[50] * 9]),
        lengths=torch.tensor([2, 9, 9, 9]),
    )
    return generator


def generate_token_ids(generator):
    """Return the ids of sampled tokens, asserting that every row is exactly a codebook entry."""
    matrices = generator(torch.randn(300, generator.noise_size))
    vectors = matrices[matrices.any(dim=2)]
    distances, token_ids = (vectors[:, None] - generator.codebook).norm(dim=2).min(dim=1)
    assert distances.max() == 0
    return token_ids


@pytest.mark.parametrize("noise_scale", [1, 0.1])
def test_lengths_follow_corpus_distribution_at_any_noise_scale(generator, noise_scale):
    lengths = generator(noise_scale * torch.randn(2000, generator.noise_size)).any(dim=2).sum(dim=1)
    assert set(lengths.tolist()) == {2, 9}
    assert (lengths == 2).float().mean() == pytest.approx(0.25, abs=0.03)


def test_untrained_generator_prefers_most_frequent_token(generator):
    assert generate_token_ids(generator).mode().values == 2


def test_generator_emits_unknown_token_only_in_training(generator):
    token_ids = generate_token_ids(generator)
    assert UNKNOWN_ID in token_ids
    assert EOS_ID not in token_ids
    assert generate_token_ids(generator.eval()).min() > UNKNOWN_ID


def test_token_affects_only_its_own_score_and_later_passes():
    torch.manual_seed(0)
    critic = TokenCritic(MATRIX_SIZE, channels=8, pass_count=3)
    matrices = torch.randn(2, *MATRIX_SIZE)
    modified = matrices.clone()
    modified[0, 4] = torch.randn(32)
    changed_mask = (critic(modified) - critic(matrices)).abs() > 1e-6
    assert changed_mask.nonzero().tolist() == [[0, 2], [0, 4], [0, 5], [0, 8]]
