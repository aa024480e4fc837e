"""An exponential moving average (EMA) of weights, which removes the noise of the last few batches."""

import torch
from torch import nn

_WARMUP_ITERATIONS = 10


class ExponentialMovingAverage:
    """Keeps the parameters of `average` at the EMA of those of `online`, a module of the same structure.

    With `copy_buffers`, `average` also gets the latest buffers, such as batch normalization's statistics.
    """

    def __init__(self, average: nn.Module, online: nn.Module, decay: float, *, copy_buffers: bool) -> None:
        self.average = average
        self.online = online
        self.decay = decay
        self.copy_buffers = copy_buffers
        self._average_parameters: list[torch.Tensor] = list(average.parameters())
        self._online_parameters: list[torch.Tensor] = list(online.parameters())

    @torch.no_grad()
    def update(self, iteration: int) -> None:
        """Move the average towards the online weights. Call after each optimizer step."""
        # Early on, the average spans a tenth of the iterations, so that it soon forgets the initial weights.
        weight = max(1 - self.decay, _WARMUP_ITERATIONS / (iteration + _WARMUP_ITERATIONS))
        torch._foreach_lerp_(self._average_parameters, self._online_parameters, weight)
        if self.copy_buffers:
            for target, source in zip(self.average.buffers(), self.online.buffers(), strict=True):
                target.copy_(source)
