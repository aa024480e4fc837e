"""Interleaving labels in given proportions."""

import heapq
from collections.abc import Iterator, Sequence


def schedule_weighted_round_robin(weights: Sequence[float], phases: Sequence[float]) -> Iterator[int]:
    """Yield indices without end, in proportion to `weights` over any window. Each phase is in [0, 1)."""
    queue = [
        (phase / weight, index) for index, (phase, weight) in enumerate(zip(phases, weights, strict=True))
    ]
    heapq.heapify(queue)
    while True:
        due_time, index = queue[0]
        heapq.heapreplace(queue, (due_time + 1 / weights[index], index))
        yield index
