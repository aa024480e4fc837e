"""The critic's weights: two linear classifiers over the same features."""

import torch
from torch import Tensor, nn

REALISM = 0  # the output for real against generated lines
COHERENCE = 1  # the output for real against corrupted lines


class CriticNetwork(nn.Module):
    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(feature_count, 2))
        self.bias = nn.Parameter(torch.zeros(2))
        self.feature_mean = nn.Buffer(torch.zeros(feature_count))
        self.feature_scale = nn.Buffer(torch.ones(feature_count))
        # The calibration on held-out lines. A scale is 0 before it, and for an output that is uninformative.
        self.logit_scale = nn.Buffer(torch.zeros(2))
        self.logit_offset = nn.Buffer(torch.zeros(2))
        self.length_exponent = nn.Buffer(torch.zeros(1))

    def forward(self, features: Tensor) -> Tensor:
        """Return the uncalibrated log-odds [n, 2] that lines are real, from their `features`."""
        return (features - self.feature_mean) / self.feature_scale @ self.weight + self.bias
