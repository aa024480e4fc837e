import re

import numpy as np
import pytest

import wordgan
from wordgan import WordganError
from wordgan.decoding.prefix_tree import Continuation
from wordgan.filters.reasons import RejectionReason
from wordgan.generation.config import GenerationConfig
from wordgan.generation.pipeline import GenerationPipeline
from wordgan.generation.sampler import Condition, WeightedSource
from wordgan.methods.pretrained.sampler import find_improbable_lines


def test_lines_are_new_and_follow_the_corpus_pattern(model, texts):
    lines = model.generate(40, seed=0)
    assert len(set(lines) - set(texts)) == 40
    assert (
        sum(line.startswith("The ") and line.endswith(".") and 5 <= len(line.split()) <= 7 for line in lines)
        >= 36
    )


def test_seed_determines_lines_whatever_their_number(model):
    assert model.generate(40, seed=1)[:5] == model.generate(5, seed=1) != model.generate(5, seed=2)


@pytest.mark.parametrize(("prefix", "varied_word_count"), [("", 2), ("The small", 0)])
def test_only_the_opening_tokens_escape_a_greedy_cutoff(model_directory, prefix, varied_word_count):
    settings = {"sampling.min_p": 0.9999, "sampling.opening_length": 2, "sampling.opening_factor": 0.01}
    lines = wordgan.load(model_directory, settings=settings).generate(100, raw=True, prefix=prefix, seed=0)
    openings = {tuple(line.split()[:varied_word_count]) for line in lines}
    assert len(set(lines)) == len(openings)
    assert (len(openings) > 1) == (not prefix)


def test_improbable_lines_are_found_among_lines_of_each_length():
    # Every long line has a lower mean than every short line.
    means_by_length = {4: [-1.0, -1.4], 20: [-2.0, -2.4]}
    lines = [
        Continuation([1] * (length - 1), False, mean * length)
        for length, means in means_by_length.items()
        for mean in means
    ]
    lines.append(Continuation([1] * 9, False, -17.0))
    assert find_improbable_lines(lines, 0.5).tolist() == [False, True, False, True, False]
    assert not find_improbable_lines(lines, 1).any()
    assert not find_improbable_lines(lines[:1], 0.5).any()


def test_acceptance_rate_rejects_lines_but_no_variations(model_directory, texts):
    model = wordgan.load(model_directory, settings={"sampling.acceptance_rate": 0.5})
    config = GenerationConfig(seed=0)
    sampler = model.method.build_sampler(config)
    batch = sampler.sample_batch([Condition()] * 100)
    assert np.mean(batch.improbable) == pytest.approx(0.5, abs=0.05)
    pipeline = GenerationPipeline(config, sampler, model.method.schema, model.filters)
    candidates = pipeline.filter_batch(batch)
    reasons = np.array([candidate.rejection_reason for candidate in candidates])
    assert all(reasons[batch.improbable])
    assert RejectionReason.IMPROBABLE in reasons
    variation = Condition(sources=(WeightedSource(texts[0], 0.5),))
    variations = pipeline.sample_candidates([variation] * 20)
    assert RejectionReason.IMPROBABLE not in [candidate.rejection_reason for candidate in variations]


def test_zero_temperature_gives_one_line(model):
    assert len(set(model.generate(5, temperature=0, raw=True))) == 1


def test_lines_keep_a_prefix_with_an_unknown_word(model):
    lines = model.generate(3, prefix="The zebra", seed=0)
    assert all(re.match(r"The zebra\b.", line) for line in lines)


def test_keyword_that_the_corpus_lacks_becomes_an_output_token(model_directory):
    # A random base model cannot copy from its prompt, so the bias has to do all the work.
    model = wordgan.load(model_directory, settings={"sampling.keyword_bias": 15})
    assert all("zebra" in line for line in model.generate(3, keyword="zebra", seed=0))


def test_sampler_avoids_excluded_words_before_the_filters(model):
    sampler = model.method.build_sampler(GenerationConfig(seed=0, exclude=["CAT", "dog"]))
    words = " ".join(sampler.sample_batch([Condition()] * 100).texts).split()
    assert "horse" in words
    assert not {"cat", "dog"} & set(words)


@pytest.mark.parametrize(
    ("options", "expected"), [({"min_words": 7}, range(7, 20)), ({"max_words": 5}, range(6))]
)
def test_lines_meet_word_limits(model, options, expected):
    assert all(len(line.split()) in expected for line in model.generate(10, seed=0, **options))


def test_length_forces_lines_past_their_end(model):
    assert all(len(line.split()) > 9 for line in model.generate(3, length=25, raw=True, seed=0))


def test_beams_are_distinct_and_sorted(model):
    beams = model.beams(5, raw=True)
    scores = [beam.log_probability for beam in beams]
    assert len({beam.text for beam in beams}) == 5
    assert scores == sorted(scores, reverse=True)


def test_variations_share_more_words_with_the_source_at_low_strength(model):
    source = "The heavy rabbit rests by the river."

    def count_shared_words(strength):
        lines = model.vary(source, 40, strength=strength, seed=0)
        return sum(len(set(line.split()) & set(source.split())) for line in lines)

    assert count_shared_words(0.1) > count_shared_words(1) + 10


def test_interpolation_moves_from_start_to_end(model):
    start_words = {"heavy", "rabbit", "rests"}
    lines = model.interpolate("heavy rabbit rests", "white truck turns", steps=30, seed=0)
    counts = [len(start_words & set(line.split())) for line in lines]
    assert sum(counts[:10]) > sum(counts[-10:])


@pytest.mark.parametrize("options", [{"prefix": "cat " * 30}, {"min_words": 90}, {"length": 500}])
def test_generate_raises_on_request_beyond_the_length_limit(model, options):
    with pytest.raises(WordganError, match=f"`{next(iter(options))}`"):
        model.generate(1, **options)


def test_evaluate_scores_the_model(model, texts):
    assert wordgan.evaluate(model, texts[:100], texts[100:], lines=50)["rejected"].samples < 0.5
