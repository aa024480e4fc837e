import random

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from wordgan.metrics.detector import compute_auc
from wordgan.metrics.scores import compute_scores
from wordgan.text.grammar import sentences

LINES = random.Random(0).sample(sorted(set(sentences(3000, 0))), 1200)
TRAIN, HELD_OUT, UNSEEN = LINES[:500], LINES[500:1000], LINES[1000:]


def test_auc_matches_scikit_learn_with_ties():
    positives, negatives = np.split(np.random.default_rng(0).integers(5, size=50), [20])
    expected = roc_auc_score([1] * 20 + [0] * 30, [*positives, *negatives])
    assert compute_auc(positives, negatives) == pytest.approx(expected)


def test_unseen_real_lines_score_at_chance():
    scores = compute_scores(UNSEEN, HELD_OUT, TRAIN)
    for name in ("detector-auc", "nearer-train"):
        assert [scores[name].samples, scores[name].real] == pytest.approx([0.5, 0.5], abs=0.1)


def test_detector_auc_is_high_for_reversed_lines():
    reversed_lines = [" ".join(reversed(line.split())) for line in UNSEEN]
    assert compute_scores(reversed_lines, HELD_OUT, TRAIN)["detector-auc"].samples > 0.95


def test_nearer_train_is_high_for_edited_training_lines():
    assert compute_scores([f"well {line}" for line in TRAIN], HELD_OUT, TRAIN)["nearer-train"].samples > 0.95


def test_nearer_train_needs_held_out_lines():
    assert "nearer-train" not in compute_scores(UNSEEN, TRAIN, TRAIN)
    assert "nearer-train" not in compute_scores(UNSEEN, HELD_OUT)


def test_detector_auc_needs_enough_lines():
    assert "detector-auc" not in compute_scores(UNSEEN[:10], HELD_OUT)
