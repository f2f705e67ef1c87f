"""What the other markets say about a shock, in words."""

import math
from collections.abc import Sequence

import pandas as pd

from volmon import text
from volmon.alerts.episodes import Thread
from volmon.alerts.shocks import ClosingShock
from volmon.analysis.across import Implied
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.market.symbols import key_of
from volmon.view import MarketView, MonitorView

_MOST_NAMED = 6
_MOST_IMPLIED = 2


def company_lines(fact: ClosingShock, view: MonitorView) -> list[str]:
    """Which other prices moved the same way that day, and which have yet to trade."""
    others = [each for each in _prices(view) if each is not fact.subject]
    if fact.subject.market.kind is not SeriesKind.PRICE or not others:
        return []
    sign, verb = (-1, "fell") if fact.shock.move < 0 else (1, "rose")
    moves = {each.market.name: move for each in others if not math.isnan(move := _move(each, fact))}
    along = sorted(
        (name for name in moves if sign * moves[name] > 0), key=lambda n: -sign * moves[n]
    )
    lines = []
    if along:
        listed = text.some([f"{name} {text.move(moves[name])}" for name in along], _MOST_NAMED)
        share = f" ({len(along)} of {len(moves)} markets)" if len(along) < len(moves) else ""
        lines.append(f"Also {verb} on {fact.day}{share}: {listed}.")
    elif moves:
        lines.append(f"No other market with a close on {fact.day} {verb} with it.")
    if waiting := [each.market.name for each in others if _has_yet_to_trade(each, fact)]:
        lines.append(f"Yet to trade on this news: {text.some(waiting, _MOST_NAMED)}.")
    return lines


def episode_lines(thread: Thread, view: MonitorView) -> list[str]:
    """Nothing unless the message joins earlier ones, about several markets."""
    symbols = {key_of(shock.symbol) for shock in thread.shocks}
    watched = [each for each in view.markets if not each.pricing_only]
    names = [each.market.name for each in watched if key_of(each.market.symbol) in symbols]
    if len(names) < 2 or not thread.follows:
        return []
    which = f": {text.some(names, _MOST_NAMED)}" if len(names) < len(watched) else ""
    return [
        f"One episode since {min(shock.day for shock in thread.shocks)}, with shocks in "
        f"{len(names)} of {len(watched)} markets{which}."
    ]


def implied_lines(view: MonitorView) -> list[str]:
    """For the closed or late markets that have probably moved most."""
    found = [(each.market, implied) for each in _prices(view) if (implied := view.implied(each))]
    found.sort(key=lambda pair: -abs(pair[1].log_return))
    return [_implied_line(*pair) for pair in found[:_MOST_IMPLIED]]


def _prices(view: MonitorView) -> Sequence[MarketView]:
    return [m for m in view.markets if m.market.kind is SeriesKind.PRICE and not m.pricing_only]


def _move(other: MarketView, fact: ClosingShock) -> float:
    if other.analysis is None:
        return math.nan
    return float(other.analysis.table["log_return"].get(pd.Timestamp(fact.day), math.nan))


def _has_yet_to_trade(other: MarketView, fact: ClosingShock) -> bool:
    """A feed in trouble may well have traded, and its row in the table says so."""
    if other.analysis is None or not other.feed.is_up_to_date:
        return False
    if other.analysis.last_day != fact.day:
        return (other.analysis.moves.awaited or other.analysis.last_day) < fact.day
    theirs, ours = other.market.hours, fact.subject.market.hours
    return bool(theirs and ours and theirs.closes_at(fact.day) <= ours.opens_at(fact.day))


def _implied_line(market: Market, implied: Implied) -> str:
    direction = "fall" if implied.log_return < 0 else "rise"
    claim = f"is expected to {direction} at its next close" if implied.reopening else "is unseen"
    place = "" if market.city == market.name else f" ({market.city})"
    return (
        f"{market.name}{place} has no price since {implied.since}, and {claim}: implied move "
        f"{text.move(implied.log_return)} (90% interval {text.move(implied.low)} to "
        f"{text.move(implied.high)}), estimated from {implied.guide.name}."
    )
