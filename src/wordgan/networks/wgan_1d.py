"""The 1-D residual WGAN of Schultz (2019), section 6.3, after Gulrajani et al. (2017).

The embedding dimensions are the input channels. The full-size recipe uses 512 `channels`.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from wordgan.networks.image import MatrixSize

# Part of the model format.
_BLOCK_COUNT = 5
_KERNEL_SIZE = 5
_RESIDUAL_SCALE = 0.3


def build_wgan_1d(
    size: MatrixSize, noise_dim: int, channels: int, scales_input: bool = False
) -> tuple[nn.Module, nn.Module]:
    """Return the generator and the critic for word matrices of `size`.

    A block computes x + 0.3 branch(x), or with `scales_input` the thesis's 0.3 x + branch(x).
    """
    generator = _Generator(size, noise_dim, channels, scales_input)
    critic = _Critic(size, channels, scales_input)
    for layer in (*generator.modules(), *critic.modules()):
        if isinstance(layer, nn.Conv1d | nn.Linear):
            nn.init.xavier_uniform_(layer.weight, gain=math.sqrt(2) if isinstance(layer, nn.Conv1d) else 1)
            nn.init.zeros_(layer.get_parameter("bias"))
    return generator, critic


class _Generator(nn.Module):
    """Maps noise [n, noise_dim] to word matrices [n, length, embedding_dim]."""

    def __init__(self, size: MatrixSize, noise_dim: int, channels: int, scales_input: bool) -> None:
        super().__init__()
        length, embedding_dim = size
        self.layers = nn.Sequential(
            nn.Linear(noise_dim, channels * length),
            nn.Unflatten(1, (channels, length)),
            *(_ResidualBlock1d(channels, scales_input) for _ in range(_BLOCK_COUNT)),
            nn.Conv1d(channels, embedding_dim, 1),
        )

    def forward(self, noise: Tensor) -> Tensor:
        return self.layers(noise).transpose(1, 2)


class _Critic(nn.Module):
    """Maps word matrices [n, length, embedding_dim] to scores [n]."""

    def __init__(self, size: MatrixSize, channels: int, scales_input: bool) -> None:
        super().__init__()
        length, embedding_dim = size
        self.layers = nn.Sequential(
            nn.Tanh(),
            nn.Conv1d(embedding_dim, channels, 1),
            *(_ResidualBlock1d(channels, scales_input) for _ in range(_BLOCK_COUNT)),
            nn.Flatten(),
            nn.Linear(channels * length, 1),
        )

    def forward(self, matrices: Tensor) -> Tensor:
        return self.layers(matrices.transpose(1, 2))[:, 0]


class _ResidualBlock1d(nn.Module):
    def __init__(self, channels: int, scales_input: bool) -> None:
        super().__init__()
        self.scales_input = scales_input
        self.branch = nn.Sequential(
            _Relu(),
            nn.Conv1d(channels, channels, _KERNEL_SIZE, padding=_KERNEL_SIZE // 2),
            _Relu(),
            nn.Conv1d(channels, channels, _KERNEL_SIZE, padding=_KERNEL_SIZE // 2),
        )

    def forward(self, features: Tensor) -> Tensor:
        if self.scales_input:
            return self.branch(features).add(features, alpha=_RESIDUAL_SCALE)
        return features.add(self.branch(features), alpha=_RESIDUAL_SCALE)


class _Relu(nn.Module):
    """A ReLU that makes the gradient penalty cheaper.

    `nn.ReLU` materializes its second derivative as a tensor of zeros, which the penalty then backpropagates
    through every convolution of the forward pass. This one returns `None` instead, which saves a sixth of a
    critic step (64 channels, a batch of 32, one CPU thread).
    """

    def forward(self, features: Tensor) -> Tensor:
        return _ReluFunction.apply(features)


class _ReluFunction(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor) -> Tensor:
        output = features.relu()
        context.set_materialize_grads(False)
        context.save_for_backward(output)
        return output

    @staticmethod
    def backward(context: Any, gradient: Tensor | None) -> Tensor | None:
        if gradient is None:
            return None
        return torch.ops.aten.threshold_backward(gradient, context.saved_tensors[0].detach(), 0)
