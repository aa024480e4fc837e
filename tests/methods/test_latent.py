import pytest
import torch

import wordgan
from wordgan.decoding.source_bias import EncodedSource
from wordgan.decoding.token_constraints import TokenConstraints
from wordgan.generation.config import GenerationConfig
from wordgan.generation.sampler import Condition
from wordgan.methods.decoder.latent_sampler import LatentSampler
from wordgan.methods.decoder.latent_stage import LatentGanStage
from wordgan.text.corpus import prepare

START_IDS = (2, 3, 4)
END_IDS = (5, 6, 7, 8, 9)


@pytest.fixture(autouse=True)
def disable_gradients():
    with torch.no_grad():
        yield


@pytest.fixture
def method(trained_model_directory):
    method = wordgan.load(trained_model_directory).method
    method.networks.eval()
    return method


@pytest.fixture
def sampler(method):
    networks = method.networks
    return LatentSampler(
        networks.latent, networks.embedding.compute_matrix(), torch.Generator().manual_seed(0)
    )


def encode_line(method, token_ids):
    token_ids = torch.tensor([token_ids])
    return method.networks.latent.encode_lines(token_ids, method.networks.embedding(token_ids))[0]


@pytest.mark.parametrize("weight", [0, 0.25, 1])
def test_interpolation_is_linear_and_ignores_the_prior(method, sampler, weight):
    mixture = [EncodedSource(START_IDS, 1 - weight), EncodedSource(END_IDS, weight)]
    latents = sampler.mix_with_sources(torch.randn(2, 4), [mixture], torch.tensor([0, 0]))
    expected = encode_line(method, START_IDS).lerp(encode_line(method, END_IDS), weight)
    torch.testing.assert_close(latents, expected.expand(2, -1), atol=1e-4, rtol=0)


def test_variation_mixes_each_lines_source_and_prior_at_unit_variance(method, sampler):
    prior = torch.randn(2, 4)
    mixtures = [[EncodedSource(START_IDS, 0.6)], [EncodedSource(END_IDS, 0.0)]]
    latents = sampler.mix_with_sources(prior, mixtures, torch.tensor([1, 0]))
    expected = torch.stack([prior[0], 0.6 * encode_line(method, START_IDS) + 0.8 * prior[1]])
    torch.testing.assert_close(latents, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("margin", [0, 1])
def test_length_clamp_changes_only_lengths_outside_the_limits(sampler, margin):
    standardize_length = sampler.networks.encoder.standardize_length
    latents = torch.randn(3, 4)
    latents[:, -1] = standardize_length(torch.tensor([1.0, 12, 40]))
    original = latents.clone()
    sampler.clamp_length(latents, TokenConstraints(min_length=5, max_length=20, length_margin=margin))
    jitter = sampler.settings.length_jitter
    assert 0 <= latents[0, -1] - standardize_length(5 + margin) <= jitter
    assert 0 <= standardize_length(20 + margin) - latents[2, -1] <= jitter
    assert torch.equal(latents[1], original[1])
    assert torch.equal(latents[:, :-1], original[:, :-1])


def test_required_token_moves_the_latents_towards_its_own(sampler):
    conditions = torch.zeros(500, 0)
    token_id = int(sampler.token_latents[:, :-1].norm(dim=1).argmax())
    direction = sampler.token_latents[token_id, :-1]
    unbiased, biased = (
        sampler.sample_with_tokens(conditions, [token_id], strength)[:, :-1] @ direction
        for strength in (0, 1)
    )
    assert biased.mean() > unbiased.mean() + 0.3 * unbiased.std()


def test_calibration_moves_the_mean_length_towards_that_of_the_corpus(method, grammar_lines):
    corpus = prepare(grammar_lines, method.recipe.text, seed=0)

    def compute_length_error():
        batch = method.build_sampler(GenerationConfig(seed=0)).sample_batch([Condition()] * 2000)
        return abs(batch.lengths[~batch.truncated].mean() - corpus.train.lengths.mean())

    method.networks.latent.offset[-1] = -1
    initial_error = compute_length_error()
    torch.manual_seed(0)
    LatentGanStage(method.networks, method.recipe, method.parts, method.schema, corpus).finish()
    assert compute_length_error() < initial_error / 2
    assert not method.networks.latent.offset[:-1].any()
