"""Hashes of texts that ignore case and punctuation, and are the same in every process."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import regex

from wordgan.text.tokenization import LETTERS

_NON_LETTERS = regex.compile(f"[^{LETTERS}]+")
_ASCII_NON_LETTERS = bytes(code for code in range(128) if _NON_LETTERS.match(chr(code)))


def normalize_letters(text: str) -> str:
    """Return the case-folded letters and digits of `text`."""
    text = text.casefold()
    if text.isascii():  # This is several times as fast as the pattern.
        return text.encode().translate(None, _ASCII_NON_LETTERS).decode()
    return _NON_LETTERS.sub("", text.replace(" ", ""))


def hash_text(text: str) -> int:
    """Return a 64-bit hash of `normalize_letters(text)`, or of the symbols of a text without letters."""
    key = normalize_letters(text) or text.replace(" ", "")
    return int.from_bytes(blake2b(key.encode(errors="surrogatepass"), digest_size=8).digest())


def hash_texts(texts: Iterable[str]) -> np.ndarray:
    """Return `hash_text` of each of `texts`, as uint64."""
    return np.fromiter(map(hash_text, texts), dtype=np.uint64)


def sort_distinct_hashes(hashes: np.ndarray) -> np.ndarray:
    """Return the distinct `hashes`, sorted. `np.unique` uses a hash table, which is far slower for these."""
    return np.sort(np.unique_counts(hashes).values)
