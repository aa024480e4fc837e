import math

import pytest
import torch

from wordgan.objectives.glove import compute_glove_loss


def test_glove_loss_downweights_only_counts_below_x_max():
    loss = compute_glove_loss(torch.tensor([2.0, 0.0]), torch.tensor([1.0, 1000.0]), x_max=16)["loss"]
    assert loss.item() == pytest.approx((2**2 / 8 + math.log(1000) ** 2) / 2)
