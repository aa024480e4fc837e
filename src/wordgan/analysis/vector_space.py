"""Opening the word vectors of a file or a model for queries."""

import os

from wordgan.errors import WordganError
from wordgan.paths import expand_path
from wordgan.text.vocabulary import SPECIAL_TOKENS
from wordgan.vectors.files import read_vectors
from wordgan.vectors.neighbours import VectorSpace
lazy from wordgan.loading import load
lazy from wordgan.model import Model


def open_vectors(source: str | os.PathLike[str] | Model) -> VectorSpace:
    """Return the vectors of `source`: a file, a name such as "glove.6B.50d", a model or its directory."""
    if not isinstance(source, str | os.PathLike):
        return _extract_model_vectors(source, "The model")
    path = expand_path(source)
    if path.is_dir():
        return _extract_model_vectors(load(path, device="cpu"), str(path))
    table = read_vectors(source)
    # GloVe files list Treebank tokens, but that tokenization lowercases, which suits only uncased files.
    is_cased = any(word.istitle() for word in table.words)
    return VectorSpace(path.name, table.words, table.matrix, "word" if is_cased else "treebank")


def _extract_model_vectors(model: Model, name: str) -> VectorSpace:
    """Return a copy of the word vectors of `model`, without those of the special tokens."""
    vectors = model.method.get_word_vectors()
    words = slice(len(SPECIAL_TOKENS), None)
    if vectors is None or not vectors[words].any():
        raise WordganError(f"{name} has no word vectors. Pass a model that uses them, or a vector file.")
    matrix = vectors[words].cpu().numpy().copy()
    return VectorSpace(name, model.vocabulary.tokens[words], matrix, model.vocabulary.unit)
