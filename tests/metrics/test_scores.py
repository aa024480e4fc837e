import json
import random

import pytest
from rapidfuzz.distance import Levenshtein

from wordgan.errors import WordganError
from wordgan.metrics import memorization
from wordgan.metrics.results import Score
from wordgan.metrics.scores import compute_scores
from wordgan.text.grammar import sentences

TRAIN, REFERENCE, SAMPLES = (sentences(400, seed) for seed in (1, 2, 3))


def test_real_samples_score_like_real_baseline():
    scores = compute_scores(SAMPLES, REFERENCE, TRAIN)
    for name in ("bleu-4", "self-bleu-4", "distinct-2", "length"):
        assert scores[name].samples == pytest.approx(scores[name].real, rel=0.1)


def test_scores_detect_reversed_words_and_mode_collapse():
    backwards = compute_scores([" ".join(text.split()[::-1]) for text in SAMPLES], REFERENCE)
    assert backwards["bleu-4"].samples < backwards["bleu-4"].real / 4
    collapsed = compute_scores(SAMPLES[:4] * 100, REFERENCE)
    assert collapsed["self-bleu-4"].samples == pytest.approx(1)
    assert collapsed["duplicates"].samples == pytest.approx(0.99)


@pytest.mark.parametrize("with_train", [False, True])
def test_real_line_does_not_match_itself(with_train):
    # No two lines share a word, so any match could only be a line with itself.
    real = [" ".join(f"w{line}x{word}" for word in range(6)) for line in range(20)]
    scores = compute_scores(real, real, real if with_train else None)
    for name in ["bleu-2", "bleu-5", *(["copies", "near-copies"] if with_train else [])]:
        assert (scores[name].samples, scores[name].real) == (1, 0)


def test_train_does_not_change_sample_scores():
    without_train, with_train = compute_scores(SAMPLES, REFERENCE), compute_scores(SAMPLES, REFERENCE, TRAIN)
    # The detector's real lines come from the training text, if there is one.
    names = without_train.keys() - {"detector-auc"}
    assert all(without_train[name].samples == with_train[name].samples for name in names)
    assert set(with_train) - set(without_train) == {"copies", "near-copies", "nearer-train"}


def test_scores_match_known_values():
    train = ["one two three four", "one two three five", "six seven eight nine", "Six seven eight nine!"]
    samples = ["ONE, two three four?", "six seven eight ten", "go on now go on now", "go on now go on now"]
    scores = compute_scores(samples, train, train)
    result = {name: (item.samples, item.real) for name, item in scores.items()}
    assert result["copies"] == (0.25, 0.5)
    assert result["near-copies"] == (0.25, 1.0)
    assert result["duplicates"] == (0.25, 0)
    assert result["loops"] == (0.5, 0)
    assert result["length"] == (5.5, 4.25)
    assert result["vocabulary"] == (13, 10)
    assert result["distinct-1"] == (13 / 22, 10 / 17)
    assert result["distinct-4"] == (7 / 10, 4 / 5)


@pytest.mark.parametrize("block_size", [1, 5000])
def test_near_copy_threshold_is_quarter_of_longer_line(monkeypatch, block_size):
    monkeypatch.setattr(memorization, "BLOCK_SIZE", block_size)
    train = ["a b c d e f g h", "p q r", "u v w x y z", "k"]
    samples = ["a b c d e f", "p q r s", "a b c d e", "u v w x a b"]
    assert compute_scores(samples, train, train)["near-copies"].samples == 0.5


def test_symbol_only_lines_are_not_all_copies():
    assert compute_scores(["☀☂", "★☆"], ["☀☂", "♠♣"], ["☀☂", "♠♣"])["copies"].samples == 0.5


def test_sample_and_real_line_counts_are_equal(caplog):
    assert compute_scores(SAMPLES[:50], REFERENCE).settings["lines"] == 50
    assert not caplog.text
    scores = compute_scores(["a b c"] * 400, ["a b c"] * 10)
    assert scores["duplicates"] == Score(0.9, 0.9)
    assert "Scoring 10 of the samples" in caplog.text


def test_sorted_file_is_sampled_uniformly():
    ordered = ["a b c"] * 500 + ["a b c d e f g"] * 500
    length = compute_scores(ordered, ordered, lines=200)["length"]
    assert 4.5 < length.samples < 5.5 and 4.5 < length.real < 5.5


def test_scores_depend_only_on_seed():
    first, again, other = (compute_scores(SAMPLES, REFERENCE, lines=50, seed=seed) for seed in (1, 1, 2))
    assert first == again and first["bleu-2"] != other["bleu-2"]


def test_single_words_are_scored_by_characters():
    scores = compute_scores(["birch", "larch"], ["beech", "alder"])
    assert (scores.settings["unit"], scores["length"].samples) == ("char", 5)
    assert compute_scores(["birch", "larch"], ["beech", "alder"], unit="word")["length"].samples == 1


def test_single_sample_is_rejected():
    with pytest.raises(WordganError, match="at least 2 sample lines, got 1"):
        compute_scores(SAMPLES[:1], REFERENCE)


def test_scores_convert_to_json_and_text():
    scores = compute_scores(SAMPLES, REFERENCE, TRAIN) | {"grammatical": Score(0.25)}
    content = json.loads(json.dumps(scores.to_dict(), allow_nan=False))
    assert content["settings"] == {"lines": 400, "unit": "word", "real": "train", "seed": 0}
    assert content["scores"]["bleu-4"]["settings"] == {"references": 400, "smoothing": 0.1}
    assert content["scores"]["grammatical"] == {"samples": 0.25, "real": None, "settings": {}}
    rows = {row.split()[0]: row.split()[1:] for row in str(scores).splitlines()}
    bleu = scores["bleu-2"]
    assert rows["bleu-2"] == [f"{bleu.samples:.3f}", f"{bleu.real:.3f}", "references=400", "smoothing=0.1"]
    assert rows["grammatical"] == ["0.250"]


def test_near_copies_of_long_lines_equal_exhaustive_search():
    rng = random.Random(0)
    words = [f"w{index}" for index in range(300)]
    train = [tuple(rng.choices(words, k=length)) for length in range(55, 120)]
    # Substituting every fourth token destroys the most trigrams that a near copy can lose.
    lines = [
        tuple("new" if position % 4 == 2 else token for position, token in enumerate(line)) for line in train
    ]
    lines += [line[rng.randint(10, 30) :] for line in train]
    expected = [
        len([target for target in train if Levenshtein.normalized_distance(line, target) <= 0.25])
        for line in lines
    ]
    assert set(expected) == {0, 1}
    assert memorization.count_near_copies(lines, train).tolist() == expected
