"""A quantity across a split, whichever of the price and the positions file changes first.

A factor's closes are all of the share as it is today. So a split shows as a change in an old
close, and each version's quantity is either of the old shares or of the new.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from fractions import Fraction
from itertools import pairwise

from volmon.portfolios.positions import LineType, Portfolio, Position
from volmon.portfolios.record.versions import Use, Version

# How far from a split the file's quantity is looked for.
WEEK = timedelta(days=7)
_NEAR, _EXACT = 0.1, 0.005
# People often double a position, or cut it to a third, and seldom do these by trading.
_TELLING = (*range(3, 51), *(1 / shares for shares in (5, 8, 10, 15, 20, 25, 30, 40, 50)))


@dataclass(frozen=True)
class Split:
    symbol: str
    day: date
    """On which the prices first showed it; or the file, while it is only `presumed`."""
    ratio: float
    """New shares for each old one."""
    presumed: bool = False


def split_ratio(old_close: float, close: float) -> float | None:
    """If one day's close has been restated as by a split. A hundredth is a change of unit."""
    ratio = old_close / close if old_close > 0 and close > 0 else 1.0
    larger = max(ratio, 1 / ratio)
    simple = Fraction(larger).limit_denominator(4)
    if not 1.2 < simple < 100 or abs(simple / larger - 1) > _EXACT:
        return None
    return float(simple if ratio > 1 else 1 / simple)


def quantities(portfolio: Portfolio) -> dict[str, float]:
    held: dict[str, float] = defaultdict(float)
    for line in portfolio.positions:
        if line.quantity and line.type is LineType.SHARE:
            held[line.symbol] += line.quantity
    return held


def first_in_new_shares(
    split: Split, ordered: Sequence[Version], stated: Callable[[Version], Portfolio]
) -> Version | None:
    """None while the file still counts the old ones."""
    versions, step = [each for each in ordered if each.digest], math.log(split.ratio)
    alike: list[tuple[float, Version]] = []  # whose quantity changed about as the split's does
    unchanged_since: Version | None = None
    for before, version in pairwise(versions):
        if version.since < split.day - WEEK:
            continue
        old, new = (quantities(stated(each)).get(split.symbol, 0.0) for each in (before, version))
        change = math.log(abs(new / old)) if old and new else math.inf
        off, is_after = abs(change - step), version.since >= split.day
        was, now = (_unit_price(stated(each), split.symbol) for each in (before, version))
        # The file's own prices say which share it counts, whatever was traded beside the split.
        is_repriced = bool(was and now) and abs(math.log(was / now) - step) < abs(step) / 2
        if change and is_repriced:
            return version
        if off < (_EXACT if was and now and not is_after else _NEAR):
            alike.append((off, version))
        if alike and is_after:
            break
        unchanged_since = (not change and unchanged_since) or (version if is_after else None)
        is_nearer = change and (off <= abs(change) or version.since > split.day + WEEK)
        if is_after and (is_nearer or version.use in (Use.ACCEPTED, Use.AMENDED)):
            return unchanged_since
    return min(alike, key=lambda each: each[0])[1] if alike else None


def _unit_price(portfolio: Portfolio, symbol: str) -> float:
    """As the file gives it, or 0."""
    lines = (
        line
        for line in portfolio.positions
        if line.symbol == symbol and line.quantity and not line.is_option
    )
    shares = (line for line in lines if line.type is LineType.SHARE)
    return next((abs(n.price or (n.stated_value or 0) / n.quantity) for n in shares), 0.0)


def presumed_split(before: Portfolio, after: Portfolio, since: date) -> Split | None:
    """One quantity alone that has changed just as a split would, with no price to say otherwise."""
    old, new = quantities(before), quantities(after)
    priced = {line.symbol for line in after.positions if line.price or line.stated_value}
    found = [
        Split(symbol, since, float(ratio), presumed=True)
        for symbol in old.keys() & new.keys() - priced
        if old[symbol] != new[symbol]
        for ratio in _TELLING
        if math.isclose(new[symbol], ratio * old[symbol])
    ]
    return found[0] if len(found) == 1 else None


def with_quantities_times(portfolio: Portfolio, ratios: Mapping[str, float]) -> Portfolio:
    if not ratios:
        return portfolio
    lines = (
        _split(line, ratios[line.symbol])
        if line.symbol in ratios and not line.is_currency
        else line
        for line in portfolio.positions
    )
    return replace(portfolio, positions=tuple(lines))


def _split(line: Position, ratio: float) -> Position:
    """An option's terms are adjusted too, as its exchange does."""
    price, strike = (each and each / ratio for each in (line.price, line.strike))
    return replace(line, quantity=line.quantity * ratio, price=price, strike=strike)
