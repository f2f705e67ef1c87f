"""A portfolio's whole exposure to yields, with that of its bond funds estimated."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from volmon.market.kinds import BASIS_POINTS
from volmon.portfolios.factors import Factor
from volmon.portfolios.model import RiskModel
from volmon.portfolios.positions import LineType, NetPosition

_DURATION_DAYS, _FEWEST_DAYS, _ORDINARY = 500, 60, 0.97
# Correlations with a yield's change, beyond which a fund is one of bonds, or sells them short.
_BOND_FUND, _INVERSE_BOND_FUND = -0.5, 0.8


@dataclass(frozen=True)
class RateRisk:
    dv01: float
    """The loss if every yield rises one basis point."""
    estimated: Mapping[str, float]
    """The parts of it that come from a price's past moves against a yield, by symbol."""


def rate_risk(model: RiskModel, watched: Sequence[Factor]) -> RateRisk | None:
    """None where nothing held is known to move with a yield."""
    panel = model.panel
    held = {each.symbol: each for each in panel.factors if each.market.kind.is_additive}
    yields = {f.symbol: f for f in watched if f.market.kind.is_additive} | held
    stated, estimated = [], dict[str, float]()
    for position in model.positions:
        line, factor = position.line, panel.factors[panel.columns[position.symbols[0]]]
        if factor.symbol in held:
            stated.append(-position.sensitivities[0] / BASIS_POINTS)
        elif line.duration:
            stated.append(position.value * line.duration / 100 / BASIS_POINTS)
        elif not line.is_currency and (dv01 := _estimated(position, factor, [*yields.values()])):
            estimated[line.symbol] = estimated.get(line.symbol, 0.0) + dv01
    total = math.fsum([*stated, *estimated.values()])
    return RateRisk(total, estimated) if stated or estimated else None


def _estimated(position: NetPosition, factor: Factor, yields: Sequence[Factor]) -> float:
    """By the slope on the yield that its price follows best; 0 if it is no bond or bond fund."""
    fits = [(0.0, 0.0)]
    for rate in yields:
        days = np.intersect1d(factor.days, rate.days, assume_unique=True)[-_DURATION_DAYS:]
        if len(days) > _FEWEST_DAYS:
            (own, _), (change, _) = factor.returns_on(days), rate.returns_on(days)
            # In a panic, credit parts from yields for a few days that would outweigh all the rest.
            is_ordinary = np.abs(own) <= np.quantile(np.abs(own), _ORDINARY)
            own, change = own[is_ordinary], change[is_ordinary]
            if spread := math.sqrt((own @ own) * (change @ change)):
                fits.append((float(own @ change / spread), float(own @ change / (change @ change))))
    correlation, slope = max(fits, key=lambda fit: abs(fit[0]))
    is_bond = position.line.type is LineType.BOND
    is_fund = not _BOND_FUND < correlation < _INVERSE_BOND_FUND
    return float(-position.sensitivities[0] * slope / BASIS_POINTS) * (is_bond or is_fund)
