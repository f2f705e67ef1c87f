"""A portfolio in the config, and the markets that its positions name."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from volmon.errors import InputError
from volmon.market.currencies import (
    DOLLAR,
    CurrencyCode,
    Pair,
    pair_of,
)
from volmon.market.identity import describe_market
from volmon.market.kinds import SeriesKind
from volmon.market.symbols import key_of
from volmon.portfolios.positions import (
    LARGEST_AMOUNT,
    MAX_POSITIONS,
    LineType,
    Position,
    find_conversion,
)
from volmon.risk.instruments import Leg
from volmon.settings import ANY_CASE, ConfigPath, Settings
from volmon.sources.addresses import Address, is_url
from volmon.sources.choosing import is_yahoo_symbol, source_label
from volmon.sources.positions import Listing, read_positions
from volmon.sources.positions.headings import NUMBERS
from volmon.sources.positions.lines import typed_line
from volmon.sources.samples import is_sample
from volmon.sources.settings import MarketSettings
from volmon.text import one_line, suggest

_Amount = Annotated[float, Field(gt=-LARGEST_AMOUNT, lt=LARGEST_AMOUNT)]


@dataclass(frozen=True)
class Statement:
    """A portfolio as its owner states it."""

    name: str
    currency: str | None
    positions: tuple[Position, ...]
    label: str  # its file or its name, for messages
    folder: Path  # where its positions' paths start
    nav: float | None = None
    symbols: Mapping[str, str] = field(default_factory=dict)  # a source for a ticker or an ISIN
    # As in a `Listing`:
    days: tuple[date, ...] = ()
    total: float | None = None
    disagreement: str | None = None
    skipped: tuple[tuple[int, str], ...] = ()


def _as_fraction(given: object) -> object:
    if isinstance(given, str) and given.endswith("%"):
        return float(given[:-1]) / 100
    if isinstance(given, str | float | int) and abs(float(given)) > 1:
        raise ValueError(f"could be a fraction or a per cent; write it as {given}%")
    return given


class PositionSettings(Settings):
    symbol: str = Field(min_length=1)
    type: Annotated[LineType | None, ANY_CASE] = None
    value: _Amount | None = None
    quantity: _Amount | None = None
    dv01: _Amount | None = None
    weight: Annotated[_Amount | None, BeforeValidator(_as_fraction)] = None
    multiplier: _Amount | None = None
    price: _Amount | None = None
    duration: _Amount | None = None
    currency: CurrencyCode | None = None
    hedged: bool = False

    def at(self, place: str) -> Position:
        line = Position(self.symbol, currency=self.currency, hedged=self.hedged, place=place)
        return typed_line(line, self.type, self.model_dump(include={*NUMBERS}, exclude_none=True))

    @model_validator(mode="after")
    def _require_one_amount(self) -> Self:
        if len(self.model_fields_set & {"value", "quantity", "dv01", "weight"}) != 1:
            raise ValueError(
                f"must give {self.symbol} just one of value, quantity, weight and dv01"
            )
        self.at("")
        return self


def _as_lines(positions: object) -> object:
    """`SYMBOL: 100` and `SYMBOL: {quantity: 5}` are short for a list of positions."""
    if not isinstance(positions, Mapping):
        return positions
    return [
        {"symbol": str(symbol), **(stated if isinstance(stated, Mapping) else {"value": stated})}
        for symbol, stated in positions.items()
    ]


class StatementSettings(Settings):
    """What may be said of positions in any form."""

    name: Annotated[str, Field(min_length=1, max_length=200), AfterValidator(one_line)]
    currency: CurrencyCode | None = None
    nav: float | None = Field(default=None, gt=0, lt=LARGEST_AMOUNT)
    symbols: dict[str, str] = Field(default_factory=dict)

    def stating(self, listing: Listing, label: str, folder: Path) -> Statement:
        said: dict[str, Any] = vars(listing) | {
            "nav": self.nav or listing.nav,
            "symbols": self.symbols,
        }
        return Statement(self.name, self.currency, label=label, folder=folder, **said)


class PortfolioSettings(StatementSettings):
    positions: Annotated[tuple[PositionSettings, ...], BeforeValidator(_as_lines)] = ()
    file: ConfigPath | None = None
    sheet: str | None = None
    encoding: str | None = None

    def read(self) -> Statement:
        """The positions as they stand now. Raises InputError."""
        if self.file:
            listing = read_positions(self.file, self.sheet, self.encoding)
            return self.stating(listing, one_line(str(self.file)), self.file.parent)
        lines = tuple(
            line.at(f"{self.name}: position {number}")
            for number, line in enumerate(self.positions, start=1)
        )
        return self.stating(Listing(lines), self.name, Path())

    @model_validator(mode="after")
    def _require_positions_from_one_place(self) -> Self:
        if self.file and self.positions:
            raise ValueError("has both positions and a file; keep one")
        if not self.file and not self.positions:
            raise ValueError("has no positions; add `positions: {^GSPC: 1000000}`, or a file")
        if len(self.positions) > MAX_POSITIONS:
            raise ValueError(f"is past the limit of {MAX_POSITIONS:,} positions; split it")
        return self


class Markets:
    """The watched markets, and those that positions and their currencies add."""

    def __init__(self, watched: Iterable[MarketSettings], reserved: Iterable[str] = ()) -> None:
        """`reserved` are the portfolios' names."""
        self._reserved = {key_of(name) for name in reserved}
        self._by_symbol = {key_of(settings.symbol): settings for settings in watched}
        self._watched = [settings.symbol for settings in self._by_symbol.values()]
        self._watched_files: dict[Path, list[MarketSettings]] = {}
        for settings in self._by_symbol.values():
            if settings.file:
                self._watched_files.setdefault(settings.file.resolve(), []).append(settings)
        self._added_files: dict[Path, MarketSettings] = {}

    def __getitem__(self, symbol: str) -> MarketSettings:
        return self._by_symbol[key_of(symbol)]

    def __iter__(self) -> Iterator[MarketSettings]:
        return iter(self._by_symbol.values())

    def suggestion(self, symbol: str) -> str:
        """The watched symbols that it may be a slip for, in words; or nothing."""
        return suggest(symbol, self._watched, otherwise=" ").strip()

    def name(self, statement: Statement) -> Statement:
        """With each position under its market's symbol. Raises InputError."""
        before = dict(self._by_symbol), dict(self._added_files)
        try:
            named = [self._named(position, statement.folder) for position in statement.positions]
        except InputError:
            self._by_symbol, self._added_files = before
            raise
        return replace(statement, positions=tuple(named))

    def convert(self, foreign: str, home: str, *, may_add: bool) -> tuple[Leg, ...]:
        """Nothing, if no market gives the rate and Yahoo's may not be added."""
        pairs = {pair: each.symbol for each in self._by_symbol.values() if (pair := _pair(each))}
        if (legs := find_conversion(foreign, home, pairs)) or not may_add:
            return legs
        # Yahoo rounds to few decimals, so the quotation that is usually above 1 is the safer.
        is_direct = foreign in ("EUR", "GBP", "AUD", "NZD") or home not in ("EUR", "GBP", DOLLAR)
        pair = Pair(foreign, home) if is_direct else Pair(home, foreign)
        added = self._add(MarketSettings.of(symbol=pair.yahoo_symbol))
        return (Leg(added.symbol, 1 if is_direct else -1),)

    def _named(self, position: Position, folder: Path) -> Position:
        try:
            settings = self._find(position, folder)
        except InputError as error:
            raise InputError(f"{position.place}: {error}") from None
        is_rate = settings.market.kind is SeriesKind.RATE
        if is_rate and position.quantity:
            raise InputError(
                f"{position.place}: {settings.symbol} is a rate, whose position is its dv01; "
                "replace the quantity with the loss from a rise of one basis point"
            )
        if position.is_dv01 and not is_rate:
            raise InputError(
                f"{position.place}: {settings.symbol} has a dv01 but is not a rate; "
                "give it a value, or list it under markets with kind: rate"
            )
        return replace(position, symbol=settings.symbol)

    def _find(self, position: Position, folder: Path) -> MarketSettings:
        typed, known = position.symbol, self._by_symbol.get(key_of(position.symbol))
        kind = SeriesKind.RATE if position.is_dv01 else None
        if key_of(typed) in self._reserved:
            raise InputError(f"{typed} is a portfolio's name, not a market's; rename the portfolio")
        if known and known.file not in self._added_files:
            return known
        if is_url(typed):
            same = (each for each in self._by_symbol.values() if each.url == typed)
            return next(same, None) or self._add(
                MarketSettings.of(symbol=Address(typed).name, url=typed, kind=kind)
            )
        if is_sample(typed):
            return self._add(MarketSettings.of(symbol=typed.lower()))
        path = (folder / typed).absolute()
        try:
            is_file = path.is_file()
        except OSError:  # too long to be a file's name
            is_file = False
        if is_file:
            return self._file(typed, path.resolve(), kind)
        if is_yahoo_symbol(typed):
            return self._add(MarketSettings.of(symbol=key_of(typed)))
        remedy = self.suggestion(typed) or "paths start at the positions file"
        raise InputError(
            f"{source_label(typed)[:200]} is no watched market, file or Yahoo symbol; {remedy}"
        )

    def _file(self, typed: str, path: Path, kind: SeriesKind | None) -> MarketSettings:
        if path not in self._added_files:
            if len(watching := self._watched_files.get(path, [])) == 1:
                return watching[0]
            market = describe_market(path.stem, kind=kind, from_file=True)
            self._added_files[path] = self._add(
                MarketSettings.of(
                    symbol=typed[-190:],
                    file=path,
                    name=market.name,
                    calendar=market.calendar,
                    region=market.region,
                    kind=market.kind,
                )
            )
        return self._added_files[path]

    def _add(self, settings: MarketSettings) -> MarketSettings:
        """Another source under a symbol that is taken gets a number."""
        symbol, number = settings.symbol, 1
        while key_of(symbol) in self._by_symbol:
            number += 1
            symbol = f"{settings.symbol} ({number})"
        self._by_symbol[key_of(symbol)] = settings.model_copy(update={"symbol": symbol})
        return self._by_symbol[key_of(symbol)]


def _pair(settings: MarketSettings) -> Pair | None:
    return pair_of(settings.symbol) or pair_of(settings.name or "")
