"""The label check: a classifier of the real rows rejects a generated row that does not fit its label."""

import logging
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import compress

import numpy as np
from torch.nn import functional as F

from wordgan.critic.encoder import LineEncoder, load_trained_encoder
from wordgan.errors import WordganError
from wordgan.filters.reasons import RejectionReason
from wordgan.generation.config import GenerationConfig
from wordgan.generation.sampler import Condition, TextScorer
from wordgan.networks.label_classifier import (
    NGRAM_FEATURE_COUNT,
    Features,
    LabelClassifier,
    compute_ngram_features,
)
from wordgan.networks.pretrained import pin_model
from wordgan.recipes.schema.label_check import LabelCheckSettings
from wordgan.text.corpus import Corpus
from wordgan.text.splitting import compute_ranks_within_labels
from wordgan.training.stage import Stage, StageSpec

logger = logging.getLogger(__name__)

_MAX_ENCODED_TOKENS = 40_000  # An encoder reads about 2,000 a second.
_MAX_NGRAM_TOKENS = 200_000
_MAX_NGRAM_LABEL_COUNT = 250  # That is a million weights, and the time to fit grows with their number.
_MIN_ROWS_PER_LABEL = 10  # are used whatever those limits
_HOLDOUT_STRIDE = 4
_LAYER_FRACTIONS = (1,)  # A sentence encoder is trained for its last layer.
# A classifier that removes less than this fraction of the errors of guessing would reject rows at random.
_MIN_ERROR_REDUCTION = 0.3
_THRESHOLD_QUANTILE = 0.25
# The best of so many rows of a label in one batch passes anyway, so that no label runs out of rows.
_MAX_ROWS_PER_ACCEPTED_ROW = 6


