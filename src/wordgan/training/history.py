"""The losses of the steps between two validations."""

import math
from typing import Any

import torch
from torch import Tensor

from wordgan.errors import WordganError
from wordgan.training.stage import Losses

CURVE_POINT_COUNT = 10
_ACCELERATOR_FLUSH_INTERVAL = 50


class LossHistory:
    """Collects each step's losses. Those on an accelerator are read in blocks, as each read synchronizes."""

    def __init__(self, step: int) -> None:
        """`step` is the number of steps that the run has taken so far."""
        self._step = step
        self._names: list[str] = []
        self._pending: list[Tensor] = []
        self._rows: list[list[float]] = []

    def append(self, losses: Losses) -> None:
        self._names = list(losses)
        row = torch.stack([loss.float().reshape(()) for loss in losses.values()])
        self._pending.append(row)
        # On the CPU a read is free, and a tensor that is kept would fragment the heap.
        if row.is_cpu or len(self._pending) >= _ACCELERATOR_FLUSH_INTERVAL:
            self.flush()

    def flush(self) -> None:
        """Read the pending losses, and raise `WordganError` if a step's loss or gradient was not finite."""
        for row in torch.stack(self._pending).tolist() if self._pending else ():
            for name, value in zip(self._names, row, strict=True):
                if name.endswith("/loss") and not math.isfinite(value):
                    raise WordganError(
                        f"Training diverged at step {self._step:,}: {name} or its gradient is not finite. "
                        "Any model saved earlier is intact. Train again with a lower learning rate."
                    )
            self._rows.append(row)
            self._step += 1
        self._pending.clear()

    def pop_summary(self) -> dict[str, Any]:
        """Clear the history and return each loss's mean, with "curves": its means over a few intervals.

        "curves" has a list for each loss, and under "step" the last step of each interval.
        """
        self.flush()
        if not self._rows:
            return {}
        values = torch.tensor(self._rows).T.contiguous()
        self._rows.clear()
        intervals = values.tensor_split(min(CURVE_POINT_COUNT, values.shape[1]), dim=1)
        steps = (
            self._step
            - values.shape[1]
            + torch.tensor([interval.shape[1] for interval in intervals]).cumsum(0)
        )
        interval_means = torch.stack([interval.mean(dim=1) for interval in intervals], dim=1).tolist()
        curves = {
            name: [float(f"{mean:.5g}") for mean in means]
            for name, means in zip(self._names, interval_means, strict=True)
        }
        return {
            **dict(zip(self._names, values.mean(dim=1).tolist(), strict=True)),
            "curves": {"step": steps.tolist(), **curves},
        }
