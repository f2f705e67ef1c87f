"""Chosen moves as people type them: ^GSPC=-10%, US10Y=+50bp, or volatility=+10pt."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PlainValidator

from volmon.errors import InputError
from volmon.market.identity import Market
from volmon.market.kinds import BASIS_POINTS, SeriesKind
from volmon.market.symbols import BySymbol, key_of
from volmon.portfolios.options.stress import Way
from volmon.settings import ANY_CASE, Settings
from volmon.text import MINUS, one_line, some, suggest

_SIZE = re.compile(r"([+-]?(?:\d{1,4}\.?\d*|\.\d+))\s*(%|bps?|pts?)?")
_VOLATILITY = re.compile(r"(?:(.+)[: ])?vol(?:atility)?", re.IGNORECASE)


@dataclass(frozen=True)
class ChosenMove:
    typed_symbol: str
    number: float
    unit: str
    is_level: bool = False  # a volatility without a sign

    def __str__(self) -> str:
        return f"{self.typed_symbol}={self.number:{'g' if self.is_level else '+g'}}{self.unit}"

    @property
    def way(self) -> Way:
        """Of a move in implied volatility. Raises InputError."""
        if self.unit not in ("%", "pt") or self.number <= -100:
            raise InputError(f"{self}: give volatility a change, +10pt or +50%, or a level, 40%")
        return Way.POINTS if self.unit == "pt" else Way.LEVEL if self.is_level else Way.PER_CENT

    def size_in(self, market: Market) -> float:
        """A simple return, or a rate's change in its quoted unit."""
        is_rate = market.kind is SeriesKind.RATE
        unit, kind = ("bp", "rate") if is_rate else ("%", "price")
        if self.unit != unit:
            remedy = f"{self.typed_symbol}={'+50bp' if is_rate else '-10%'}"
            raise InputError(f"{self}: a {kind}'s move is in {unit}, as in {remedy}")
        if not is_rate and self.number <= -100:
            raise InputError(f"{self}: a price cannot fall by 100% or more")
        return self.number / (BASIS_POINTS if is_rate else 100)


Others = Literal["implied", "still"]


class Scenario(Settings):
    """Some chosen moves, and what the other markets do meanwhile."""

    name: Annotated[str, Field(min_length=1, max_length=200), AfterValidator(one_line)]
    moves: Annotated[tuple[ChosenMove, ...], PlainValidator(lambda given: _validated(given))]
    others: Annotated[Others, ANY_CASE] = "implied"


def _validated(given: object) -> tuple[ChosenMove, ...]:
    if not (given and isinstance(given, Mapping | list | str)):
        raise ValueError("must be some moves, such as {^GSPC: -10%, ^TNX: +50bp}")
    if isinstance(given, Mapping):
        given = [f"{symbol}={size}" for symbol, size in given.items()]
    try:
        return tuple(
            each if isinstance(each, ChosenMove) else _read_move(str(each))
            for each in ([given] if isinstance(given, str) else given)
        )
    except InputError as error:
        raise ValueError(f"cannot be read; {error}") from None


def read_moves(given: Mapping[str, str | float] | Iterable[str] | str) -> list[ChosenMove]:
    """In a mapping, a number is a simple return. Raises InputError.

    >>> [str(move) for move in read_moves(["EURUSD=X=−5 %", "^TNX=25bps"])]
    ['EURUSD=X=-5%', '^TNX=+25bp']
    """
    if isinstance(given, Mapping):
        given = [
            f"{symbol}={size if isinstance(size, str) else f'{size:.8%}'}"
            for symbol, size in given.items()
        ]
    return [_read_move(typed) for typed in ([given] if isinstance(given, str) else given)]


def _read_move(typed: str) -> ChosenMove:
    symbol, _, size = (part.strip() for part in typed.rpartition("="))
    found = _SIZE.fullmatch(size.lower().replace(MINUS, "-"))
    if not symbol or not found:
        raise InputError(f"write a move as ^GSPC=-10% or ^TNX=+50bp, not {typed[:100]!r}")
    is_level = (
        bool(_VOLATILITY.fullmatch(symbol)) and found[2] == "%" and size[0] not in f"+-{MINUS}"
    )
    return ChosenMove(symbol, float(found[1]), (found[2] or "").removesuffix("s"), is_level)


def find_market(typed: str, markets: Sequence[Market]) -> Market | None:
    """By its symbol, or else by its name or its file's, if no other market shares that."""
    wanted = key_of(typed)
    found = [each for each in markets if key_of(each.symbol) == wanted] or [
        each
        for each in markets
        if wanted in (key_of(each.name), key_of(PurePath(each.symbol).stem))
    ]
    return found[0] if len({each.symbol for each in found}) == 1 else None


def sizes_by_symbol(moves: Iterable[ChosenMove], markets: Sequence[Market]) -> dict[str, float]:
    """Raises InputError for a market that is unknown or is moved twice, or a wrong unit."""
    sizes: dict[str, float] = {}
    for move in moves:
        market = find_market(move.typed_symbol, markets)
        if volatility := None if market else _VOLATILITY.fullmatch(move.typed_symbol):
            market = find_market((volatility[1] or "").strip(), markets)
            if market or not volatility[1]:
                sizes[move.way.key(market.symbol if market else "")] = move.number / 100
                continue
        if market is None:
            symbols = list(dict.fromkeys(each.symbol for each in markets))
            remedy = suggest(move.typed_symbol, symbols, otherwise=f"use one of {some(symbols)}")
            raise InputError(f"{move.typed_symbol} is neither held nor watched; {remedy}")
        if market.symbol in sizes:
            raise InputError(f"{market.symbol} is moved twice; keep one move")
        sizes[market.symbol] = move.size_in(market)
    return sizes


def find_scenario(typed: str, saved: Sequence[Scenario]) -> Scenario:
    """Raises InputError."""
    by_name = BySymbol({each.name: each for each in saved})
    if typed not in by_name:
        remedy = suggest(typed, (each.name for each in saved), otherwise="save it under scenarios")
        raise InputError(f"{typed[:60]!r} is not a saved scenario; {remedy}")
    return by_name[typed]
