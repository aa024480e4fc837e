"""Reporting that a request found fewer new lines than it asked for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from wordgan.errors import NotEnoughLinesError
from wordgan.filters.reasons import DESCRIPTIONS, RejectionReason
from wordgan.generation.constraints import TextConstraints, fold_case
from wordgan.generation.sampler import Condition
from wordgan.generation.selection import LineSelector

_MAX_LISTED_CONDITIONS = 10
_MAX_LISTED_SOURCE_LENGTH = 60
_MIN_LISTED_FRACTION = 0.01
_FINAL_PUNCTUATION = ".?!。？！"
_NOVELTY_REASONS = (RejectionReason.COPY, RejectionReason.DUPLICATE, RejectionReason.NGRAM_OVERLAP)


class ConstraintTracker:
    """Checks samples against `constraints`, and keeps the counts that explain a shortfall."""

    def __init__(self, constraints: TextConstraints) -> None:
        self._constraints = constraints
        self._violation_counts = Counter[str]()
        self._satisfied_count = 0
        self._ending_counts = Counter[str]()  # of the suffix followed by final punctuation

    @property
    def has_only_violations(self) -> bool:
        """Whether samples were checked, and each of them violated a constraint."""
        return bool(self._violation_counts) and not self._satisfied_count

    def find_violations(self, texts: Sequence[str]) -> np.ndarray:
        """Return a mask [len(texts)] of the `texts` that violate a constraint."""
        suffix = self._constraints.config.suffix
        violations = list(map(self._constraints.list_violations, texts))
        for text, names in zip(texts, violations, strict=True):
            self._violation_counts.update(names)
            stem = text.rstrip(_FINAL_PUNCTUATION)
            if "suffix" in names and fold_case(stem.rstrip()).endswith(fold_case(suffix)):
                self._ending_counts[suffix + text[len(stem.rstrip()) :]] += 1
        self._satisfied_count += violations.count([])
        return np.array(list(map(bool, violations)), bool)

    def build_hint(self) -> str:
        """Return advice that names the most often violated constraint, without a full stop."""
        name = max(self._violation_counts, key=self._violation_counts.__getitem__)
        value = getattr(self._constraints.config, name)
        if name == "suffix" and self._ending_counts:
            ending = max(self._ending_counts, key=self._ending_counts.__getitem__)
            return f"`suffix` must include any final punctuation, as in {ending!r}, got {value!r}"
        action = {"min": "Lower", "max": "Raise"}.get(name.partition("_")[0], "Change")
        listed_value = ", ".join(map(repr, value)) if name == "exclude" else repr(value)
        return f"The most often violated is `{name}` ({listed_value}). {action} it, or leave it out"


def raise_on_shortfall[Line](
    selections: Iterable[tuple[Condition, Line | None]],
    selector: LineSelector,
    tracker: ConstraintTracker,
    line_count: int,
    labels: Sequence[str],
    condition_count: int | None = None,
) -> Iterator[tuple[int, Condition, Line]]:
    """Yield the lines among the first `line_count` `selections`, each after its index and its condition.

    If there are fewer, raise `NotEnoughLinesError` at the end, so that one exhausted label or source does not
    stop the others. It stops early once `condition_count` distinct conditions are exhausted, or once one is
    and no sample of any has satisfied the constraints. `selector` and `tracker` explain a shortfall.
    """
    found_count = 0
    missing_counts = Counter[Condition]()
    for index, (condition, text) in enumerate(islice(selections, line_count)):
        if text is not None:
            found_count += 1
            yield index, condition, text
            continue
        missing_counts[condition] += 1
        if len(missing_counts) == condition_count or (condition_count and tracker.has_only_violations):
            missing_counts.clear()
            break
    if found_count < line_count:
        sentences = [f"Found only {found_count:,} new lines of the {line_count:,} requested."]
        if missing_counts:
            sentences.append(_list_missing(missing_counts, labels))
        if selector.exhausted_sample_count:
            sentences.append(_explain_rejections(selector, tracker))
        raise NotEnoughLinesError(" ".join(sentences))


def _list_missing(missing_counts: Counter[Condition], labels: Sequence[str]) -> str:
    counts = Counter[str]()
    for condition, count in missing_counts.items():
        if condition.sources:
            source = max(condition.sources, key=lambda source: source.weight)
            counts[source.text[:_MAX_LISTED_SOURCE_LENGTH]] += count
        elif condition.label is not None:
            counts[labels[condition.label]] += count
    entries = [f"{name!r} ({count:,})" for name, count in counts.most_common(_MAX_LISTED_CONDITIONS)]
    if len(counts) > len(entries):
        entries.append(f"{len(counts) - len(entries):,} more")
    return f"Lines are missing for {', '.join(entries)}."


def _explain_rejections(selector: LineSelector, tracker: ConstraintTracker) -> str:
    sample_count = selector.exhausted_sample_count
    leading_counts = selector.exhausted_rejection_counts.most_common(3)
    causes = [
        f"{count / sample_count:.0%} {DESCRIPTIONS[reason]}"
        for reason, count in leading_counts
        if count >= _MIN_LISTED_FRACTION * sample_count
    ]
    main_reason, _ = leading_counts[0]
    if main_reason in _NOVELTY_REASONS:
        hint = "Request fewer, raise `temperature`, or train on more text"
    elif main_reason is RejectionReason.CONSTRAINT_VIOLATION:
        hint = tracker.build_hint()
    else:
        hint = "Train for longer, or lower `temperature`"
    return f"Of {sample_count:,} samples, {', '.join(causes)}. {hint}."
