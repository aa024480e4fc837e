"""Filtering and selection, with a stub in place of a trained sampler."""

import random
from collections import Counter
from itertools import chain, cycle, product, repeat

import numpy as np
import pytest

from wordgan.errors import NotEnoughLinesError
from wordgan.filters.output_filters import OutputFilters
from wordgan.filters.reasons import RejectionReason
from wordgan.generation import candidates
from wordgan.generation.config import GenerationConfig
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.generation.pipeline import GenerationPipeline
from wordgan.generation.sampler import Condition, SampleBatch, SamplerLimits, WeightedSource
from wordgan.text.corpus import TextSettings, prepare

LETTERS = "abcdefghijklmnopqrst"
CORPUS_LINES = list(map("".join, product(LETTERS[:10], LETTERS, LETTERS, "ab")))
MAX_LENGTH = 8


class StubSampler:
    """Calls `sample_text` with each condition, and records its batches."""

    def __init__(self, sample_text, **limits):
        self.sample_text = sample_text
        self.limits = SamplerLimits(**limits)
        self.batch_sizes = []
        self.texts = []

    def sample_batch(self, conditions):
        texts = list(map(self.sample_text, conditions))
        self.batch_sizes.append(len(texts))
        self.texts += texts
        lengths = np.array(list(map(len, texts)))
        return SampleBatch(texts, lengths, lengths > MAX_LENGTH)


def build_random_sampler(seed=0, copy_fraction=0.35, **limits):
    """Return a sampler whose lines have four or eight letters equally often. Only short ones are copies."""
    rng = random.Random(seed)

    def sample_text(condition):
        value = rng.random()
        if value < copy_fraction:
            return rng.choice(CORPUS_LINES)
        return "".join(rng.choices(LETTERS, k=4 if value < 0.5 else 8))

    return StubSampler(sample_text, **limits)


def build_fixed_sampler(texts):
    texts = iter(texts)
    return StubSampler(lambda condition: next(texts))


@pytest.fixture(scope="module")
def build_pipeline():
    corpus = prepare(CORPUS_LINES, TextSettings(), seed=0)
    filters = OutputFilters.from_corpus(corpus)

    def build(sampler, label_counts=(), scorers=(), **options):
        schema = CorpusSchema(
            corpus.vocabulary, len(corpus.vocabulary), MAX_LENGTH, dict(label_counts), False
        )
        return GenerationPipeline(GenerationConfig(seed=0, **options), sampler, schema, filters, scorers)

    return build


def generate_texts(pipeline, line_count):
    return [text for _, text in pipeline.generate(line_count)]


def test_lines_are_new_and_keep_the_samplers_lengths(build_pipeline):
    lines = generate_texts(build_pipeline(build_random_sampler()), 4000)
    assert len(set(lines) - set(CORPUS_LINES)) == 4000
    # Dropping the copies without matching lengths would give 7.1.
    assert np.mean(list(map(len, lines))) == pytest.approx(6, abs=0.2)


@pytest.mark.parametrize("seed", range(5))
def test_ten_lines_have_the_lengths_of_the_first_ten_samples(build_pipeline, seed):
    sampler = build_random_sampler(seed, min_batch_size=12)
    lines = generate_texts(build_pipeline(sampler), 10)
    assert list(map(len, lines)) == list(map(len, sampler.texts[:10]))


@pytest.mark.parametrize("label_counts", [{}, {"a": 5, "b": 2, "c": 1}])
@pytest.mark.parametrize("raw", [False, True])
def test_first_lines_do_not_depend_on_the_line_count(build_pipeline, label_counts, raw):
    long_result, short_result = (
        list(build_pipeline(build_random_sampler(), label_counts, raw=raw).generate(line_count))
        for line_count in (1000, 37)
    )
    assert long_result[:37] == short_result


def test_length_that_never_passes_costs_no_batch_without_oversampling(build_pipeline):
    sampler = build_random_sampler(copy_fraction=0.5, max_oversampling=1)
    assert len(generate_texts(build_pipeline(sampler), 5)) == 5
    assert len(sampler.batch_sizes) == 1


def test_length_that_never_passes_costs_a_bounded_number_of_samples(build_pipeline, monkeypatch):
    monkeypatch.setattr(candidates, "_MAX_LINES_PER_LENGTH", 50)
    monkeypatch.setattr(candidates, "_MAX_SPARE_TARGETS", 50)
    sampler = build_random_sampler(copy_fraction=0.5, max_batch_size=200)
    lines = generate_texts(build_pipeline(sampler), 1000)
    assert len(set(lines)) == 1000
    assert set(map(len, lines)) == {8}
    # Half of the samples pass, and 4 may pass for each of 1,000 lines and of a lookahead of 564.
    assert len(sampler.texts) < 2 * 4 * 1564 + sampler.limits.max_batch_size


def test_batches_stay_large_while_selection_waits_for_a_length(build_pipeline):
    sampler = build_random_sampler(copy_fraction=0.5, max_batch_size=512)
    generate_texts(build_pipeline(sampler), 4000)
    assert np.mean(sampler.batch_sizes) > 256


def test_thousand_labels_share_few_batches(build_pipeline):
    sampler = build_random_sampler()
    label_counts = dict.fromkeys(map(str, range(1000)), 1)
    lines = list(build_pipeline(sampler, label_counts).generate(2000))
    assert set(Counter(condition.label for condition, _ in lines).values()) == {2}
    assert np.mean([len(text) for _, text in lines]) == pytest.approx(6, abs=0.25)
    assert len(sampler.batch_sizes) < 60
    assert len(sampler.texts) < 30_000


