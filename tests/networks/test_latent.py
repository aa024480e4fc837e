import pytest
import torch

from wordgan.networks.latent import LatentEncoder, LatentGaussian, LatentGenerator


def encode_lines(encoder, embeddings, token_ids):
    return encoder.pool_token_latents(encoder(token_ids, embeddings[token_ids]))


def test_latent_is_independent_of_padding_and_batch_in_eval_mode():
    torch.manual_seed(0)
    encoder = LatentEncoder(4, 3).eval()
    embeddings = torch.randn(9, 4)
    single = encode_lines(encoder, embeddings, torch.tensor([[3, 4, 0]]))
    batched = encode_lines(encoder, embeddings, torch.tensor([[3, 4, 0, 0, 0], [5, 6, 7, 8, 0]]))
    assert torch.allclose(single[0], batched[0], atol=1e-6)


def test_content_dimensions_have_unit_variance_for_large_embeddings():
    torch.manual_seed(0)
    encoder = LatentEncoder(4, 3)
    encoder.fit_length_moments(torch.full([2000], 10.0))
    latents = encode_lines(encoder, 50 * torch.randn(99, 4), torch.randint(1, 99, (2000, 10)))
    assert latents.var(dim=0).tolist() == pytest.approx([1, 1, 0], abs=0.1)


def test_standardized_latents_are_white_and_uncorrelated_with_conditioning():
    torch.manual_seed(0)
    conditioning = torch.randn(5000, 2)
    latents = 4 + conditioning @ torch.randn(2, 3) + torch.randn(5000, 3) @ torch.randn(3, 3)
    gaussian = LatentGaussian(3, 2)
    gaussian.fit(latents, conditioning)
    standardized = gaussian.standardize(latents, conditioning)
    assert torch.allclose(torch.cat([standardized, conditioning], dim=1).T.cov(), torch.eye(5), atol=0.1)
    assert torch.allclose(gaussian.unstandardize(standardized, conditioning), latents, atol=1e-3)


def test_untrained_generator_returns_first_half_of_noise():
    noise = torch.randn(5, 6)
    assert torch.equal(LatentGenerator(3, 2, 8, 2)(noise, torch.randn(5, 2)), noise[:, :3])
