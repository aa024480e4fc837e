import pytest
import torch

from wordgan.networks.decoder import Decoder
from wordgan.networks.decoder_step import DecoderStep
from wordgan.text.vocabulary import EOS_ID


@pytest.mark.parametrize("conditioning_dim", [0, 3])
@pytest.mark.parametrize("feedforward_size", [0, 5])
def test_stepwise_nll_matches_teacher_forced_nll(conditioning_dim, feedforward_size):
    torch.manual_seed(0)
    decoder = Decoder(90, 4, 6, conditioning_dim, 10, dropout=0.5, feedforward_size=feedforward_size).eval()
    decoder.head.build_clusters(torch.randn(90, 4), torch.ones(90))
    embedding = torch.nn.Embedding(90, 4)
    conditioning = torch.randn(1, 5, conditioning_dim)
    hidden = torch.randn(1, 6)
    token_ids = torch.tensor([[3, 70, 2, EOS_ID, EOS_ID]])
    expected = decoder(token_ids, embedding, conditioning, hidden)[0]
    assert expected[4] == 0

    decoder_step = DecoderStep(decoder, embedding.weight, allow_int8=False)
    token_nll = []
    previous_id = torch.tensor([EOS_ID])
    for position, target_id in enumerate(token_ids[0, :4].split(1)):
        gates, queries = decoder_step(hidden, previous_id, conditioning[:, position])
        hidden = gates.hidden
        token_nll.append(decoder.head.compute_nll(queries, embedding, target_id))
        previous_id = target_id
    assert torch.allclose(torch.cat(token_nll), expected[:4], atol=1e-4)


def test_computing_all_rows_gives_the_same_nll_and_gradient(monkeypatch):
    torch.manual_seed(0)
    decoder = Decoder(90, 4, 6, 3, 10, dropout=0.0, feedforward_size=5).eval()
    decoder.head.build_clusters(torch.randn(90, 4), torch.ones(90))
    embedding = torch.nn.Embedding(90, 4)
    inputs = torch.tensor([[3, 70, EOS_ID, EOS_ID], [50, 4, 89, EOS_ID]]), embedding, torch.randn(2, 4, 3)

    def compute_outputs():
        nll = decoder(*inputs)
        return nll, *torch.autograd.grad(nll.sum(), embedding.weight)

    expected = compute_outputs()
    for module in ("decoder", "hierarchical_softmax"):
        monkeypatch.setattr(
            f"wordgan.networks.{module}.select_rows_to_compute", lambda mask: torch.arange(len(mask))
        )
    torch.testing.assert_close(compute_outputs(), expected)


@torch.no_grad()
def test_int8_step_approximates_float32_step():
    torch.manual_seed(0)
    decoder = Decoder(90, 128, 128, 3, 10, dropout=0.0, feedforward_size=128).eval()
    embeddings = torch.randn(90, 128)
    inputs = torch.rand(50, 128) * 2 - 1, torch.randint(90, (50,)), torch.randn(50, 3)
    steps = [DecoderStep(decoder, embeddings, allow_int8) for allow_int8 in (False, True)]
    expected, actual = (step.compute_cluster_logits(step(*inputs)[1]) for step in steps)
    assert actual.shape == (50, 13)
    assert (actual - expected).std() < 0.04 * expected.std()
