"""A portfolio's risk over the next full trading days, with its positions left alone."""

from dataclasses import replace

import numpy as np

from volmon.analysis.settings import Tail
from volmon.analysis.simulation import Horizon, Losses, Start, losses_from, simulate_from
from volmon.arrays import Array
from volmon.portfolios.correlations import believed_correlation
from volmon.portfolios.model import RiskModel

_REVALUED_AT = 400  # losses, between which a straight line will do


def book_horizon(model: RiskModel) -> Horizon:
    # Seeded alike however many rows there are, which a small position's calendar can change.
    horizon = simulate_from(replace(Start.of(model.analysis), row=0))
    simulated = horizon.ten_day_losses
    loss = _left_alone(model, simulated.loss)
    worst_first = np.argsort(-loss, kind="stable")
    losses = Losses(loss[worst_first], simulated.probability[worst_first])
    return replace(horizon, ten_day_losses=_bounded(model, losses))


def _left_alone(model: RiskModel, losses: Array) -> Array:
    """A simulated loss is linear. Revalue the positions at the markets' moves that it implies."""
    panel = model.panel
    sizes = panel.if_open[-1] * panel.sensitivities
    pull = believed_correlation(panel) @ sizes
    if not (variance := sizes @ pull) > 0:
        return losses
    grid = np.linspace(losses.min(), losses.max(), _REVALUED_AT)
    returns = {
        factor.symbol: factor.market.kind.unit.simple(-grid * slope / variance)
        for factor, slope in zip(panel.factors, panel.if_open[-1] * pull, strict=True)
    }
    return np.interp(losses, grid, -sum(each.pnl(returns) for each in model.positions))


def _bounded(model: RiskModel, losses: Losses) -> Losses:
    """Within the one-day bounds, stretched as the largest position's own market stretches its."""
    panel, alone = model.panel, model.bounds.standalone
    _, largest = max(
        zip(alone, model.bounds.positions, strict=True), key=lambda p: (p[0], p[1].symbols)
    )
    if not (largest.symbols and (size := largest.sensitivities[0])):
        return losses
    column = panel.columns[largest.symbols[0]]
    factor, tail = panel.factors[column], Tail.UPPER if size < 0 else Tail.LOWER
    if factor.paths is None:
        return losses
    start = Start(len(factor.days), factor.paths, factor.paths.volatility.item(), tail, 0.0)
    own, volatility = losses_from(start), panel.if_open[-1, column]
    moves = own.at(losses.reached) * volatility / start.first_volatility
    one_day = factor.tails[int(tail is Tail.UPPER), -1] * volatility
    simple = factor.market.kind.unit.simple
    stretch = simple(tail * moves) / simple(one_day)
    least, most = np.outer(model.bounds.value_at_risk[:, -1], stretch)
    return replace(losses, loss=np.where(stretch > 0, losses.loss.clip(least, most), losses.loss))
