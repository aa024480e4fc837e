"""Learning-rate schedules."""

from collections.abc import Callable

# Maps the step in the stage and the completed fraction of the stage to a factor on the learning rates.
type Schedule = Callable[[int, float], float]

_WARMUP_STEPS = 40


def compute_constant_factor(step: int, progress: float) -> float:
    return 1.0


def compute_decay_factor(step: int, progress: float) -> float:
    """Return 1 until `progress` is 0.5, and then decay linearly to 0."""
    return min(1.0, 2 * (1 - progress))


def compute_warmup_decay_factor(step: int, progress: float) -> float:
    """Return `compute_decay_factor` after a linear warm-up of at least 40 steps and 5% of the stage."""
    return min((step + 1) / _WARMUP_STEPS, 0.02 + 20 * progress, compute_decay_factor(step, progress))
