"""The adaptive model's members: every pairing of a scale rule with a form.

A scale is tomorrow's expected absolute return. A form is the distribution of the
return divided by that scale.
"""

from dataclasses import dataclass

import numpy as np

from volmon.arrays import Array
from volmon.bayes.mixtures import TwoPiece
from volmon.bayes.predictive import DoubleLomax, StudentT

_SHORT_MEMORY, _LONG_MEMORY = (0.79, 0.92), (0.85, 0.977)
_SLOW = 0.9995
_FAST_SHARE, _MEDIUM_SHARE, _SLOW_SHARE = 0.5, 0.38, 0.1
# A long run in either direction tends to end in larger moves.
_TREND, _TREND_SHARE = 0.98, 0.3
_FLOOR_SHARE = 0.15
# Without this least share of recent sizes, a huge rise out of a calm would cut the VaR.
_RALLY_LEAVES = 0.25


@dataclass(frozen=True)
class Memories:
    """Discounted means of the days' sizes and returns, by discount."""

    size: dict[float, Array]
    log_return: dict[float, Array]


@dataclass(frozen=True)
class ScaleRule:
    leverage: float
    """How much a fall adds to a day's size, and a rise takes away."""
    memory: tuple[float, float]
    """The fast and the medium discount."""

    def of(self, memories: Memories) -> Array:
        size, log_return = memories.size, memories.log_return
        fast, medium = self.memory
        leveraged = size[fast] - self.leverage * log_return[fast]
        pooled = (
            _FAST_SHARE * np.maximum(leveraged, _RALLY_LEAVES * size[fast])
            + _MEDIUM_SHARE * size[medium]
            + _SLOW_SHARE * size[_SLOW]
            + _TREND_SHARE * np.abs(log_return[_TREND])
        )
        return np.maximum(pooled, _FLOOR_SHARE * size[_SLOW])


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
    ScaleRule(1.0, _SHORT_MEMORY),
    ScaleRule(1.0, _LONG_MEMORY),
    ScaleRule(0.5, _SHORT_MEMORY),
    ScaleRule(0.0, _LONG_MEMORY),
)
SHOCK_SCALE = ScaleRule(0.75, _SHORT_MEMORY)
SIZE_DISCOUNTS = (*_SHORT_MEMORY, *_LONG_MEMORY, _SLOW)
RETURN_DISCOUNTS = (_SHORT_MEMORY[0], _LONG_MEMORY[0], _TREND)

# A Student-t's degrees of freedom are twice the shape of the Gamma belief behind it.
_FORMS = {
    "normal tails": _two_piece(StudentT(10, 1.0), StudentT(24, 1.0), skew=0.1, mode=0.25),
    "heavy tails": _two_piece(StudentT(6, 1.0), StudentT(8, 1.0), skew=0.0, mode=0.05),
    "Laplace tails": _two_piece(DoubleLomax(12, 1.0), DoubleLomax(12, 1.0), skew=0.0, mode=0.05),
}
FORMS = tuple(_FORMS.values())


def weigh_traits(weights: Array) -> dict[str, float]:
    """The total weight on each trait, from weights with axes (form, scale)."""
    by_scale = weights.sum(axis=0)
    leveraged = np.array([rule.leverage > 0 for rule in SCALE_RULES])
    short = np.array([rule.memory == _SHORT_MEMORY for rule in SCALE_RULES])
    totals = dict(zip(_FORMS, weights.sum(axis=1), strict=True)) | {
        "reacts to falls": by_scale[leveraged].sum(),
        "treats falls and rises alike": by_scale[~leveraged].sum(),
        "short memory": by_scale[short].sum(),
        "long memory": by_scale[~short].sum(),
    }
    return {trait: float(total) for trait, total in totals.items()}
