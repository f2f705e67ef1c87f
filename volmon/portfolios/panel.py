"""Markets on a portfolio's business days: closed ones stand still, and stale ones are implied."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any, cast

import numpy as np

from volmon.arrays import DAY, Array, Days, Mask, Rows
from volmon.bayes.wishart import learn_wishart
from volmon.portfolios.announced import Extras
from volmon.portfolios.factors import Factor
from volmon.portfolios.implied import imply, typical_moves

# One freak day must not set a correlation for months.
_LARGEST_SCORE = 4.0
_IMPLYING_DISCOUNT = 0.99
_CLOSE_COMPANY = 0.5  # the most of a market's variance that it leaves unexplained
# Of the positions' risk, added up. A day on which less trades teaches nothing, so that a small
# position's calendar or age does not change what is learnt about the rest.
MATERIAL_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Panel:
    """Factors side by side, with axes (day, factor). A closed market has zeros.

    The volatilities have one more row, for `next_day`.
    """

    factors: tuple[Factor, ...]
    sensitivities: Array
    days: Days
    next_day: date
    announced: Extras
    """Were each market open. Like the volatilities, it has a row for `next_day`."""
    coming: Days
    """A year of business days, from `next_day` on."""
    returns: Array
    priced: Mask
    """The return is a real one."""
    implied: Mask
    """The market should have traded and has no price yet, so the return is its expected one."""
    scores: Array
    """Returns over their forecast volatility."""
    unseen: Array
    """The variance of an implied score's error."""
    if_open: Array
    """An ordinary day's volatility, for a closed market too."""
    volatility: Array
    """The same, for the markets that trade."""
    catch_up: Array
    """What a holiday or a weekend before the day adds to that, as a volatility of its own."""

    @property
    def last_day(self) -> date:
        day: date = self.days[-1].item()
        return day

    @cached_property
    def columns(self) -> dict[str, int]:
        return {factor.symbol: column for column, factor in enumerate(self.factors)}

    def returns_in(self, rows: slice) -> dict[str, Array]:
        return dict(zip(self.columns, self.returns[rows].T, strict=True))

    @cached_property
    def is_learnt(self) -> Mask:
        """The days on which a material share of the risk traded, with forecasts of its own."""
        trading, total = np.zeros((2, len(self.days)))
        for column, factor in enumerate(self.factors):
            size, if_open = abs(self.sensitivities[column]), self.if_open[:-1, column]
            has_forecast = self.days > factor.warm_up_ends
            trading += size * self.volatility[:-1, column] * has_forecast * self.priced[:, column]
            total += size * np.where(has_forecast, if_open, factor.first_volatility)
        return np.asarray(trading > MATERIAL_SHARE * total)

    @cached_property
    def learnt_before(self) -> Rows:
        """How many days had been learnt from before each day, and before the next."""
        return np.append(0, self.is_learnt.cumsum())

    @cached_property
    def learnt_scores(self) -> tuple[Array, Array]:
        """`scores` and `unseen` on those days."""
        rows = slice(None) if self.is_learnt.all() else self.is_learnt
        return self.scores[rows], self.unseen[rows]


def align(
    factors: Sequence[Factor],
    sensitivities: Mapping[str, float],
    held: Collection[str],
    also: Sequence[date] = (),
) -> Panel:
    """The factors on each business day that a `held` one traded, and on `also`.

    Other moves wait for such a day.
    """
    leading = [factor for factor in factors if factor.symbol in held]
    week = business_week(leading)
    days = np.union1d(business_days(leading, week), np.array(also, dtype="M8[D]"))
    last_day: date = days[-1].item()
    factors = [factor.through(last_day) for factor in factors]
    next_session = min(factor.calendar.next_session(last_day) for factor in leading)
    next_day = cast(date, np.busday_offset(next_session, 0, "forward", week).item())

    # Filled a factor at a time, so each factor's days lie together.
    returns, scores, unseen = np.zeros((3, len(factors), len(days)))
    if_open, volatility, catch_up = np.zeros((3, len(factors), len(days) + 1))
    priced, implied = np.zeros((2, len(factors), len(days)), dtype=bool)
    for column, factor in enumerate(factors):
        returns[column], priced[column] = factor.returns_on(days)
        if_open[column], volatility[column], catch_up[column] = _volatility_on(
            days, next_day, factor
        )
    announced = Extras.if_open(factors, days, np.datetime64(next_day))
    whole = np.hypot(volatility[:, :-1], catch_up[:, :-1]) * announced.widening(slice(-1)).T
    np.divide(returns, whole, out=scores, where=whole > 0)
    scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE, out=scores)

    sizes = np.array([sensitivities.get(factor.symbol, 0.0) for factor in factors])
    by_day: tuple[Any, ...] = (
        returns,
        priced,
        implied,
        scores,
        unseen,
        if_open,
        volatility,
        catch_up,
    )
    later = np.unique(np.concatenate([f.dates[f.dates > np.datetime64(next_day)] for f in leading]))
    coming = np.append(np.datetime64(next_day), later[np.is_busday(later, week)])
    panel = Panel(tuple(factors), sizes, days, next_day, announced, coming, *(a.T for a in by_day))
    _imply_stale(panel)
    return panel


