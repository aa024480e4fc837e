import pytest
import torch
from torch.nn import functional as F

from wordgan.networks.recurrent import RecurrentCritic, RecurrentGenerator, TokenRepresentation


def compute_final_hidden(cell, *segments):
    """Return the hidden state after the concatenated `segments`, each [length, dim]."""
    input_projections = cell.build_input_projection()(torch.cat(segments)[:, None])
    return cell.unroll(input_projections, cell.create_state(torch.zeros(1, cell.hidden_size)))[0][-1, 0]


def score_single_prefix(critic, prefix, last_vector):
    states = [compute_final_hidden(critic.forward_cell, prefix, last_vector)]
    if critic.kind == "bidirectional":
        states.append(compute_final_hidden(critic.backward_cell, last_vector, prefix.flip(0)))
    elif critic.kind == "mended":
        states.append(compute_final_hidden(critic.backward_cell, prefix.flip(0), last_vector))
    return critic.output(torch.cat(states))


@pytest.mark.parametrize("cell_kind", ["gru", "lstm"])
@pytest.mark.parametrize("critic_kind", ["forward", "bidirectional", "mended"])
def test_prefix_scorer_matches_scoring_each_prefix_separately(cell_kind, critic_kind):
    torch.manual_seed(0)
    critic = RecurrentCritic(cell_kind, 4, 6, critic_kind)
    sequences = 5 * torch.randn(5, 3, 4)
    position_mask = torch.rand(5, 3) < 0.7
    position_mask[2] = False
    last_vectors = 5 * torch.randn(2, int(position_mask.sum()), 4)
    expected = [
        score_single_prefix(critic, sequences[:position, row], vector[None])
        for batch in last_vectors
        for (position, row), vector in zip(position_mask.nonzero().tolist(), batch, strict=True)
    ]
    scores = critic.build_prefix_scorer(sequences, position_mask)(last_vectors.flatten(0, 1))
    assert torch.allclose(scores, torch.cat(expected), atol=1e-5)


@pytest.mark.parametrize("cell_kind", ["gru", "lstm"])
def test_free_running_matches_teacher_forcing_on_its_own_outputs(cell_kind):
    torch.manual_seed(0)
    generator = RecurrentGenerator(cell_kind, 7, 6)
    start_vectors = torch.randn(2, 7)
    noise = 10 * torch.randn(2, 6)
    vectors = generator.forward_free_running(start_vectors, noise, 3, torch.tanh)
    inputs = torch.cat([start_vectors[None], vectors[:-1]])
    outputs = generator.forward_teacher_forced(inputs, noise, torch.ones(3, 2, dtype=torch.bool))
    assert torch.allclose(outputs.tanh(), vectors.flatten(0, 1), atol=1e-5)


def test_largest_logit_is_nearest_word_by_cosine():
    torch.manual_seed(0)
    representation = TokenRepresentation(50, 4)
    representation.vectors.copy_(torch.randn(50, 4) * torch.rand(50, 1) * 9)
    outputs = torch.randn(30, 4)
    cosines = F.cosine_similarity(outputs[:, None], representation.vectors, dim=2)
    assert torch.equal(representation.compute_logits(outputs).argmax(dim=1), cosines.argmax(dim=1))
