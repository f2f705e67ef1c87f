"""Shocks: days whose largest move is rare for the market, given what was known the night before."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from volmon.analysis.evidence import Evidence
from volmon.analysis.moves import Moves
from volmon.arrays import Array, Rows
from volmon.bayes.discounting import discounted_mean, discounted_sum
from volmon.prices.checks.spacing import WEEKDAYS_PER_YEAR

SEVERITIES = ("", "shock", "extreme")

_RECENT_DISCOUNT, _USUAL_DISCOUNT = 0.95, 0.9995
# Against recent sizes alone, the worst days inside a crisis would look ordinary.
_RECENT_SHARE = 0.75
# The scores that an index passes about three times a year. A close alone hides part of the move.
_BENCHMARK_WITH_RANGE, _BENCHMARK_WITHOUT_RANGE = 4.2, 3.8
# A close of so many usual sizes ranks with those scores, however wild the days before it.
_BENCHMARK_CLOSE = 6
# For months a crisis outranks all that follows it, so a close is also ranked apart, against the
# last few days alone. Each ranking has a share of the budget; they mostly flag the same days.
_LATEST_DISCOUNT, _BENCHMARK_SUDDEN = 0.8, 4
_SCORE_SHARE, _SUDDEN_SHARE = 0.95, 0.25
# A holiday's share of a day's variance: less than the forecast allows, as crises break over them.
_CLOSED_DAY = 0.15
_EXTREME_YEARS = 2
_CLOSE_KEEPS = 0.5
_RARITY_DISCOUNT = 0.999
# The prior: scores above 1 come three times a year, and thin out as a power of the score.
_PRIOR_DAYS = 100
_PRIOR_RATE = 3 / WEEKDAYS_PER_YEAR
_PRIOR_POWER = 4.5
# In blocks this short, comparing every pair is quicker than sorting.
_FIRST_BLOCK = 32


@dataclass(frozen=True)
class Shock:
    day: date
    severity: Literal["shock", "extreme"]
    log_return: float
    move: float
    """The signed log of the day's largest move from the previous close."""
    within_day: bool
    """The close gave back more than half of the move."""
    rarity_days: float
    rarity_words: str
    largest_since: date | None
    """The last day that went as far the same way, or None if there was none. It compares closes,
    or, for a move within the day, highs or lows."""
    volatility_before: float
    """Annualized, as is `volatility_after`."""
    volatility_after: float
    announcement: str = ""


@dataclass(frozen=True)
class ShockScores:
    """The last axis has an entry for each bar."""

    scores: Array  # a row for each ranking
    ranking: Rows  # the one that gave the rarity
    rarity_days: Array
    severity: Rows
    """Places in SEVERITIES."""


def score_shocks(moves: Moves, evidence: Evidence, shocks_per_year: float) -> ShockScores:
    frame = moves.frame
    recent = discounted_mean(evidence.size, _RECENT_DISCOUNT)[:-1]
    usual = discounted_mean(evidence.capped_size, _USUAL_DISCOUNT)[:-1]
    usual[evidence.warming_up[:-1]] = np.nan
    lengths = evidence.lengths
    days = lengths.sessions * (1 + _CLOSED_DAY * lengths.holidays) + lengths.extra_variance
    unit = usual * np.sqrt(days[:-1])

    largest_move = np.maximum(frame["up"].to_numpy(), -frame["down"].to_numpy())
    has_range = frame["traded"].to_numpy() > 0
    # The two benchmarks let days with and without a range share one history of scores.
    benchmark = np.where(has_range, _BENCHMARK_WITH_RANGE, _BENCHMARK_WITHOUT_RANGE)
    surprise = largest_move / (benchmark * unit * (recent / usual) ** _RECENT_SHARE)
    close = np.abs(frame["log_return"].to_numpy()) / unit
    score = np.maximum(surprise, close / _BENCHMARK_CLOSE)

    latest = discounted_mean(evidence.size, _LATEST_DISCOUNT)[:-1]
    sudden = close / (_BENCHMARK_SUDDEN * latest / usual)
    rarities = _SCORE_SHARE * rarity_in_days(score), _SUDDEN_SHARE * rarity_in_days(sudden)
    rarity_days, ranking = np.maximum(*rarities), np.argmax(rarities, axis=0)
    rarity_years = rarity_days / moves.days_per_year
    is_shock = rarity_years > 1 / shocks_per_year
    severity = is_shock * (1 + (rarity_years > _EXTREME_YEARS))
    return ShockScores(np.array([score, sudden]), ranking, rarity_days, severity)


