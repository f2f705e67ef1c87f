"""The markets that positions name, each known by where its prices come from."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from volmon.errors import InputError
from volmon.market.currencies import (
    DOLLAR,
    Pair,
    pair_of,
)
from volmon.market.identity import describe_market
from volmon.market.kinds import SeriesKind
from volmon.market.symbols import BySymbol, key_of
from volmon.portfolios.positions import (
    Position,
    find_conversion,
)
from volmon.risk.instruments import Leg
from volmon.sources.addresses import Address, is_url
from volmon.sources.announcements import place_key, place_label
from volmon.sources.choosing import is_yahoo_symbol, source_label
from volmon.sources.portfolios import Statement
from volmon.sources.samples import is_sample
from volmon.sources.settings import MarketSettings
from volmon.sources.tables.cells import is_null
from volmon.text import suggest


class Markets:
    """The watched markets, and those that positions and their currencies add."""

    def __init__(
        self,
        watched: Iterable[MarketSettings],
        reserved: Iterable[str] = (),
        origins: Mapping[str, str] | None = None,
        folder: Path = Path(),
    ) -> None:
        """`reserved` are the portfolios' names, and `origins` those of earlier runs, by symbol."""
        self._origins, self._folder = BySymbol(origins or {}), folder
        self._symbols = {origin: symbol for symbol, origin in (origins or {}).items()}
        self.held: set[str] = set()  # the symbols that positions have named
        self._reserved = {key_of(name) for name in reserved}
        self._by_symbol = {key_of(settings.symbol): settings for settings in watched}
        self._watched = [settings.symbol for settings in self._by_symbol.values()]
        self._watched_symbols = set(self._watched)
        self._watched_files: dict[Path, list[MarketSettings]] = {}
        for settings in self._by_symbol.values():
            if settings.file:
                self._watched_files.setdefault(settings.file.resolve(), []).append(settings)
        self._added_files: dict[Path, MarketSettings] = {}

    def __getitem__(self, symbol: str) -> MarketSettings:
        return self._by_symbol[key_of(symbol)]

    def __iter__(self) -> Iterator[MarketSettings]:
        return iter(self._by_symbol.values())

    def __contains__(self, symbol: str) -> bool:
        return key_of(symbol) in self._by_symbol

    def origin_of(self, settings: MarketSettings) -> str:
        """The same whatever the market is called, and wherever the whole folder is moved to."""
        if settings.file:
            place = os.path.relpath(settings.file.resolve(), self._folder.resolve())
        elif settings.url:
            place = sha256(settings.url.encode()).hexdigest()  # it may hold a key
        else:
            return key_of(settings.symbol)
        return "|".join([place, settings.file_symbol or "", settings.column or ""])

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
        self.held.update(position.symbol for position in named)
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
            settings = self._with_earnings(self._find(position, folder), position, folder)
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

    def _with_earnings(
        self, market: MarketSettings, line: Position, folder: Path
    ) -> MarketSettings:
        cells = [cell for heading, cell in line.columns if heading.strip().lower() == "earnings"]
        market = self[market.symbol]
        if not cells or is_null(cells[0]):
            return market
        place = cells[0] if is_url(cells[0]) else (folder / cells[0]).absolute()
        if market.earnings and place_key(market.earnings) != place_key(place):
            raise InputError(
                f"{market.symbol} has its earnings in {place_label(market.earnings)} already; "
                "name one file"
            )
        self._by_symbol[key_of(market.symbol)] = market.model_copy(update={"earnings": place})
        return market

    def _find(self, position: Position, folder: Path) -> MarketSettings:
        typed, known = position.symbol, self._by_symbol.get(key_of(position.symbol))
        kind = SeriesKind.RATE if position.is_dv01 else None
        if key_of(typed) in self._reserved:
            raise InputError(f"{typed} is a portfolio's name, not a market's; rename the portfolio")
        if known and (known.symbol in self._watched_symbols or not known.is_table):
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
                    kind=kind or (None if market.kind is SeriesKind.PRICE else market.kind),
                )
            )
        return self._added_files[path]

    def _add(self, settings: MarketSettings) -> MarketSettings:
        """A table keeps the symbol that it had. A new one gets a number if its own is taken."""
        origin = self.origin_of(settings)
        symbol, number = self._symbols.get(origin, settings.symbol), 1
        while symbol in self or (settings.is_table and self._origins.get(symbol, origin) != origin):
            number += 1
            symbol = f"{settings.symbol} ({number})"
        added = {"symbol": symbol, "pricing_only": True}
        self._by_symbol[key_of(symbol)] = settings.model_copy(update=added)
        return self._by_symbol[key_of(symbol)]


def _pair(settings: MarketSettings) -> Pair | None:
    return pair_of(settings.symbol) or pair_of(settings.name or "")
