"""A portfolio as the config or a file states it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from volmon.market.currencies import (
    CurrencyCode,
)
from volmon.portfolios.positions import (
    LARGEST_AMOUNT,
    MAX_POSITIONS,
    LineType,
    Position,
)
from volmon.portfolios.questions import Questions
from volmon.settings import ANY_CASE, ConfigPath, Settings
from volmon.sources.positions import Listing, read_positions
from volmon.sources.positions.headings import NUMBERS
from volmon.sources.positions.lines import typed_line
from volmon.text import one_line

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
    questions: Questions = field(default_factory=Questions)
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
    strike: _Amount | None = None
    expiry: date | None = None
    implied_volatility: Annotated[_Amount | None, BeforeValidator(_as_fraction)] = None
    currency: CurrencyCode | None = None
    hedged: bool = False

    def at(self, place: str) -> Position:
        line = Position(self.symbol, currency=self.currency, hedged=self.hedged, place=place)
        numbers = self.model_dump(include={*NUMBERS, "implied_volatility"}, exclude_none=True)
        return typed_line(replace(line, strike=self.strike, expiry=self.expiry), self.type, numbers)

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


class StatementSettings(Questions):
    """What may be said of positions in any form."""

    name: Annotated[str, Field(min_length=1, max_length=200), AfterValidator(one_line)]
    currency: CurrencyCode | None = None
    nav: float | None = Field(default=None, gt=0, lt=LARGEST_AMOUNT)
    symbols: dict[str, str] = Field(default_factory=dict)

    def stating(self, listing: Listing, label: str, folder: Path) -> Statement:
        said: dict[str, Any] = vars(listing) | {
            "nav": self.nav or listing.nav,
            "symbols": self.symbols,
            "questions": Questions(**self.model_dump(include={*Questions.model_fields})),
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
