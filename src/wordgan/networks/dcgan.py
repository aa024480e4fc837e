"""The two DCGANs of Schultz (2019), sections 6.1 and 6.2, for word matrices of any size.

The thesis specifies only the number of layers. The full-size recipes use 64 `channels`.
All layer sizes here are part of the model format.
"""

from itertools import pairwise

from torch import nn

from wordgan.networks.image import ImageCritic, ImageGenerator, MatrixSize, compute_feature_map_sizes


def build_dcgan_1(size: MatrixSize, noise_dim: int, channels: int) -> tuple[nn.Module, nn.Module]:
    """Return a generator that upsamples both axes together (6, 12, 25, 50 at full size), and its critic."""
    initial_size, padded_size = compute_feature_map_sizes(size, scale_factor=8)
    layers = _stack_convolutions(
        nn.ConvTranspose2d(noise_dim, 4 * channels, initial_size, bias=False),
        nn.ConvTranspose2d(4 * channels, 2 * channels, 4, 2, 1, bias=False),
        nn.ConvTranspose2d(2 * channels, channels, 5, 2, 1, bias=False),
        nn.ConvTranspose2d(channels, 1, 4, 2, 1, bias=False),
    )
    return ImageGenerator(layers, size), _build_critic(padded_size, channels, downsampling_count=2)


def build_dcgan_2(size: MatrixSize, noise_dim: int, channels: int) -> tuple[nn.Module, nn.Module]:
    """Return a generator that produces one full row and then extends the length axis, and its critic.

    At full size, the lengths are 1, 5, 15, 25, 35, 45, 46, 47, 48, 49 and 50.
    """
    length, embedding_dim = size
    remaining_length = max(length - 6, 0)
    large_increment = remaining_length * 10 // 44
    length_increments = [remaining_length - 4 * large_increment, *[large_increment] * 4, *[1] * 5]
    channel_counts = [2 * channels] * 2 + [channels] * 2 + [max(channels // 2, 1)] * 6 + [1]
    layers = _stack_convolutions(
        nn.ConvTranspose2d(noise_dim, channel_counts[0], (1, embedding_dim), bias=False),
        *(
            nn.ConvTranspose2d(in_channels, out_channels, (increment + 1, 1), bias=False)
            for (in_channels, out_channels), increment in zip(
                pairwise(channel_counts), length_increments, strict=True
            )
        ),
    )
    padded_size = (max(length, 16), max(embedding_dim, 16))
    return ImageGenerator(layers, size), _build_critic(padded_size, channels, downsampling_count=4)


def _build_critic(padded_size: MatrixSize, channels: int, downsampling_count: int) -> nn.Module:
    """Return a critic that halves both axes `downsampling_count` times before its output layer."""
    channel_counts = [1, *(channels << level for level in range(downsampling_count))]
    final_size = (padded_size[0] >> downsampling_count, padded_size[1] >> downsampling_count)
    layers = _stack_convolutions(
        *(
            nn.Conv2d(in_channels, out_channels, 4, 2, 1, bias=False)
            for in_channels, out_channels in pairwise(channel_counts)
        ),
        nn.Conv2d(channel_counts[-1], 1, final_size, bias=False),
    )
    return ImageCritic(layers, padded_size)


def _stack_convolutions(*convolutions: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    """Return `convolutions` in sequence, with batch normalization and a leaky ReLU between them."""
    layers = nn.Sequential()
    for convolution in convolutions[:-1]:
        layers.extend([convolution, nn.BatchNorm2d(convolution.out_channels), nn.LeakyReLU(0.01)])
    return layers.append(convolutions[-1])
