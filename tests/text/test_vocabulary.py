import numpy as np

from wordgan.text.vocabulary import EOS_ID, SPECIAL_TOKENS, UNKNOWN_ID, Vocabulary

VOCABULARY = Vocabulary("word", [*SPECIAL_TOKENS, "a", "dog", "￭."])


def test_encode_maps_unknown_words_to_unknown_id():
    assert VOCABULARY.encode("a big dog.") == [2, UNKNOWN_ID, 3, 4]


def test_encode_never_parses_special_tokens():
    assert set(VOCABULARY.encode(" ".join(SPECIAL_TOKENS))) == {UNKNOWN_ID}


def test_decode_stops_at_eos_and_omits_unknown_id():
    rows = np.array([[2, UNKNOWN_ID, 3, 4], [3, EOS_ID, 2, 2], [EOS_ID, EOS_ID, EOS_ID, EOS_ID]])
    assert VOCABULARY.decode(rows) == ["a dog.", "dog", ""]
    assert VOCABULARY.decode(rows[:0]) == []
