"""Getting a training step's inputs onto its device, without making the host wait for a GPU."""

import numpy as np
import torch
from torch import Tensor


def copy_to_device(values: np.ndarray | Tensor, device: torch.device) -> Tensor:
    """Return `values` on `device`. A plain copy to CUDA would first wait for all queued kernels."""
    tensor = torch.as_tensor(values)
    if device.type == "cuda" and tensor.is_cpu:
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def sample_normal(shape: tuple[int, ...], device: torch.device, rng: torch.Generator | None = None) -> Tensor:
    """Return standard normal samples on `device`, from its default generator or from `rng`.

    `rng` may be on the CPU, so that a seed gives the same samples on every device.
    """
    return copy_to_device(torch.randn(shape, generator=rng, device=rng.device if rng else device), device)


def select_rows_to_compute(mask: Tensor) -> Tensor:
    """Return the indices of the true entries of `mask` [n] on a CPU, and all n on any other device.

    Counting them would make the host wait for the device. The caller must mask its results.
    """
    return mask.nonzero()[:, 0] if mask.is_cpu else torch.arange(len(mask), device=mask.device)
