"""BERT's pseudo-perplexity: exp(-mean of log P(token | the line with that token masked))."""

from collections.abc import Sequence

import numpy as np
lazy import torch

from wordgan.errors import WordganError
from wordgan.metrics.judges import Judge
from wordgan.metrics.tokens import ScoringUnit, Tokens
lazy from wordgan.networks.pooling import iterate_batches

DEFAULT_BERT = "google-bert/bert-base-uncased"


class Bert(Judge):
    """A BERT with its masked-token head. `name` is a repository on the Hugging Face Hub or a directory."""

    score_name = "bert-perplexity"
    max_line_count = 100

    def __init__(self, name: str = DEFAULT_BERT) -> None:
        super().__init__(name, "masked")
        if self.model.config.model_type != "bert":
            raise WordganError(f"The model {name} is not a BERT. Name a model such as {DEFAULT_BERT}.")

    def compute_nll(self, lines: Sequence[Tokens], unit: ScoringUnit) -> tuple[np.ndarray, np.ndarray]:
        """Return each line's summed loss [n] with one token masked at a time, and its token count [n]."""
        sequences = self.encode_lines(lines, unit, add_special_tokens=True)
        # One input for each token between [CLS] and [SEP].
        targets = [
            (index, position) for index, ids in enumerate(sequences) for position in range(1, len(ids) - 1)
        ]
        line_indices, positions = np.array(targets, np.int64).reshape(-1, 2).T
        token_nll = np.zeros(len(targets))
        for indices, input_ids, mask in iterate_batches([sequences[index] for index in line_indices]):
            masked = torch.arange(len(indices)), torch.from_numpy(positions[indices])
            target_ids = input_ids[masked]
            input_ids[masked] = self.tokenizer.mask_token_id
            states = self.model.bert(input_ids=input_ids, attention_mask=mask).last_hidden_state
            # The head scores the whole vocabulary, so it runs only at the masked positions.
            logits = self.model.cls(states[masked])
            token_nll[indices] = torch.nn.functional.cross_entropy(
                logits, target_ids, reduction="none"
            ).numpy()
        return np.bincount(line_indices, token_nll, len(lines)), np.bincount(
            line_indices, minlength=len(lines)
        )
