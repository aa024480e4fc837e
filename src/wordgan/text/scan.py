"""One pass over a corpus, into a compact form from which the tokens of any unit can be derived.

A chunk is the string between two spaces. Chunks repeat, so a text is stored as chunk ids, and each distinct
chunk is tokenized only once. Treebank tokens depend on their position, so they need a pass over the lines.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count, pairwise

import numpy as np

from wordgan.text.hashes import hash_text
from wordgan.text.identifiers import remove_identifiers
from wordgan.text.sequences import TokenSequences
from wordgan.text.tokenization import Unit, tokenize_text


@dataclass(frozen=True)
class ChunkedCorpus:
    """Lines as sequences of chunk ids."""

    lines: TokenSequences
    chunks: list[str]
    hashes: np.ndarray  # uint64 [len(lines)], of each text before redaction
    identifiers: dict[str, list[str]]  # the distinct redacted strings, by kind

    def iterate_texts(self) -> Iterator[str]:
        """Yield the text of each line."""
        chunks = np.array(self.chunks, dtype=object)
        for start, end in pairwise(self.lines.offsets):
            yield " ".join(chunks[self.lines.ids[start:end]])

    def split_chunks(self, split: Callable[[str], Iterable[str]]) -> tuple[TokenSequences, list[str]]:
        """Return the ids of the parts that `split` gives for each chunk, and the part of each id."""
        return _encode_sequences(map(split, self.chunks))

    def tokenize(self, unit: Unit) -> tuple[TokenSequences, list[str]]:
        """Return each line as token ids, and the token of each id. No line need contain a listed token."""
        if unit == "treebank":
            return _encode_sequences(tokenize_text(text, unit) for text in self.iterate_texts())
        if unit == "word":
            table, tokens = self.split_chunks(partial(tokenize_text, unit=unit))
            return self.lines.substitute(table), tokens
        table, tokens = self.split_chunks(lambda chunk: " " + chunk)
        lines = self.lines.substitute(table)
        # The first chunk of a line has no preceding space.
        return TokenSequences.from_lengths(
            np.delete(lines.ids, lines.offsets[:-1]), lines.lengths - 1
        ), tokens


def scan_texts(texts: Iterable[str], keep_identifiers: bool) -> ChunkedCorpus:
    """Read `texts` once. Unless `keep_identifiers`, redact the identifiers that a pattern matches."""
    hashes = array("Q")
    identifiers: dict[str, dict[str, None]] = defaultdict(dict)

    def split_text(text: str) -> list[str]:
        hashes.append(hash_text(text))
        if not keep_identifiers:
            text, matches = remove_identifiers(text)
            for kind, identifier in matches:
                identifiers[kind][identifier] = None
        return text.split(" ")

    lines, chunks = _encode_sequences(map(split_text, texts))
    identifier_lists = {kind: list(values) for kind, values in identifiers.items()}
    return ChunkedCorpus(lines, chunks, np.asarray(hashes, dtype=np.uint64), identifier_lists)


def _encode_sequences(sequences: Iterable[Iterable[str]]) -> tuple[TokenSequences, list[str]]:
    """Return `sequences` as ids, numbered by first occurrence, and the string of each id."""
    ids: dict[str, int] = defaultdict(count().__next__)
    return TokenSequences.from_lists(map(ids.__getitem__, sequence) for sequence in sequences), list(ids)
