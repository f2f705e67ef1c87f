"""The adaptive model: an average of Gamma–normal and Gamma–Laplace forecasts.

Members earn weight by their own past log scores, so nothing is fitted to the market.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from volmon.analysis.evidence import CAP_IN_TYPICAL_RETURNS, Evidence
from volmon.analysis.forecaster import CREDIBLE_LEVEL, Volatility
from volmon.analysis.lead import follow_lead
from volmon.analysis.members import (
    FORMS,
    RETURN_DISCOUNTS,
    SCALE_RULES,
    SHOCK_SCALE,
    SIZE_DISCOUNTS,
    Memories,
    weigh_traits,
)
from volmon.arrays import Array
from volmon.bayes.discounting import discounted_mean, discounted_sum
from volmon.bayes.gamma import Gamma
from volmon.bayes.mixtures import Mixture

_SCORE_DISCOUNT = 0.998
_SCORE_POWER = 0.5
# The most that a day's log score can trail the best: one freak must not bury a member for years.
_WORST_DAY = 2.0
# Fixed, because some of each day's volatility is news that no length of history predicts.
_PRECISION_SHAPE = 3.5


@dataclass(frozen=True)
class AdaptivePaths:
    memories: Memories
    weights: Array
    days_learned: int
    cap: float

    @cached_property
    def forecast(self) -> Mixture:
        return Mixture(FORMS, _scales(self.memories), self.weights[..., None])

    @property
    def volatility(self) -> Array:
        return self.forecast.volatility

    def after(self, log_returns: Array) -> Self:
        learned, days = log_returns.clip(-self.cap, self.cap), self.days_learned + 1
        memories = Memories(
            size=_remember(self.memories.size, np.abs(learned), days),
            log_return=_remember(self.memories.log_return, learned, days),
        )
        return replace(self, memories=memories, days_learned=days)


def _remember(means: dict[float, Array], values: Array, days: int) -> dict[float, Array]:
    """One more step of each discounted mean, which then covers so many days."""
    return {
        discount: mean + (1 - discount) / (1 - discount**days) * (values - mean)
        for discount, mean in means.items()
    }


class AdaptiveFilter:
    def __init__(self, evidence: Evidence, lead_scale: Array | None) -> None:
        self._evidence = evidence
        self._memories = Memories(
            size={d: discounted_mean(evidence.size, d) for d in SIZE_DISCOUNTS},
            log_return={d: discounted_mean(evidence.capped_return, d) for d in RETURN_DISCOUNTS},
        )
        scales = np.where(evidence.warming_up, np.nan, _scales(self._memories))
        scores = _log_scores(scales, evidence.capped_return)
        best_score = scores.max(axis=(0, 1))
        merit = _merit(scores, best_score)
        self._own = self.forecasts = _weigh(scales, merit)
        self.scale = np.where(evidence.warming_up, np.nan, SHOCK_SCALE.of(self._memories))
        self.volatility = _with_interval(self._own.volatility)

        if lead_scale is not None:
            led_scales = follow_lead(scales, lead_scale)
            led_merit = _merit(_log_scores(led_scales, evidence.capped_return), best_score)
            led_merit[..., np.isnan(lead_scale)] = -np.inf
            self.forecasts = _weigh(np.vstack([scales, led_scales]), np.hstack([merit, led_merit]))

        latest = self.forecasts.weights[..., -1].reshape(len(FORMS), -1, len(SCALE_RULES))
        self.traits = weigh_traits(latest.sum(axis=1))
        if lead_scale is not None:
            self.traits["follows the lead"] = float(latest[:, 1].sum())

    def paths_before(self, row: int) -> AdaptivePaths:
        memories = Memories(
            size={d: mean[[row]] for d, mean in self._memories.size.items()},
            log_return={d: mean[[row]] for d, mean in self._memories.log_return.items()},
        )
        return AdaptivePaths(
            memories,
            self._own.weights[..., row],
            int(self._evidence.days_learned[row]),
            cap=CAP_IN_TYPICAL_RETURNS * float(self._evidence.typical_return[row]),
        )


def _scales(memories: Memories) -> Array:
    return np.array([rule.of(memories) for rule in SCALE_RULES])


def _log_scores(scales: Array, log_return: Array) -> Array:
    """Axes (form, scale, day); entry i scores the forecast for bar i − 1, or is 0."""
    scores = np.zeros((len(FORMS), *scales.shape))
    z, log_scale = log_return[1:] / scales[:, :-1], np.log(scales[:, :-1])
    for form, form_scores in zip(FORMS, scores, strict=True):
        form_scores[:, 1:] = form.log_density(z) - log_scale
    scores[np.isnan(scores)] = 0.0
    return scores


def _merit(scores: Array, best_score: Array) -> Array:
    """Each member's discounted log score, up to a constant for the day. Overwrites `scores`."""
    scores -= best_score
    return discounted_sum(scores.clip(-_WORST_DAY, _WORST_DAY, out=scores), _SCORE_DISCOUNT)


def _weigh(scales: Array, merit: Array) -> Mixture:
    weights = merit - merit.max(axis=(0, 1))
    weights *= _SCORE_POWER
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=(0, 1))
    return Mixture(FORMS, scales, weights)


def _with_interval(volatility: Array) -> Volatility[Array]:
    """Under this belief about the precision, the expected variance is the forecast's."""
    precision = Gamma(_PRECISION_SHAPE, (_PRECISION_SHAPE - 1) * volatility**2)
    least_precise, most_precise = precision.interval(CREDIBLE_LEVEL)
    return Volatility(volatility, low=most_precise**-0.5, high=least_precise**-0.5)
