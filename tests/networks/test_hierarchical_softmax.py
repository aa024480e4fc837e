import pytest
import torch
from torch import nn

from wordgan.networks.hierarchical_softmax import HierarchicalSoftmax
from wordgan.text.vocabulary import EOS_ID, UNKNOWN_ID

VOCABULARY_SIZE = 90
COUNTS = torch.arange(VOCABULARY_SIZE, 0, -1.0)
SMOOTHED_COUNTS = COUNTS + 0.5


@pytest.fixture(params=[10, 1024], ids=["two levels", "one level"])
def head(request):
    torch.manual_seed(0)
    head = HierarchicalSoftmax(VOCABULARY_SIZE, 4, shortlist_size=request.param).requires_grad_(False).eval()
    head.build_clusters(torch.randn(VOCABULARY_SIZE, 3), COUNTS)
    return head


@pytest.fixture
def embedding(head):
    return nn.Embedding(VOCABULARY_SIZE, 4).requires_grad_(False)


def compute_probabilities(head, query, embedding):
    """Return the probability of every token, through `compute_nll`."""
    return (
        -head.compute_nll(query.expand(VOCABULARY_SIZE, -1), embedding, torch.arange(VOCABULARY_SIZE))
    ).exp()


def test_probabilities_equal_unigram_frequencies_for_zero_query(head, embedding):
    probabilities = compute_probabilities(head, torch.zeros(4), embedding)
    assert torch.allclose(probabilities, SMOOTHED_COUNTS / SMOOTHED_COUNTS.sum(), atol=1e-6)


def test_get_token_count_returns_smoothed_count(head):
    counts = [head.get_token_count(token_id) for token_id in range(VOCABULARY_SIZE)]
    assert counts == pytest.approx(SMOOTHED_COUNTS.tolist(), rel=1e-5)


@pytest.mark.parametrize(("allow_eos", "masked_ids"), [(True, [UNKNOWN_ID]), (False, [UNKNOWN_ID, EOS_ID])])
def test_log_probabilities_match_nll_after_masking_special_tokens(head, embedding, allow_eos, masked_ids):
    for parameter in head.parameters():
        parameter.normal_()
    query = 2 * torch.randn(4)
    expected = compute_probabilities(head, query, embedding)
    assert expected.sum() == pytest.approx(1)
    expected[masked_ids] = 0
    probabilities = head.compute_log_probabilities(query[None], embedding, allow_eos).exp()
    assert torch.allclose(probabilities, expected / expected.sum())


def test_sampled_nll_approximates_exact_nll():
    torch.manual_seed(0)
    vocabulary_size = 60_000
    head = HierarchicalSoftmax(vocabulary_size, 4, shortlist_size=10)
    embedding = nn.Embedding(vocabulary_size, 4).requires_grad_(False)
    head.build_clusters(embedding.weight, torch.ones(vocabulary_size))
    queries = torch.randn(200, 4)
    target_ids = torch.randint(10, vocabulary_size, (200,))
    sampled_nll = head.compute_nll(queries, embedding, target_ids)
    exact_nll = head.eval().compute_nll(queries, embedding, target_ids)
    assert not torch.equal(sampled_nll, exact_nll)
    assert sampled_nll.mean().item() == pytest.approx(exact_nll.mean().item(), abs=0.02)
