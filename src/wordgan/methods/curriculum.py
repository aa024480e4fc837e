"""Training on short prefixes of the lines first, and on longer ones stage by stage (Press et al., 2017)."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wordgan.recipes.schema.curriculum import CurriculumSettings
from wordgan.training.schedules import compute_constant_factor
from wordgan.training.stage import Stage, StageSpec


def split_by_length(
    spec: StageSpec, settings: CurriculumSettings, max_length: int, build_stage: Callable[[int], Stage]
) -> list[StageSpec]:
    """Divide the budget of `spec` among the curriculum's lengths, with `spec`'s own stage last.

    `build_stage` takes the number of positions of each line to train on.
    """
    lengths = sorted({length for length in settings.lengths if length < max_length})
    if not lengths:
        return [spec]
    total_weight = len(lengths) + settings.last_weight
    early_spec = _scale_budget(spec, 1 / total_weight)
    early_specs = [
        replace(
            early_spec,
            name=f"length {length}",
            build=partial(build_stage, length),
            # A short step is fast, and thousands too many on a few positions saturate the networks.
            max_steps=early_spec.default_steps,
            # Training continues afterwards, and whole lines can't be expected yet.
            schedule=compute_constant_factor,
            ignores_warnings=True,
            skip_on_extension=True,
            validation_count=1,
            snapshot_name=str(length),
            relative_cost=length / max_length,
        )
        for length in lengths
    ]
    last_spec = _scale_budget(spec, settings.last_weight / total_weight)
    return [*early_specs, replace(last_spec, name=f"length {max_length}")]


def _scale_budget(spec: StageSpec, fraction: float) -> StageSpec:
    return replace(
        spec,
        budget_weight=fraction * spec.budget_weight,
        default_steps=max(1, round(fraction * spec.default_steps)),
        max_steps=spec.max_steps and max(1, round(fraction * spec.max_steps)),
    )