class LabelCheck:
    """A `TextScorer`. Its owner stores `classifier`, which is None without labels, among its networks."""

    rejection_reason = RejectionReason.WRONG_LABEL

    def __init__(self, settings: LabelCheckSettings, label_names: Sequence[str]) -> None:
        """The attribute `settings` records which features the classifier reads."""
        self.settings = settings
        self.classifier = None
        self._label_names = label_names
        self._training_features: dict[int, Features] = {}  # by the hash of the texts
        is_affordable = settings.encoder or len(label_names) <= _MAX_NGRAM_LABEL_COUNT
        if settings.enabled and len(label_names) > 1 and is_affordable:
            feature_count = settings.feature_count or self._resolve_features()
            self.settings = self.settings.model_copy(update={"feature_count": feature_count})
            self.classifier = LabelClassifier(feature_count, len(label_names))

    def build_stages(self, corpus: Corpus) -> list[StageSpec]:
        """Return the stage that fits the classifier, if there is one. It takes no part of a budget."""
        if self.classifier is None:
            return []
        return [
            StageSpec("label check", partial(_LabelCheckStage, self, corpus), 0, 0, logged_sample_count=0)
        ]

    def build_scorers(self, config: GenerationConfig) -> list[TextScorer]:
        """Return this check, unless its classifier is unreliable or `config` may not suit every label."""
        is_reliable = self.classifier is not None and self.classifier.threshold.item() >= 0
        is_constrained = config.prefix or config.has_text_constraints
        return [self] if is_reliable and (config.label or not is_constrained) else []

    def compute_acceptance(self, texts: Sequence[str], conditions: Sequence[Condition]) -> np.ndarray:
        """Return 1 for each text that fits its label, and 0 for the others."""
        assert self.classifier
        probabilities = self.classifier.compute_probabilities(self._compute_features(texts))
        labels = np.array([condition.label for condition in conditions])
        return _compute_row_acceptance(probabilities, labels, self.classifier.threshold.item())

    def predict_label(self, text: str) -> int:
        """Return the index of the most probable label of `text`."""
        if len(self._label_names) == 1:
            return 0
        if self.classifier is None:
            raise WordganError("This model has no label classifier, so a source needs a label. Pass `label`.")
        return int(self.classifier.compute_probabilities(self._compute_features([text])).argmax())

    def fit(self, corpus: Corpus) -> None:
        """Fit the classifier, and set its threshold by its results on held-out rows."""
        classifier = self.classifier
        labels = corpus.train_conditions.labels
        assert classifier and labels is not None
        label_count = len(self._label_names)
        ranks = compute_ranks_within_labels(labels)
        token_limit = _MAX_ENCODED_TOKENS if self.settings.encoder else _MAX_NGRAM_TOKENS
        is_used = ranks < max(token_limit / (label_count * corpus.train.lengths.mean()), _MIN_ROWS_PER_LABEL)
        # A label's name is one more example of it, which also covers a label without a training row.
        names = [name.replace("_", " ") for name in self._label_names]
        features = self._compute_training_features(
            (*compress(corpus.iterate_texts("train"), is_used), *names)
        )
        labels = np.concatenate([labels[is_used], np.arange(label_count)])
        is_held_out = np.pad(ranks[is_used] % _HOLDOUT_STRIDE == 1, (0, label_count))

        threshold = -1.0
        if is_held_out.any():
            classifier.fit(features[~is_held_out], labels[~is_held_out], self.settings.l2_penalty)
            probabilities = classifier.compute_probabilities(features[is_held_out])
            threshold = self._select_threshold(probabilities, labels[is_held_out])
        classifier.fit(features, labels, self.settings.l2_penalty)
        classifier.threshold.fill_(threshold)

    def _select_threshold(self, probabilities: np.ndarray, labels: np.ndarray) -> float:
        """Return a probability that most correctly classified rows reach, or -1 for a poor classifier."""
        is_correct = probabilities.argmax(axis=1) == labels
        mean_recall = np.mean([is_correct[labels == label].mean() for label in np.unique(labels)])
        chance = 1 / len(self._label_names)
        if mean_recall - chance < _MIN_ERROR_REDUCTION * (1 - chance):
            return -1.0
        quantile = np.quantile(probabilities[is_correct].max(axis=1), _THRESHOLD_QUANTILE)
        return min(self.settings.min_probability, float(quantile))

    def _resolve_features(self) -> int:
        """Pin the encoder, or fall back to n-grams if it cannot be loaded. Return the feature count."""
        if self.settings.encoder:
            try:
                name, revision = pin_model(self.settings.encoder, self.settings.revision)
                self._encoder = LineEncoder(name, revision, _LAYER_FRACTIONS)
                self.settings = self.settings.model_copy(update={"encoder": name, "revision": revision})
                return self._encoder.feature_count
            except WordganError as error:
                logger.warning(f"{error} The label check reads word n-grams instead.")
                self.settings = self.settings.model_copy(update={"encoder": "", "revision": None})
        return NGRAM_FEATURE_COUNT

    @cached_property
    def _encoder(self) -> LineEncoder:
        settings = self.settings
        return load_trained_encoder(
            settings.encoder,
            settings.revision,
            settings.feature_count,
            "Set label_check.encoder to a copy of the label check's encoder.",
            _LAYER_FRACTIONS,
        )

    def _compute_training_features(self, texts: tuple[str, ...]) -> Features:
        # The time estimate fits the classifier too, for a small corpus on the same rows.
        if hash(texts) not in self._training_features:
            self._training_features = {hash(texts): self._compute_features(texts)}
        return self._training_features[hash(texts)]

    def _compute_features(self, texts: Sequence[str]) -> Features:
        assert self.classifier
        if self.settings.encoder:
            return F.normalize(self._encoder.encode(texts, self.classifier.bias.device)).cpu().numpy()
        return compute_ngram_features(texts)


def _compute_row_acceptance(probabilities: np.ndarray, labels: np.ndarray, threshold: float) -> np.ndarray:
    """Return the acceptance [n] of rows with `probabilities` [n, label_count] and `labels` [n]."""
    own_probabilities = probabilities[np.arange(len(labels)), labels]
    acceptance = (probabilities.argmax(axis=1) == labels) & (own_probabilities >= threshold)
    order = np.argsort(-own_probabilities, kind="stable")
    quotas = np.bincount(labels)[labels[order]] // _MAX_ROWS_PER_ACCEPTED_ROW
    acceptance[order] |= compute_ranks_within_labels(labels[order]) < quotas
    return acceptance.astype(float)


class _LabelCheckStage(Stage):
    def __init__(self, label_check: LabelCheck, corpus: Corpus) -> None:
        super().__init__([])
        self._label_check = label_check
        self._corpus = corpus

    def finish(self) -> None:
        self._label_check.fit(self._corpus)
