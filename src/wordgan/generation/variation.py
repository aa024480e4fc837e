"""Lines near other lines: variations of each, or an interpolation between two."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

import numpy as np

from wordgan.errors import WordganError
from wordgan.generation.constraints import find_label_index
from wordgan.generation.pipeline import GenerationPipeline
from wordgan.generation.sampler import Condition, SourceReader, WeightedSource
from wordgan.io.records import Record
from wordgan.validation import validate_range

logger = logging.getLogger(__name__)

MAX_INTERPOLATION_STEPS = 1000


def vary_records(
    pipeline: GenerationPipeline,
    sources: Sequence[Record],
    line_count: int,
    strength: float,
    excluded_texts: Iterable[str],
) -> Iterator[tuple[int, Condition, str]]:
    """Yield `line_count` lines near each of `sources`, each after its source's index and its condition.

    A source that the model can't use is skipped, and its lines count as missing at the end.
    """
    validate_range("strength", strength, 0, 1)
    _validate_request(pipeline, sources)
    if pipeline.labels and not pipeline.requested_labels and not all(source.label for source in sources):
        logger.info("A source without a label gets the label under which it is most probable.")
    weight = math.sqrt(1 - strength**2)
    usable_indices: list[int] = []

    def iterate_conditions() -> Iterator[Condition]:
        for index, source in enumerate(sources):
            try:
                condition = _build_condition(pipeline, source, weight)
            except WordganError as error:
                if len(sources) == 1:
                    raise
                logger.warning(f"{error} That source is skipped.")
                continue
            usable_indices.append(index)
            yield from repeat(condition, line_count)

    lines = pipeline.generate_for_conditions(iterate_conditions(), line_count * len(sources), excluded_texts)
    return ((usable_indices[index // line_count], condition, text) for index, condition, text in lines)


def interpolate_texts(
    pipeline: GenerationPipeline, start: str, end: str, step_count: int
) -> Iterator[tuple[Condition, str]]:
    """Yield a line at each of `step_count` even steps from `start` to `end`, after its condition."""
    validate_range("steps", step_count, 2, MAX_INTERPOLATION_STEPS)
    _validate_request(pipeline, ())
    start_condition = _build_condition(pipeline, Record(start), 1.0)
    end_condition = _build_condition(pipeline, Record(end), 1.0)
    conditions = []
    for weight in np.linspace(0, 1, step_count).tolist():
        nearer_condition = start_condition if weight <= 0.5 else end_condition
        sources = (WeightedSource(start, 1 - weight), WeightedSource(end, weight))
        conditions.append(nearer_condition._replace(sources=sources))
    lines = pipeline.generate_for_conditions(conditions, step_count, (start, end))
    return ((condition, text) for _, condition, text in lines)


def _validate_request(pipeline: GenerationPipeline, sources: Sequence[Record]) -> None:
    if (label_count := len(pipeline.requested_labels)) > 1:
        raise WordganError(f"`label` must be a single label for lines near a source, got {label_count}.")
    for name, is_supported in (("label", pipeline.labels), ("prompt", pipeline.schema.has_prompts)):
        if not is_supported and any(getattr(source, name) for source in sources):
            raise WordganError(f"The model has no {name}s. Leave out `{name}_column`.")


def _build_condition(pipeline: GenerationPipeline, source: Record, weight: float) -> Condition:
    """Return the condition of a line near `source`. The request's label and prompt replace the source's."""
    sampler = pipeline.sampler
    assert isinstance(sampler, SourceReader)
    prompt = pipeline.config.prompt or source.prompt or ""
    label = next(iter(pipeline.requested_labels), None)
    condition = Condition(label, prompt, (WeightedSource(source.text, weight),))
    sampler.validate_condition(condition)
    if condition.label is not None or not pipeline.labels:
        return condition
    if source.label:
        return condition._replace(label=find_label_index(source.label, pipeline.labels))
    return condition._replace(label=sampler.predict_label(source.text))
