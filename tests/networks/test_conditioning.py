import pytest
import torch

from wordgan.networks.conditioning import ConditionEncoder
from wordgan.text.vocabulary import EOS_ID


@pytest.mark.parametrize(
    ("label_count", "has_prompts", "expected_size"),
    [(0, False, 0), (3, False, 64), (0, True, 64), (3, True, 128)],
)
def test_output_size_depends_on_labels_and_prompts(label_count, has_prompts, expected_size):
    encoder = ConditionEncoder(label_count, has_prompts, 4, dropout=0, prompt_dropout=0)
    conditioning = encoder(torch.tensor([2]), torch.tensor([[5, EOS_ID]]), torch.nn.Embedding(9, 4))
    assert encoder.output_size == expected_size
    assert conditioning.shape == (1, expected_size)


@pytest.mark.parametrize(("training", "expected_fraction"), [(True, 0.3), (False, 0)])
def test_prompts_are_dropped_at_given_rate_only_in_training(training, expected_fraction):
    torch.manual_seed(0)
    encoder = ConditionEncoder(0, True, 4, dropout=0, prompt_dropout=0.3).train(training)
    prompt_ids = torch.tensor([[EOS_ID] * 3, *[[5, 6, EOS_ID]] * 2000])
    conditioning = encoder(torch.zeros(len(prompt_ids)), prompt_ids, torch.nn.Embedding(9, 4))
    dropped_mask = conditioning[1:].isclose(conditioning[0], atol=1e-5).all(dim=1)
    assert dropped_mask.float().mean().item() == pytest.approx(expected_fraction, abs=0.03)
