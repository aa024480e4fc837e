import pytest
import torch

from wordgan.decoding.token_sampler import MinPSampler

SAMPLE_COUNT = 20_000


def build_sampler(temperature=1.0, min_p=0.0, **kwargs):
    return MinPSampler(temperature, min_p, torch.Generator().manual_seed(0), **kwargs)


def build_logits(weights):
    return torch.tensor(weights, dtype=torch.float).log().expand(SAMPLE_COUNT, -1)


def assert_frequencies(token_ids, weights):
    frequencies = token_ids.bincount(minlength=len(weights)) / len(token_ids)
    assert frequencies.tolist() == pytest.approx([weight / sum(weights) for weight in weights], abs=0.01)


@pytest.mark.parametrize(
    ("temperature", "min_p", "expected_weights"),
    [(1, 0, [6, 3, 1]), (0.5, 0, [36, 9, 1]), (1, 0.2, [6, 3, 0]), (0, 0, [1, 0, 0]), (1e-60, 0, [1, 0, 0])],
)
def test_frequencies_follow_temperature_and_min_p(temperature, min_p, expected_weights):
    assert_frequencies(build_sampler(temperature, min_p).sample(build_logits([6, 3, 1])), expected_weights)


def test_frequency_exponent_keeps_a_rare_token_and_removes_a_more_probable_common_one():
    logits = build_logits([60, 9, 6])
    sampler = build_sampler(min_p=0.2, frequency_exponent=0.5)
    assert_frequencies(sampler.sample(logits, torch.tensor([100.0, 100, 1]).log()), [60, 0, 6])
    assert_frequencies(sampler.sample_untruncated(logits), [60, 9, 6])


def test_flattening_applies_only_to_the_tokens_that_pass_min_p():
    assert_frequencies(build_sampler(min_p=0.2, flattening=0.5).sample(build_logits([16, 4, 1])), [4, 2, 0])


def test_frequencies_are_exact_across_block_boundaries():
    weights_by_id = {0: 1, 63: 2, 64: 3, 70: 1, 149: 3}
    weights = [weights_by_id.get(token_id, 0) for token_id in range(150)]
    token_ids = build_sampler().sample(build_logits(weights))
    assert set(token_ids.tolist()) == set(weights_by_id)
    assert_frequencies(token_ids, weights)
