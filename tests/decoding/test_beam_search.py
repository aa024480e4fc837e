import math
from itertools import product

import pytest
import torch

from wordgan.decoding.beam_search import search_beams
from wordgan.networks.masks import mask_special_tokens
from wordgan.text.vocabulary import EOS_ID

INITIAL_STATE = (torch.tensor([0]),)


class TableDecoder:
    """Looks up the logits by the previous token and by the state, which is the sum of all tokens modulo 3."""

    def __init__(self):
        self.logits = 2 * torch.randn(5, 3, 5, generator=torch.Generator().manual_seed(0))

    def step(self, state, token_ids):
        total = (state[0] + token_ids) % 3
        return (total,), self.logits[token_ids, total]

    def compute_log_probabilities(self, outputs, allow_eos):
        return mask_special_tokens(outputs.clone(), allow_eos).log_softmax(dim=1)

    def score_sequence(self, token_ids, allow_eos):
        state = INITIAL_STATE
        score = 0.0
        for previous_id, token_id in zip((EOS_ID, *token_ids), token_ids, strict=False):
            state, outputs = self.step(state, torch.tensor([previous_id]))
            score += self.compute_log_probabilities(outputs, allow_eos)[0, token_id].item()
        return score


@pytest.mark.parametrize("allow_eos", [True, False])
def test_search_matches_exhaustive_search_if_the_beam_holds_every_prefix(allow_eos):
    decoder = TableDecoder()
    candidates = list(product((2, 3, 4), repeat=3))
    if allow_eos:
        candidates += [(*ids, EOS_ID) for length in range(3) for ids in product((2, 3, 4), repeat=length)]
    expected = sorted(candidates, key=lambda ids: -decoder.score_sequence(ids, allow_eos))[:5]
    sequences, scores = search_beams(decoder, INITIAL_STATE, 27, 3, allow_eos)
    assert sequences[:5].tolist() == [[*ids, EOS_ID, EOS_ID][:3] for ids in expected]
    expected_scores = [decoder.score_sequence(ids, allow_eos) for ids in expected]
    assert scores[:5].tolist() == pytest.approx(expected_scores, abs=1e-5)


def test_wider_beam_finds_the_best_sequence_if_its_first_token_is_not_the_best():
    decoder = TableDecoder()
    decoder.logits[:] = 0
    decoder.logits[0, :, 2:] = torch.tensor([0.5, 0.4, 0.1]).log()
    decoder.logits[3, :, 4] = 30
    greedy_sequences, _ = search_beams(decoder, INITIAL_STATE, 1, 2, allow_eos=False)
    sequences, scores = search_beams(decoder, INITIAL_STATE, 2, 2, allow_eos=False)
    assert greedy_sequences[0, 0] == 2
    assert sequences[0].tolist() == [3, 4]
    assert scores[0].item() == pytest.approx(math.log(0.4))
