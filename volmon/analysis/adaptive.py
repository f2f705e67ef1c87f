"""The adaptive model: an average of Gamma–normal and Gamma–Laplace forecasts.

Its parts earn weight by their own past log scores, so nothing is fitted to the market.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from volmon.analysis.announced import extra_variance
from volmon.analysis.evidence import CAP_IN_TYPICAL_RETURNS, Evidence
from volmon.analysis.forecaster import CREDIBLE_LEVEL, Volatility
from volmon.analysis.lead import LeadScales, follow_lead
from volmon.analysis.members import Memories, forms, scales_of, weigh_traits
from volmon.analysis.weighing import aftershock_of, weigh
from volmon.arrays import Array
from volmon.bayes.gamma import Gamma
from volmon.bayes.mixtures import Mixture
from volmon.trailing import MONTH

# Fixed, because some of each day's volatility is news that no length of history predicts.
_PRECISION_SHAPE = 3.5
# Of a range, the share that the day's close does not reveal. Imagined days take it as expected.
_UNSEEN_RANGE = 0.5
# What a day keeps of the lead's pull and the calibration, as the market's own memories catch up.
_FACTOR_KEEPS = 0.9


@dataclass(frozen=True)
class AdaptivePaths:
    memories: Memories
    rule_weights: Array
    form_weights: Array
    factor: float
    days_learned: int
    cap: float
    unseen_range: float
    aftershock: Array | float
    ten_day_factor: ClassVar[float] = 1.0
    reverts: ClassVar[bool] = True

    @cached_property
    def forecast(self) -> Mixture:
        # Not a matrix product, after which BLAS's threads would spin on the other cores.
        pooled = np.einsum("r,rp->p", self.rule_weights, scales_of(self.memories))
        return Mixture(forms(), self.factor * self.aftershock * pooled, self.form_weights)

    @property
    def volatility(self) -> Array:
        return self.forecast.volatility

    def after(self, log_returns: Array) -> Self:
        seen, days = np.abs(log_returns), self.days_learned + 1
        sizes = seen + self.unseen_range * (self.forecast.scale - seen)
        aftershock = aftershock_of(seen * self.aftershock / self.forecast.scale)
        memories = self.memories.after(log_returns, sizes, self.cap, days)
        return replace(
            self,
            memories=memories,
            factor=self.factor**_FACTOR_KEEPS,
            days_learned=days,
            aftershock=aftershock,
        )


class AdaptiveFilter:
    def __init__(self, evidence: Evidence, lead: LeadScales | None) -> None:
        self._evidence, self._memories = evidence, Memories.of(evidence)
        scales = scales_of(self._memories)
        scales[:, evidence.warming_up] = np.nan
        blend = weigh(scales, evidence.log_return, evidence.lengths.holidays)
        own = blend.ordinary
        self._rule_weights, self._factor = blend.rule_weights, blend.calibration
        self._aftershock, self.widening = blend.aftershock, evidence.widening
        self.scale = np.asarray(own.scale / blend.aftershock)
        self.forecasts = own.scaled(blend.widening * evidence.widening)
        self.traits = weigh_traits(blend.rule_weights[:, -1], own.weights[:, -1])
        volatility = own.volatility

        if lead is not None:
            outcomes = (
                np.append(evidence.log_return[1:], np.nan) / blend.widening / blend.aftershock
            )
            following = follow_lead(self.scale, outcomes, lead)
            self._factor = self._factor * following.before_day
            self.forecasts = self.forecasts.scaled(following.before_day)
            self.traits["follows the lead"] = following.last_weight
            volatility = volatility * following.by_last_close
        self.volatility = with_interval(volatility)

    def extra_ahead(self, row: int, days: int) -> Array:
        return extra_variance(self._evidence.effects, row + days, row)[row:]

    def paths_before(self, row: int) -> AdaptivePaths:
        evidence = self._evidence
        return AdaptivePaths(
            self._memories.before(row),
            self._rule_weights[:, row].copy(),
            self.forecasts.weights[:, row].copy(),
            float(self._factor[row]),
            int(evidence.days_learned[row]),
            cap=CAP_IN_TYPICAL_RETURNS * float(evidence.typical_return[row]),
            unseen_range=_UNSEEN_RANGE * float(evidence.has_range[: row + 1][-MONTH:].mean()),
            aftershock=float(self._aftershock[row]),
        )


def with_interval(volatility: Array) -> Volatility[Array]:
    """Under this belief about the precision, the expected variance is the forecast's."""
    least_precise, most_precise = Gamma(_PRECISION_SHAPE, _PRECISION_SHAPE - 1).interval(
        CREDIBLE_LEVEL
    )
    return Volatility(volatility, volatility * most_precise**-0.5, volatility * least_precise**-0.5)
