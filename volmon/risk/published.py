"""The daily table as it is published: under its kind's headings, with more levels and money."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple

import pandas as pd

from volmon.analysis.daily import Analysis
from volmon.analysis.hindsight import with_hindsight
from volmon.market.kinds import MONEY
from volmon.risk.instruments import Exposure
from volmon.risk.losses import tail_losses

_FIRST_IN_MONEY = [
    "pnl",
    "forecast_volatility",
    "value_at_risk_99",
    "expected_shortfall_975",
    "log_score",
    "pit",
    "shock",
]


class _LossColumn(NamedTuple):
    level: float
    is_shortfall: bool
    in_money: bool


def published_table(
    analysis: Analysis, exposure: Exposure, levels: Sequence[float] = ()
) -> pd.DataFrame:
    """A heading that ends in `_short` is of the upper tail; in `_money`, of the position's own."""
    table = with_hindsight(analysis).rename(columns={"log_return": exposure.kind.unit.column})
    if exposure.unit is MONEY:
        table = table[[*_FIRST_IN_MONEY, *table.columns.drop(_FIRST_IN_MONEY)]]
    if exposure.amount is not None:
        table["pnl"] = exposure.daily_pnl(analysis.moves)
    losses_at = cache(partial(tail_losses, analysis.forecasts[:-1], exposure))
    for heading, column in _loss_columns(exposure, levels).items():
        if heading not in table:
            value_at_risk, shortfall, valued = losses_at(column.level)
            loss = (
                (valued if column.in_money else shortfall) if column.is_shortfall else value_at_risk
            )
            table[heading] = -exposure.gain(exposure.tail * loss) if column.in_money else loss
    return table


def shared_headings(
    table: pd.DataFrame, exposures: Iterable[Exposure], levels: Sequence[float]
) -> list[str]:
    """Those that an analysis's table would be published under for any of these positions."""
    headings: list[str] = []
    for exposure in exposures:
        move = exposure.kind.unit.column
        headings += [move if name == "log_return" else name for name in table.columns]
        headings += [] if exposure.amount is None else ["pnl"]
        headings += _loss_columns(exposure, levels)
    return list(dict.fromkeys(headings))


def _loss_columns(exposure: Exposure, levels: Sequence[float]) -> dict[str, _LossColumn]:
    is_valued = exposure.amount is not None
    wanted = [(0.99, False), (0.975, True)] if is_valued else []
    wanted += [(level, is_shortfall) for level in levels for is_shortfall in (False, True)]
    side = "_short" if exposure.loses_on_rise else ""
    columns = {}
    for level, is_shortfall in wanted:
        name = f"{'expected_shortfall' if is_shortfall else 'value_at_risk'}_{str(level)[2:]:0<2}"
        columns[name + side] = _LossColumn(level, is_shortfall, in_money=False)
        if is_valued:
            columns[f"{name}_money"] = _LossColumn(level, is_shortfall, in_money=True)
    return columns
