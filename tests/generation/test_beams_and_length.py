import json
import math

import pytest

import wordgan
from wordgan import WordganError
from wordgan.cli.app import run
from wordgan.generation.config import GenerationConfig
from wordgan.generation.sampler import Condition

FREQUENT_LINE = "the cat sat down"


@pytest.fixture(scope="module")
def overfitted_model(make_tiny_config):
    """A model whose most probable line is `FREQUENT_LINE`."""
    lines = [FREQUENT_LINE] * 300 + [f"{first} {second} ran" for first in "abcdefgh" for second in "stuvwxyz"]
    config = make_tiny_config("likelihood", **{"decoder.learning_rate": 0.02})
    return wordgan.train(lines, steps=120, unit="word", **config)


def test_beams_are_sorted_and_scaled_by_the_last(overfitted_model):
    beams = overfitted_model.beams(4, raw=True)
    assert beams[0].text == FREQUENT_LINE
    assert 0.6 < math.exp(beams[0].log_probability) < 1
    ratios = [math.exp(beam.log_probability - beams[-1].log_probability) for beam in beams]
    assert [beam.scaled_probability for beam in beams] == pytest.approx(sorted(ratios, reverse=True))


def test_beams_exclude_corpus_lines_by_default(overfitted_model):
    texts = {beam.text for beam in overfitted_model.beams(100)}
    assert texts
    assert texts.isdisjoint([FREQUENT_LINE, "a s ran"])


def test_forced_length_does_not_output_a_continued_corpus_line(overfitted_model):
    model = overfitted_model
    assert model.generate(1, seed=0, length=6, raw=True, temperature=0)[0].startswith(FREQUENT_LINE)
    texts = model.generate(4, seed=0, length=6, temperature=2)
    texts.append(" ".join(wordgan.analyze_gates(model, length=6, temperature=2).tokens))
    texts += [beam.text for beam in model.beams(200, length=5)]
    assert not any(text.startswith(FREQUENT_LINE) for text in texts)


@pytest.mark.parametrize("name", ["latent", "recurrent"])
def test_forced_length_is_exact_beyond_the_longest_corpus_line(name, get_saved_model_path):
    model = wordgan.load(get_saved_model_path(name))
    sampler = model.method.build_sampler(GenerationConfig(seed=0, length=90))
    for batch in (sampler.sample_batch([Condition()] * 3), sampler.search_beams(Condition(), 3)[0]):
        assert batch.lengths.tolist() == [90] * 3
        assert not batch.truncated.any()
    assert len(model.generate(1, seed=0, length=90, raw=True)[0].split()) > model.metadata.max_length


def test_matrix_model_rejects_beams_and_length_and_names_the_recipes(get_saved_model_path):
    model = wordgan.load(get_saved_model_path("matrix"))
    with pytest.raises(
        WordganError, match=r"beam search. These do: pretrained, latent, likelihood, recurrent"
    ):
        model.beams(3)
    with pytest.raises(WordganError, match=r"`length`. These do: pretrained, latent, likelihood, recurrent"):
        model.generate(length=9)


def test_command_prints_each_beam_with_its_scaled_probability(get_saved_model_path, capsys):
    path = get_saved_model_path("recurrent")
    command = ["generate", str(path), "--beam", "3", "--seed", "1", "--raw", "--stage", "4"]
    assert run([*command, "--format", "jsonl"]) == 0
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    expected = wordgan.load(path).at_stage(4).beams(3, seed=1, raw=True)
    assert [row["text"] for row in rows] == [beam.text for beam in expected]
    assert rows[-1]["scaled_probability"] == 1
    assert run([*command, "-n", "4"]) == 1
    assert "--beam (3), got 4" in capsys.readouterr().err
