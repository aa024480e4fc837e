"""Shape buckets. oneDNN compiles a kernel for each shape, so fewer shapes mean more hits in its cache."""

import torch
from torch import Tensor
from torch.nn import functional as F


def compute_bucket_size(size: int) -> int:
    """Return `size` rounded up to a multiple of about `size` / 6, a power of two from 8 to 256."""
    multiple = min(max(1 << size.bit_length() >> 3, 8), 256)
    return size + -size % multiple


def pad_to_bucket_size(indices: Tensor) -> Tensor:
    """Return `indices` [n] padded with zeros to their bucket size, if CPU autocast is enabled.

    Products in float32 do not use oneDNN, and need no padding.
    """
    if not torch.is_autocast_enabled("cpu"):
        return indices
    return F.pad(indices, (0, compute_bucket_size(len(indices)) - len(indices)))
