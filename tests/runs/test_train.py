import logging
import random
import re

import numpy as np
import pytest
import torch

import wordgan
from wordgan import WordganError
from wordgan.cli.app import run


def test_seed_determines_the_weights(recipe, make_tiny_config, grammar_lines, tmp_path):
    weights = []
    for index, seed in enumerate((1, np.int64(1), 2)):
        wordgan.train(grammar_lines, steps=20, seed=seed, **make_tiny_config(recipe)).save(
            tmp_path / str(index)
        )
        weights.append((tmp_path / str(index) / "weights.safetensors").read_bytes())
    assert weights[0] == weights[1] != weights[2]


def test_training_loading_and_generating_keep_the_callers_random_state(
    make_tiny_config, grammar_lines, tmp_path
):
    def get_states():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    parts = wordgan.Parts(
        lambda length, width: torch.nn.Sequential(
            torch.nn.Linear(128, length * width), torch.nn.Unflatten(1, (length, width))
        )
    )
    states = get_states()
    wordgan.train(grammar_lines, tmp_path, steps=6, parts=parts, progress=True, **make_tiny_config("matrix"))
    wordgan.load(tmp_path, parts=parts).generate(2, raw=True)
    assert get_states() == states


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"steps": 0}, "`steps` must be .* got 0"),
        ({"steps": 5, "minutes": 1}, "`minutes` and `steps` can't be combined"),
        ({"seed": -1}, "`seed` must be .* got -1"),
        ({"seed": 1.5}, "`seed` must be .* got 1.5"),
        ({"resume": True}, "`resume` needs a model directory"),
        ({"recipe": "latent", "negatives": ["a b"]}, "does not support `negatives`"),
    ],
)
def test_invalid_argument_is_named(grammar_lines, kwargs, message):
    with pytest.raises(WordganError, match=message):
        wordgan.train(grammar_lines, **kwargs)


def test_model_directory_inside_the_corpus_is_not_read_as_text(make_tiny_config, grammar_lines, tmp_path):
    (tmp_path / "corpus.txt").write_text("\n".join(grammar_lines))
    wordgan.train(tmp_path, tmp_path / "model", steps=4, **make_tiny_config())
    assert wordgan.train(tmp_path, tmp_path / "model", steps=8, resume=True).metadata.steps == 8


def test_train_raises_on_non_finite_loss(make_tiny_config, grammar_lines):
    with pytest.raises(WordganError, match="not finite"):
        wordgan.train(grammar_lines, steps=9, **make_tiny_config("matrix", **{"gan.learning_rate": 1e20}))


def test_second_run_in_a_locked_directory_is_rejected(make_tiny_config, grammar_lines, tmp_path):
    errors = []

    def start_second_run(progress):
        if progress.step == 1:
            with pytest.raises(WordganError) as error:
                wordgan.train(grammar_lines, tmp_path, steps=20, **make_tiny_config())
            errors.append(str(error.value))

    wordgan.train(grammar_lines, tmp_path, steps=20, progress=start_second_run, **make_tiny_config())
    assert "Another run is writing" in errors[0]


def test_existing_readme_is_not_overwritten(grammar_lines, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(WordganError, match=r"README\.md"):
        wordgan.train(grammar_lines, tmp_path, resume=True)
    assert (tmp_path / "README.md").read_text() == "mine"


def test_run_without_a_budget_announces_its_duration_and_ends(make_tiny_config, grammar_lines, caplog):
    with caplog.at_level(logging.INFO, "wordgan"):
        model = wordgan.train(grammar_lines[:300], **make_tiny_config("likelihood"))
    assert re.search(r"Learning words.*for about \d+", caplog.text, re.DOTALL)
    assert len(set(model.generate(50, seed=0)) - set(grammar_lines[:300])) == 50


def test_pretrained_vectors_are_kept_and_missing_ones_fitted(make_tiny_config, grammar_lines, tmp_path):
    expected = {
        word: np.random.default_rng(len(word)).normal(size=5).round(3) for word in ("the", "a", "when")
    }
    path = tmp_path / "vectors.txt"
    path.write_text("".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in expected.items()))
    model = wordgan.train(grammar_lines, steps=150, vectors=path, **make_tiny_config(**{"vectors.share": 5}))
    vectors = model.method.get_word_vectors().cpu()
    ids = model.vocabulary.ids
    assert np.allclose(vectors[ids["the"]], expected["the"])
    assert np.allclose(vectors[ids["When"]], expected["when"])
    assert vectors[ids["and"]].norm() > 0.3  # It starts at about 0.05.


@pytest.mark.parametrize("unit", ["word", "char"])
def test_identifiers_are_neither_stored_nor_generated(unit, make_tiny_config, grammar_lines, tmp_path):
    planted = ["Write to qx@zq.example today.", "Call 555 019 2837 today."] * 100 + ["We saw Zvoqx today."]
    model = wordgan.train(
        grammar_lines + planted, tmp_path, steps=100, unit=unit, **make_tiny_config("likelihood")
    )
    text = "".join(model.generate(500, seed=0, raw=True)) + (tmp_path / "vocabulary.json").read_text()
    assert not re.search(r"[@\dZ]", text)


@pytest.mark.parametrize("trains_on_gpu", [True, False])
def test_weights_move_between_devices(trains_on_gpu, gpu, recipe, make_tiny_config, grammar_lines, tmp_path):
    training_device, loading_device = (gpu, "cpu") if trains_on_gpu else ("cpu", gpu)
    model = wordgan.train(
        grammar_lines, tmp_path, steps=60, device=training_device, **make_tiny_config(recipe)
    )
    loaded = wordgan.load(tmp_path, device=loading_device)
    weights = [source.method.networks.state_dict() for source in (loaded, model)]
    torch.testing.assert_close(*weights, rtol=0, atol=0, check_device=False)
    assert any(loaded.generate(20, seed=0, raw=True))


def test_output_directory_may_start_with_a_tilde_and_an_unknown_user(grammar_lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus.txt").write_text("\n".join(grammar_lines[:100]))
    arguments = ["--recipe", "likelihood", "--steps", "3", "--set", "decoder.hidden=16"]
    assert run(["train", "corpus.txt", "--out", "~no-such-user/x", *arguments]) == 0
    assert wordgan.load("~no-such-user/x").metadata.steps == 3
    assert (tmp_path / "~no-such-user/x/model.json").exists()
