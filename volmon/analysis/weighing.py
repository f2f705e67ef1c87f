"""From rival scales to one forecast, each rival weighted by its own past log scores.

The scales are averaged first, and the forms are then mixed at that one scale. This scores as well
as mixing every pair of the two, for a fifth of the work. Entry i of `moves` is the outcome of
entry i − 1 of the scales, as in `Evidence`.
"""

from dataclasses import dataclass

import numpy as np

from volmon.analysis.members import forms
from volmon.arrays import Array
from volmon.bayes.counts import track_event_rate
from volmon.bayes.discounting import discounted_sum
from volmon.bayes.gamma import Gamma
from volmon.bayes.mixtures import Mixture
from volmon.bayes.predictive import Distribution, Numbers
from volmon.trailing import previous

_SCORE_DISCOUNT = 0.997
_SCORE_POWER = 0.4
# The most that a day's log score can trail the best: one freak must not bury a rival for years.
_WORST_DAY = 2.0
# A prior worth so many days, and a discount, for each factor that corrects the scale.
_CALIBRATION, _REOPENING = (500.0, 0.99), (20.0, 0.9995)
_LARGEST_RATIO = 8.0
# A weekday on which the market was closed adds this share of a trading day's variance.
_CLOSED_DAY = 0.4
# A move of more scales than this leaves the next day's volatility in doubt.
_LARGE_MOVE, _MOST_AFTERSHOCK = 4.0, 1.5


@dataclass(frozen=True)
class Blend:
    rule_weights: Array
    calibration: Array
    """What the weighted scale is multiplied by, as moves have run above or below it."""
    aftershock: Array
    """What it is multiplied by too, for one day after a large move; otherwise 1."""
    ordinary: Mixture
    """The forecast, were the day to follow no holiday."""
    widening: Array
    """For a holiday before the day; otherwise 1."""


def weigh(scales: Array, moves: Array, closed_days: Numbers = 0.0) -> Blend:
    """`scales` has a row for each rule, and NaN where there is to be no forecast."""
    usual_widening = np.sqrt(1 + _CLOSED_DAY * np.asarray(closed_days))
    outcomes = np.append(moves[1:], np.nan)
    rule_weights = weigh_scales(scales, outcomes / usual_widening)
    pooled = sum(weights * scale for weights, scale in zip(rule_weights, scales, strict=True))

    ratios = np.abs(outcomes) / (pooled * usual_widening)
    calibration = _factor(ratios, *_CALIBRATION)
    reopens = usual_widening > 1
    reopening = _factor(np.where(reopens, ratios / calibration, np.nan), *_REOPENING)
    widening = np.where(reopens, np.maximum(usual_widening * reopening, 1.0), 1.0)

    scale = pooled * calibration
    aftershock = aftershock_of(previous(outcomes / (scale * widening)))
    ordinary = mix_forms(forms(), scale * aftershock, outcomes / widening)
    return Blend(rule_weights, calibration, aftershock, ordinary, widening)


def aftershock_of(moves_in_scales: Array) -> Array:
    return np.asarray(
        np.fmax(np.abs(moves_in_scales) / _LARGE_MOVE, 1.0).clip(max=_MOST_AFTERSHOCK)
    )


def mix_forms(forms: tuple[Distribution, ...], scale: Array, outcomes: Array) -> Mixture:
    """The forms at one scale, each weighted by its record before each outcome."""
    z = outcomes / scale
    return Mixture(forms, scale, _weights([form.log_density(z) for form in forms]))


def weigh_scales(scales: Array, outcomes: Array) -> Array:
    """Each row's weight before each outcome, by its record as the scale of a Laplace."""
    sizes = np.abs(outcomes)
    return _weights([-sizes / scale - np.log(scale) for scale in scales])


def _weights(log_scores: list[Array]) -> Array:
    """Before each day, from the scores of earlier days; NaN marks a day that was not scored."""
    scores = np.array(log_scores)
    scores -= scores.max(axis=0)
    np.maximum(scores, -_WORST_DAY, out=scores)
    scores[:, np.isnan(scores[0])] = 0.0
    scores[:, 1:] = discounted_sum(scores[:, :-1], _SCORE_DISCOUNT)
    scores[:, 0] = 0.0
    # The bounded, discounted scores cannot underflow.
    scores *= _SCORE_POWER
    weights = np.exp(scores, out=scores)
    weights /= weights.sum(axis=0)
    return weights


def _factor(ratios: Array, prior_days: float, discount: float) -> Array:
    """The mean of a Gamma belief, centred on 1, about the ratios before each day."""
    earlier = previous(np.minimum(ratios, _LARGEST_RATIO))
    return track_event_rate(earlier, Gamma(prior_days, prior_days), discount).mean
