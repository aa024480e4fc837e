"""The papers' GANs as one would write them in plain PyTorch, for speed.py to time."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


class ResidualBlock(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return features + 0.3 * super().forward(features)


def build_wgan_1d(length: int, width: int, noise_dim: int, channels: int) -> tuple[nn.Module, nn.Module]:
    """Return the generator and critic of wgan-1d, over matrices [n, width, length]."""

    def build_blocks() -> list[nn.Module]:
        halves = [(nn.ReLU(), nn.Conv1d(channels, channels, 5, padding=2)) for _ in range(10)]
        return [ResidualBlock(*first, *second) for first, second in zip(halves[:5], halves[5:], strict=True)]

    stem = nn.Linear(noise_dim, channels * length), nn.Unflatten(1, (channels, length))
    head = nn.Flatten(), nn.Linear(channels * length, 1)
    generator = nn.Sequential(*stem, *build_blocks(), nn.Conv1d(channels, width, 1))
    return generator, nn.Sequential(nn.Tanh(), nn.Conv1d(width, channels, 1), *build_blocks(), *head)


class PrefixGru(nn.Module):
    """The generator or critic of char-gru: from prefixes [n, length, alphabet_size] to [n, output_size]."""

    def __init__(self, alphabet_size: int, hidden_size: int, output_size: int) -> None:
        super().__init__()
        self.input_projection = nn.Linear(alphabet_size, hidden_size, bias=False)
        self.gru = nn.GRU(hidden_size, hidden_size, batch_first=True)
        self.output = nn.Linear(hidden_size, output_size)

    def forward(self, prefixes: Tensor, state: Tensor | None = None) -> Tensor:
        return self.output(self.gru(self.input_projection(prefixes), state)[1][0])


def build_wgan_gp_updates(
    generator: nn.Module,
    critic: nn.Module,
    real: Tensor,
    sample_fake: Callable[[], Tensor],
    bfloat16: bool,
    applies_step: bool = True,
) -> list[Callable[[], None]]:
    """Return a critic update and a generator update. Without `applies_step`, they only compute gradients."""

    def compute_critic_loss() -> Tensor:
        with torch.no_grad():
            fake = sample_fake().float()
        interpolated = torch.lerp(real, fake, torch.rand(len(real), 1, 1)).requires_grad_()
        (gradients,) = torch.autograd.grad(critic(interpolated).sum(), interpolated, create_graph=True)
        penalty = (gradients.flatten(1).norm(dim=1) - 1).square().mean()
        return critic(fake).mean() - critic(real).mean() + 10 * penalty

    def build_update(network: nn.Module, compute_loss: Callable[[], Tensor]) -> Callable[[], None]:
        optimizer = torch.optim.Adam(network.parameters(), 1e-4, (0.5, 0.9))

        def run_update() -> None:
            optimizer.zero_grad()
            with torch.autocast("cpu", enabled=bfloat16):
                loss = compute_loss()
            loss.backward(inputs=list(network.parameters()))
            if applies_step:
                optimizer.step()

        return run_update

    return [
        build_update(critic, compute_critic_loss),
        build_update(generator, lambda: -critic(sample_fake()).mean()),
    ]
