import numpy as np
import pytest
import torch

import wordgan
from wordgan.generation.config import GenerationConfig
from wordgan.generation.sampler import Condition, WeightedSource
from wordgan.methods.pretrained import long_lines, stage


def test_log_normal_has_the_given_mean_and_quantile():
    rng = np.random.default_rng(0)
    lengths = np.array([long_lines.sample_log_normal(300, 600, 0.995, rng) for _ in range(4000)])
    assert lengths.mean() == pytest.approx(300, rel=0.02)
    assert lengths.max() == 600
    assert np.mean(lengths == 600) == pytest.approx(0.005, abs=0.003)


@pytest.mark.parametrize(
    ("options", "prefix_length", "expected"),
    [
        ({}, 0, [1, 190, 440]),
        ({}, 100, [101, 190, 530]),
        ({"max_words": 100}, 0, [1, 80, 80]),
        ({"min_chars": 200, "max_chars": 400}, 0, [50, 80, 80]),
    ],
)
def test_target_lengths_follow_the_request(options, prefix_length, expected):
    lengths = torch.tensor([5, 200, 900])
    assert (
        long_lines.clamp_target_lengths(lengths, GenerationConfig(**options), prefix_length, 500).tolist()
        == expected
    )


def test_copy_penalty_grows_with_the_length_of_the_match():
    history = torch.tensor(
        [[1, 2, 3, 4, 5, 1, 2, 3, 4], [1, 2, 3, 4, 5, 6, 2, 3, 4], [1, 2, 3, 4, 5, 6, 7, 3, 4]]
    )
    expected = torch.zeros(3, 8)
    expected[:, 5] = torch.tensor([1, 0.5, 0])
    assert torch.equal(long_lines.compute_copy_penalties(history, 8), expected)


def test_long_lines_have_the_corpus_length_without_calibration(texts, train_arguments, monkeypatch):
    monkeypatch.setattr(stage, "calibrate_lengths", lambda *_: pytest.fail("The lengths were calibrated."))
    long_texts = [" ".join(texts[start : start + 10 + start % 2]) for start in range(0, 280, 3)]
    model = wordgan.train(long_texts, steps=40, **train_arguments)
    sampler = model.method.build_sampler(GenerationConfig(seed=0))
    variation = Condition(sources=(WeightedSource(texts[0], 1),))
    lengths = sampler.sample_batch([Condition()] * 32 + [variation] * 32).lengths
    assert lengths[:32].mean() == pytest.approx(model.method.generator.mean_length, rel=0.2)
    assert lengths[32:].mean() < lengths[:32].mean() / 2
