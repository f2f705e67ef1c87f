"""Returns into an index of closes, so that they take the same path as prices."""

import numpy as np
import pandas as pd

from volmon.errors import InputError
from volmon.sources.options import ReturnUnit, option
from volmon.sources.tables.cells import sample
from volmon.sources.tables.columns import Column
from volmon.sources.tables.headings import Field

BASE = 100.0
UNITS = {
    "fraction": "simple returns, as fractions",
    "percent": "simple returns, in per cent",
    "log": "log returns, as fractions",
    "log-percent": "log returns, in per cent",
}
_NEGATIVE_SHARE = 0.2  # more than any real price has; oil was below zero for a day


def refuse_undeclared_returns(column: Column, values: "pd.Series[float]", was_chosen: bool) -> None:
    """Returns must never pass for prices, and their unit is never guessed from their size."""
    known = values.dropna().to_numpy()
    named_so = column.field is Field.RETURN and not was_chosen
    is_often_negative = np.count_nonzero(known < 0) > max(1, _NEGATIVE_SHARE * len(values))
    # A level stays near yesterday's, where a return is as far from that as from any other.
    is_level = np.square(np.diff(known)).sum() < np.square(known - known.mean()).sum()
    if is_level and (named_so or is_often_negative):
        raise InputError(
            f"{column.name} holds no ordinary prices: it is a rate, or a history that was adjusted "
            f"by subtraction; read a rate with {option('kind', 'rate')}, or export prices that "
            "were adjusted by ratio"
        )
    if named_so or is_often_negative:
        raise InputError(
            f"{column.name} seems to hold returns, not prices; if so, give their unit with "
            f"{option('returns', 'fraction')}, or percent, log or log-percent"
        )


def compound(
    column: Column, returns: "pd.Series[float]", unit: ReturnUnit, eve: np.datetime64 | None
) -> "pd.Series[float]":
    """An index that starts at `BASE` on the eve of the first return, so that none is lost."""
    # A per cent sign is part of the number, whatever unit was given.
    in_percent = unit.endswith("percent") or any("%" in text for text in sample(column.cells))
    fractions = returns / 100 if in_percent else returns
    if not unit.startswith("log") and (ruined := fractions[fractions <= -1]).size:
        raise InputError(
            f"the return of {ruined.index[0]:%Y-%m-%d} is a loss of 100% or more when read as "
            f"{UNITS[unit]}; correct it, or the unit in {option('returns')}"
        )
    growth = (fractions if unit.startswith("log") else fractions.transform(np.log1p)).cumsum()
    if growth.abs().max() > 100:
        raise InputError(
            f"{column.name} is too large to be {UNITS[unit]}; correct or omit {option('returns')}"
        )
    days = pd.DatetimeIndex(returns.index)
    step = pd.offsets.Day() if (days.day_of_week > 4).any() else pd.offsets.BDay()
    first = days[0] - step if eve is None else pd.Timestamp(eve)
    return pd.Series(BASE * np.exp([0.0, *growth]), index=days.insert(0, first))
