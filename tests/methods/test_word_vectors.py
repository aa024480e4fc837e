from itertools import product

import numpy as np
import pytest
import torch

from wordgan.methods import word_vectors
from wordgan.methods.word_vectors import WordVectors, build_glove_spec
from wordgan.recipes.schema.vectors import VectorSettings
from wordgan.text.corpus import TextSettings, prepare
from wordgan.training.step import run_training_step

SETTINGS = VectorSettings(width=8, window=1, full_weight_count=10, learning_rate=0.03, share=0.05)
ANIMALS = ["cat", "dog", "hen", "fox", "owl"]
FOODS = ["rice", "corn", "fish", "cake", "soup"]
RARE_WORDS = ["yak", "tofu", "kale"]


@pytest.fixture(scope="module")
def vectors_by_word():
    """Fitted vectors. `RARE_WORDS` are beyond the limit of fitted words, and "kale" is pretrained."""
    lines = [
        f"the {animal} {verb} some {food} today"
        for animal, food, verb in product(ANIMALS, FOODS, ("eats", "has", "gets"))
    ]
    lines += ["the yak eats some tofu today", "the cat has some kale today"]
    corpus = prepare(lines, TextSettings(max_validation_lines=1), seed=0)
    token_ids = {word: corpus.vocabulary.ids[word] for word in ANIMALS + FOODS + RARE_WORDS}
    torch.manual_seed(0)
    module = WordVectors(len(corpus.vocabulary), SETTINGS.width)
    module.vectors[token_ids["kale"]] = 7.0
    module.pretrained[token_ids["kale"]] = True
    spec = build_glove_spec(module, corpus, SETTINGS)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(word_vectors, "_MAX_FITTED_WORDS", min(token_ids[word] for word in RARE_WORDS))
        stage = spec.build()
    assert stage.fitted_count == len(corpus.vocabulary) - len(RARE_WORDS)
    for step in range(spec.default_steps):
        run_training_step(stage, step, spec.schedule(step, step / spec.default_steps), torch.device("cpu"))
    with torch.no_grad():
        stage.finish()
    return {word: module.vectors[token_id].numpy() for word, token_id in token_ids.items()}


@pytest.mark.parametrize(("word", "expected_neighbours"), [("yak", ANIMALS), ("tofu", FOODS)])
def test_inferred_vector_is_near_words_with_the_same_contexts(vectors_by_word, word, expected_neighbours):
    distances = {
        other: np.linalg.norm(vectors_by_word[word] - vectors_by_word[other]) for other in ANIMALS + FOODS
    }
    assert min(distances, key=distances.get) in expected_neighbours


def test_rare_word_keeps_its_pretrained_vector(vectors_by_word):
    assert (vectors_by_word["kale"] == 7).all()
