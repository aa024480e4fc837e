"""Training curves from a run's log."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class Curve(NamedTuple):
    """The values of one logged quantity, by step."""

    steps: np.ndarray
    values: np.ndarray


class StageRange(NamedTuple):
    """The steps of a stage: those after `first_step`, up to and including `last_step`."""

    stage: str
    first_step: int
    last_step: int


@dataclass(frozen=True)
class TrainingCurves:
    """Curves by name, such as "critic/loss", "critic/real" and "in-test-2", and the steps of each stage."""

    curves: dict[str, Curve]
    stages: list[StageRange]

    @classmethod
    def from_log(cls, log: Sequence[Mapping[str, Any]]) -> TrainingCurves:
        """Return the losses and validation scores in the records of `log`."""
        points: dict[str, list[tuple[int, float]]] = defaultdict(list)
        stages: list[StageRange] = []
        for record in log:
            step = record["step"]
            curves = dict(record.get("curves", {}))
            steps = curves.pop("step", [])
            for name, values in curves.items():
                points[name] += zip(steps, values, strict=True)
            for name, value in record.items():
                if name.startswith(("validation", "in-test")) and value is not None:
                    points[name].append((step, value))
            if stages and stages[-1].stage == record["stage"]:
                stages[-1] = stages[-1]._replace(last_step=step)
            else:
                stages.append(StageRange(record["stage"], stages[-1].last_step if stages else 0, step))
        return cls(
            {name: Curve(*map(np.array, zip(*pairs, strict=True))) for name, pairs in points.items()}, stages
        )

    def summary(self) -> dict[str, float]:
        """Return the last value of each curve."""
        return {f"last {name}": float(curve.values[-1]) for name, curve in self.curves.items()}
