"""A watched market, and where its prices come from."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from volmon.errors import InputError
from volmon.market.currencies import CurrencyCode
from volmon.market.identity import Market, calendar_code, describe_market
from volmon.market.kinds import SeriesKind
from volmon.risk.instruments import Exposure
from volmon.settings import ConfigPath
from volmon.sources.addresses import Address, is_url
from volmon.sources.announcements import Place
from volmon.sources.options import FILE_SUFFIXES, ReadOptions
from volmon.text import one_line


def _address(url: str) -> Address:
    try:
        return Address(url)
    except InputError as error:
        raise ValueError(f"is wrong: {error}") from None


def _spelled_out(given: object) -> object:
    """A bare URL, file name or symbol, as the key that it stands for."""
    if not isinstance(given, str):
        return given
    if is_url(given):
        return {"url": given}
    if given.lower().endswith(FILE_SUFFIXES):
        return {"file": given}
    if "," in given:
        raise ValueError(f"must be one symbol, got {given!r}; give each its own `- ` line")
    return {"symbol": given}


def _new_shares_per_old(ratio: object) -> object:
    """1:3 is exact, where 0.333 is not."""
    new, _, old = str(ratio).replace("/", ":").partition(":")
    return int(new) / int(old) if new.isdecimal() and old.isdecimal() and int(old) else ratio


_Days = Annotated[
    tuple[date, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
_SplitRatio = Annotated[float, BeforeValidator(_new_shares_per_old), Field(gt=0)]


class SourceSettings(ReadOptions):
    """A file, a URL, or else the symbol on Yahoo. The inherited options apply to the first two."""

    symbol: str = Field(min_length=1, max_length=200)
    file: ConfigPath | None = None
    url: str | None = Field(default=None, repr=False)
    ca_file: ConfigPath | None = None  # trusted for the URL, in place of the public authorities
    file_symbol: str | None = None  # its symbol inside the file, if not the same
    delay_minutes: int | None = Field(default=None, ge=0, le=7 * 24 * 60)

    @property
    def is_table(self) -> bool:
        """Whether the prices are read from a table, so that the symbol is only a label."""
        return bool(self.file or self.url)

    def shares_a_key_with(self, other: "SourceSettings") -> bool:
        """Whether both draw on one allowance of calls."""
        mine, theirs = (set(Address(each.url).keys if each.url else ()) for each in (self, other))
        return bool(mine & theirs)

    @property
    def read_options(self) -> ReadOptions:
        given = {option: getattr(self, option) for option in ReadOptions.model_fields}
        return ReadOptions.of(**given | {"symbol": self.file_symbol})

    @field_validator("symbol")
    @classmethod
    def _keep_to_one_line(cls, symbol: str) -> str:
        return one_line(symbol)

    @field_validator("symbol", "file", mode="before")
    @classmethod
    def _keep_urls_to_their_key(cls, given: object) -> object:
        if isinstance(given, str) and is_url(given):
            raise ValueError("is a URL; put it under url:")
        return given

    @field_validator("url")
    @classmethod
    def _require_an_address(cls, url: str) -> str:
        return _address(url).template

    @model_validator(mode="after")
    def _require_one_table_for_its_options(self) -> Self:
        if self.file and self.url:
            raise ValueError("has both file and url; keep one, and make the other its fallback")
        if self.ca_file and not self.url:
            raise ValueError("has ca_file, which only applies to a url; add url:, or drop it")
        for_tables = {*ReadOptions.model_fields, "file_symbol"} - {"symbol", "kind"}
        if (given := self.model_fields_set & for_tables) and not self.is_table:
            raise ValueError(
                f"has {min(given)}, which only applies to a file; add file: or url:, or drop it"
            )
        return self


class MarketSettings(SourceSettings):
    name: str | None = None
    calendar: str | None = None
    region: str | None = None
    currency: CurrencyCode | None = None
    exposure: float | None = None  # negative for a short
    dv01: float | None = None  # the loss from a rise of one basis point
    splits: dict[date, _SplitRatio] = Field(default_factory=dict)  # by first day at the new price
    real_moves: _Days = ()  # doubtful moves that the user vouches for
    ignore: _Days = ()
    volatility_index: str | None = None  # a watched market, which its options follow
    fallback: SourceSettings | None = None
    pricing_only: bool = False  # it prices holdings, and its own moves are no news
    earnings: Place | None = Field(default=None, repr=False, exclude=True)  # it may hold a key

    @property
    def market(self) -> Market:
        return describe_market(
            self.symbol,
            name=one_line(self.name or "") or None,
            calendar=self.calendar,
            region=self.region,
            kind=self.kind,
            from_file=self.is_table,
            volatility_index=self.volatility_index,
        )

    @property
    def position(self) -> Exposure:
        return Exposure(self.market.kind, self.dv01 or self.exposure)

    @property
    def known_splits(self) -> dict[date, float]:
        """A real move is a split of one for one."""
        return dict.fromkeys(self.real_moves, 1.0) | self.splits

    @model_validator(mode="before")
    @classmethod
    def _accept_a_bare_source(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        keys: Any = _spelled_out(given)
        return {"symbol": _address(given).name if "url" in keys else Path(given).stem} | keys

    @field_validator("fallback", mode="before")
    @classmethod
    def _inherit_symbol_and_kind(cls, given: object, info: ValidationInfo) -> object:
        keys = _spelled_out(given)
        if not isinstance(keys, Mapping):
            return keys
        symbol = info.data.get("symbol", "")
        if not any(map(keys.get, ("symbol", "file", "url"))):
            raise ValueError("must have a url, a file or another symbol")
        kind = describe_market(symbol, kind=info.data.get("kind"), from_file=True).kind
        return {"symbol": symbol, **keys, "kind": kind}

    @field_validator("calendar")
    @classmethod
    def _require_a_known_calendar(cls, calendar: str) -> str:
        try:
            return calendar_code(calendar)
        except InputError as error:
            raise ValueError(f"is wrong: {error}") from None

    @field_validator("exposure", "dv01")
    @classmethod
    def _require_a_position(cls, amount: float) -> float:
        if amount == 0:
            raise ValueError("must not be 0; leave it out, or make it negative for a short")
        return amount

    @model_validator(mode="after")
    def _require_keys_that_suit_the_kind(self) -> Self:
        is_rate = self.market.kind is SeriesKind.RATE
        if is_rate and self.exposure:
            raise ValueError(
                "is a rate, whose position is its dv01; replace exposure with the loss from a "
                "rise of one basis point"
            )
        if self.dv01 and not is_rate:
            raise ValueError("has dv01, which only applies to a rate; add kind: rate, or drop it")
        return self
