"""The generator of the method `pretrained` as a policy, for adversarial fine-tuning."""

from collections.abc import Sequence
from itertools import batched

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from wordgan.generation.sampler import Condition
from wordgan.methods.pretrained.prompted_model import PromptedModel
from wordgan.networks.language_model import AdaptedLanguageModel
from wordgan.networks.packing import IGNORED_TARGET, Example

_BATCH_TOKEN_COUNT = 400


class AdapterPolicy:
    def __init__(self, generator: PromptedModel) -> None:
        self._generator = generator

    def list_parameters(self) -> list[Tensor]:
        return list(self._generator.networks.adapter.parameters())

    def compute_log_probabilities(self, texts: Sequence[str], conditions: Sequence[Condition]) -> Tensor:
        """Return log p(text | condition) [len(texts)], without truncation of the distribution."""
        generator = self._generator
        examples = [
            generator.build_example(text, label, prompt)
            for text, (label, prompt, _) in zip(texts, conditions, strict=True)
        ]
        model = generator.build_language_model()
        batch_size = max(_BATCH_TOKEN_COUNT * len(examples) // sum(len(ids) for ids, _ in examples), 1)
        # The activations of all lines would take gigabytes, so the backward pass computes them again.
        return torch.cat(
            [
                checkpoint(_sum_log_probabilities, model, batch, use_reentrant=False)
                for batch in batched(examples, batch_size, strict=False)
            ]
        )


def _sum_log_probabilities(model: AdaptedLanguageModel, examples: Sequence[Example]) -> Tensor:
    nll = F.cross_entropy(
        *model.compute_target_logits(examples), ignore_index=IGNORED_TARGET, reduction="none"
    )
    counts = [sum(target != IGNORED_TARGET for target in example.target_ids) for example in examples]
    return -torch.stack([line_nll.sum() for line_nll in nll.split(counts)])
