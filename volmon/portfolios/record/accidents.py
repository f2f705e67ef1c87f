"""Whether new positions look like an accident, where ordinary trading does not."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from volmon import text
from volmon.portfolios.factors import Factor
from volmon.portfolios.positions import (
    Holding,
    LineType,
    NetPosition,
    Portfolio,
    Position,
    net_positions,
    value_positions,
)
from volmon.portfolios.record.versions import Cause
from volmon.risk.instruments import Exposure

_TENFOLD = 10 * (1 - 1e-9)
# One line that grows this much, and by half the portfolio, has gained zeros.
_SLIPPED = 100
# A dv01 has no value, so it counts as that of a five-year bond.
_VALUE_PER_DV01 = 2000
_USUAL_PREMIUM = 0.02  # of the value of an option's underlying


class Accident(NamedTuple):
    cause: Cause
    reason: str


class _Line(NamedTuple):
    key: Hashable
    symbol: str
    is_currency: bool
    is_future: bool


Sizes = dict[_Line, float]


def comparable(
    good: Portfolio, new: Portfolio, factors: Mapping[str, Factor], day: date
) -> tuple[list[Holding], list[Holding]]:
    """At the latest closes. The new positions are those held after `day`.

    An option's value may leap, so a market's options count together, by their underlying's value.
    Those that have expired may be dropped, or replaced.
    """

    def options(portfolio: Portfolio, after: date) -> dict[str, float]:
        sizes: dict[str, float] = defaultdict(float)
        for line in (line for line in portfolio.positions if line.expiry and line.expiry > after):
            whole = abs(line.quantity) * line.size * factors[line.symbol].close_on(date.max)
            sizes[line.symbol] += portfolio.converted(whole, line.currency, factors, date.max)
        return sizes

    def holdings(portfolio: Portfolio, sizes: Mapping[str, float]) -> list[Holding]:
        valued = value_positions(portfolio, factors, date.max)
        return [each for each in valued if not each.line.is_option] + [
            Holding(Position(f"{s} options"), Exposure(amount=_USUAL_PREMIUM * size, symbol=s))
            for s, size in sizes.items()
        ]

    lasting, now = options(good, day), options(new, day)
    was = {s: min(size, max(lasting[s], now[s])) for s, size in options(good, date.min).items()}
    return holdings(good, was), holdings(new, now)


def find_accident(good: Sequence[Holding], new: Sequence[Holding], cash: float) -> Accident | None:
    """Both are valued at the same closes. `cash` is that beside the good ones."""
    sizes = [_sizes(each) for each in (good, new)]
    invested = [
        {line: size for line, size in each.items() if not line.is_currency} for each in sizes
    ]
    if not any(invested[0].values()):  # what is put into markets is judged against the cash
        was, now = abs(cash), math.fsum(sizes[1].values())
        if was and now >= _TENFOLD * max(was, math.fsum(sizes[0].values())):
            went = f"the gross value is {text.money(now)}, after cash of {text.money(was)}"
            return Accident(Cause.TENFOLD, f"{went} {_changes(*sizes)}")
    return _tenfold(*invested) or _tenfold(*sizes) or _lost(*invested)


def _tenfold(before: Sizes, after: Sizes) -> Accident | None:
    was, now = math.fsum(before.values()), math.fsum(after.values())
    has_slipped = any(
        0 < _SLIPPED * size <= after.get(k, 0) > was / 2 for k, size in before.items()
    )
    if not was or not (now >= _TENFOLD * was or was >= _TENFOLD * now or has_slipped):
        return None
    went = f"the gross value went from {text.money(was)} to {text.money(now)}"
    return Accident(Cause.TENFOLD, f"{went} {_changes(before, after)}")


def _lost(before: Sizes, after: Sizes) -> Accident | None:
    was, (had, has) = math.fsum(before.values()), map(_rolled, (before, after))
    kept = math.fsum(min(size, has[key]) for key, size in had.items())
    if kept >= 0.5 * (1 - 1e-9) * was:
        return None
    keeps = f"they keep {text.percent(min(kept / was, 0.49))} of the last gross value"
    return Accident(Cause.LOST, f"{keeps} of {text.money(was)} {_changes(before, after)}")


def _rolled(sizes: Sizes) -> dict[Hashable, float]:
    """A future's contracts share the start of their symbols, so a roll keeps the position."""
    kept: dict[Hashable, float] = defaultdict(float)
    for line, size in sizes.items():
        kept[line.symbol[:2] if line.is_future else line.key] += size
    return kept


def _changes(before: Sizes, after: Sizes) -> str:
    pairs = [(line.symbol, before.get(line, 0), after.get(line, 0)) for line in {**before, **after}]
    pairs.sort(key=lambda each: -abs(each[2] - each[1]))
    listed = [f"{name} from {text.money(a)} to {text.money(b)}" for name, a, b in pairs if a != b]
    return f"({text.some(listed, 3)})"


def _sizes(holdings: Iterable[Holding]) -> Sizes:
    def size(position: NetPosition) -> float:
        per_unit = 1 if position.line.is_currency else _VALUE_PER_DV01
        return position.gross_value or per_unit * abs(position.value)

    return {
        _Line(
            each.key, each.line.symbol, each.line.is_currency, each.line.type is LineType.FUTURE
        ): size(each)
        for each in net_positions(holdings)
    }
