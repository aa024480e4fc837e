from hashlib import blake2b

from wordgan.text.hashes import hash_text


def test_hash_text_matches_the_stored_format():
    expected = int(blake2b("awellknownstrasseété7".encode(), digest_size=8).hexdigest(), 16)
    assert hash_text("A well-known  Straße, ÉTÉ\u00a07!") == expected


def test_hash_text_distinguishes_accents_vowel_signs_and_emoji():
    texts = ["ou", "où", "कि", "का", "🙂", "🙃"]
    assert len(set(map(hash_text, texts))) == len(texts)
