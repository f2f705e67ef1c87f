"""Which famous events volmon's shocks caught, beside two simple rules that alert as often."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from volmon.arrays import Array
from volmon.evaluation.peers import riskmetrics_volatility
from volmon.market.catalogue import Event

RULES = ("volmon", "fixed_percentage", "riskmetrics_z")
# A crisis is too short, and too odd, to set a rule's threshold by.
FEWEST_DAYS_TO_MATCH = 1000


@dataclass(frozen=True)
class RuleRecord:
    """One rule's alerts. `threshold` is a plain change or a z-score; volmon's own is learned."""

    threshold: float | None
    alerts: int
    alerts_per_year: float
    caught: tuple[str, ...]
    missed: tuple[str, ...]


@dataclass(frozen=True)
class ScoredEvent:
    name: str
    day: date  # of the event's days in this market, the one with the largest move
    log_return: float


@dataclass(frozen=True)
class Detection:
    first_day: date
    last_day: date
    events: tuple[ScoredEvent, ...]
    rules: Mapping[str, RuleRecord]


def score_detection(
    returns: "pd.Series[float]",
    is_shock: np.ndarray,
    first: int,
    events: Sequence[Event],
    days_per_year: float,
    *,
    is_additive: bool = False,
) -> Detection:
    """Score the days from position `first` on. Any of an event's days counts as catching it.

    The simple rules judge closes. Their thresholds are set with hindsight, to alert as often as
    volmon did over the scored days, extended backwards to 1,000 days if need be.
    """
    moves = np.asarray(returns, dtype=np.float64)
    values = np.nan_to_num(moves, neginf=-1.0)  # a fall through zero
    matched = slice(max(0, min(first, len(values) - FEWEST_DAYS_TO_MATCH)), None)
    alerts: dict[str, tuple[float | None, np.ndarray]] = {"volmon": (None, is_shock)}
    for rule, sizes in (
        ("fixed_percentage", np.abs(moves if is_additive else np.expm1(moves))),
        ("riskmetrics_z", np.abs(values) / riskmetrics_volatility(values)),
    ):
        threshold = _threshold(sizes[matched], int(is_shock[matched].sum()))
        alerts[rule] = (threshold, sizes > threshold)

    positions: dict[str, list[int]] = defaultdict(list)
    found = returns.index.get_indexer(pd.DatetimeIndex([event.date for event in events]))
    for event, position in zip(events, found.tolist(), strict=True):
        if position >= first:
            positions[event.name].append(position)

    def record(threshold: float | None, alerted: np.ndarray) -> RuleRecord:
        count = int(alerted[first:].sum())
        caught = tuple(name for name, days in positions.items() if alerted[days].any())
        missed = tuple(name for name in positions if name not in caught)
        per_year = count * days_per_year / (len(values) - first)
        return RuleRecord(threshold, count, per_year, caught, missed)

    def scored_event(name: str) -> ScoredEvent:
        largest = max(positions[name], key=lambda position: abs(values[position]))
        return ScoredEvent(name, returns.index[largest].date(), float(moves[largest]))

    return Detection(
        returns.index[first].date(),
        returns.index[-1].date(),
        tuple(scored_event(name) for name in positions),
        {rule: record(*alerts[rule]) for rule in RULES},
    )


def _threshold(sizes: Array, alerts: int) -> float:
    """The size that just `alerts` days exceed."""
    return float(np.sort(sizes)[::-1][min(alerts, len(sizes) - 1)])
