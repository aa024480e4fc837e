"""The 2-D residual WGAN of Schultz (2019), section 6.4, with the layer sizes of the thesis's code.

The full-size recipe uses 50 `channels`. All layer sizes here are part of the model format.
"""

from itertools import pairwise

from torch import Tensor, nn

from wordgan.networks.image import ImageCritic, ImageGenerator, MatrixSize, compute_feature_map_sizes


def build_wgan_2d(size: MatrixSize, noise_dim: int, channels: int) -> tuple[nn.Module, nn.Module]:
    """Return the generator and the critic for word matrices of `size`."""
    (rows, columns), padded_size = compute_feature_map_sizes(size, scale_factor=16)
    channel_counts = [factor * channels for factor in (1, 2, 4, 8, 8)]
    feature_count = channel_counts[-1] * rows * columns
    generator_layers = nn.Sequential(
        nn.Flatten(),
        _init_xavier(nn.Linear(noise_dim, feature_count)),
        nn.Unflatten(1, (channel_counts[-1], rows, columns)),
        *(
            _build_upsampling_block(in_channels, out_channels)
            for in_channels, out_channels in pairwise(reversed(channel_counts))
        ),
        nn.ConvTranspose2d(channels, channels, 3, bias=False),
        nn.BatchNorm2d(channels),
        nn.ReLU(),
        _init_kaiming(nn.Conv2d(channels, 1, 3, padding=1)),
    )
    critic_layers = nn.Sequential(
        _init_xavier(nn.Conv2d(1, channels, 3, padding=1)),
        nn.Conv2d(channels, channels, 3, bias=False),
        *(
            _build_downsampling_block(in_channels, out_channels, (scale * rows, scale * columns))
            for scale, (in_channels, out_channels) in zip(
                (16, 8, 4, 2), pairwise(channel_counts), strict=True
            )
        ),
        nn.Flatten(),
        _init_xavier(nn.Linear(feature_count, 1)),
    )
    return ImageGenerator(generator_layers, size), ImageCritic(critic_layers, padded_size)


class _ResidualBlock2d(nn.Module):
    def __init__(self, main: list[nn.Module], skip: list[nn.Module]) -> None:
        super().__init__()
        self.main = nn.Sequential(*main)
        self.skip = nn.Sequential(*skip)

    def forward(self, features: Tensor) -> Tensor:
        return self.main(features) + self.skip(features)


def _build_upsampling_block(in_channels: int, out_channels: int) -> nn.Module:
    main = [
        nn.BatchNorm2d(in_channels),
        nn.ReLU(),
        nn.Upsample(scale_factor=2),
        _init_kaiming(nn.Conv2d(in_channels, out_channels, 3, padding=1, bias=False)),
        nn.BatchNorm2d(out_channels),
        nn.ReLU(),
        _init_kaiming(nn.Conv2d(out_channels, out_channels, 3, padding=1)),
    ]
    # A 1x1 convolution commutes with nearest-neighbor upsampling, and costs a quarter as much before it.
    skip = [_init_xavier(nn.Conv2d(in_channels, out_channels, 1)), nn.Upsample(scale_factor=2)]
    return _ResidualBlock2d(main, skip)


def _build_downsampling_block(in_channels: int, out_channels: int, input_size: MatrixSize) -> nn.Module:
    main = [
        nn.LayerNorm([in_channels, *input_size]),
        nn.ReLU(),
        _init_kaiming(nn.Conv2d(in_channels, in_channels, 3, padding=1, bias=False)),
        nn.LayerNorm([in_channels, *input_size]),
        nn.ReLU(),
        _init_kaiming(nn.Conv2d(in_channels, out_channels, 3, padding=1)),
        nn.AvgPool2d(2),
    ]
    skip = [nn.AvgPool2d(2), _init_xavier(nn.Conv2d(in_channels, out_channels, 1))]
    return _ResidualBlock2d(main, skip)


def _init_kaiming(layer: nn.Conv2d) -> nn.Module:
    nn.init.kaiming_uniform_(layer.weight)
    return _zero_bias(layer)


def _init_xavier(layer: nn.Conv2d | nn.Linear) -> nn.Module:
    nn.init.xavier_uniform_(layer.weight)
    return _zero_bias(layer)


def _zero_bias(layer: nn.Conv2d | nn.Linear) -> nn.Module:
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)
    return layer
