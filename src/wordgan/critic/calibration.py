"""Calibration of the critic on held-out lines."""

import logging

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.special import softmax
lazy from sklearn.linear_model import LogisticRegression

from wordgan.critic.examples import Examples
from wordgan.critic.network import COHERENCE, REALISM
from wordgan.critic.rejection import ContextualCritic, convert_to_acceptance
from wordgan.metrics.detector import compute_auc

logger = logging.getLogger(__name__)

_MAX_LENGTH_EXPONENT = 4.0


def calibrate_critic(critic: ContextualCritic, texts: Examples[list[str]], mean_length: float) -> None:
    """Fit the scales and offsets of the logits, and the exponent that restores `mean_length` characters."""
    network = critic.network
    assert network
    real, generated, corrupted = (network(critic.encode(lines)).cpu().double().numpy() for lines in texts)
    aucs = []
    for output, negative in ((REALISM, generated), (COHERENCE, corrupted)):
        network.logit_scale[output], network.logit_offset[output] = _fit_platt_scaling(
            real[:, output], negative[:, output]
        )
        aucs.append(compute_auc(real[:, output], negative[:, output]))
    logger.info(
        "The critic's held-out AUC is %.2f against generated lines, and %.2f against corrupted ones.", *aucs
    )
    logits = generated * network.logit_scale.cpu().numpy() + network.logit_offset.cpu().numpy()
    lengths = np.array(list(map(len, texts.generated)))
    network.length_exponent.fill_(
        solve_length_exponent(
            critic.compute_log_weights(logits), lengths, mean_length, critic.settings.acceptance_rate
        )
    )


def _fit_platt_scaling(real_logits: np.ndarray, negative_logits: np.ndarray) -> tuple[float, float]:
    """Return the scale and the offset, or zeros if the logits rank the two kinds of line backwards."""
    logits = np.concatenate([real_logits, negative_logits])[:, None]
    is_real = np.repeat([True, False], [len(real_logits), len(negative_logits)])
    regression = LogisticRegression(class_weight="balanced").fit(logits, is_real)
    scale = float(regression.coef_[0, 0])
    return (scale, float(regression.intercept_[0])) if scale > 0 else (0.0, 0.0)


def solve_length_exponent(
    log_weights: np.ndarray, lengths: np.ndarray, mean_length: float, rate: float
) -> float:
    """Return the k for which accepting lines by weight * length ** k gives them `mean_length`, or a bound."""

    def compute_excess(exponent: float) -> float:
        tilted = log_weights + exponent * np.log(lengths)
        weights = convert_to_acceptance(tilted, rate) if rate < 1 else softmax(tilted)
        return float(np.average(lengths, weights=weights)) - mean_length

    bounds = (-_MAX_LENGTH_EXPONENT, _MAX_LENGTH_EXPONENT)
    if compute_excess(bounds[0]) * compute_excess(bounds[1]) >= 0:
        return min((0.0, *bounds), key=lambda exponent: abs(compute_excess(exponent)))
    return float(brentq(compute_excess, *bounds))
