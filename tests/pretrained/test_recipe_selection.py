import logging
import random

import pytest

import wordgan
from wordgan.networks.pretrained import pin_model
from wordgan.runs.config import RunConfig
from wordgan.runs.corpus_loading import load_training_data
from wordgan.runs.recipe_selection import select_recipe
from wordgan.text.corpus import TextSettings, prepare
from wordgan.text.grammar import sentences

GERMAN_WORDS = "der die das und ist nicht mit auf einem wir haben heute schon wieder keine zeit für dich"
ENGLISH_WORDS = "red green blue black white small large house river garden table chair window door"


@pytest.fixture(autouse=True)
def unset_recipe_variable(monkeypatch):
    monkeypatch.delenv("WORDGAN_RECIPE", raising=False)


def replace_default_base_model(monkeypatch, directory):
    monkeypatch.setattr("wordgan.methods.pretrained.method.pin_model", lambda *_: pin_model(directory))


@pytest.mark.parametrize(
    ("vocabulary", "separator", "word_count", "expected_reason"),
    [
        (GERMAN_WORDS, " ", 6, "language"),
        ("blorv snarp quixl vrend plomk zarth grulp", " ", 6, "language"),
        (ENGLISH_WORDS, " ", 2, "short"),
        ("ka ri mo na te lu so vi", "", 4, "characters"),
    ],
)
def test_select_recipe_chooses_latent_for_other_text(vocabulary, separator, word_count, expected_reason):
    rng = random.Random(0)
    lines = [separator.join(rng.choices(vocabulary.split(), k=word_count)) for _ in range(200)]
    name, reason = select_recipe(prepare(lines, TextSettings(), 0))
    assert name == "latent"
    assert expected_reason in reason


def test_train_chooses_pretrained_for_english_sentences(texts, base_directory, monkeypatch, caplog):
    replace_default_base_model(monkeypatch, base_directory)
    with caplog.at_level(logging.INFO, "wordgan"):
        model = wordgan.train(texts, steps=1, settings={"text.max_length": 20})
    assert model.metadata.recipe["method"] == "pretrained"
    assert model.metadata.recipe["text"]["max_length"] == 20
    assert "Using the recipe pretrained, since" in caplog.text


def test_train_falls_back_to_latent_without_the_base_model(tmp_path, texts, monkeypatch, caplog):
    replace_default_base_model(monkeypatch, tmp_path / "missing")
    assert wordgan.train(texts, steps=3).metadata.recipe["method"] == "latent"
    assert "base model is unavailable" in caplog.text


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"vectors": "fitted"}, "latent"),
        ({"unit": "word"}, "latent"),
        ({"settings": {"decoder": {"hidden": 8}}}, "latent"),
        ({"settings": {"adapter.rank": 4}}, "pretrained"),
        ({"base_model": "organization/model"}, "pretrained"),
    ],
)
def test_option_of_one_method_selects_it(options, expected):
    defaults = {
        "recipe": None,
        "settings": None,
        "unit": None,
        "seed": None,
        "vectors": None,
        "read_options": {},
    }
    config = RunConfig.from_arguments(**defaults | options)
    assert config.recipe.method == expected
    assert not config.selects_recipe


@pytest.mark.parametrize(
    ("line_count", "word_count", "settings", "expected"),
    [
        (12_000, 10, {}, (0.06, 0.07, 13)),
        (300, 10, {}, (0.15, 0.07, 8)),
        (5000, 25, {}, (0.15, 1, 8)),
        (300, 10, {"sampling.min_p": 0, "adapter.default_minutes": 2}, (0, 0.07, 2)),
    ],
)
def test_unset_settings_follow_the_corpus(line_count, word_count, settings, expected):
    rng = random.Random(0)
    words = " ".join(sentences(50, 0)).lower().replace(".", "").replace(",", "").split()
    lines = [" ".join(rng.choices(words, k=word_count)) for _ in range(line_count)]
    config = RunConfig.from_arguments(
        recipe="pretrained",
        base_model=None,
        settings=settings,
        unit=None,
        seed=0,
        vectors=None,
        read_options={},
    )
    recipe = config.recipe.resolve_defaults(load_training_data(lines, config).corpus)
    assert (recipe.sampling.min_p, recipe.sampling.opening_factor, recipe.adapter.default_minutes) == expected
