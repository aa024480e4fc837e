"""The weighted least-squares loss of GloVe (Pennington, Socher and Manning, 2014)."""

from torch import Tensor


def compute_glove_loss(predictions: Tensor, counts: Tensor, x_max: float) -> dict[str, Tensor]:
    """Return {"loss": mean f(X) (prediction - log X)^2}, with f(X) = min(1, X / x_max)^0.75.

    `predictions` and the co-occurrence `counts` X are both [pair_count].
    """
    weights = (counts / x_max).clamp(max=1) ** 0.75
    return {"loss": (weights * (predictions - counts.log()).square()).mean()}
