"""A key-value cache for transformers models that appends and reorders in place.

transformers' own cache copies all keys and values to append a position, and again to drop a row.
"""

from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, PreTrainedConfig
from transformers.cache_utils import DynamicLayer

PREALLOCATED_POSITION_COUNT = 8


class _InPlaceLayer(DynamicLayer):
    """`keys` and `values` [rows, heads, positions, head_dim] are views of buffers with spare positions."""

    keys: Tensor
    values: Tensor
    _buffers: tuple[Tensor, ...] = ()

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> Any:
        """Append the new positions, and return all keys and values."""
        if not self.is_initialized:
            self.lazy_initialization(key_states, value_states)
            self._allocate(key_states, value_states, key_states.shape[2])
            return self.keys, self.values
        start = self.keys.shape[2]
        end = start + key_states.shape[2]
        if end > self._buffers[0].shape[2]:
            self._allocate(self.keys, self.values, end)
        self._set_views(len(key_states), end)
        self.keys[:, :, start:] = key_states
        self.values[:, :, start:] = value_states
        return self.keys, self.values

    def reorder_cache(self, beam_idx: Any) -> None:
        """Make row i a copy of row `beam_idx[i]`. A row that keeps its index costs nothing."""
        row_count = len(beam_idx)
        length = self.keys.shape[2]
        if row_count > len(self._buffers[0]):
            self._allocate(self.keys[beam_idx], self.values[beam_idx], length)
            return
        (moved_rows,) = torch.where(beam_idx != torch.arange(row_count, device=beam_idx.device))
        for buffer in self._buffers:
            buffer[moved_rows, :, :length] = buffer[beam_idx[moved_rows], :, :length]
        self._set_views(row_count, length)

    def _allocate(self, keys: Tensor, values: Tensor, min_length: int) -> None:
        row_count, head_count, length, _ = keys.shape
        shape = (row_count, head_count, min_length + PREALLOCATED_POSITION_COUNT)
        self._buffers = tuple(states.new_empty(*shape, states.shape[3]) for states in (keys, values))
        self._set_views(row_count, length)
        self.keys.copy_(keys)
        self.values.copy_(values)

    def _set_views(self, row_count: int, length: int) -> None:
        self.keys, self.values = (buffer[:row_count, :, :length] for buffer in self._buffers)


def create_cache(config: PreTrainedConfig) -> DynamicCache:
    """Return an empty cache. Sliding-window and recurrent layers keep transformers' implementation."""
    cache = DynamicCache(config=config)
    cache.layers = [_InPlaceLayer() if type(layer) is DynamicLayer else layer for layer in cache.layers]
    return cache


def assign_slots(parent_slots: Tensor) -> Tensor:
    """Return a permutation [n] that gives each of n rows a slot, its parent's wherever that is possible."""
    row_count = len(parent_slots)
    rows = torch.arange(row_count, device=parent_slots.device)
    in_range = parent_slots < row_count
    first_children = torch.full_like(rows, row_count)  # by slot
    first_children.scatter_reduce_(0, parent_slots[in_range], rows[in_range], "amin")
    has_child = first_children < row_count
    slots = torch.full_like(rows, -1)
    slots[first_children[has_child]] = rows[has_child]
    slots[slots < 0] = rows[~has_child]
    return slots


def estimate_position_bytes(config: PreTrainedConfig) -> int:
    """Return the size of the float32 keys and values of one position of one row."""
    config = config.get_text_config()
    head_count = config.num_attention_heads
    head_dim = getattr(config, "head_dim", None) or config.hidden_size // head_count
    key_size = head_dim * (getattr(config, "num_key_value_heads", None) or head_count)
    return 2 * config.num_hidden_layers * key_size * torch.float32.itemsize
