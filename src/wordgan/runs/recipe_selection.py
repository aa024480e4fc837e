"""Choosing the recipe of a run that names none."""

import logging
from collections import Counter
from dataclasses import replace

import numpy as np
lazy import wordfreq

from wordgan.errors import BaseModelUnavailableError
from wordgan.methods.method import Parts
from wordgan.model import Model
from wordgan.recipes.validation import read_recipe
from wordgan.runs.config import RunConfig
from wordgan.runs.corpus_loading import TrainingData
from wordgan.runs.initialization import initialize_model
from wordgan.text.corpus import Corpus
from wordgan.text.lexicon import Lexicon
from wordgan.text.tokenization import strip_joiners
from wordgan.text.vocabulary import SPECIAL_TOKENS

logger = logging.getLogger(__name__)

# The languages in which the default base model writes better lines than `latent`, by wordfreq's codes.
BASE_MODEL_LANGUAGES = {"en": "English"}
_MIN_MEAN_WORD_COUNT = 3
_MIN_KNOWN_WORD_FRACTION = 0.7


def initialize_selected_model(config: RunConfig, data: TrainingData, parts: Parts) -> Model:
    """Return an untrained model of the recipe that `config` names, or else of one that suits the corpus."""
    if not config.selects_recipe or parts.list_names():
        return initialize_model(config, data, parts)
    name, reason = select_recipe(data.corpus)
    if name == "pretrained":
        try:
            recipe = read_recipe(name, config.overrides)
            model = initialize_model(replace(config, recipe=recipe), data, parts)
        except BaseModelUnavailableError as error:
            logger.warning(f"{error} Using the recipe latent instead.")
            return initialize_model(config, data, parts)
    else:
        model = initialize_model(config, data, parts)
    logger.info(f"Using the recipe {name}, since {reason}.")
    return model


def select_recipe(corpus: Corpus) -> tuple[str, str]:
    """Return "pretrained" or "latent", and the reason."""
    if corpus.vocabulary.unit != "word":
        return "latent", "it learns characters"
    word_counts = Counter[str]()
    for token, count in list(zip(corpus.vocabulary.tokens, corpus.counts.tolist(), strict=True))[
        len(SPECIAL_TOKENS) :
    ]:
        if (word := strip_joiners(token).lower())[:1].isalpha():
            word_counts[word] += count
    if word_counts.total() < _MIN_MEAN_WORD_COUNT * len(corpus.train):
        return "latent", "the lines are too short to be sentences"
    language = Lexicon.from_word_counts(word_counts).languages[0]
    if language in BASE_MODEL_LANGUAGES:
        is_known = [wordfreq.word_frequency(word, language) > 0 for word in word_counts]
        if np.average(is_known, weights=list(word_counts.values())) >= _MIN_KNOWN_WORD_FRACTION:
            return (
                "pretrained",
                f"the lines are sentences in {BASE_MODEL_LANGUAGES[language]}, which its base model knows",
            )
    return "latent", "the lines are not in a language that the base model of pretrained knows"
