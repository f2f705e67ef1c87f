"""What options need in a stress test, beside their markets' moves."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from enum import StrEnum

import numpy as np

from volmon.arrays import Array, Days, Rows
from volmon.portfolios.options.instrument import ELAPSED, SESSIONS, Option, between, gauge_key
from volmon.portfolios.options.pricing import LEAST_VOLATILITY
from volmon.portfolios.positions import Holding, NetPosition, options_in


class Way(StrEnum):
    """In which a chosen move gives implied volatility."""

    LEVEL = "level"
    POINTS = "points"
    PER_CENT = "per cent"

    def key(self, symbol: str = "") -> str:
        """Among the chosen moves. With no symbol, it is for every option."""
        return f"{_CHOSEN}{self} {symbol}"


_CHOSEN = "(volatility) "


def of_markets(moves: Mapping[str, float]) -> dict[str, float]:
    return {key: size for key, size in moves.items() if not key.startswith(_CHOSEN)}


def in_chosen_move(
    options: Sequence[Option],
    moves: Mapping[str, float],
    returns: Mapping[str, float] | None = None,
) -> dict[str, float]:
    """A day passes. Volatility is as chosen, or follows a chosen index, or else `returns`."""
    found: dict[str, float] = {ELAPSED: 1, SESSIONS: 1} if options else {}
    for each in options:
        usual = each.gauge.slope * math.log1p(returns[each.symbol]) if returns else 0.0
        usual *= float(each.gauge.damping(each.day))
        index = moves.get(each.gauge.index or "")
        found[gauge_key(each.symbol)] = usual if index is None else math.log1p(index)
        for symbol in ("", each.symbol):
            for way in (way for way in Way if way.key(symbol) in moves):
                kept = 0 if way is Way.LEVEL else each.volatility
                change = moves[way.key(symbol)] * (each.volatility if way is Way.PER_CENT else 1)
                found[each.volatility_key] = max(kept + change, LEAST_VOLATILITY)
    return found


def moved(
    holdings: Sequence[Holding], day: date, moves: Mapping[str, float]
) -> tuple[Holding, ...]:
    """After an imagined day of these log returns, with the keys of `in_chosen_move`."""
    returns = {**moves, **{e.symbol: math.expm1(moves[e.symbol]) for e in options_in(holdings)}}
    return tuple(
        replace(each, instrument=option.after(day, returns))
        if isinstance(option := each.instrument, Option)
        else each
        for each in holdings
    )


def repriced_loss(position: NetPosition, linear: float) -> float:
    """An option's loss in a day, at the move either way that costs its delta so much."""
    move = min(linear / max(abs(position.sensitivities[0]), 1e-300), 1.0)
    returns = dict.fromkeys(position.symbols, np.zeros(2)) | {
        position.symbols[0]: np.array([-move, move])
    }
    return max(-float(position.pnl({**returns, ELAPSED: 1, SESSIONS: 1}).min()), 0.0)


def in_spells(
    options: Sequence[Option],
    closes: Days,
    starts: Rows,
    ends: Rows,
    move: Callable[[str, Rows], Array],
) -> dict[str, Array]:
    """Time passes, and an option settles at its expiry. `move` is a market's, up to some closes."""
    found = between(closes[starts], closes[ends]) if options else {}
    for each in {each.expiry_key: each for each in options}.values():
        expiries = closes.searchsorted(closes[starts] + np.timedelta64(each.days, "D"), "right") - 1
        if (expiries < ends).any():
            found[each.expiry_key] = move(each.symbol, np.minimum(expiries, ends))
    return found
