"""Packing of token sequences into one prefix tree, so that no padding or shared prefix costs computation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from wordgan.runtime.transfers import copy_to_device

IGNORED_TARGET = -1


class Example(NamedTuple):
    """A token sequence. `target_ids[i]` is the token to predict after `input_ids[i]`, or `IGNORED_TARGET`."""

    input_ids: Sequence[int]
    target_ids: Sequence[int]


class PackedBatch(NamedTuple):
    """The nodes of a prefix tree, and the targets to predict at them."""

    input_ids: Tensor  # [nodes]
    position_ids: Tensor  # [nodes]
    ancestor_mask: Tensor  # [nodes, nodes]; a node is its own ancestor
    target_nodes: Tensor  # [targets]
    target_ids: Tensor  # [targets]
    target_examples: Tensor  # [targets], the index of each target's example


def pack_examples(examples: Sequence[Example], device: torch.device) -> PackedBatch:
    """Return the prefix tree of `examples`, on `device`."""
    capacity = sum(len(example.input_ids) for example in examples)
    ancestor_mask = np.eye(capacity, dtype=bool)
    children: dict[tuple[int, int], int] = {}
    nodes: list[tuple[int, int]] = []
    targets: list[tuple[int, int, int]] = []
    for example_index, example in enumerate(examples):
        parent = -1
        for position, (token_id, target_id) in enumerate(zip(*example, strict=True)):
            node = children.setdefault((parent, token_id), len(nodes))
            if node == len(nodes):
                nodes.append((token_id, position))
                if parent >= 0:
                    ancestor_mask[node] |= ancestor_mask[parent]
            if target_id != IGNORED_TARGET:
                targets.append((node, target_id, example_index))
            parent = node
    input_ids, position_ids = copy_to_device(torch.tensor(nodes), device).T
    mask = copy_to_device(ancestor_mask[: len(nodes), : len(nodes)], device)
    target_table = copy_to_device(torch.tensor(targets, dtype=torch.long), device).view(-1, 3)
    return PackedBatch(input_ids, position_ids, mask, *target_table.T)
