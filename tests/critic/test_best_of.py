from collections import Counter
from statistics import fmean

import numpy as np
import pytest

from wordgan.generation.best_of import BestOfSelector
from wordgan.generation.sampler import Condition


def select_lines(draws, scores, best_of=4):
    selector = BestOfSelector(lambda texts: [scores[text] for text in texts], best_of, "word")
    return list(selector.select_lines(draws))


def create_text(index, length=5):
    return " ".join(f"w{index}x{position}" for position in range(length))


def test_select_lines_keeps_about_the_top_quarter():
    rng = np.random.default_rng(0)
    scores = {create_text(index): rng.random() for index in range(400)}
    lines = [line for _, line in select_lines([(Condition(), text) for text in scores], scores)]
    assert len(set(lines)) == 100
    assert all(line.score == scores[line.text] for line in lines)
    assert fmean(line.score for line in lines) > 0.84


def test_select_lines_keeps_lengths_when_scores_favor_short_lines():
    lengths = np.random.default_rng(0).integers(3, 30, 512)
    scores = {create_text(index, length): -float(length) for index, length in enumerate(lengths)}
    lines = select_lines([(Condition(), text) for text in scores], scores)
    assert fmean(len(line.text.split()) for _, line in lines) > 0.65 * lengths.mean()


def test_select_lines_keeps_label_order_when_scores_favor_one_label():
    labels = [0, 0, 1] * 30
    draws = [(Condition(label), create_text(index)) for index, label in enumerate(np.repeat(labels, 4))]
    lines = select_lines(draws, {text: float(condition.label) for condition, text in draws})
    assert [condition.label for condition, _ in lines] == labels
    assert all((condition, line.text) in draws for condition, line in lines)


def test_select_lines_uses_a_phrase_once_at_equal_scores():
    texts = [create_text(index) if index % 2 else f"a man on a w{index}" for index in range(256)]
    lines = select_lines([(Condition(), text) for text in texts], dict.fromkeys(texts, 1.0))
    assert len([line for _, line in lines if line.text.startswith("a man")]) == 1


@pytest.mark.parametrize(("available_count", "expected_count"), [(256, 100), (70, 70), (0, 0)])
def test_select_lines_uses_unselected_lines_when_draws_run_out(available_count, expected_count):
    scores = {create_text(index): float(index) for index in range(available_count)}
    draws = [(Condition(), text) for text in [*scores, *[None] * (400 - available_count)]]
    counts = Counter(line for _, line in select_lines(draws, scores))
    assert counts.total() == 100
    assert len(counts.keys() - {None}) == expected_count
