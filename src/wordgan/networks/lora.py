"""Low-rank adaptation (LoRA; Hu et al. 2021) of a frozen transformer."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional as F
lazy from transformers.pytorch_utils import Conv1D


class LowRankUpdate(nn.Module):
    """The term `up @ down @ x` that is added to the output of one linear layer. It starts at zero."""

    def __init__(self, input_size: int, output_size: int, rank: int) -> None:
        super().__init__()
        bound = 1 / math.sqrt(input_size)
        self.down = nn.Parameter(torch.empty(rank, input_size).uniform_(-bound, bound))
        self.up = nn.Parameter(torch.zeros(output_size, rank))

    def add_to_output(self, layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        """Return `output` plus the update. This is a forward hook of `layer`."""
        projected = F.linear(inputs[0].flatten(0, -2), self.down)
        return torch.addmm(output.flatten(0, -2), projected, self.up.T).view_as(output)


class LoraAdapter(nn.Module):
    """The updates of the linear layers in a transformer's upper blocks.

    The transformer is not a submodule, so the state dict, and hence a checkpoint, holds the updates alone.
    """

    def __init__(self, transformer: nn.Module, rank: int, block_fraction: float) -> None:
        """Adapt the top `block_fraction` of the blocks. No gradient passes through the others."""
        super().__init__()
        block_lists = (module for module in transformer.modules() if isinstance(module, nn.ModuleList))
        blocks = max(block_lists, key=lambda modules: sum(map(Tensor.numel, modules.parameters())))
        upper_blocks = blocks[-math.ceil(block_fraction * len(blocks)) :]
        self.layers = [layer for layer in upper_blocks.modules() if isinstance(layer, (nn.Linear, Conv1D))]
        self.updates = nn.ModuleList(LowRankUpdate(*_get_sizes(layer), rank) for layer in self.layers)

    @contextmanager
    def attach(self) -> Iterator[None]:
        """Apply the updates to the transformer within the block."""
        with ExitStack() as hooks:
            for layer, update in zip(self.layers, self.updates, strict=True):
                assert isinstance(update, LowRankUpdate)
                hooks.enter_context(layer.register_forward_hook(update.add_to_output))
            yield


def _get_sizes(layer: nn.Linear | Conv1D) -> tuple[int, int]:
    """Return the input and output size of `layer`. GPT-2's `Conv1D` is a transposed linear layer."""
    return (layer.in_features, layer.out_features) if isinstance(layer, nn.Linear) else (layer.nx, layer.nf)
