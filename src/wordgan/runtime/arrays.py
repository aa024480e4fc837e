"""Conversion between state dicts and the NumPy arrays that a model directory stores."""

from collections.abc import Mapping

import torch
from torch import Tensor

from wordgan.storage.files import Arrays


def convert_to_arrays(tensors: Mapping[str, Tensor]) -> Arrays:
    """Return `tensors` as arrays. Those of CPU tensors share their memory."""
    return {name: tensor.numpy(force=True) for name, tensor in tensors.items()}


def convert_to_tensors(arrays: Arrays) -> dict[str, Tensor]:
    """Return CPU copies of `arrays`, in torch's own aligned memory, on which its rounding can depend."""
    return {name: torch.tensor(array) for name, array in arrays.items()}
