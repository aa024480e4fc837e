"""Adapters that treat word matrices [n, length, embedding_dim] as single-channel images.

A stack of strided convolutions supports only certain image sizes. So it works at a padded size that is at
least the matrix size: the generator's output is cropped, and the critic's input is zero-padded.
"""

import math

from torch import Tensor, nn
from torch.nn import functional as F

MatrixSize = tuple[int, int]  # (length, embedding_dim)


class ImageGenerator(nn.Module):
    """Maps noise [n, noise_dim] to matrices [n, *size]. `layers` maps [n, noise_dim, 1, 1] to an image."""

    def __init__(self, layers: nn.Module, size: MatrixSize) -> None:
        super().__init__()
        self.layers = layers
        self.size = size

    def forward(self, noise: Tensor) -> Tensor:
        return self.layers(noise[:, :, None, None])[:, 0, : self.size[0], : self.size[1]]


class ImageCritic(nn.Module):
    """Maps matrices to scores [n]. `layers` maps images [n, 1, *padded_size] to one value each."""

    def __init__(self, layers: nn.Module, padded_size: MatrixSize) -> None:
        super().__init__()
        self.layers = layers
        self.padded_size = padded_size

    def forward(self, matrices: Tensor) -> Tensor:
        padding = (0, self.padded_size[1] - matrices.shape[2], 0, self.padded_size[0] - matrices.shape[1])
        # Word vectors are unbounded, so the tanh that usually ends an image generator is applied here.
        return self.layers(F.pad(matrices.tanh(), padding)[:, None]).view(len(matrices))


def compute_feature_map_sizes(size: MatrixSize, scale_factor: int) -> tuple[MatrixSize, MatrixSize]:
    """Return the smallest (initial, padded) sizes with padded = `scale_factor` * initial + 2 >= `size`."""
    rows, columns = (max(1, math.ceil((side - 2) / scale_factor)) for side in size)
    return (rows, columns), (scale_factor * rows + 2, scale_factor * columns + 2)
