"""A frozen causal language model with an adapter and a reduced output layer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
lazy from transformers import PreTrainedModel

from wordgan.networks.lora import LoraAdapter
from wordgan.networks.packing import IGNORED_TARGET, Example, PackedBatch, pack_examples

_MASKED_SCORE = -1e30
_PACKING_TOLERANCE = 1e-3


class AdaptedLanguageModel:
    """Computes logits over `output_ids` [outputs], a subset of the base model's vocabulary.

    The full output layer is a fifth of a small model's cost, and most of its tokens never fit a corpus.
    """

    def __init__(
        self, base: PreTrainedModel, adapter: LoraAdapter, logit_bias: Tensor, output_ids: Tensor
    ) -> None:
        """`logit_bias` is [vocabulary_size]. The base model is moved to its device."""
        self.device = logit_bias.device
        self.base = base.to(self.device)
        self.output_ids = output_ids
        # The inverse of `output_ids`, with IGNORED_TARGET for the other tokens.
        self.output_indices = torch.full_like(logit_bias, IGNORED_TARGET, dtype=torch.long)
        self.output_indices[output_ids] = torch.arange(len(output_ids), device=self.device)
        self._adapter = adapter
        self._logit_bias = logit_bias
        self._output_layer = _select_outputs(base.get_output_embeddings(), output_ids)

    def compute_logits(self, input_ids: Tensor, **kwargs: Any) -> Tensor:
        """Return float32 logits [rows, positions, outputs]. `kwargs` go to the base model."""
        with self._adapter.attach(), self._replace_output_layer():
            logits = self.base(input_ids=input_ids, **kwargs).logits
        return logits.float() + self._logit_bias[self.output_ids]

    def compute_target_logits(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """Return the logits [targets, outputs] for the targets of `examples`, and their output indices."""
        batch = pack_examples(examples, self.device)
        logits = self._run_tree(batch) if self.supports_packing else self._run_rows(examples, batch)
        return logits, self.output_indices[batch.target_ids]

    @cached_property
    def supports_packing(self) -> bool:
        """Whether the base model obeys a custom attention mask. Those with recurrence or ALiBi do not."""
        examples = [Example(ids, ids) for ids in ([1, 2, 3], [1, 4, 5], [6, 7])]
        batch = pack_examples(examples, self.device)
        with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
            expected = self._run_rows(examples, batch)
            try:
                error = (self._run_tree(batch) - expected).norm()
            except ValueError, RuntimeError, TypeError:
                return False
        return bool(error <= _PACKING_TOLERANCE * expected.norm())

    def _run_tree(self, batch: PackedBatch) -> Tensor:
        logits = self.compute_logits(
            batch.input_ids[None],
            position_ids=batch.position_ids[None],
            attention_mask=torch.where(batch.ancestor_mask, 0.0, _MASKED_SCORE)[None, None],
            use_cache=False,
        )
        return logits[0].index_select(0, batch.target_nodes)

    def _run_rows(self, examples: Sequence[Example], batch: PackedBatch) -> Tensor:
        rows = [torch.tensor(example.input_ids, device=self.device) for example in examples]
        input_ids = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        # The padding is on the right, where no target attends to it.
        logits = self.compute_logits(input_ids, attention_mask=torch.ones_like(input_ids), use_cache=False)
        return logits[batch.target_examples, batch.position_ids[batch.target_nodes]]

    @contextmanager
    def _replace_output_layer(self) -> Iterator[None]:
        # Some architectures scale or cap their logits, so the layer runs inside the base model.
        full_layer = self.base.get_output_embeddings()
        self.base.set_output_embeddings(self._output_layer)
        try:
            yield
        finally:
            self.base.set_output_embeddings(full_layer)


def _select_outputs(layer: nn.Linear, output_ids: Tensor) -> nn.Linear:
    reduced_layer = nn.Linear(layer.in_features, len(output_ids), layer.bias is not None, device="meta")
    weights = {name: tensor[output_ids] for name, tensor in layer.state_dict().items()}
    reduced_layer.load_state_dict(weights, assign=True)
    return reduced_layer.requires_grad_(False)
