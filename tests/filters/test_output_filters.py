import json
import random

import numpy as np
import pytest

from wordgan.filters.ngram_index import MIN_NGRAM_LENGTH
from wordgan.filters.output_filters import OutputFilters
from wordgan.filters.reasons import RejectionReason
from wordgan.text.corpus import TextSettings, prepare

WORDS = ["red", "green", "blue", "cat", "dog", "bird", "runs", "sits", "over", "under"]
BRACKETED_TEXTS = [
    'a (cat) and "a dog", twice!',
    'a (red (or blue) bird) says "hi"',
    "1] cat",
    "2] dog [sits]",
]
THAI_WORDS = ["วันนี้", "อากาศ", "ดีมาก", "กินข้าว", "เพื่อน", "ทะเล", "หนังสือ", "กาแฟ", "ตลาด", "รถไฟ", "แมว", "บ้าน"]


def sample_texts(count, words=WORDS, length=12, seed=0, separator=" "):
    rng = random.Random(seed)
    return [separator.join(rng.choices(words, k=length)) for _ in range(count)]


TEXTS = sample_texts(2000) + [*BRACKETED_TEXTS, "Dog 555 cat 0123", "Dog sits"] * 30


def fit_filters(texts, **settings):
    """Return the filters of `texts` after a round trip through their stored state."""
    corpus = prepare(texts, TextSettings(**settings), seed=0)
    arrays, stored_settings = OutputFilters.from_corpus(corpus).to_state()
    assert all(array.dtype == np.int64 for array in arrays.values())
    return OutputFilters.from_state(arrays, json.loads(json.dumps(stored_settings)), corpus.vocabulary.unit)


def list_reasons(filters, texts, **kwargs):
    failures = filters.check_texts(texts, **kwargs).failures
    reasons = [reason for reason in RejectionReason if reason in failures]
    return [next((reason for reason in reasons if failures[reason][row]), None) for row in range(len(texts))]


def list_ngrams(text, length):
    words = text.split()
    return [tuple(words[start : start + length]) for start in range(len(words) - length + 1)]


@pytest.fixture(scope="module")
def filters():
    return fit_filters(TEXTS, max_length=20)


@pytest.mark.parametrize(
    ("text", "expected_reason"),
    [
        ("red cat runs", None),
        ("(cat) unheard", None),
        ("", "empty"),
        ("!", "empty"),
        ("red  cat", "malformed"),
        ("dog, sits!", "copy"),
        ("cat 555 0123", "identifier"),
        ("cat 555 dog 0123", None),
        ('(red (cat)) "sits" "over"', None),
        ("red (cat", "unbalanced"),
        ("red) (cat", "unbalanced"),
        ('red "cat', "unbalanced"),
        ('"red "cat', "unbalanced"),
        ("red] cat", None),
    ],
)
def test_reason_does_not_depend_on_the_neighbouring_texts(filters, text, expected_reason):
    assert list_reasons(filters, ["blue (dog", text, 'dog" sits)'])[1] == expected_reason


def test_every_corpus_line_is_a_copy(filters):
    assert set(list_reasons(filters, TEXTS)) == {"copy"}


def test_text_that_starts_with_a_corpus_line_is_a_copy_if_prefixes_are_checked(filters):
    assert list_reasons(filters, ["dog sits red"]) == [None]
    assert list_reasons(filters, ["dog sits red"], copy_prefix_length=20) == ["copy"]


def test_ngram_is_found_in_any_case_and_punctuation(filters):
    words = next(text for text in TEXTS if text.startswith("dog")).split()[: filters.ngrams.length]
    texts = ["a Dog, " + " ".join(words[1:]) + "!", "a " + " ".join(words[:-1])]
    assert list_reasons(filters, texts) == ["verbatim stretch", None]
    assert list(map(filters.contains_corpus_span, texts)) == [True, False]


