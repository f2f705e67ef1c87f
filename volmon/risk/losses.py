"""VaR and ES on a position's own tail, from a forecast or from simulated losses."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from volmon.analysis.simulation import Losses
from volmon.arrays import Array
from volmon.bayes.predictive import Distribution
from volmon.errors import InputError
from volmon.risk.instruments import Exposure

# Under a heavy tail a short's mean loss is infinite, so a price counts up to ten times that at VaR.
FARTHEST = math.log(10)
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(24)


@dataclass(frozen=True)
class Risk:
    """Losses at one level, in the series' measure."""

    level: float
    value_at_risk: float
    expected_shortfall: float
    valued_shortfall: float
    """The ES to show in per cent and in money: the move that costs the tail's mean money loss."""


def checked_levels(levels: Iterable[float]) -> tuple[float, ...]:
    """Raises InputError for a tail probability or a percentage, naming the level meant."""
    levels = tuple(dict.fromkeys(levels))
    for level in levels:
        if not 0.5 < level < 1:
            meant = 1 - level if level < 0.5 else level / 100
            remedy = f"did you mean {meant:.10g}?" if 0.5 < meant < 1 else "use one such as 0.99"
            raise InputError(f"a level must be above 0.5 and below 1, got {level:g}; {remedy}")
    return levels


def simulated_risk(losses: Losses, exposure: Exposure, level: float) -> Risk:
    value_at_risk, shortfall = losses.value_at_risk(level), losses.expected_shortfall(level)
    if exposure.kind.is_additive:
        return Risk(level, value_at_risk, shortfall, shortfall)
    beyond = (losses.loss - value_at_risk).clip(0, FARTHEST)
    growth = np.sum(losses.probability * np.expm1(exposure.tail * beyond)) / (1 - level)
    valued = value_at_risk + exposure.tail * math.log1p(growth)
    return Risk(level, value_at_risk, shortfall, valued)


def tail_losses(
    forecasts: Distribution, exposure: Exposure, level: float
) -> tuple[Array, Array, Array]:
    """For each forecast, the three losses of a `Risk`."""
    gains = forecasts.mirrored() if exposure.loses_on_rise else forecasts
    value_at_risk, shortfall = gains.value_at_risk(level), gains.expected_shortfall(level)
    if exposure.kind.is_additive:
        return value_at_risk, shortfall, shortfall
    # By parts, the mean growth of the price beyond its VaR is ∫ ±exp(±x)·P(beyond x) dx. The nodes
    # are spread geometrically from the tail's own width.
    width = shortfall - value_at_risk
    half_span = np.log1p(FARTHEST / width) / 2
    beyond = width * np.expm1(np.multiply.outer(_NODES + 1, half_span))
    chance = gains.cdf(-value_at_risk - beyond) / (1 - level)
    heights = (beyond + width) * np.exp(exposure.tail * beyond) * chance
    growth = half_span * sum(weight * row for weight, row in zip(_WEIGHTS, heights, strict=True))
    return (
        value_at_risk,
        shortfall,
        value_at_risk + exposure.tail * np.log1p(exposure.tail * growth),
    )
