import pytest
import torch
from torch.nn import functional as F

from wordgan.networks.word_matrices import OneHotCodec, VectorCodec, find_max_inner_product
from wordgan.text.vocabulary import EOS_ID, UNKNOWN_ID

VECTORS = torch.randn(40, 6, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("codec", [VectorCodec(VECTORS, 0.25, 40), OneHotCodec(40)])
def test_decode_inverts_encode(codec):
    token_ids = torch.tensor([[5, 39, 2, EOS_ID], [7, 7, 8, 9], [EOS_ID] * 4])
    decoded = codec.decode(codec.encode(token_ids))
    assert torch.equal(decoded[:, :-1], token_ids)
    assert (decoded[:, -1] == EOS_ID).all()


def test_decode_removes_rows_below_padding_threshold():
    unit_vectors = F.normalize(VECTORS, dim=1)
    outputs = torch.stack([9 * unit_vectors[3], 0.24 * unit_vectors[4], 0.26 * unit_vectors[5]])[None]
    assert VectorCodec(VECTORS, 0.25, 40).decode(outputs).tolist() == [[3, 5, EOS_ID, EOS_ID]]


def test_find_tokens_returns_only_candidates_and_no_special_tokens():
    outputs = VECTORS[None, [30, UNKNOWN_ID, EOS_ID]]
    assert VectorCodec(VECTORS, 0.25, candidate_count=40).find_tokens(outputs)[0, 0] == 30
    token_ids = VectorCodec(VECTORS, 0.25, candidate_count=20).find_tokens(outputs)
    assert ((token_ids > UNKNOWN_ID) & (token_ids < 20)).all()


@pytest.mark.parametrize("key_count", [1, 256, 300, 40_000])
@pytest.mark.parametrize("query_count", [0, 300])
def test_max_inner_product_matches_brute_force(key_count, query_count):
    # Integers give exact ties. With a negative bias, an unmasked padding key would have the highest score.
    rng = torch.Generator().manual_seed(0)
    queries = torch.randint(-9, 9, (query_count, 4), generator=rng).float()
    keys = torch.randint(-9, 9, (key_count, 4), generator=rng).float()
    bias = torch.randint(-900, -800, (key_count,), generator=rng).float()
    assert torch.equal(find_max_inner_product(queries, keys), (queries @ keys.T).argmax(dim=1))
    assert torch.equal(find_max_inner_product(queries, keys, bias), (queries @ keys.T + bias).argmax(dim=1))
