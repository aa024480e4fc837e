import pytest
import torch

from wordgan.networks.dropout import apply_dropout


@pytest.mark.parametrize("probability", [0.05, 0.4, 0.9])
def test_dropout_is_independent_per_element_and_preserves_mean(probability):
    torch.manual_seed(0)
    outputs = apply_dropout(torch.ones(50_001, 3), probability, training=True)
    dropped_mask = outputs == 0
    assert dropped_mask.float().mean(dim=0).tolist() == pytest.approx([probability] * 3, abs=0.01)
    assert dropped_mask[:, :2].all(dim=1).float().mean() == pytest.approx(probability**2, abs=0.01)
    assert outputs.mean() == pytest.approx(1, abs=0.03)


def test_dropout_is_identity_in_eval_mode():
    assert apply_dropout(torch.ones(100), 0.5, training=False).tolist() == [1] * 100
