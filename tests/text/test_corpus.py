from collections import Counter
from itertools import product

import numpy as np
import pytest

from wordgan.errors import WordganError
from wordgan.io.records import Record
from wordgan.text.corpus import TextSettings, prepare
from wordgan.text.grammar import sentences
from wordgan.text.hashes import hash_text
from wordgan.text.settings import MIN_LINE_COUNT
from wordgan.text.tokenization import REDACTION_MARKER
from wordgan.text.vocabulary import EOS_ID, UNKNOWN_ID

SENTENCES = [
    f"The {adjective} {animal} {verb} Anna's {noun}."
    for adjective, animal, verb, noun in product(
        ["small", "tired", "well-fed", "naïve", "brown"],
        ["baker", "horse", "goat", "duck"],
        ["likes", "finds", "hides"],
        ["hat", "shoes", "cake", "(old) map", "boat"],
    )
]
WORDS = ["".join(parts) for parts in product("bdlmn", "aeio", "rstvz", ["a", "el", "ino"])]


def build_corpus(texts, seed=0, **settings):
    return prepare(iter(texts), TextSettings(**settings), seed)


def decode_texts(corpus, lines):
    return corpus.vocabulary.decode(lines.to_padded(np.arange(len(lines))))


def decode_all_texts(corpus):
    return decode_texts(corpus, corpus.train) + decode_texts(corpus, corpus.validation)


@pytest.mark.parametrize("unit", ["word", "char"])
def test_prepare_encodes_every_line_reversibly(unit):
    corpus = build_corpus(SENTENCES, unit=unit)
    assert sorted(decode_all_texts(corpus)) == sorted(SENTENCES)
    assert len(corpus.validation) == 15
    first = decode_texts(corpus, corpus.train)[0]
    assert corpus.vocabulary.encode(first) == corpus.train.ids[: corpus.train.offsets[1]].tolist()


def test_token_ids_are_sorted_by_descending_frequency():
    corpus = build_corpus(SENTENCES)
    assert corpus.counts[EOS_ID] == 285
    assert corpus.counts[1:].sum() == len(corpus.train.ids)
    assert (np.diff(corpus.counts[2:]) <= 0).all()


@pytest.mark.parametrize(
    ("texts", "unit"),
    [
        (SENTENCES, "word"),
        (WORDS, "char"),
        (WORDS * 3, "char"),
        ([f"{a}{b}{c}月，{b}{c}{a}。" for a, b, c in product("山水风花雪云天江", repeat=3)], "char"),
    ],
)
def test_unit_is_word_only_if_words_recur(texts, unit):
    assert build_corpus(texts).vocabulary.unit == unit


def test_vocabulary_has_exactly_the_training_words():
    corpus = build_corpus(
        [f"{text} {word}" for text, word in zip(SENTENCES, WORDS, strict=True)], keep_identifiers=True
    )
    assert len(set(WORDS) & set(corpus.vocabulary.tokens)) == len(corpus.train)
    assert (corpus.validation.ids == UNKNOWN_ID).sum() == len(corpus.validation)


def test_line_is_kept_if_a_word_is_outside_the_vocabulary():
    corpus = build_corpus(SENTENCES, max_vocabulary=12)
    assert len(corpus.vocabulary) == 12
    assert len(corpus.train) == 285
    assert corpus.counts[UNKNOWN_ID] > 0
    assert corpus.summary["outside_vocabulary"] == len(build_corpus(SENTENCES).vocabulary) - 12


def test_duplicates_are_in_the_same_split():
    corpus = build_corpus(SENTENCES + [text.upper().rstrip(".") for text in SENTENCES])
    train, validation = (
        {*map(hash_text, decode_texts(corpus, lines))} for lines in (corpus.train, corpus.validation)
    )
    assert (len(train), len(validation)) == (285, 15)
    assert not train & validation


def test_frequently_repeated_line_is_in_the_training_split():
    for seed in range(60):
        corpus = build_corpus(SENTENCES[:50] + ["The hat."] * 30, seed, validation_share=0.5)
        assert "The hat." not in decode_texts(corpus, corpus.validation)


def test_validation_split_is_capped_by_max_validation_lines():
    assert len(build_corpus(SENTENCES, max_validation_lines=4).validation) == 4


def test_fingerprint_depends_on_seed_and_text():
    fingerprint = build_corpus(SENTENCES).fingerprint
    assert build_corpus(SENTENCES).fingerprint == fingerprint
    assert build_corpus(SENTENCES, seed=1).fingerprint != fingerprint
    assert build_corpus([text.replace(".", "!") for text in SENTENCES]).fingerprint != fingerprint