def business_week(factors: Sequence[Factor]) -> str:
    """Monday to Friday, and any day of the weekend on which they all trade."""
    weekend = (min(factor.calendar.weekmask[day] for factor in factors) for day in (5, 6))
    return "11111" + "".join(weekend)


def business_days(factors: Sequence[Factor], week: str) -> Days:
    """Those on which any of them traded. Counting is many times quicker than sorting."""
    days = np.concatenate([factor.days for factor in factors])
    days = days.min() + DAY * np.flatnonzero(np.bincount((days - days.min()).view(np.int64)))
    return np.asarray(days[np.is_busday(days, week)])


def _volatility_on(days: Days, next_day: date, factor: Factor) -> tuple[Array, Array, Array]:
    """As known the evening before, however many of its bars a day takes in."""
    entries = factor.entries_before(days)
    if_open = factor.ordinary[entries] * (entries > 0)
    known = factor.days[~np.isnan(factor.returns) & (factor.days > days[0])]
    bars = np.append(
        np.bincount(days.searchsorted(known), minlength=len(days)),
        len(factor.calendar.session_days(days[-1].item() + timedelta(1), next_day)),
    )
    extra = np.maximum(factor.volatility[entries] ** 2 - if_open**2, 0) + (bars - 1) * if_open**2
    is_open = (bars > 0) & (if_open > 0)
    return if_open, if_open * is_open, np.sqrt(extra * is_open)


def _imply_stale(panel: Panel) -> None:
    """Give a stale market the moves that the others suggest, and keep its risk in the forecast."""
    day = panel.last_day
    is_stale = np.array([each.is_implied(day) or each.is_absent(day) for each in panel.factors])
    risks = np.abs(panel.sensitivities) * panel.if_open[-1]
    # A position too small to matter must not set the moves of those that do.
    live = np.flatnonzero(~is_stale & (risks > MATERIAL_SHARE * risks.mean()))
    by_start: dict[int, list[int]] = {}
    for column in np.flatnonzero(is_stale).tolist():
        last_priced = np.datetime64(panel.factors[column].last_priced)
        by_start.setdefault(int(panel.days.searchsorted(last_priced, "right")), []).append(column)

    every_day = np.append(panel.days, np.datetime64(panel.next_day))
    for start, columns in by_start.items():
        belief = learn_wishart(panel.scores[:start], _IMPLYING_DISCOUNT)
        typical = typical_moves(panel.factors, every_day[max(start - 1, 0)].item())
        moves, unexplained = imply(
            panel.factors, belief, typical, live, panel.returns[start:, live]
        )
        stress = _rise_in_volatility(
            panel.if_open[start:, live] * np.abs(panel.sensitivities[live])
        )
        for column in columns:
            factor = panel.factors[column]
            # With no calendar it may be a holiday, but not while its close company trades.
            if not factor.is_implied(day) and unexplained[column] > _CLOSE_COMPANY:
                continue
            sessions = factor.calendar.session_days(every_day[start].item(), panel.next_day)
            is_due, if_open = np.isin(every_day[start:], sessions), factor.ordinary[-1] * stress
            panel.if_open[start:, column] = if_open
            panel.volatility[start:, column] = if_open * is_due
            panel.catch_up[start:, column] = 0.0
            panel.implied[start:, column] = is_due[:-1]
            panel.returns[start:, column] = returns = moves[:, column] * is_due[:-1]
            panel.scores[start:, column] = (returns / if_open[:-1]).clip(
                -_LARGEST_SCORE, _LARGEST_SCORE
            )
            panel.unseen[start:, column] = unexplained[column] * is_due[:-1]


def _rise_in_volatility(risks: Array) -> Array:
    """The markets' risks added up on each day, over the first day's, and never under 1."""
    total = risks[:, risks[0] > 0].sum(axis=1)
    return np.asarray(np.maximum(total / total[0], 1.0) if total[0] else np.ones(len(risks)))
