"""What the adaptive model chooses among: rules for the scale, and forms of distribution.

A scale is tomorrow's expected absolute return. A form is the distribution of the return divided
by that scale.
"""

from dataclasses import dataclass, fields
from functools import cache, partial
from typing import Self

import numpy as np

from volmon.analysis.evidence import Evidence
from volmon.arrays import Array
from volmon.bayes.discounting import discounted_mean
from volmon.bayes.mixtures import TwoPiece
from volmon.bayes.predictive import DoubleLomax, StudentT
from volmon.trailing import previous

_DISCOUNTS = {"week": 0.75, "fortnight": 0.88, "quarter": 0.975, "usual": 0.9995, "trend": 0.99}
_FAST_SHARE, _MEDIUM_SHARE, _USUAL_SHARE = 0.45, 0.4, 0.1
# A long run in either direction tends to end in larger moves.
_TREND_SHARE = 0.5
# In recent sizes. A rally calms a market most at this size, and at twice that not at all.
_MOST_CALMING = 3
# Without this least share of recent sizes, a steady rally would leave no volatility.
_RALLY_LEAVES = 0.25


@dataclass(frozen=True)
class Memories:
    """Discounted means of what the days taught, with days or paths along the last axis.

    `week` and `fortnight` have three rows: the size, and the move as it calms a market that fears
    falls and one that fears rises. They soon forget, so they alone learn any move in full.
    """

    week: Array
    fortnight: Array
    quarter: Array
    usual: Array
    trend: Array

    @classmethod
    def of(cls, evidence: Evidence) -> Self:
        """As they stood before each bar, and after the last."""
        quarter = discounted_mean(evidence.capped_size, _DISCOUNTS["quarter"])
        observed = _fast_observations(evidence.log_return, evidence.size, previous(quarter))
        return cls(
            discounted_mean(observed, _DISCOUNTS["week"]),
            discounted_mean(observed, _DISCOUNTS["fortnight"]),
            quarter,
            discounted_mean(evidence.capped_size, _DISCOUNTS["usual"]),
            discounted_mean(evidence.capped_return, _DISCOUNTS["trend"]),
        )

    def before(self, row: int) -> Self:
        return type(self)(*(getattr(self, field.name)[..., [row]] for field in fields(self)))

    def after(self, moves: Array, sizes: Array, cap: float, days: int) -> Self:
        """One more step of each mean, which then covers so many days."""
        fast, capped_sizes = _fast_observations(moves, sizes, self.quarter), np.minimum(sizes, cap)
        observed = fast, fast, capped_sizes, capped_sizes, np.minimum(np.maximum(moves, -cap), cap)
        means = []
        for (name, discount), value in zip(_DISCOUNTS.items(), observed, strict=True):
            mean = getattr(self, name)
            means.append(mean + (1 - discount) / (1 - discount**days) * (value - mean))
        return type(self)(*means)


def _fast_observations(move: Array, size: Array, recent_size: Array) -> Array:
    turn = 2 * _MOST_CALMING * recent_size
    calming = [np.minimum(rally, np.fmax(turn - rally, 0.0)) for rally in (move, -move)]
    return np.array([size, *calming])


@dataclass(frozen=True)
class ScaleRule:
    leverage: float
    """How much a fall adds to a day's size, and a rise takes away. Negative swaps the two."""
    long_memory: bool

    def recent_part(self, memories: Memories) -> Array:
        (size, rise, fall), medium = (
            (memories.fortnight, memories.quarter)
            if self.long_memory
            else (memories.week, memories.fortnight[0])
        )
        if self.leverage:
            calming = abs(self.leverage) * (rise if self.leverage > 0 else fall)
            size = np.maximum(size - calming, _RALLY_LEAVES * size)
        return np.asarray(_FAST_SHARE * size + _MEDIUM_SHARE * medium)


def scales_of(memories: Memories) -> Array:
    """A row for each of SCALE_RULES."""
    lasting_part = _USUAL_SHARE * memories.usual + _TREND_SHARE * np.abs(memories.trend)
    return np.array([rule.recent_part(memories) + lasting_part for rule in SCALE_RULES])


def _two_piece(
    left: StudentT | DoubleLomax, right: StudentT | DoubleLomax, skew: float, mode: float
) -> TwoPiece:
    """Puts `(1 + skew) / 2` on the left, and makes the mean distance from the mode 1."""
    halves = (left, (1 + skew) / 2), (right, (1 - skew) / 2)
    # These widths give both halves a height of 2 at the mode.
    widths = [mass * float(half.density(0.0)) for half, mass in halves]
    distance = sum(
        -2 * mass * width * float(half.partial_mean(0.0))
        for (half, mass), width in zip(halves, widths, strict=True)
    )
    return TwoPiece(left.scaled(widths[0] / distance), right.scaled(widths[1] / distance), mode)


SCALE_RULES = (
    ScaleRule(1.25, long_memory=False),
    ScaleRule(1.25, long_memory=True),
    ScaleRule(0.25, long_memory=False),
    ScaleRule(0.0, long_memory=True),
    ScaleRule(-1.0, long_memory=False),
)


@cache
def named_forms(*, of_a_book: bool = False) -> dict[str, TwoPiece]:
    """Made on first use, so that a command that forecasts nothing need not wait for SciPy."""
    # A Student-t's degrees of freedom are twice the shape of the Gamma belief behind it.
    t, lomax = partial(StudentT, scale=1.0), DoubleLomax(8, 1.0)
    below = _two_piece(t(6), t(30), skew=0.1, mode=0.3)
    above = _two_piece(t(10), t(4), skew=-0.2, mode=-0.4)
    return {
        "normal tails": _two_piece(t(30), t(30), skew=0.05, mode=0.1),
        "heavy tails": _two_piece(t(4), t(4), skew=0.0, mode=0.05),
        "Laplace tails": _two_piece(lomax, lomax, skew=0.0, mode=0.05),
        "tails heavier below": below,
        # A short book is a long one mirrored, and does not jump upward as a volatility index does.
        "tails heavier above": below.mirrored() if of_a_book else above,
    }


def forms(*, of_a_book: bool = False) -> tuple[TwoPiece, ...]:
    return tuple(named_forms(of_a_book=of_a_book).values())


def weigh_traits(rule_weights: Array, form_weights: Array) -> dict[str, float]:
    """The total weight on each trait, from one day's weights."""
    leverage = np.array([rule.leverage for rule in SCALE_RULES])
    long_memory = np.array([rule.long_memory for rule in SCALE_RULES])
    totals = dict(zip(named_forms(), form_weights, strict=True)) | {
        "reacts to falls": rule_weights[leverage > 0].sum(),
        "treats falls and rises alike": rule_weights[leverage == 0].sum(),
        "reacts to rises": rule_weights[leverage < 0].sum(),
        "short memory": rule_weights[~long_memory].sum(),
        "long memory": rule_weights[long_memory].sum(),
    }
    return {trait: float(total) for trait, total in totals.items()}
