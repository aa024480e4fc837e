"""Running a pretrained model over many lines: batches of similar length, and mean hidden states."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

_BATCH_TOKEN_COUNT = 512  # With about 50,000 logits per token, a language model's batch takes 100 MB.


def iterate_batches(sequences: Sequence[Sequence[int]]) -> Iterator[tuple[list[int], Tensor, Tensor]]:
    """Yield the indices, right-padded ids and attention mask of batches of the non-empty `sequences`."""
    remaining = [index for index, ids in enumerate(sequences) if ids]
    remaining.sort(key=lambda index: -len(sequences[index]))
    while remaining:
        batch_size = max(_BATCH_TOKEN_COUNT // len(sequences[remaining[0]]), 1)
        indices, remaining = remaining[:batch_size], remaining[batch_size:]
        tensors = [torch.tensor(sequences[index]) for index in indices]
        input_ids = nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=-1)
        yield indices, input_ids.clamp(min=0), (input_ids >= 0).long()


@torch.no_grad()
def pool_hidden_states(
    encoder: nn.Module, sequences: Sequence[Sequence[int]], layers: Sequence[int]
) -> Tensor:
    """Return the mean token vectors of `layers`, side by side, as [len(sequences), layers * hidden_size].

    `encoder` is a transformers model. The result is on its device, and is zero for an empty sequence.
    """
    device = next(encoder.parameters()).device
    hidden_size: int = encoder.config.hidden_size  # type: ignore[assignment, union-attr]
    vectors = torch.zeros(len(sequences), len(layers) * hidden_size, device=device)
    for indices, input_ids, mask in iterate_batches(sequences):
        mask = mask.to(device)
        output = encoder(input_ids=input_ids.to(device), attention_mask=mask, output_hidden_states=True)
        states = torch.cat([output.hidden_states[layer] for layer in layers], dim=2).float()
        vectors[indices] = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
    return vectors
