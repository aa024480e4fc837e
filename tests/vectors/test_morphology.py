import numpy as np

from wordgan.vectors.morphology import compute_word_features, get_feature_dim


def test_affix_features_use_other_words_with_same_suffix_or_prefix():
    words = ["jumping", "Walked", "walking", "ox"]
    features = compute_word_features(words, np.eye(4), np.array([1, 1, 0.1, 1]), np.array([90, 90, 1, 90]))
    assert features.shape == (4, get_feature_dim(4))
    weighted_vector, suffix_mean, prefix_mean = features[2, :12].reshape(3, 4)
    assert weighted_vector.tolist() == [0, 0, np.float32(0.1), 0]
    assert np.flatnonzero(suffix_mean).tolist() == [0]
    assert np.flatnonzero(prefix_mean).tolist() == [1]
    assert not features[3, 4:12].any()
