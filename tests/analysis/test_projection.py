import random

import numpy as np

from wordgan.analysis.projection import project_lines


def test_lines_of_one_topic_are_clustered_and_labeled():
    rng = random.Random(0)
    topics = np.arange(150) % 3
    lines = [("the", *(f"{'abc'[topic]}{word}" for word in rng.sample(range(12), 4))) for topic in topics]
    result = project_lines(lines)

    def find_nearest(point):
        return np.linalg.norm(result.coordinates - point, axis=1).argsort()[1]

    assert (topics[list(map(find_nearest, result.coordinates))] == topics).all()
    assert {word[0] for word in result.label_positions} >= set("abc")
    assert all(
        word[0] == "abc"[topics[find_nearest(point)]]
        for word, point in result.label_positions.items()
        if word != "the"
    )


def test_identical_lines_have_finite_coordinates():
    assert np.isfinite(project_lines([("a",)] * 4).coordinates).all()
