"""A portfolio's risk over the next full trading days, with its positions left alone."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from volmon.analysis.settings import Tail
from volmon.analysis.simulation import RISK_DAYS, Horizon, Losses, Start, losses_from, simulate_from
from volmon.arrays import Array
from volmon.portfolios.announced import Extras
from volmon.portfolios.correlations import believed_correlation
from volmon.portfolios.factors import Factor
from volmon.portfolios.model import RiskModel
from volmon.portfolios.panel import MATERIAL_SHARE
from volmon.risk.instruments import IN_MONEY, Instrument
from volmon.risk.losses import FARTHEST
from volmon.risk.outlook import next_day_risk

# Any change of position reshuffles the paths. With a market's number, that moved a figure by 4%.
_PATHS = 40_000
_MOST_SIMULATED = 4  # positions; the rest stretch as the mildest of those does
_REVALUED_AT = 400  # losses, between which a straight line will do


@dataclass(frozen=True)
class HorizonRisk:
    days: int
    value_at_risk_99: float
    expected_shortfall_975: float


def book_horizon(model: RiskModel) -> Horizon:
    if model.options:
        return model.options.horizon(book_horizon(model.linear))
    horizon = simulate_from(_start(model), paths=_PATHS)
    return replace(horizon, ten_day_losses=_revalued(model, horizon.ten_day_losses, RISK_DAYS))


def risk_over(model: RiskModel, days: int) -> HorizonRisk:
    """One day's is the headline figure."""
    if days == 1:
        shortfall = next_day_risk(model.analysis, IN_MONEY, 0.975).valued_shortfall
        return HorizonRisk(1, model.value_at_risk(), shortfall)
    if days not in model.simulated:
        model.simulated[days] = _losses(model, days)
    losses = model.simulated[days]
    return HorizonRisk(days, losses.value_at_risk(0.99), losses.expected_shortfall(0.975))


def _losses(model: RiskModel, days: int) -> Losses:
    if model.options:
        return model.options.losses(_losses(model.linear, days), days)
    return _revalued(model, losses_from(_start(model), _PATHS, length=days), days)


def _start(model: RiskModel) -> Start:
    """Seeded alike however many rows there are, which a small position's calendar can change."""
    return replace(Start.of(model.analysis), row=0)


def _revalued(model: RiskModel, simulated: Losses, days: int) -> Losses:
    loss = _left_alone(model, simulated)
    worst_first = np.argsort(-loss, kind="stable")
    return _bounded(model, Losses(loss[worst_first], simulated.probability[worst_first]), days)


def _left_alone(model: RiskModel, simulated: Losses) -> Array:
    """A simulated loss is linear. Revalue the positions at the markets' moves that it implies."""
    panel, losses = model.panel, simulated.loss
    sizes = panel.if_open[-1] * panel.sensitivities
    pull = believed_correlation(panel) @ sizes
    if not (variance := sizes @ pull) > 0:
        return losses
    grid = np.linspace(losses.min(), losses.max(), _REVALUED_AT)
    slopes, at_risk = -panel.if_open[-1] * pull / variance, simulated.value_at_risk(0.975)
    returns = {
        factor.symbol: _simple(factor, slope * grid, slope * at_risk)
        for factor, slope in zip(panel.factors, slopes, strict=True)
    }
    return np.interp(losses, grid, -sum(each.pnl(returns) for each in model.positions))


def _bounded(model: RiskModel, losses: Losses, days: int) -> Losses:
    """Within the one-day bounds, each position's part stretched as its own market's losses are."""
    ahead = Extras.of_sessions(model.panel.factors, model.panel.days[-1], days)
    widening = ahead.widening(slice(None))
    on_average = np.sqrt((widening**2).mean(axis=0))
    alone = np.array(model.bounds.standalone_if(on_average))
    by_risk = sorted(
        range(len(alone)), key=lambda i: (-alone[i], model.bounds.positions[i].symbols)
    )
    chances = losses.reached
    stretches = {
        i: _stretch(model, model.bounds.positions[i], chances, widening)
        for i in by_risk[:_MOST_SIMULATED]
        if alone[i] > MATERIAL_SHARE * alone.sum()
    }
    if not stretches:
        return losses
    usual = np.min(list(stretches.values()), axis=0)
    most = sum(alone[i] * each for i, each in stretches.items())
    most = most + (alone.sum() - alone[list(stretches)].sum()) * usual
    offset = alone[by_risk[0]] - model.bounds.value_at_risk_if(on_average)[0]
    least = np.minimum(alone[by_risk[0]] * stretches[by_risk[0]] - offset * usual, most)
    least = least if offset < alone[by_risk[0]] else -np.inf
    loss = np.where(usual > 0, losses.loss.clip(least, most), losses.loss)
    return replace(losses, loss=loss)


def _stretch(model: RiskModel, position: Instrument, chances: Array, widening: Array) -> Array:
    """Its market's loss over those days at each of these chances, over its average day's VaR."""
    column = model.panel.columns[position.symbols[0]]
    factor, volatility = model.panel.factors[column], model.panel.if_open[-1, column]
    tail = Tail.UPPER if position.sensitivities[0] < 0 else Tail.LOWER
    one_day = factor.tails[int(tail is Tail.UPPER), -1] * volatility
    one_day *= np.sqrt((widening[:, column] ** 2).mean())
    if factor.paths is None:
        ndtri = scipy.special.ndtri
        moves = one_day * np.sqrt(len(widening)) * ndtri(chances.clip(max=0.5)) / ndtri(0.01)
    else:
        first = factor.paths.volatility.item()
        start = Start(len(factor.days), factor.paths, first, widening[:, column], tail, 0.0)
        own = losses_from(start, length=len(widening))
        moves = tail * own.at(chances) * volatility / start.first_volatility
    at_risk = float(np.interp(0.025, chances, moves))
    return _simple(factor, moves, at_risk) / factor.market.kind.unit.simple(one_day)


def _simple(factor: Factor, moves: Array, at_risk: float) -> Array:
    """A price counts up to a multiple of that at VaR, as for a market's own short."""
    unit = factor.market.kind.unit
    return unit.simple(moves if unit.is_additive else np.minimum(moves, abs(at_risk) + FARTHEST))
