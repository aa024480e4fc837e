import numpy as np

from wordgan.vectors.geometry import sort_by_similarity, whiten_vectors


def test_whitened_vectors_have_identity_covariance_and_equal_norms():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(4000, 6)) * [9, 1, 1, 1, 1, 0.5] + 20
    whitened = whiten_vectors(vectors, np.ones(len(vectors)))
    assert np.allclose(np.linalg.norm(whitened, axis=1), 6**0.5, atol=1e-4)
    assert np.allclose(whitened.T @ whitened / len(whitened), np.eye(6), atol=0.08)


def test_whitened_vectors_stay_distinct_when_fewer_than_dimensions():
    whitened = whiten_vectors(np.random.default_rng(0).normal(size=(3, 48)), np.ones(3))
    assert (whitened @ whitened.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_sort_by_similarity_recovers_separated_clusters():
    rng = np.random.default_rng(0)
    cluster_ids = rng.permutation(np.repeat(np.arange(4), 5))
    vectors = np.array([[0, 0], [0, 3], [9, 0], [9, 3]])[cluster_ids] + rng.normal(0, 0.1, (20, 2))
    sorted_ids = cluster_ids[sort_by_similarity(vectors, 5)].reshape(4, 5)
    assert sorted(sorted_ids.tolist()) == [[cluster_id] * 5 for cluster_id in range(4)]
