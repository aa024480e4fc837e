"""The most probable lines of a beam search that pass the filters."""

import logging
import math
from collections import Counter
from typing import NamedTuple

from wordgan.errors import NotEnoughLinesError
from wordgan.filters.reasons import DESCRIPTIONS
from wordgan.generation.pipeline import GenerationPipeline
from wordgan.generation.sampler import BeamSearcher

logger = logging.getLogger(__name__)

_MAX_EXPONENT = 700  # The exponential of much more overflows a float.


class Beam(NamedTuple):
    text: str
    log_probability: float
    scaled_probability: float  # the probability divided by that of the least probable line of the result


def select_beams(pipeline: GenerationPipeline, width: int) -> list[Beam]:
    """Return up to `width` lines, most probable first. Those are often corpus lines, hence the filters."""
    assert isinstance(pipeline.sampler, BeamSearcher)
    condition = next(pipeline.iterate_conditions())
    if condition.label is not None and len(pipeline.requested_labels or pipeline.labels) > 1:
        logger.warning(
            f"The search is for the label {pipeline.labels[condition.label]}. `label` selects another."
        )
    batch, log_probabilities = pipeline.sampler.search_beams(condition, width)
    rows = list(range(len(batch.texts)))
    if pipeline.filters:
        reasons = [candidate.rejection_reason for candidate in pipeline.filter_batch(batch)]
        rows = [row for row in rows if reasons[row] is None]
        if len(rows) < width:
            causes = "".join(
                f"; {count} {DESCRIPTIONS[reason]}"
                for reason, count in Counter(filter(None, reasons)).most_common(1)
            )
            message = f"The filters left {len(rows)} lines{causes}. Raise `width`, or pass `raw=True`."
            if not rows:
                raise NotEnoughLinesError(message)
            logger.warning(message)
    rows = rows[:width]
    lowest = log_probabilities[rows[-1]]
    return [
        Beam(
            batch.texts[row],
            log_probabilities[row],
            math.exp(min(log_probabilities[row] - lowest, _MAX_EXPONENT)),
        )
        for row in rows
    ]
