"""From a user's sources to the corpus and word vectors that a method trains on."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from wordgan.errors import WordganError
from wordgan.io.records import RecordReader, Source, read_texts
from wordgan.recipes.schema.vectors import WordVectorRecipe
from wordgan.recipes.validation import validate_capability
from wordgan.runs.config import FITTED, RunConfig
from wordgan.text.corpus import Corpus, prepare, with_negatives, with_words
from wordgan.text.tokenization import UNIT_NAMES
from wordgan.text.vocabulary import Vocabulary
from wordgan.vectors.files import read_vectors
from wordgan.vectors.matching import PretrainedVectors, list_token_variants, match_vectors

logger = logging.getLogger(__name__)


class TrainingData(NamedTuple):
    corpus: Corpus
    vectors: PretrainedVectors | None  # of the corpus's vocabulary, if there is a vector file
    has_integer_labels: bool


def load_training_data(source: Source, config: RunConfig, negatives: Source | None = None) -> TrainingData:
    """Read and encode `source` and any `negatives`, and match the vocabulary to any vector file."""
    recipe = config.recipe
    if negatives is not None:
        validate_capability(recipe, "negatives")
    if not isinstance(recipe, WordVectorRecipe):
        if config.vectors not in (None, FITTED):
            raise WordganError(f"The method {recipe.method} has no word vectors. Omit `vectors`.")
        return _read_corpus(source, config, negatives)
    settings = recipe.vectors
    vector_source = config.vectors or settings.source
    if vector_source is None or vector_source == FITTED:
        return _read_corpus(source, config, negatives)
    if settings.missing == "drop" or settings.whole_file:
        table = read_vectors(vector_source)
        data = _read_corpus(
            source, config, negatives, set(table.words) if settings.missing == "drop" else None
        )
        if settings.whole_file and data.corpus.vocabulary.unit != "char":
            data = data._replace(corpus=with_words(data.corpus, table.words))
    else:
        data = _read_corpus(source, config, negatives)
        table = read_vectors(vector_source, list_token_variants(data.corpus.vocabulary))
    return data._replace(vectors=match_vectors(Path(vector_source).name, table, data.corpus))


def log_corpus_summary(corpus: Corpus) -> None:
    summary = corpus.summary
    unit_name = UNIT_NAMES[corpus.vocabulary.unit]
    logger.info(f"Read {summary['texts']:,} texts. Learning {unit_name}, since {summary['unit_reason']}.")
    for title, counts in (("Skipped", summary["left_out"]), ("Redacted", summary["identifiers"])):
        if details := "; ".join(f"{reason} ({count:,})" for reason, count in counts.items() if count):
            logger.info(f"{title}: {details}. See `wordgan inspect`.")


def _read_corpus(
    source: Source, config: RunConfig, negatives: Source | None, allowed_words: set[str] | None = None
) -> TrainingData:
    previous = config.previous
    columns = {str(role): name for role, name in previous.metadata.columns.items()} if previous else {}
    reader = RecordReader(config.read_options, columns)
    settings = config.recipe.text
    vocabulary = None
    if previous and previous.corpus_tokens:
        metadata = previous.metadata
        settings = settings.model_copy(update={"max_length": metadata.max_length})
        vocabulary = Vocabulary(metadata.unit, previous.corpus_tokens)
    corpus = prepare(
        reader.read(source), settings, config.seed, reader.skip_counts, allowed_words, vocabulary=vocabulary
    )
    corpus = replace(corpus, columns=reader.columns)
    if negatives is not None:
        update = {"split": "lines", "label_column": None, "prompt_column": None}
        corpus = with_negatives(corpus, read_texts(negatives, config.read_options.model_copy(update=update)))
    return TrainingData(corpus, None, reader.has_integer_labels)
