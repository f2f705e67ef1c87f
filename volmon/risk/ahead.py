"""What is ahead: the next few trading days' announcements, and the risk on each of those days."""

import datetime
from dataclasses import dataclass

import numpy as np

from volmon.analysis.announced import NOTABLE_WIDENING, names_by_row
from volmon.analysis.daily import Analysis
from volmon.arrays import Array
from volmon.risk.instruments import Exposure

DAYS_AHEAD = 5


@dataclass(frozen=True)
class Exposed:
    """One of a portfolio's positions on such a day, as if it were held alone."""

    symbol: str
    name: str
    is_rate: bool
    expected_move: float
    value_at_risk_99_money: float


@dataclass(frozen=True)
class Coming:
    """One day's announcements. Moves and losses are in the series' own measure."""

    date: datetime.date
    name: str
    widening: float
    """The day's expected move, as a multiple of an ordinary day's."""
    expected_move: float
    """One standard deviation."""
    value_at_risk_99: float
    value_at_risk_99_money: float | None
    positions: tuple[Exposed, ...] = ()
    """Those that the day matters to, the most at risk first."""

    @property
    def matters(self) -> bool:
        return self.widening >= NOTABLE_WIDENING or bool(self.positions)


def coming_announcements(
    analysis: Analysis, exposure: Exposure, extra: Array | None = None
) -> tuple[Coming, ...]:
    """At today's volatility. The next day's figures are the headline ones.

    `extra` is each day's added variance, where the forecaster's own days ahead are not these.
    """
    moves, forecaster = analysis.moves, analysis.forecaster
    names, places = names_by_row(moves.lengths.announcements, len(moves) + DAYS_AHEAD)
    widening = np.sqrt(
        1 + (forecaster.extra_ahead(len(moves), DAYS_AHEAD) if extra is None else extra)
    )

    def on(day: int) -> Coming:
        forecast = analysis.headline[-1:]
        if day:
            forecast = forecaster.paths_before(len(moves)).forecast.scaled(widening[day])
        loss = (forecast.mirrored() if exposure.loses_on_rise else forecast).value_at_risk(0.99)
        return Coming(
            moves.coming[day].item(),
            names[places[len(moves) + day]],
            float(widening[day]),
            forecast.volatility.item(),
            loss.item(),
            exposure.in_money(loss.item()),
        )

    return tuple(map(on, np.flatnonzero(places[len(moves) :]).tolist()))
