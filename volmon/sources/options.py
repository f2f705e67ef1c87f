"""The options that settle what a price file or DataFrame leaves open."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import field_validator, model_validator

from volmon.market.kinds import SeriesKind
from volmon.settings import ANY_CASE, Settings

FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls")

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal["point", "comma"]
ReturnUnit = Literal["fraction", "percent", "log", "log-percent"]


class ReadOptions(Settings):
    """Every option is needed only when the reader asks for it."""

    symbol: str | None = None  # which series, where there are several
    column: str | None = None  # the heading of the closes, or of the returns
    date_column: str | None = None
    date_order: Annotated[DateOrder, ANY_CASE] | None = None
    time_zone: str | None = None  # the exchange's, for times that were converted to UTC
    sheet: str | None = None
    returns: Annotated[ReturnUnit, ANY_CASE] | None = None  # the values are returns, in this unit
    decimal: Annotated[DecimalMark, ANY_CASE] | None = None
    encoding: str | None = None  # of text that is neither Unicode nor Windows-1252
    date_format: str | None = None  # in strptime's codes
    kind: SeriesKind | None = None  # by default, what the symbol is known to be, or else a price

    @field_validator("kind", mode="before")
    @classmethod
    def _require_a_markets_kind(cls, kind: object) -> object:
        name = str(kind).strip().lower().replace("-", "_").replace(" ", "_")
        if name not in set(SeriesKind) - {SeriesKind.PORTFOLIO}:
            raise ValueError(f"must be price, rate or volatility_index, got {str(kind)[:60]!r}")
        return name

    @field_validator("encoding")
    @classmethod
    def _require_a_known_encoding(cls, encoding: str) -> str:
        with suppress(LookupError, ValueError):
            "text".encode(encoding)  # which refuses codecs that are not for text, such as zip
            return encoding
        raise ValueError(f"must be a code page such as cp932, gbk or cp1251, got {encoding!r}")

    @field_validator("date_format")
    @classmethod
    def _require_a_whole_date(cls, codes: str) -> str:
        day = datetime(2008, 9, 15, tzinfo=UTC)
        with suppress(ValueError, re.error):
            if datetime.strptime(day.strftime(codes), codes).date() == day.date():  # noqa: DTZ007
                return codes
        raise ValueError(f"must give year, month and day in codes such as %y%m%d, got {codes!r}")

    @model_validator(mode="after")
    def _require_levels_of_a_rate(self) -> Self:
        if self.returns and self.kind is SeriesKind.RATE:
            raise ValueError("returns cannot go with kind rate, which needs the rate's own values")
        return self

    @field_validator("time_zone")
    @classmethod
    def _require_known_zone(cls, zone: str | None) -> str | None:
        if zone is not None:
            try:
                ZoneInfo(zone)
            except (ZoneInfoNotFoundError, ValueError, OSError):
                raise ValueError(f"must be a zone such as Europe/Berlin, got {zone!r}") from None
        return zone


def option(name: str, value: str = "") -> str:
    """An option as it is typed on the command line, and in config.

    >>> option("date_order", "dmy")
    '--date-order dmy (in config, date_order: dmy)'
    """
    flag = f"--{name.replace('_', '-')} {value}".strip()
    if name == "symbol":  # in config, that key names the market
        return f"{flag} (in Python, symbol; in config, file_symbol)"
    if value.startswith("%"):  # which YAML reserves
        value = f"'{value}'"
    return f"{flag} (in config, {name}: {value})" if value else f"{flag} (in config, {name})"
