import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from wordgan.text.tokenization import JOINER, detokenize_text, strip_joiners, tokenize_text

EDGE_CASE_STRINGS = [
    *"ab sdlÉ17.,:'’-\"()_中。",
    JOINER,
    "\u00a0",
    "\u202f",
    "\u0301",
    "\u200d",
    "\t",
    "👩",
    "🏽",
    "🇫",
    "qu",
]


def normalize_spaces(text):
    return " ".join(part for part in " ".join(text.splitlines()).split(" ") if part)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("A dog.", "A dog ￭."),
        ("A dog .", "A dog ."),
        ("I don't like Ann's well-known dog", "I don't like Ann ￭'s well ￭-￭ known dog"),
        ("L'homme qu’il voit aujourd'hui", "L'￭ homme qu’￭ il voit aujourd'hui"),
        ("$3.50, or 1,000 at 10:30...", "$￭ 3.50 ￭, or 1,000 at 10:30 ￭..."),
        ('("Yes.")', '( ￭"￭ Yes ￭. ￭" ￭)'),
        ("«\u00a0Oui\u202f!", "«\u00a0￭ Oui ￭\u202f!"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("hi👩🏽\u200d🚀🇫🇷", "hi ￭👩🏽\u200d🚀 ￭🇫🇷"),
    ],
)
def test_tokenize_text_matches_known_examples(text, tokens):
    assert tokenize_text(text, "word") == tokens.split(" ")
    assert detokenize_text(tokens.split(" "), "word") == text


@seed(0)
@settings(max_examples=400, deadline=None, database=None)
@given(
    st.one_of(st.text(), st.lists(st.sampled_from(EDGE_CASE_STRINGS), max_size=20).map("".join)).map(
        normalize_spaces
    )
)
def test_detokenize_text_inverts_tokenize_text(text):
    for unit in ("word", "char"):
        assert detokenize_text(tokenize_text(text, unit), unit) == text


def test_text_containing_the_joiner_round_trips():
    text = f"a {JOINER} b{JOINER}{JOINER} {JOINER}c"
    assert detokenize_text(tokenize_text(text, "word"), "word") == text


@seed(0)
@settings(max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from(tokenize_text("""(L'ami's "well-known" dog), yes .""", "word")), max_size=8))
def test_detokenize_text_gives_normal_spacing_for_any_token_order(tokens):
    text = detokenize_text(tokens, "word")
    assert text == normalize_spaces(text)
    assert text.replace(" ", "") == "".join(map(strip_joiners, tokens))


def test_strip_joiners_removes_joiners_and_no_break_spaces():
    assert [strip_joiners(token) for token in tokenize_text("l'an\u00a0! a-b", "word")] == [
        "l'",
        "an",
        "!",
        "a",
        "-",
        "b",
    ]
    assert strip_joiners(" ") == " "
