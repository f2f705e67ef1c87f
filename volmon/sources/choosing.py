"""Which source a config entry or a `SOURCE` argument names."""

import re
import time
from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from volmon.errors import InputError
from volmon.market.identity import Market, describe_market
from volmon.sources.addresses import Address, is_url
from volmon.sources.files import FileSource
from volmon.sources.frames import FrameSource
from volmon.sources.options import FILE_SUFFIXES, ReadOptions, option
from volmon.sources.samples import SampleSource, is_sample
from volmon.sources.settings import MarketSettings, SourceSettings
from volmon.sources.source import Source
from volmon.sources.web import UrlSource, Web
from volmon.sources.yahoo import Yahoo, YahooSource
from volmon.text import one_line

SourceLike: TypeAlias = "str | Path | pd.DataFrame | pd.Series[Any]"

# ^GSPC, BRK-B, EURUSD=X, vod.l, DX-Y.NYB; but not prices.cvs or my_prices.
_YAHOO_SYMBOL = re.compile(r"\^?[A-Za-z0-9][A-Za-z0-9=&-]{0,24}(\.([A-Za-z]{1,2}|[A-Z]{3}))?")


class Sources:
    """One run's sources, which share what is learned of each service."""

    def __init__(
        self, cache_dir: Path | None = None, sleep: Callable[[float], object] = time.sleep
    ) -> None:
        self._yahoo, self._web = Yahoo(cache_dir, sleep=sleep), Web()

    def __call__(self, settings: SourceSettings) -> Source:
        options = settings.read_options
        if isinstance(settings, MarketSettings):
            options = options.model_copy(update={"kind": settings.market.kind})
        if settings.file:
            return FileSource(settings.file, options, settings.symbol)
        if settings.url:
            return UrlSource(
                Address(settings.url), options, self._web, settings.symbol, settings.ca_file
            )
        return self._by_symbol(settings.symbol)

    def identify(
        self, given: "SourceLike | MarketSettings", options: ReadOptions, calendar: str | None
    ) -> tuple[Market, Source]:
        """A configured market brings its own options and calendar."""
        if isinstance(given, MarketSettings):
            return given.market, self(given)
        describe = partial(describe_market, calendar=calendar, kind=options.kind)
        if isinstance(given, str) and (is_sample(given) or is_yahoo_symbol(given)):
            _refuse_file_options(given, options)
            return describe(given), self._by_symbol(given)
        market = describe(options.symbol or _name_of(given), from_file=True)
        options = options.model_copy(update={"kind": market.kind})
        if isinstance(given, pd.DataFrame | pd.Series):
            return market, FrameSource(given, options)
        if isinstance(given, str) and is_url(given):
            return market, UrlSource(Address(given), options, self._web)
        return market, FileSource(Path(given), options)

    def _by_symbol(self, symbol: str) -> Source:
        return SampleSource(symbol) if is_sample(symbol) else YahooSource(symbol, self._yahoo)


def source_label(given: str) -> str:
    """A `SOURCE` as it may be shown: a URL can hold a key."""
    return Address(given).label if is_url(given) else one_line(given)


def _name_of(given: SourceLike) -> str:
    if isinstance(given, pd.DataFrame | pd.Series):
        return "prices"
    if isinstance(given, str) and is_url(given):
        return Address(given).name
    if isinstance(given, str | PathLike):
        return Path(given).stem
    raise InputError(
        "a source is a path, a URL, a symbol, or a DataFrame or Series with dates, "
        f"not {type(given).__name__}"
    )


def is_yahoo_symbol(source: str) -> bool:
    """A mistyped path should be reported as one, and not sent to Yahoo."""
    path = Path(source)
    return (
        _YAHOO_SYMBOL.fullmatch(source) is not None
        and path.suffix.lower() not in FILE_SUFFIXES
        and not path.exists()
    )


def _refuse_file_options(source: str, options: ReadOptions) -> None:
    """Ignoring these would give other figures than were asked for. The rest concern spelling."""
    if options.column or options.returns:
        name = option("column" if options.column else "returns")
        raise InputError(f"{one_line(source)}: {name} applies only to a file; leave it out")
