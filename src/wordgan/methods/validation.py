"""Validating a model by its samples, and detecting mode collapse."""

from collections.abc import Callable, Sequence

import numpy as np

from wordgan.generation.config import GenerationConfig
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.generation.pipeline import GenerationPipeline
from wordgan.generation.sampler import TextSampler
from wordgan.metrics.in_test import IN_TEST_LINE_COUNT, compute_in_test_rates
from wordgan.metrics.ngrams import count_ngrams
from wordgan.metrics.overlap import MAX_ORDER, compute_ngram_distance, compute_trigram_collision_rate
from wordgan.recipes.schema.gan import AdversarialTrainingSettings
from wordgan.text.corpus import Corpus
from wordgan.text.tokenization import Unit, tokenize_text
from wordgan.training.adversarial import AdversarialStage, AdversarialTask
from wordgan.training.stage import ValidationResult

# The same noise at every validation makes the scores comparable.
VALIDATION_CONFIG = GenerationConfig(seed=0, raw=True)

# Real sentences share under 1% of their trigrams, but a corpus made from templates shares many.
_COLLAPSE_MARGIN = 0.04
_COLLAPSE_FACTOR = 3


class SampleValidatedStage[Batch](AdversarialStage[Batch]):
    """An adversarial stage that is validated by `validate_samples`."""

    def __init__(
        self,
        task: AdversarialTask[Batch],
        settings: AdversarialTrainingSettings,
        build_sampler: Callable[[GenerationConfig], TextSampler],
        schema: CorpusSchema,
        corpus: Corpus,
    ) -> None:
        super().__init__(task, settings)
        self.build_sampler = build_sampler
        self.schema = schema
        self.corpus = corpus

    def validate(self) -> ValidationResult:
        return validate_samples(self.build_sampler(VALIDATION_CONFIG), self.schema, self.corpus)


def validate_samples(sampler: TextSampler, schema: CorpusSchema, corpus: Corpus) -> ValidationResult:
    """Return the n-gram distance between unfiltered samples and the validation lines, with %-IN-TEST-n.

    The validation lines are few, so %-IN-TEST-n is lower than against a test set.
    """
    pipeline = GenerationPipeline(VALIDATION_CONFIG, sampler, schema)
    samples = [text for _, text in pipeline.generate(IN_TEST_LINE_COUNT)]
    references = corpus.vocabulary.decode(corpus.validation.to_padded(np.arange(len(corpus.validation))))
    unit = corpus.vocabulary.unit
    sample_ngrams, real_ngrams = count_ngrams(
        _tokenize_texts(samples, unit), _tokenize_texts(references, unit), max_order=MAX_ORDER
    )
    sample_rate = compute_trigram_collision_rate(sample_ngrams)
    real_rate = compute_trigram_collision_rate(real_ngrams)
    warning = None
    if sample_rate > min(_COLLAPSE_MARGIN + _COLLAPSE_FACTOR * real_rate, (1 + real_rate) / 2):
        warning = (
            f"mode collapse: two samples share {sample_rate:.0%} of their trigrams, "
            f"and two real lines {real_rate:.1%}"
        )
    distance = compute_ngram_distance(sample_ngrams, real_ngrams)
    return ValidationResult(distance, warning, compute_in_test_rates(samples, references))


def _tokenize_texts(texts: Sequence[str], unit: Unit) -> list[tuple[str, ...]]:
    # Decoded Treebank text is tokenized already.
    return [tuple(text.split() if unit == "treebank" else tokenize_text(text, unit)) for text in texts]
