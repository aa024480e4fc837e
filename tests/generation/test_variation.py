import re
from itertools import product
from statistics import mean

import pytest

import wordgan
from wordgan import WordganError
from wordgan.methods.decoder.sampler import DecoderSampler


@pytest.fixture(scope="module")
def model(trained_model_directory):
    return wordgan.load(trained_model_directory)


def compute_word_overlap(lines, source):
    """Return the mean fraction of a line's distinct words that `source` has too."""
    source_words, *line_words = (set(re.findall(r"\w+", text.lower())) for text in (source, *lines))
    return mean(len(words & source_words) / len(words) for words in line_words)


def test_variations_are_new_and_closer_at_lower_strength(model, grammar_lines):
    source = grammar_lines[0]
    near_lines, far_lines = (model.vary(source, 30, strength=strength, seed=0) for strength in (0.1, 1))
    assert len(set(near_lines) - set(grammar_lines)) == 30
    assert compute_word_overlap(near_lines, source) > compute_word_overlap(far_lines, source) + 0.15


@pytest.mark.parametrize("options", [{}, {"keyword": "the"}])
def test_sources_of_one_batch_each_get_their_own_variations(model, grammar_lines, options):
    sources = grammar_lines[:20]
    rows = list(model.variations(sources, 2, strength=0.1, seed=0, **options))
    assert [row["varied_from"] for row in rows] == [source for source in sources for _ in range(2)]
    source_overlap, neighbour_overlap = (
        mean(
            compute_word_overlap([row["text"]], sources[(index // 2 + offset) % 20])
            for index, row in enumerate(rows)
        )
        for offset in (0, 1)
    )
    assert source_overlap > neighbour_overlap + 0.15


def test_vary_does_not_read_its_text_as_a_path(model, tmp_path):
    path = tmp_path / "cat.txt"
    path.write_text("xyzzy\n")
    assert len(model.vary(str(path), 2)) == 2


def test_interpolation_moves_from_start_to_end(model, grammar_lines):
    start = grammar_lines[0]
    end = grammar_lines[3]
    lines = model.interpolate(start, end, 30, seed=0, temperature=0.7)
    assert len(set(lines)) == 30
    assert compute_word_overlap(lines[:10], start) > compute_word_overlap(lines[-10:], start)
    assert compute_word_overlap(lines[:10], end) < compute_word_overlap(lines[-10:], end)


@pytest.mark.parametrize("text", ["Bonjour tout le monde", "Bonjour tout le monde."])
def test_text_without_a_known_word_is_rejected(model, text):
    with pytest.raises(WordganError, match="knows no word"):
        model.vary(text)
    with pytest.raises(WordganError, match="knows no word"):
        model.interpolate("The cat sleeps.", text)


def test_label_column_is_rejected_by_a_model_without_labels(model, grammar_lines):
    sources = [{"text": line, "kind": "x"} for line in grammar_lines[:2]]
    with pytest.raises(WordganError, match=r"no labels. Leave out `label_column`"):
        model.variations(sources, label_column="kind")


@pytest.mark.parametrize(
    "secret", ["bob@example.org", "555-201-9988", "https://example.org/a1", "xK9q2LmZ84tRw0p"]
)
def test_varied_from_is_redacted(model, secret):
    (row,) = model.variations([f"The cat sees {secret} and the dog."], 1, seed=0)
    assert row["varied_from"] == "The cat sees [redacted] and the dog."


def test_varied_from_is_unchanged_if_the_model_keeps_identifiers(make_tiny_config, grammar_lines):
    model = wordgan.train(grammar_lines, steps=30, **make_tiny_config(**{"text.keep_identifiers": True}))
    source = "The cat sees bob@example.org."
    assert next(model.variations([source], 1, seed=0))["varied_from"] == source


def test_varied_from_keeps_a_name_if_the_corpus_is_a_list_of_names(make_tiny_config):
    names = list(map("".join, product("BDKLM", ("ara", "eli", "on", "ul"), ("n", "sa", "th", "x"))))
    model = wordgan.train(names, steps=30, **make_tiny_config())
    assert next(model.variations(["Melisandra"], 1, seed=0))["varied_from"] == "Melisandra"


def test_character_model_is_not_conditioned_on_a_secret(make_tiny_config, grammar_lines, monkeypatch):
    lines = [line for line in grammar_lines if len(line) < 50]
    model = wordgan.train(lines, steps=30, unit="char", **make_tiny_config())
    sample_batch = DecoderSampler.sample_batch
    source_texts = set()

    def record_sources(self, conditions):
        source_texts.update(condition.sources[0].text for condition in conditions)
        return sample_batch(self, conditions)

    monkeypatch.setattr(DecoderSampler, "sample_batch", record_sources)
    model.vary("The cat sees bob@example.org today.", 1, seed=0)
    assert [text.split() for text in source_texts] == [["The", "cat", "sees", "today."]]
