import pytest
import torch
from torch import nn

from wordgan.training.ema import ExponentialMovingAverage


@pytest.mark.parametrize(("iteration", "expected"), [(0, 3.0), (10, 2.0), (10_000, 1.2)])
def test_average_follows_online_weights_faster_at_first(iteration, expected):
    average = nn.BatchNorm1d(1)
    online = nn.BatchNorm1d(1)
    nn.init.constant_(online.weight, 3.0)
    ExponentialMovingAverage(average, online, 0.9, copy_buffers=False).update(iteration)
    assert average.weight.item() == pytest.approx(expected)


@pytest.mark.parametrize("copy_buffers", [True, False])
def test_buffers_are_copied_only_on_request(copy_buffers):
    average = nn.BatchNorm1d(1)
    online = nn.BatchNorm1d(1)
    online(torch.tensor([[1.0], [2.0]]))
    ExponentialMovingAverage(average, online, 0.9, copy_buffers=copy_buffers).update(100)
    assert torch.equal(average.running_mean, online.running_mean) == copy_buffers
