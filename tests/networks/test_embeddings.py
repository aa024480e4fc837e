import torch

from wordgan.networks.embeddings import WordEmbedding
from wordgan.text.vocabulary import UNKNOWN_ID


def test_lookup_matches_full_matrix():
    embedding = WordEmbedding(40_000, 3, 4).requires_grad_(False)
    embedding.features.normal_()
    embedding.residual.normal_()
    token_ids = torch.tensor([[5, 39_999], [5, 0]])
    assert torch.allclose(embedding(token_ids), embedding.compute_matrix()[token_ids], atol=1e-5)


def test_rare_words_share_residual_of_unknown_token():
    embedding = WordEmbedding(40_000, 3, 4).requires_grad_(False)
    embedding.residual.normal_()
    assert torch.equal(embedding(torch.tensor([5, 39_999])), embedding.residual[[5, UNKNOWN_ID]])
