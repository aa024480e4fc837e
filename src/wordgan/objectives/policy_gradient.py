"""The objective of DP-GAN (Xu et al., 2018), whose discriminator D is a language model.

A token's reward is its negative log-likelihood, -log D(token | prefix), clamped to a maximum. D learns to
give generated text a high likelihood and real text a low one, so the generator is rewarded for novelty.
Tensors are [length, n] unless stated otherwise, and are zero where `valid_mask` is false.
"""

import torch
from torch import Tensor


def compute_sentence_rewards(token_rewards: Tensor, valid_mask: Tensor) -> Tensor:
    """Return the mean token reward of each line, [n]."""
    return token_rewards.sum(dim=0) / valid_mask.sum(dim=0)


def compute_returns(token_rewards: Tensor, valid_mask: Tensor, discount: float) -> Tensor:
    """Return R_k = sentence_reward * sum over i >= k of discount^(i - k) * token_reward_i."""
    positions = torch.arange(len(valid_mask), device=valid_mask.device)
    weights = (discount ** (positions - positions[:, None]).clamp(min=0)).triu()
    discounted_sums = (weights[..., None] * token_rewards).sum(dim=1)
    return discounted_sums * compute_sentence_rewards(token_rewards, valid_mask)


def compute_discriminator_loss(real_nll: Tensor, fake_nll: Tensor, max_reward: float) -> dict[str, Tensor]:
    """Return E reward(fake) - E reward(real) as "loss", with both terms, from token NLLs [token_count].

    Real rewards are clamped to `max_reward`; otherwise the loss would have no lower bound.
    """
    real_reward = real_nll.clamp(max=max_reward).mean()
    fake_reward = fake_nll.mean()
    return {"loss": fake_reward - real_reward, "real": real_reward, "fake": fake_reward}


def compute_policy_loss(token_nll: Tensor, returns: Tensor, valid_mask: Tensor) -> Tensor:
    """Return the REINFORCE loss, E advantage * -log G(token), given the generator's `token_nll`.

    The baseline is the mean return at each position, and advantages are normalized to a mean square of 1.
    """
    baselines = returns.sum(dim=1, keepdim=True) / valid_mask.sum(dim=1, keepdim=True).clamp(min=1)
    advantages = (returns - baselines)[valid_mask]
    return (advantages * token_nll[valid_mask]).mean() / (advantages.square().mean().sqrt() + 1e-6)
