"""What a model validator counts: exceptions in each 250 days, and the traffic light's add-on."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from volmon.analysis.health import BASEL_DAYS, basel_zones
from volmon.arrays import Array
from volmon.evaluation.days import Days

# What so many exceptions add to a multiplier of 3: Regulation (EU) 575/2013, Article 366, Table 1,
# which enacts the Basel Committee's scale of 1996.
_ADD_ONS = (0.0, 0.0, 0.0, 0.0, 0.0, 0.40, 0.50, 0.65, 0.75, 0.85, 1.0)


@dataclass(frozen=True, slots=True)
class BaselRecord:
    """Scored days by their zone, which counts breaches in the 250 days up to each."""

    green_days: int
    yellow_days: int
    red_days: int
    most_breaches: int
    last_breaches: int
    last_zone: str
    last_add_on: float


@dataclass(frozen=True, slots=True)
class Period:
    """Only a full 250 days have a zone and an add-on."""

    first_day: date
    last_day: date
    days: int
    exceptions_99: int
    exceptions_975: int
    zone: str | None
    add_on: float | None


@dataclass(frozen=True, slots=True)
class ExceptionAt975:
    day: date
    loss: float
    value_at_risk_975: float


def exceptions_at_975(scored: pd.DataFrame, value_at_risk: Array) -> tuple[ExceptionAt975, ...]:
    losses = scored["loss"].to_numpy()
    return tuple(
        ExceptionAt975(scored.index[row].date(), float(losses[row]), float(value_at_risk[row]))
        for row in np.flatnonzero(losses > value_at_risk).tolist()
    )


def add_on(exceptions: int) -> float:
    return _ADD_ONS[min(exceptions, len(_ADD_ONS) - 1)]


def rolling_breaches(days: Days) -> "pd.Series[float]":
    """On each scored day, among the 250 forecasts up to it; NaN while there are fewer."""
    breaches = days.table["breach"].astype(float).where(days.table["limit"].notna())
    return breaches.rolling(BASEL_DAYS).sum().iloc[days.span.first_scored :]


def basel_record(days: Days) -> BaselRecord | None:
    counts = rolling_breaches(days).dropna().to_numpy(dtype=int)
    if not len(counts):
        return None
    zones, last = basel_zones(counts), int(counts[-1])
    green, yellow, red = (int((zones == zone).sum()) for zone in ("green", "yellow", "red"))
    return BaselRecord(green, yellow, red, int(counts.max()), last, zones[-1], add_on(last))


def periods(scored: pd.DataFrame, value_at_risk_975: Array) -> tuple[Period, ...]:
    """Oldest first, and counted back from the last day, so that the latest is whole."""
    ends = np.arange(len(scored), 0, -BASEL_DAYS)[::-1]
    starts = np.maximum(ends - BASEL_DAYS, 0)
    beyond = [scored["breach"], scored["loss"] > value_at_risk_975]
    counts_99, counts_975 = np.add.reduceat(np.array(beyond, dtype=int), starts, axis=1).tolist()
    return tuple(
        Period(
            scored.index[start].date(),
            scored.index[end - 1].date(),
            int(end - start),
            at_99,
            at_975,
            *((zone, add_on(at_99)) if end - start == BASEL_DAYS else (None, None)),
        )
        for start, end, at_99, at_975, zone in zip(
            starts, ends, counts_99, counts_975, basel_zones(counts_99), strict=True
        )
    )
