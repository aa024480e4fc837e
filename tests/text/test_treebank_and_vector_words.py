from itertools import product

import numpy as np
import pytest

from wordgan.errors import WordganError
from wordgan.text.corpus import TextSettings, prepare, with_negatives, with_words
from wordgan.text.hashes import hash_text
from wordgan.text.rows import NO_VECTOR_REASON
from wordgan.text.tokenization import detokenize_text, tokenize_text
from wordgan.text.vocabulary import UNKNOWN_ID

SENTENCES = [
    f"The {adjective} {animal} can't {verb} Anna's \"{noun}\"."
    for adjective, animal, verb, noun in product(
        ["small", "tired", "well-fed"],
        ["baker", "horse", "goat"],
        ["like", "find", "hide"],
        ["hat", "cake", "map"],
    )
]
WORDS = {token for text in SENTENCES for token in tokenize_text(text, "treebank")}


def build_corpus(texts=SENTENCES, only_words=None, unit="treebank", **settings):
    return prepare(texts, TextSettings(unit=unit, **settings), 0, only_words=only_words)


def decode_texts(corpus, *splits):
    splits = splits or (corpus.train, corpus.validation)
    return [
        text for lines in splits for text in corpus.vocabulary.decode(lines.to_padded(np.arange(len(lines))))
    ]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ('"Don\'t," Ann said.', "`` do n't , '' ann said ."),
        (
            "Mr. Lee's well-known U.S. firm cannot pay $3.50.",
            "mr. lee 's well-known u.s. firm can not pay $ 3.50 .",
        ),
    ],
)
def test_treebank_tokenization_matches_known_examples(text, tokens):
    assert tokenize_text(text, "treebank") == tokens.split()
    assert detokenize_text(tokens.split(), "treebank") == tokens


def test_corpus_has_the_treebank_tokens_of_its_lines():
    assert sorted(decode_texts(build_corpus())) == sorted(
        detokenize_text(tokenize_text(text, "treebank"), "treebank") for text in SENTENCES
    )


def test_redaction_precedes_lowercasing():
    corpus = build_corpus([*SENTENCES, "The goat met Zorblax's baker, at ann@example.com or 555-010-4477."])
    assert "the goat met 's baker , at or ." in decode_texts(corpus)
    assert corpus.counts[UNKNOWN_ID] == 3


def test_line_hashes_match_treebank_text():
    corpus = build_corpus([*SENTENCES, ":-)"])
    assert hash_text("the small goat ca n't hide anna 's `` map '' .") in corpus.line_hashes
    assert hash_text(": - )") in corpus.line_hashes


@pytest.mark.parametrize("unit", ["treebank", "word", "char"])
def test_line_is_skipped_if_a_word_has_no_vector(unit):
    words = (WORDS - {"goat"}) | {"can't", '"', "well", "-", "fed", "zorblax"}
    corpus = build_corpus([*SENTENCES, "The small Zorblax."], words, unit)
    assert corpus.summary["left_out"] == {NO_VECTOR_REASON: 28}
    assert len(decode_texts(corpus)) == 54
    assert not any("goat" in text for text in decode_texts(corpus))
    assert len(corpus.line_hashes) == 82


def test_max_lines_keeps_the_first_usable_lines():
    corpus = build_corpus(["An unknown line.", *SENTENCES], WORDS, max_lines=60)
    assert corpus.summary["left_out"] == {NO_VECTOR_REASON: 1, "after the first 60 lines": 21}
    assert sorted(decode_texts(corpus)) == sorted(decode_texts(build_corpus(SENTENCES[:60])))


def test_prepare_raises_if_vectors_cover_too_few_lines():
    with pytest.raises(WordganError, match=r"81 left out: a word has no vector.*Pass vectors"):
        build_corpus(only_words=set())


def test_negatives_are_encoded_truncated_and_fingerprinted():
    base_corpus = build_corpus()
    corpus = with_negatives(base_corpus, ["Goat the zebra.", "hat " * 40 + "map"])
    assert decode_texts(corpus, corpus.negatives) == [
        "goat the .",
        " ".join(["hat"] * base_corpus.max_length),
    ]
    assert corpus.negatives.ids[2] == UNKNOWN_ID
    assert corpus.summary["negative_lines"] == 2
    assert (
        len({base_corpus.fingerprint, corpus.fingerprint, with_negatives(base_corpus, ["hat"]).fingerprint})
        == 3
    )
    with pytest.raises(WordganError, match="no negative examples"):
        with_negatives(base_corpus, [])


def test_with_words_appends_to_the_vocabulary():
    base_corpus = build_corpus()
    corpus = with_words(base_corpus, ["zebra", "goat", "<end>", "yak", "zebra"])
    assert corpus.vocabulary.tokens == [*base_corpus.vocabulary.tokens, "zebra", "yak"]
    assert corpus.counts.tolist() == [*base_corpus.counts, 0, 0]
    assert corpus.fingerprint != base_corpus.fingerprint
    assert UNKNOWN_ID not in corpus.vocabulary.encode("the zebra .")


def test_with_words_ignores_joiners_and_rejects_characters():
    assert with_words(build_corpus(unit="word"), [".", "yak"]).summary["added_words"] == 1
    with pytest.raises(WordganError, match="characters"):
        with_words(build_corpus(unit="char"), ["yak"])
