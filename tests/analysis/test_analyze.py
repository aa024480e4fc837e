from itertools import product

import numpy as np
import pytest

import wordgan
from wordgan import WordganError


@pytest.mark.parametrize("recipe_name", ["latent", "matrix", "wgan-1d", "dp-gan"])
def test_surface_varies_and_leaves_model_unchanged(recipe_name, get_saved_model_path, grammar_lines):
    model = wordgan.load(get_saved_model_path(recipe_name))
    expected_lines = model.generate(5, seed=0, raw=True)
    surface = wordgan.analyze_surface(model, grammar_lines, points=3, batch=4)
    assert len(np.unique(surface.loss)) == 9
    assert (surface.without_penalty is None) == (recipe_name == "dp-gan")
    assert model.generate(5, seed=0, raw=True) == expected_lines


@pytest.mark.parametrize(
    ("analyze", "recipe_name", "options", "message"),
    [
        (wordgan.analyze_gates, "matrix", {}, "needs a recurrent network.*latent"),
        (wordgan.analyze_correlation, "wgan-1d", {}, "needs a recurrent network.*latent"),
        (wordgan.analyze_surface, "likelihood", {"train": ["a b"]}, "no critic"),
        (wordgan.analyze_surface, "latent", {"train": ["a b"], "points": 1}, "`points` must be between 3"),
        (wordgan.analyze_gates, "latent", {"stage": 2}, "no stage 2"),
        (wordgan.analyze_gates, "latent", {"length": 0}, "`length`"),
    ],
)
def test_analysis_raises_for_unsupported_model_or_option(
    analyze, recipe_name, options, message, get_saved_model_path
):
    with pytest.raises(WordganError, match=message):
        analyze(get_saved_model_path(recipe_name), **options)


def test_lstm_supports_correlation_but_not_gates(grammar_lines, make_tiny_config):
    model = wordgan.train(
        grammar_lines, steps=2, **make_tiny_config("recurrent", **{"generator.cell": "lstm"})
    )
    assert wordgan.analyze_correlation(model).matrix.shape == (16, 16)
    with pytest.raises(WordganError, match="is for GRUs"):
        wordgan.analyze_gates(model)


def test_gates_reject_corpus_text_unless_raw(make_tiny_config):
    # The corpus has every combination, so any text that follows its pattern starts with a corpus line.
    slots = ["red green blue black", "dogs cats birds fish", "run sleep eat swim"]
    lines = [" ".join(words) for words in product(*map(str.split, slots))]
    model = wordgan.train(lines, steps=150, **make_tiny_config("likelihood"))
    tokens = wordgan.analyze_gates(model, length=5, temperature=0, raw=True).tokens
    assert " ".join(tokens[:3]) in lines
    with pytest.raises(WordganError, match="contained corpus text"):
        wordgan.analyze_gates(model, length=5, temperature=0)