def test_thousands_of_sources_share_few_batches(build_pipeline):
    sampler = build_random_sampler()
    conditions = [Condition(sources=(WeightedSource(str(index), 1.0),)) for index in range(6000)]
    lines = list(build_pipeline(sampler).generate_for_conditions(conditions, len(conditions), ()))
    assert [condition for _, condition, _ in lines] == conditions
    assert len({text for _, _, text in lines}) == len(conditions)
    assert len(sampler.batch_sizes) < 60
    assert len(sampler.texts) < 25_000


def test_huge_request_samples_only_one_batch_for_its_first_line(build_pipeline):
    sampler = build_random_sampler(copy_fraction=0)
    next(build_pipeline(sampler, {"a": 1, "b": 1}).generate(10**8))
    assert sampler.batch_sizes == [sampler.limits.min_batch_size]


@pytest.mark.parametrize(
    ("options", "expected_counts"),
    [
        ({}, {0: 60, 1: 30, 2: 30}),
        ({"balanced": True}, {0: 40, 1: 40, 2: 40}),
        ({"label": "b"}, {1: 120}),
        ({"label": ["c", "a", "A"]}, {0: 80, 2: 40}),
        ({"label": np.array(["a", "c"]), "balanced": True}, {0: 60, 2: 60}),
    ],
)
def test_label_counts_follow_the_request(build_pipeline, options, expected_counts):
    pipeline = build_pipeline(build_random_sampler(), {"a": 2, "b": 1, "c": 1}, **options)
    assert Counter(condition.label for condition, _ in pipeline.generate(120)) == expected_counts


def test_shortfall_yields_the_found_lines_and_gives_the_reasons(build_pipeline):
    sampler = build_fixed_sampler(chain(["tt", "sss"], cycle([*CORPUS_LINES[:3], "tt"])))
    lines = []
    with pytest.raises(NotEnoughLinesError, match=r"only 2 .* 75% were lines of the corpus, 25% repeated"):
        lines.extend(text for _, text in build_pipeline(sampler).generate(5))
    assert lines == ["tt", "sss"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"suffix": "st"}, r"`suffix` must include any final punctuation, as in 'st\.', got 'st'"),
        ({"max_chars": 2, "suffix": "."}, r"violated is `max_chars` \(2\)\. Raise it"),
    ],
)
def test_unsatisfied_constraint_is_named_without_trying_every_label(build_pipeline, options, message):
    sampler = StubSampler(lambda condition: "test.", min_batch_size=8, max_batch_size=16)
    with pytest.raises(NotEnoughLinesError, match=message):
        generate_texts(build_pipeline(sampler, dict.fromkeys(LETTERS, 1), **options), 40)
    assert len(sampler.texts) < 200  # Exhausting all 20 labels would take 64 samples each.


def test_exhausted_label_does_not_stop_the_others(build_pipeline):
    sample_text = build_random_sampler().sample_text
    sampler = StubSampler(lambda condition: "" if condition.label == 1 else sample_text(condition))
    labels = []
    with pytest.raises(
        NotEnoughLinesError, match=r"only 20 new lines of the 30.*'b' \(10\).*100% were empty"
    ):
        labels.extend(
            condition.label for condition, _ in build_pipeline(sampler, dict.fromkeys("abc", 1)).generate(30)
        )
    assert Counter(labels) == {0: 10, 2: 10}


@pytest.mark.parametrize("label_counts", [{}, {"a": 1, "b": 1}])
def test_huge_request_ends_if_every_line_is_truncated(build_pipeline, label_counts):
    sampler = build_fixed_sampler(repeat("t" * (MAX_LENGTH + 1)))
    with pytest.raises(NotEnoughLinesError, match=r"100% were truncated.*Train for longer"):
        generate_texts(build_pipeline(sampler, label_counts), 10**12)


def test_each_rejected_sample_gets_its_first_reason(build_pipeline):
    texts = ["tt", "tt", CORPUS_LINES[0], CORPUS_LINES[0], "", "t" * 9, "ts", "st"]
    samples = build_pipeline(build_fixed_sampler(texts)).sample_once(len(texts))
    reasons = [sample.rejection_reason for sample in samples]
    assert reasons == [None, "duplicate", "copy", "copy", "empty", "cut off", None, None]
    assert all(isinstance(reason, RejectionReason | None) for reason in reasons)


class FirstLetterScorer:
    rejection_reason = RejectionReason.CRITIC

    def compute_acceptance(self, texts, conditions):
        return np.array([{"a": 1.0, "b": 0.5}.get(text[0], 0.0) for text in texts])


def test_scorer_rejects_no_variation(build_pipeline):
    pipeline = build_pipeline(build_random_sampler(), scorers=[FirstLetterScorer()])
    candidates = pipeline.sample_candidates([Condition(), Condition(sources=(WeightedSource("a", 1),))] * 50)
    reasons = [candidate.rejection_reason for candidate in candidates]
    assert RejectionReason.CRITIC in reasons[::2]
    assert RejectionReason.CRITIC not in reasons[1::2]


def test_scorer_keeps_lines_with_its_acceptance_probability(build_pipeline):
    lines = generate_texts(build_pipeline(build_random_sampler(), scorers=[FirstLetterScorer()]), 600)
    assert Counter(line[0] for line in lines) == pytest.approx({"a": 400, "b": 200}, abs=40)
