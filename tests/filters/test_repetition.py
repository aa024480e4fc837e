import random

from wordgan.filters.output_filters import OutputFilters
from wordgan.filters.reasons import RejectionReason
from wordgan.text.corpus import TextSettings, prepare

NOUNS = ["sink", "stove", "table", "chair", "oven", "lamp", "shelf", "clock", "mirror", "towel"]


def find_repetitions(lines, texts):
    filters = OutputFilters.from_corpus(prepare(lines, TextSettings(), 0))
    restored = OutputFilters.from_state(*filters.to_state(), filters.unit)
    return restored.check_texts(texts).failures[RejectionReason.REPETITION].tolist()


def test_filter_rejects_only_words_that_the_corpus_does_not_repeat():
    rng = random.Random(0)
    lines = ["a {}, a {}, and a {}".format(*rng.sample(NOUNS, 3)) for _ in range(200)]
    texts = ["a sink, a stove, and a lamp", "a Sink, a stove, and a sink.", "a kettle and a kettle", ""]
    assert find_repetitions(lines, texts) == [False, True, True, False]


def test_filter_accepts_repeats_that_the_corpus_has():
    rng = random.Random(0)
    lines = [" ".join(rng.choices(NOUNS, k=8)) for _ in range(200)]
    assert find_repetitions(lines, ["sink stove sink"]) == [False]
