"""The heat strip: recent days side by side, where a day without a price never looks like calm."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from volmon.analysis.daily import Analysis
from volmon.market.calendars import weekday_calendar
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import days_of
from volmon.report.bands import daily_table, move_words, shown_closes
from volmon.report.dashboard.standing import Standing

_DAYS = 60
_USUAL_MOVES = (1, 2, 4)  # where each deeper shade begins


@dataclass(frozen=True)
class Cell:
    look: str  # CSS classes; none for a calm day
    words: str


@dataclass(frozen=True)
class HeatStrip:
    days: Sequence[date]
    rows: Sequence[tuple[Standing, Sequence[Cell]]]


def heat_strip(standings: Sequence[Standing]) -> HeatStrip | None:
    """The last weekdays, and any weekend day on which a market traded."""
    traded = [days_of(s.analysis.table)[-_DAYS:] for s in standings if s.analysis]
    if not traded:
        return None
    weekdays = pd.bdate_range(end=max(days[-1] for days in traded), periods=_DAYS)
    days = np.unique(np.concatenate([weekdays.to_numpy("datetime64[D]"), *traded]))[
        -_DAYS:
    ].tolist()
    return HeatStrip(days, [(s, _cells(s, s.analysis, days)) for s in standings if s.analysis])


def _cells(standing: Standing, analysis: Analysis, days: Sequence[date]) -> list[Cell]:
    table, own_days, units = daily_table(analysis), days_of(analysis.table), standing.units
    usual = float(units.shown_volatility(table["forecast_volatility"].median()))
    moves, shocks = shown_closes(analysis), table["shock"].to_numpy()
    rows = {own_days[row].item(): row for row in range(len(table))[-_DAYS:]}
    sizes = dict(zip(rows.values(), move_words(analysis, rows.values(), 2), strict=True))

    def traded(row: int) -> Cell:
        move, shock = moves[row], shocks[row]
        words = f"{sizes[row]} {standing.spans.get(row, '')}".strip()
        if math.isnan(move):
            return Cell("missing", f"{words}, not judged") if row else Cell("blank", "first price")
        shade = sum(abs(move) > multiple * usual for multiple in _USUAL_MOVES)
        look = f"{'fall' if move < 0 else 'rise'}{shade}" if shade else ""
        return Cell(f"{look} shock".strip(), f"{words}, {shock}") if shock else Cell(look, words)

    first, last = own_days[0].item(), analysis.last_day
    return [traded(rows[d]) if d in rows else _absent(standing, first, last, d) for d in days]


def _absent(standing: Standing, first: date, last: date, day: date) -> Cell:
    """Why a series with prices from `first` to `last` has none on `day`."""
    calendar = standing.market.trading_calendar
    knows_holidays = calendar is not None and not calendar.has_run_out(day)
    if standing.market.kind is SeriesKind.PORTFOLIO and day < last:
        return Cell("blank", "none of its markets has a price")
    if day < first:
        return Cell("blank", "before its history")
    if calendar and knows_holidays and not calendar.is_session(day):
        return Cell("closed", "closed")
    if not knows_holidays and not weekday_calendar().is_session(day):
        return Cell("blank", "weekend, no price")
    if day > last and standing.feed.is_up_to_date:
        return Cell("blank", "no price yet")
    return Cell("missing", "no price" if knows_holidays else "no price, reason unknown")
