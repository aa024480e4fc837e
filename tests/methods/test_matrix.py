import logging
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import wordgan
from wordgan import WordganError
from wordgan.objectives.adversarial import CrossEntropy
from wordgan.text.tokenization import tokenize_text

THESIS_RECIPES = ["dcgan-1", "dcgan-2", "wgan-1d", "wgan-2d"]
SMALL_SETTINGS = {"matrix.channels": 4, "gan.batch": 8, "gan.critic_steps": 1, "text.max_length": 18}
FILE_ONLY_WORD = re.compile(r"other[a-e]\d")


@pytest.fixture(scope="module")
def vector_file(tmp_path_factory, grammar_lines):
    """Vectors for every word of the corpus except "when", and for 500 words that it lacks."""
    words = sorted({word for line in grammar_lines for word in tokenize_text(line, "treebank")} - {"when"})
    words += [f"other{letter}{number}" for letter in "abcde" for number in range(100)]
    rows = np.random.default_rng(0).normal(size=(len(words), 50)).round(3)
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    path.write_text(
        "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, rows, strict=True))
    )
    return path


@pytest.mark.parametrize("name", THESIS_RECIPES)
def test_full_size_recipe_takes_a_step_with_finite_losses(name, grammar_lines, vector_file, monkeypatch):
    monkeypatch.setattr("wordgan.methods.validation.IN_TEST_LINE_COUNT", 2)
    settings = {"gan.batch": 2, "gan.critic_steps": 1}
    model = wordgan.train(grammar_lines, recipe=name, minutes=1e-6, vectors=vector_file, settings=settings)
    assert model.metadata.steps == 1
    assert model.method.networks.size == (50, 50)
    assert np.isfinite([model.log[-1]["critic/loss"], model.log[-1]["generator/loss"]]).all()


def test_thesis_recipe_drops_lines_without_vectors_and_decodes_over_the_whole_file(
    grammar_lines, vector_file, tmp_path
):
    model = wordgan.train(
        grammar_lines, tmp_path, recipe="wgan-1d", steps=2, vectors=vector_file, settings=SMALL_SETTINGS
    )
    assert "when" not in model.vocabulary.ids
    assert model.metadata.corpus["left_out"]["a word has no vector"] > 0
    assert FILE_ONLY_WORD.search(" ".join(model.generate(20, seed=0, raw=True)))
    restricted_model = wordgan.load(tmp_path, settings={"vectors.whole_file": False})
    assert not FILE_ONLY_WORD.search(" ".join(restricted_model.generate(20, seed=0, raw=True)))


@pytest.mark.parametrize("architecture", ["rounding", "wgan-1d"])
def test_each_objective_gives_different_weights(architecture, grammar_lines, make_tiny_config):
    norms = set()
    for objective in ("cross-entropy", "wasserstein-clip", "wasserstein-penalty", "relativistic"):
        settings = {"gan.objective": objective, "matrix.networks": architecture, "gan.learning_rate": 0.01}
        model = wordgan.train(grammar_lines, steps=8, **make_tiny_config("matrix", **settings))
        norms.add(nn.utils.get_total_norm(model.method.networks.generator.parameters()).item())
    assert len(norms) == 4


@pytest.mark.parametrize("unit", ["word", "char"])
def test_one_hot_matrix_width_is_the_vocabulary_size(unit, grammar_lines):
    settings = SMALL_SETTINGS | {"matrix.words": "one-hot", "text.max_length": 60}
    model = wordgan.train(
        grammar_lines, recipe="wgan-1d", steps=2, unit=unit, vectors="fitted", settings=settings
    )
    assert model.method.networks.size == (60, len(model.vocabulary))
    assert all(model.generate(5, seed=0, raw=True))


def test_higher_temperature_gives_more_distinct_words(grammar_lines, make_tiny_config):
    model = wordgan.train(grammar_lines, steps=5, **make_tiny_config("matrix"))
    low, middle, high = (
        len(set(" ".join(model.generate(100, seed=0, temperature=temperature, raw=True)).split()))
        for temperature in (0, 0.7, 1.3)
    )
    assert low < middle < high


def test_negatives_replace_a_quarter_of_the_critics_fakes(grammar_lines, make_tiny_config):
    negative_counts = set()

    class RecordingObjective(CrossEntropy):
        def critic_loss(self, critic, real, fake):
            negative_counts.add(fake.any(dim=2).sum(dim=1).tolist().count(1))
            return super().critic_loss(critic, real, fake)

    parts = wordgan.Parts(objective=RecordingObjective())
    config = make_tiny_config("matrix", **{"gan.batch": 8})
    wordgan.train(grammar_lines, steps=3, negatives=["the", "a"], parts=parts, **config)
    assert negative_counts == {2}


def test_negatives_are_rejected_by_other_methods(grammar_lines):
    with pytest.raises(WordganError, match=r"does not support `negatives`. These do: matrix"):
        wordgan.train(grammar_lines, recipe="latent", negatives=["the"])


class CollapsingGenerator(nn.Module):
    """Ignores its noise from its sixth training step on."""

    def __init__(self, length, width):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(128, length * width), nn.Unflatten(1, (length, width)))
        self.normalization = nn.BatchNorm1d(128)

    def forward(self, noise):
        normalized = self.normalization(noise)
        return self.layers(normalized.where(self.normalization.num_batches_tracked < 6, 0))


def test_mode_collapse_is_logged_and_earlier_weights_are_kept(grammar_lines, make_tiny_config, caplog):
    parts = wordgan.Parts(CollapsingGenerator)
    with caplog.at_level(logging.WARNING):
        model = wordgan.train(grammar_lines, steps=24, parts=parts, **make_tiny_config("matrix"))
    assert "mode collapse" in caplog.text
    assert "alarm" in model.log[-1]
    assert len(set(model.generate(20, seed=0, raw=True))) == 20


def test_custom_networks_may_have_buffers_and_frozen_layers(grammar_lines, make_tiny_config):
    def build_generator(length, width):
        layer = nn.utils.parametrizations.spectral_norm(nn.Linear(128, length * width))
        return nn.Sequential(layer, nn.Unflatten(1, (length, width)))

    def build_critic(length, width):
        frozen_layer = nn.Linear(length * width, 8).requires_grad_(False)
        return nn.Sequential(nn.Flatten(), frozen_layer, nn.Linear(8, 1), nn.Flatten(0))

    config = make_tiny_config("matrix", **{"gan.learning_rate": 0.02})
    model = wordgan.train(
        grammar_lines, steps=60, parts=wordgan.Parts(build_generator, build_critic), **config
    )
    spectral_norm = torch.linalg.matrix_norm(model.method.networks.generator[0].weight, 2)
    assert spectral_norm.item() == pytest.approx(1, abs=0.3)


def test_documented_custom_components_example_runs(grammar_lines, tmp_path, monkeypatch):
    markdown = (Path(__file__).parents[2] / "docs" / "research.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", markdown, re.DOTALL)[1]
    assert len(example.splitlines()) <= 30
    monkeypatch.chdir(tmp_path)
    Path("corpus.txt").write_text("\n".join(grammar_lines))
    namespace = {"__name__": "example"}
    exec(example, namespace)
    assert len(set(namespace["lines"])) == 5
    assert not re.search("Hinge|example", Path("mine/model.json").read_text())
    with pytest.raises(WordganError, match="custom generator"):
        wordgan.load("mine")
