import pytest
import torch

from wordgan.objectives.policy_gradient import (
    compute_discriminator_loss,
    compute_policy_loss,
    compute_returns,
)

VALID_MASK = torch.tensor([[True, True], [True, True], [True, False]])


@pytest.mark.parametrize(
    ("discount", "expected"), [(1.0, [[12, 10, 6], [50, 30, 0]]), (0.5, [[5.5, 7, 6], [35, 30, 0]])]
)
def test_returns_are_discounted_token_rewards_times_sentence_reward(discount, expected):
    token_rewards = torch.tensor([[1.0, 4], [2, 6], [3, 0]])  # The sentence rewards are 2 and 5.
    assert compute_returns(token_rewards, VALID_MASK, discount).T.tolist() == expected


def test_policy_loss_reinforces_token_with_higher_return_at_each_position():
    token_nll = torch.ones(3, 2, requires_grad=True)
    compute_policy_loss(token_nll, torch.tensor([[9.0, 1], [2, 7], [5, 0]]), VALID_MASK).backward()
    assert token_nll.grad.sign().tolist() == [[1, -1], [-1, 1], [0, 0]]


def test_discriminator_loss_clamps_real_rewards():
    losses = compute_discriminator_loss(torch.tensor([2.0, 50]), torch.tensor([1.0, 3]), max_reward=10)
    assert losses["loss"].item() == pytest.approx(2 - 6)
