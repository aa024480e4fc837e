import pytest
import torch

from wordgan.decoding.constrained import _resample


@pytest.mark.parametrize("seed", range(3))
def test_resampling_gives_each_choice_its_expected_count_within_its_group(seed):
    weights = torch.tensor([[0.0, 2], [5, 0], [1, 0], [0, 1], [0, 5], [0, 0]])
    group_ids = torch.tensor([0, 1, 0, 0, 1, 0])
    selected = _resample(weights.log(), group_ids, torch.Generator().manual_seed(seed))
    assert sorted(selected[group_ids == 0].tolist()) == [1, 1, 4, 7]
    assert sorted(selected[group_ids == 1].tolist()) == [2, 9]
