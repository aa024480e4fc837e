import pytest
from nltk.tokenize import NLTKWordTokenizer

from wordgan.metrics.tokens import choose_unit, detokenize_line, tokenize_line


@pytest.mark.parametrize(
    "text",
    [
        "The dog's well-known trick doesn't work, and we're sad.",
        "It costs $1,250.50 (or 3/4 of that) at 10:30 -- in the U.S. only!",
        "Wait... is o'clock a word? I'd say: yes; 100%.",
    ],
)
def test_word_tokens_equal_nltk(text):
    assert list(tokenize_line(text, "word")) == NLTKWordTokenizer().tokenize(text.lower())


@pytest.mark.parametrize("text", ["I don’t know.", "i do n't know .", "I don 't know ."])
def test_tokens_ignore_apostrophe_and_spacing_variants(text):
    assert tokenize_line(text, "word") == ("i", "do", "n't", "know", ".")
    assert detokenize_line(tokenize_line(text, "word"), "word") == "I don't know."


def test_non_latin_words_and_emoji_stay_whole():
    assert tokenize_line("Ça va\u00a0? नमस्ते 👍🏽", "word") == ("ça", "va", "?", "नमस्ते", "👍🏽")


@pytest.mark.parametrize(
    ("texts", "unit"),
    [
        (["oak", "mountain ash", "elm"], "char"),
        (["山高月小，水落石出。", "风吹草动"], "char"),
        (["a cat sat", "hello"], "word"),
    ],
)
def test_unit_is_chosen_from_text(texts, unit):
    assert choose_unit(texts) == unit
