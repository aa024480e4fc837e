"""Beam search, for any network that can take one step."""

import torch
from torch import Tensor
from torch.nn import functional as F

from wordgan.decoding.loop import DecoderState, StepDecoder, select_state_rows
from wordgan.text.vocabulary import EOS_ID


def search_beams[Outputs](
    decoder: StepDecoder[Outputs],
    state: DecoderState,
    width: int,
    sequence_length: int,
    allow_eos: bool = True,
) -> tuple[Tensor, Tensor]:
    """Return EOS-padded ids [m, sequence_length] and their log-probabilities [m], highest first.

    `state` has one row. After each step, the `width` most probable prefixes continue. A line that ends is
    kept if it is as probable as those, so m can exceed `width`. There is no length normalization.
    """
    device = state[0].device
    prefixes = torch.full((1, 1), EOS_ID, device=device)
    scores = torch.zeros(1, device=device)
    finished_sequences = []
    finished_scores = []
    for position in range(sequence_length):
        state, outputs = decoder.step(state, prefixes[:, -1])
        joint_scores = scores[:, None] + decoder.compute_log_probabilities(outputs, allow_eos)
        eos_scores = joint_scores[:, EOS_ID].clone()
        joint_scores[:, EOS_ID] = -torch.inf
        scores, flat_indices = joint_scores.flatten().topk(min(width, int(joint_scores.isfinite().sum())))
        is_finished = eos_scores >= scores[-1]
        finished_sequences.append(F.pad(prefixes[is_finished], (0, sequence_length - position), value=EOS_ID))
        finished_scores.append(eos_scores[is_finished])
        parent_rows, token_ids = torch.unravel_index(flat_indices, joint_scores.shape)
        prefixes = torch.cat([prefixes[parent_rows], token_ids[:, None]], dim=1)
        state = select_state_rows(state, parent_rows)
    sequences = torch.cat([*finished_sequences, prefixes])
    scores, order = torch.cat([*finished_scores, scores]).sort(descending=True, stable=True)
    return sequences[order, 1:], scores
