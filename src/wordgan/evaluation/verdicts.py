"""The three verdicts of a report: whether a model's text is fluent, varied and new."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from wordgan.metrics import fluency
from wordgan.metrics.judges import Judge
from wordgan.metrics.results import Score
from wordgan.metrics.tokens import choose_unit, tokenize_line

Answer = Literal["Yes", "Partly", "No", "Not measured"]


class Thresholds(NamedTuple):
    """The minimum ratio to real text for each answer."""

    partly: float
    yes: float

    def classify(self, ratio: float) -> Answer:
        """Return the answer for `ratio`."""
        if ratio >= self.yes:
            return "Yes"
        return "Partly" if ratio >= self.partly else "No"


# docs/reports.md has the calibration of the fluency constants.
FLUENCY_LINE_COUNT = 300
_MIN_FLUENCY_LINE_COUNT = 100
_REAL_CONTEXT_GAIN = 2.0
_FLUENCY_THRESHOLDS = Thresholds(partly=0.5, yes=0.825)
_NEGATIVE_GAIN = -1.0
_MAX_NEGATIVE_RATE = 0.15
_MAX_EXCESS_VIOLATION_RATE = 0.15
_MAX_REPETITION_RATE = 0.1
_DIVERSITY_THRESHOLDS = Thresholds(partly=0.45, yes=0.85)
_NOVELTY_THRESHOLDS = Thresholds(partly=0.5, yes=0.85)
_MAX_DUPLICATE_RATE = 0.1


class Verdict(NamedTuple):
    """The answer to one question, with its evidence."""

    question: str
    answer: Answer
    reason: str
    ratio: float | None = None  # of the measure to that of real text

    def __str__(self) -> str:
        return f"{self.question} {self.answer}. {self.reason}"


def rate_fluency(texts: Sequence[str], violation_rate: Score | None, judge: Judge | None) -> Verdict:
    """Return the fluency verdict of the generated `texts`, which depends on no reference file.

    `violation_rate` is from the end of training. It can show that text is not fluent, but never that it
    is: word salad passes every test of n-grams. So only `judge` gives "Yes" or "Partly".
    """

    def create_verdict(answer: Answer, reason: str) -> Verdict:
        return Verdict("Fluent?", answer, reason)

    unit = choose_unit(texts)
    lines = [tokenize_line(text, unit) for text in texts]
    if unit == "word" and (repetition_rate := fluency.compute_repetition_rate(lines)) > _MAX_REPETITION_RATE:
        return create_verdict("No", f"Its lines loop: {repetition_rate:.0%} of their trigrams are repeats.")

    if unit == "char":
        reason = "A language model can rate only sentences with spaces between their words."
    elif len(lines) < _MIN_FLUENCY_LINE_COUNT:
        reason = f"Rating it takes {_MIN_FLUENCY_LINE_COUNT} new lines, and it generated {len(lines)}."
    elif judge is None:
        reason = "N-gram counts can't tell sense from word salad. Pass `judge=True` for a language model."
    elif (gains := fluency.compute_context_gains(judge, lines)) is None:
        reason = f"{judge.name} does not model this language. Name another `language_model`."
    else:
        return rate_context_gains(gains, judge.name)

    if violation_rate and violation_rate.samples > (violation_rate.real or 0) + _MAX_EXCESS_VIOLATION_RATE:
        return create_verdict(
            "No",
            f"It joins common tokens that the corpus never joins at {violation_rate.samples:.0%} of the rate "
            f"of shuffled text. Held-out lines do so at {violation_rate.real:.0%}.",
        )
    return create_verdict("Not measured", reason)


def rate_context_gains(gains: np.ndarray, model_name: str = "a language model") -> Verdict:
    """Return the fluency verdict for the `gains` [token_count] of `compute_context_gains`."""
    mean_gain = float(gains.mean())
    ratio = mean_gain / _REAL_CONTEXT_GAIN
    answer = _FLUENCY_THRESHOLDS.classify(ratio)
    reason = (
        f"Context makes its tokens more predictable to {model_name} by {mean_gain:.2f} nats. "
        f"Word salad scores under 1, and real English about {_REAL_CONTEXT_GAIN:g}."
    )
    # Memorized names and phrases can raise the mean of lines that are incoherent between them.
    negative_rate = float(np.mean(gains < _NEGATIVE_GAIN))
    if answer == "Yes" and negative_rate > _MAX_NEGATIVE_RATE:
        answer = "Partly"
        reason += f" But it makes {negative_rate:.0%} of them much less probable, more than in real text."
    return Verdict("Fluent?", answer, reason, ratio)


def rate_diversity(scores: Mapping[str, Score], unit_name: str) -> Verdict:
    """Return the diversity verdict. `unit_name` is what the scores count, such as "words"."""
    vocabulary = scores["vocabulary"]
    trigrams = scores["distinct-3"]
    duplicate_rate = scores["rejected-duplicate"].samples
    reason = f"It uses {vocabulary.samples:,.0f} distinct {unit_name}"
    ratios = []
    if vocabulary.real:
        reason += f", where as many real lines use {vocabulary.real:,.0f}"
        ratios.append(fmean(score.samples / score.real for score in (vocabulary, trigrams) if score.real))
    if trigrams.real:
        reason += f". Its trigrams are {trigrams.samples / trigrams.real:.0%} as diverse as theirs"
    if duplicate_rate > _MAX_DUPLICATE_RATE:
        reason += f". Before filtering, {duplicate_rate:.0%} of its lines repeat an earlier one"
        ratios.append(1 - duplicate_rate)
    if not ratios:
        return Verdict("Varied?", "Not measured", f"{reason}. Pass `reference` to compare it with real text.")
    return Verdict("Varied?", _DIVERSITY_THRESHOLDS.classify(min(ratios)), f"{reason}.", min(ratios))


def rate_novelty(scores: Mapping[str, Score]) -> Verdict:
    """Return the novelty verdict, from the rejection rates and any near copies in `scores`."""
    copy_rate = scores["rejected-copy"].samples + scores["rejected-verbatim-stretch"].samples
    ratio = 1 - copy_rate
    reason = f"Before filtering, {copy_rate:.1%} of its lines copy a line or a long span of the corpus."
    if near_copies := scores.get("near-copies"):
        ratio = min(ratio, 1 - near_copies.samples + (near_copies.real or 0))
        reason += (
            f" After filtering, {near_copies.samples:.0%} are near copies of a training line, "
            f"as are {near_copies.real:.0%} of the training lines."
        )
    return Verdict("New?", _NOVELTY_THRESHOLDS.classify(ratio), reason, ratio)
