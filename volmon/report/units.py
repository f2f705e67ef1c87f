"""A series' figures as people read them: in per cent, in basis points or in money."""

import math
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Self

import numpy as np

from volmon import text
from volmon.analysis.daily import Analysis
from volmon.analysis.moves import Moves
from volmon.arrays import Array
from volmon.bayes.predictive import Numbers
from volmon.market.kinds import MONEY, SeriesKind
from volmon.risk.instruments import Exposure
from volmon.risk.losses import Risk

_MOST_DECIMALS = 5


def share_of_nav(share: float) -> str:
    return text.percent(share, 1 if abs(share) >= 0.1 else 2)


@dataclass(frozen=True)
class Units:
    """Takes figures in the series' own measure, as the analysis gives them.

    `decimals` is the fewest shown: a small figure gets more, so that it does not read as zero.

    >>> share, bond = Units(Exposure(amount=1000)), Units(Exposure(SeriesKind.RATE, 50))
    >>> share.move(-0.0483), share.volatility(0.274), share.exposed_loss(0.1)
    ('−4.7%', '27%', '9.5% (95)')
    >>> bond.move(0.125), bond.volatility(0.9), bond.exposed_loss(0.1), bond.level(4.25)
    ('+12.5 bp', '90 bp', '10.0 bp (500)', '4.25%')
    >>> share.move(0.00004), share.volatility(0.00104), share.loss(0.00016)
    ('+0.004%', '0.10%', '0.016%')
    """

    exposure: Exposure
    nav: Numbers | None = None
    """Where a portfolio's is known, its figures are shown in per cent of it."""
    _record: Analysis | None = field(default=None, repr=False)

    @classmethod
    def of(cls, exposure: Exposure, analysis: Analysis | None) -> Self:
        """For figures about the next day."""
        if analysis and analysis.navs is not None:
            return cls(exposure, analysis.navs[-1], analysis)
        return cls(exposure)

    def during(self, rows: int | slice | date = -1) -> Self:
        """For a day's P&L and the VaR that judged it, which are shares of the NAV as it began."""
        return self._at(rows, slice(-1))

    def after(self, rows: int | slice | date) -> Self:
        """For what was believed on a day's evening."""
        return self._at(rows, slice(1, None))

    def _at(self, rows: int | slice | date, entries: slice) -> Self:
        if self._record is None or self._record.navs is None:
            return self
        if isinstance(rows, date):
            rows = int(self._record.moves.days[:-1].searchsorted(np.datetime64(rows)))
        return replace(self, nav=self._record.navs[entries][rows])

    @property
    def move_name(self) -> str:
        return self.exposure.unit.noun

    @property
    def suffix(self) -> str:
        """What follows a number from `shown_move` or `shown_volatility`."""
        return self.exposure.unit.suffix if self.nav is None else "%"

    def shown_move(self, move: Numbers) -> Array:
        """For a chart or a cell: a simple return in per cent, basis points, or money."""
        return self.shown_volatility(self.exposure.unit.simple(move))

    def shown_volatility(self, volatility: Numbers) -> Array:
        per_unit = self.exposure.unit.shown_per_unit if self.nav is None else 100 / self.nav
        return np.asarray(per_unit * volatility)

    def shown_loss(self, loss: float) -> float:
        return self.exposure.adverse(float(self.shown_move(self.exposure.adverse(loss))))

    def level(self, close: float) -> str:
        if self.exposure.kind is SeriesKind.RATE:
            return text.number(close, 3).removesuffix("0") + "%"
        return text.price(close)

    def move(self, move: float, decimals: int = 1) -> str:
        shown = round(float(self.shown_move(move)), _MOST_DECIMALS)
        return ("+" if shown > 0 else "") + self._words(shown, decimals, digits=1)

    def exposed_move(self, move: float) -> str:
        """A share of NAV is followed by the money."""
        money = (
            "" if self.nav is None or math.isnan(move) else f" ({Units(self.exposure).move(move)})"
        )
        return self.move(move) + money

    def day_move(self, moves: Moves, row: int = -1) -> str:
        """A day's move, even one through zero, which has no log return."""
        move, simple_return = moves.frame[["log_return", "simple_return"]].iloc[row]
        if math.isnan(move) and math.isfinite(simple_return):
            return text.signed(100 * simple_return, 0) + self.suffix
        day = moves.frame.index[row].date()
        is_doubtful = any(doubt.day == day for doubt in moves.doubts)
        return "doubtful" if is_doubtful else self.during(row).move(move)

    def volatility(self, volatility: float, decimals: int = 0) -> str:
        return self._words(float(self.shown_volatility(volatility)), decimals, digits=2)

    def loss(self, loss: float, decimals: int = 1) -> str:
        """As a share of the position, in basis points, or for a portfolio of no NAV in money."""
        return self._words(self.shown_loss(loss), decimals, digits=2)

    def money(self, loss: float) -> str:
        """What the loss costs the position; empty where `loss` has said all that is known."""
        is_said = self.exposure.amount is None and self.nav is None
        cost = None if is_said else self.exposure.in_money(loss)
        return "" if cost is None or math.isnan(cost) else text.money(cost)

    def exposed_loss(self, loss: float) -> str:
        return self.loss(loss) + (f" ({money})" if (money := self.money(loss)) else "")

    def risk(self, risk: Risk) -> str:
        return (
            f"{risk.level * 100:g}% VaR {self.exposed_loss(risk.value_at_risk)}, "
            f"ES {self.exposed_loss(risk.valued_shortfall)}"
        )

    def _words(self, shown: float, decimals: int, digits: int) -> str:
        if not math.isfinite(shown):
            return text.NO_VALUE
        if self.exposure.unit is MONEY:
            return text.money(shown) if self.nav is None else share_of_nav(shown / 100)
        exponent = int(f"{shown:.{digits - 1}e}".partition("e")[2])
        needed = min(digits - 1 - exponent, _MOST_DECIMALS)
        return text.number(shown, max(decimals, needed)) + self.suffix