def test_ngram_length_is_the_shortest_at_which_validation_lines_pass():
    corpus = prepare(sample_texts(2000), TextSettings(), seed=0)
    filters = OutputFilters.from_corpus(corpus)

    def find_exact_matches(texts, length):
        known = {ngram for text in corpus.iterate_texts("train") for ngram in list_ngrams(text, length)}
        return np.array([not known.isdisjoint(list_ngrams(text, length)) for text in texts])

    length = filters.ngrams.length
    validation_texts = list(corpus.iterate_texts("validation"))
    assert length > MIN_NGRAM_LENGTH
    assert find_exact_matches(validation_texts, length).mean() <= 0.05
    assert find_exact_matches(validation_texts, length - 1).mean() > 0.05
    new_texts = sample_texts(3000, seed=1)
    expected = find_exact_matches(new_texts, length)
    matches = filters.check_texts(new_texts).failures[RejectionReason.NGRAM_OVERLAP]
    assert expected.any()
    assert matches[expected].all()
    assert matches[~expected].mean() < 0.005


def test_template_is_not_an_ngram_overlap():
    template = "thank you very much for your order of one {} which ships today"
    filters = fit_filters([template.format(text) for text in sample_texts(300, length=3)])
    reasons = list_reasons(filters, [template.format(text) for text in sample_texts(200, length=3, seed=1)])
    assert reasons.count(None) > 100
    assert "verbatim stretch" not in reasons


def test_character_filters_give_each_reason():
    filters = fit_filters(TEXTS, unit="char")
    texts = ["bird cat", " bird", "bird  cat", "bird ", "5550123", "dogsits", TEXTS[0][:-2]]
    expected = [None, *["malformed"] * 3, "identifier", "copy", "verbatim stretch"]
    assert list_reasons(filters, texts) == expected


def test_character_filters_reject_a_text_that_contains_any_corpus_line():
    short_lines = sample_texts(40, THAI_WORDS, length=3, separator="")
    lines = short_lines + sample_texts(400, THAI_WORDS, length=8, separator="")
    filters = fit_filters(lines, max_length=100)
    assert filters.unit == "char"
    assert min(map(len, lines)) < filters.ngrams.length < max(map(len, lines))
    assert filters.check_texts([f"ฮฮ {line}ฮฮ" for line in lines]).leak_mask.all()
    assert not filters.check_texts([f"ฮฮ {line[:6]}ฮฮ" for line in lines]).leak_mask.any()


def test_name_may_contain_a_shorter_name_of_the_corpus():
    names = sample_texts(200, "abcdefgh", length=3, separator="")
    assert list_reasons(fit_filters(names), [names[0], names[0] + "ah"]) == ["copy", None]


def test_truncated_corpus_line_is_a_copy():
    filters = fit_filters(TEXTS, unit="char", max_length=12, long_lines="cut")
    assert set(list_reasons(filters, [text[:12].strip() for text in TEXTS[:9]])) == {"copy"}


def test_identifier_passes_if_the_corpus_kept_identifiers():
    assert list_reasons(fit_filters(TEXTS, keep_identifiers=True), ["cat 555 0123"]) == [None]


def test_text_without_words_passes_if_the_corpus_is_emoji():
    filters = fit_filters(sample_texts(200, words="🙂🐶🐱🌲🍎🚗", length=4))
    assert list_reasons(filters, ["🙂 🐶", ""]) == [None, "empty"]


def test_from_state_rejects_invalid_state(filters):
    arrays, settings = filters.to_state()
    for invalid_arrays, invalid_settings, message in (
        ({}, settings, "int64 arrays"),
        (arrays, {}, "ngram_length"),
        (arrays | {"line_hashes": arrays["line_hashes"][:0]}, settings, "too short"),
        (arrays, settings | {"balanced_pairs": ["("]}, "balanced_pairs"),
    ):
        with pytest.raises(ValueError, match=message):
            OutputFilters.from_state(invalid_arrays, invalid_settings, filters.unit)