def test_outlier_is_skipped_counted_and_hashed():
    outlier = "and on " * 100 + "it goes"
    corpus = prepare([*SENTENCES, outlier], TextSettings(), 0, Counter({"blank": 2}))
    assert corpus.max_length == 13
    assert corpus.summary["left_out"] == {"blank": 2, "longer than 13 tokens": 1}
    assert np.uint64(hash_text(outlier)) in corpus.line_hashes


@pytest.mark.parametrize(
    ("texts", "settings", "message"),
    [
        ([], {}, "0 distinct.*at least 50"),
        (SENTENCES[: MIN_LINE_COUNT - 1] * 9, {}, "49 distinct"),
        (SENTENCES, {"max_length": 3}, "longer than 3 tokens.*Raise text.max_length"),
        ([f"{word}@example.org" for word in WORDS], {}, "keep_identifiers"),
    ],
)
def test_prepare_raises_on_too_few_usable_lines(texts, settings, message):
    with pytest.raises(WordganError, match=message):
        build_corpus(texts, **settings)


def test_validation_split_is_not_empty_for_the_smallest_corpus():
    assert len(build_corpus(SENTENCES[:MIN_LINE_COUNT], validation_share=0.001).validation) == 1


THAI_SUBJECTS = ["แมวตัวเล็ก", "คุณยายข้างบ้าน", "เด็กนักเรียน", "ชาวนาคนนั้น"]
THAI_PREDICATES = ["กินข้าวตอนเย็น", "เดินไปตลาด", "นอนหลับสบาย", "ดื่มน้ำเย็น", "มองดูท้องฟ้า"]
THAI_LINES = [" ".join(parts) for parts in product(THAI_SUBJECTS, THAI_PREDICATES, ["ครับ", "ค่ะ", "555"])]


def test_unit_is_char_for_thai_with_recurring_clauses():
    corpus = build_corpus(THAI_LINES)
    assert corpus.vocabulary.unit == "char"
    assert sorted(decode_all_texts(corpus)) == sorted(THAI_LINES)


def test_vocabulary_omits_thai_clauses_in_an_english_corpus():
    corpus = build_corpus(SENTENCES + THAI_LINES[:10])
    assert corpus.vocabulary.unit == "word"
    assert not {*THAI_SUBJECTS, *THAI_PREDICATES} & set(corpus.vocabulary.tokens)


@pytest.mark.parametrize("unit", ["word", "char"])
def test_iterate_texts_and_prompts_restore_tokens_outside_the_vocabulary(unit):
    records = [Record(text, prompt=f"Why? {text}") for text in [*SENTENCES, "Mail jo@example.org, please."]]
    corpus = prepare(records, TextSettings(unit=unit, max_vocabulary=12), 0)
    texts = [*corpus.iterate_texts("train"), *corpus.iterate_texts("validation")]
    assert sorted(texts) == sorted([*SENTENCES, f"Mail {REDACTION_MARKER}, please."])
    prompts = [*corpus.iterate_prompts("train"), *corpus.iterate_prompts("validation")]
    assert prompts == [f"Why? {text}" for text in texts]
    lengths = [len(corpus.vocabulary.encode(text)) for text in corpus.iterate_texts("train")]
    assert lengths == corpus.train.lengths.tolist()


def test_prepare_encodes_with_a_given_vocabulary():
    vocabulary = build_corpus(THAI_LINES, unit="word", max_vocabulary=10).vocabulary
    corpus = prepare(THAI_LINES, TextSettings(), 0, vocabulary=vocabulary)
    assert corpus.vocabulary is vocabulary
    expected = [vocabulary.encode(text) for text in corpus.iterate_texts("train")]
    assert [corpus.train.get_row(row) for row in range(len(corpus.train))] == expected


def test_iterate_prompts_is_empty_without_prompts():
    assert list(build_corpus(SENTENCES).iterate_prompts("train")) == []


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("word", "ba5b26871bfe3f01adeab0366280a267"),
        ("char", "39a48b3d701fd01ce51ba93f16348469"),
        ("treebank", "04e22ae8fcd5e75e3c76e1d7fe4c7cb2"),
    ],
)
def test_fingerprint_equals_that_of_format_1(unit, expected):
    assert build_corpus(sentences(300, 0), unit=unit).fingerprint == expected