def describe_shocks(
    moves: Moves, shock_scores: ShockScores, annualized_volatility: Array, names: Sequence[str]
) -> tuple[Shock, ...]:
    frame = moves.frame
    days = moves.days.tolist()
    log_return, up, down = (frame[name].to_numpy() for name in ("log_return", "up", "down"))
    close_fall, fall, false_rows = -log_return, -down, moves.false_rows

    def describe(row: int) -> Shock:
        fell = fall[row] > up[row]
        at_extreme, at_close = (fall, close_fall) if fell else (up, log_return)
        within_day = bool(at_close[row] < _CLOSE_KEEPS * at_extreme[row])
        as_large = _last_as_large(at_extreme if within_day else at_close, row, false_rows)
        rarity_days = float(shock_scores.rarity_days[row])
        scores = shock_scores.scores[shock_scores.ranking[row]]
        if rarity_days <= row:
            rarity_words = f"one day in {float(f'{rarity_days:.2g}'):,.0f}"
        elif (as_extreme := _last_as_large(scores, row, false_rows)) is None:
            rarity_words = f"the most extreme since the history began on {days[0]}"
        else:
            rarity_words = f"the most extreme since {days[as_extreme]}"
        return Shock(
            day=days[row],
            severity="extreme" if shock_scores.severity[row] > 1 else "shock",
            log_return=float(log_return[row]),
            move=float(down[row] if fell else up[row]),
            within_day=within_day,
            rarity_days=rarity_days,
            rarity_words=rarity_words,
            largest_since=None if as_large is None else days[as_large],
            volatility_before=float(annualized_volatility[row - 1]),
            volatility_after=float(annualized_volatility[row]),
            announcement=names[row],
        )

    return tuple(describe(int(row)) for row in np.flatnonzero(shock_scores.severity))


def _last_as_large(values: Array, row: int, false_rows: Rows) -> int | None:
    """The latest earlier row with at least this row's value, searching no further than needed."""
    end, reach = row, 256
    while end > 0:
        start = max(end - reach, 0)
        found = start + np.flatnonzero(values[start:end] >= values[row])
        found = np.setdiff1d(found, false_rows) if len(false_rows) else found
        if len(found):
            return int(found[-1])
        end, reach = start, 2 * reach
    return None


def rarity_in_days(scores: Array) -> Array:
    """N in "one day in N", from earlier days only; NaN marks a day without a score."""
    scored = ~np.isnan(scores)
    earlier_days = discounted_sum(scored, _RARITY_DISCOUNT) - scored
    higher = count_earlier_higher(np.where(scored, scores, 0.0), _RARITY_DISCOUNT)
    with np.errstate(divide="ignore"):
        prior_higher = _PRIOR_DAYS * np.minimum(_PRIOR_RATE * scores**-_PRIOR_POWER, 1.0)
    return np.asarray((_PRIOR_DAYS + earlier_days) / (prior_higher + higher))


def count_earlier_higher(values: Array, discount: float) -> Array:
    """For each value, the sum of `discount^age` over the earlier values above it.

    Values are at least 0, and are compared in single precision. As in a merge sort, blocks of days
    double in width. Each is read from its highest value down, with a running total of its earlier
    half that every value of its later half picks up.

    >>> count_earlier_higher(np.array([3.0, 1.0, 2.0, 2.0]), discount=0.5)
    array([0.   , 0.5  , 0.25 , 0.125])
    """
    length = len(values)
    padded = np.zeros(max(1 << length.bit_length(), _FIRST_BLOCK), dtype=np.float32)
    padded[:length] = np.abs(values)  # clears the sign bit of −0
    # Such floats sort as their bits do. The day goes in the low bits, so that of two equal
    # values the later is read first, and does not count the earlier.
    keys = padded.view(np.int32).astype(np.int64) << 32 | np.arange(len(padded))
    decay = np.exp(np.log(discount) * np.arange(len(padded)))

    counts = _count_within_first_blocks(padded, decay)
    half = _FIRST_BLOCK
    while half < length:
        width = 2 * half
        blocks = keys[: length + -length % width].reshape(-1, width)
        blocks.sort()
        days = blocks[:, ::-1] & 0xFFFFFFFF
        place = days & (width - 1)
        decay_to_middle = np.append(decay[half:0:-1], np.zeros(half))
        decay_from_middle = np.append(np.zeros(half), decay[:half])
        counts[days] += decay_to_middle[place].cumsum(axis=1) * decay_from_middle[place]
        half = width
    return counts[:length]


def _count_within_first_blocks(values: NDArray[np.float32], decay: Array) -> Array:
    by_place = values.reshape(-1, _FIRST_BLOCK).T.copy()
    counts = np.zeros(by_place.shape)
    for age in range(1, _FIRST_BLOCK):
        counts[age:] += decay[age] * (by_place[:-age] > by_place[age:])
    return counts.T.ravel()
