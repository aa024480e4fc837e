import tomllib
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import wordgan
from wordgan import NotEnoughLinesError, WordganError
from wordgan.generation.sampler import SampleBatch
from wordgan.methods.decoder.sampler import DecoderSampler


@pytest.fixture(scope="module")
def model(trained_model_directory):
    return wordgan.load(trained_model_directory)


def test_seed_determines_the_lines_for_any_line_count(model):
    assert model.generate(300, seed=5)[:7] == model.generate(7, seed=5) != model.generate(7, seed=6)
    assert model.generate(7) != model.generate(7)


def test_numpy_integers_work_as_seed_and_line_count(model):
    assert model.generate(np.int64(3), seed=np.uint32(5)) == model.generate(3, seed=5)


def test_zero_lines_give_an_empty_list(model, grammar_lines):
    assert model.generate(0) == model.vary(grammar_lines[0], 0) == []


def test_higher_temperature_gives_more_distinct_words(model):
    low, middle, high = (
        len(set(" ".join(model.generate(300, seed=0, temperature=temperature, raw=True)).split()))
        for temperature in (0.3, 0.7, 1.3)
    )
    assert low < middle < high


def test_not_enough_lines_error_holds_the_found_lines(make_tiny_config):
    words = list(map("".join, product("abcd", repeat=3)))[:56]
    model = wordgan.train(words, steps=150, **make_tiny_config("likelihood"))
    with pytest.raises(NotEnoughLinesError, match="lines of the corpus") as error:
        model.generate(5000, seed=0)
    assert 0 < len(error.value.lines) == len(set(error.value.lines) - set(words))


def test_model_directory_has_no_corpus_line_if_the_sampler_outputs_only_those(
    make_tiny_config, grammar_lines, tmp_path, monkeypatch
):
    def sample_corpus_lines(self, conditions):
        texts = np.resize(grammar_lines, len(conditions)).tolist()
        return SampleBatch(texts, np.ones(len(texts), int), np.zeros(len(texts), bool))

    monkeypatch.setattr(DecoderSampler, "sample_batch", sample_corpus_lines)
    model = wordgan.train(grammar_lines, tmp_path, steps=5, **make_tiny_config("likelihood"))
    assert model.generate(5, raw=True) == grammar_lines[:5]
    content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert not any(line.encode() in content for line in grammar_lines)
    assert "not anonymisation" in (tmp_path / "README.md").read_text()


def test_gaussian_setting_changes_the_samples(model, trained_model_directory):
    gaussian_model = wordgan.load(trained_model_directory, settings={"codes.gaussian": True})
    assert gaussian_model.generate(200, seed=0, raw=True) != model.generate(200, seed=0, raw=True)


def test_evaluate_reports_the_rejection_rate(model, grammar_lines):
    scores = wordgan.evaluate(model, grammar_lines[:200], grammar_lines, lines=200)
    assert scores["copies"].samples == 0
    assert scores["rejected"].samples == pytest.approx(sum(model.rejections(200, seed=0).values()))


@pytest.mark.parametrize("sample_count", [0, -1])
def test_rejections_requires_a_positive_count(model, sample_count):
    with pytest.raises(WordganError, match=f"`n` must be between 1 and .*, got {sample_count}"):
        model.rejections(sample_count)


def test_version_is_that_of_the_project():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert wordgan.__version__ == project["version"]
