"""A market's days as charts show them, in simple returns. Needs no matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from volmon import text
from volmon.analysis.daily import MarketAnalysis
from volmon.market.catalogue import Catalogue

_BAND_TOP = 0.99


@dataclass(frozen=True)
class ShockMark:
    day: date
    log_move: float  # to the close, or to the day's extreme when the close gave most of it back
    extreme: bool
    event: str | None
    size: str

    @property
    def label(self) -> str:
        return f"{text.one_line(self.event)} {self.size}" if self.event else self.size


def returns_in_band(source: MarketAnalysis | pd.DataFrame, rows: slice) -> pd.DataFrame:
    """Columns `close`, `low` and `high` (from the previous close), `band_low` and `band_high`.

    The band's floor is the 99% VaR and its top the forecast's 99th percentile. A daily table
    holds neither that nor the range, so its band mirrors the VaR and its range is missing.
    """
    table = daily_table(source).iloc[rows]
    floor = -table["value_at_risk_99"].to_numpy()
    growth = table["log_return"].transform("exp")
    returns = pd.DataFrame({"close": growth - 1, "band_low": np.expm1(floor)})
    if isinstance(source, pd.DataFrame):
        return returns.assign(band_high=np.expm1(-floor), low=np.nan, high=np.nan)
    bars = source.bars.frame.iloc[rows]
    return returns.assign(
        band_high=np.expm1(source.forecasts[:-1][rows].quantile(_BAND_TOP)),
        low=growth * bars["low"] / bars["close"] - 1,
        high=growth * bars["high"] / bars["close"] - 1,
    )


def daily_table(source: MarketAnalysis | pd.DataFrame) -> pd.DataFrame:
    return source if isinstance(source, pd.DataFrame) else source.table


def shock_marks(
    source: MarketAnalysis | pd.DataFrame, rows: slice, catalogue: Catalogue, region: str | None
) -> Sequence[ShockMark]:
    """The shocks in the order that they deserve a label: the last day's, named ones, the rest."""
    table = daily_table(source).iloc[rows]
    shocked = table[table["shock"].isin(["shock", "extreme"])]
    moves = {} if isinstance(source, pd.DataFrame) else {s.day: s for s in source.shocks}
    marks = []
    days: list[date] = list(pd.DatetimeIndex(shocked.index).date)
    for day, severity, log_return in zip(
        days, shocked["shock"], shocked["log_return"], strict=True
    ):
        shock = moves.get(day)
        if shock and shock.within_day:
            log_move, size = shock.move, f"{text.move(shock.move)} intraday"
        else:
            log_move, size = log_return, text.move(log_return)
        event = catalogue.event_name(day, region)
        marks.append(ShockMark(day, log_move, severity == "extreme", event, size))
    last_day = table.index[-1].date()
    return sorted(marks, key=lambda m: (m.day != last_day, not m.event, -abs(m.log_move)))
