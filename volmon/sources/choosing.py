"""Which source a config entry or a `SOURCE` argument names."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from volmon.errors import InputError
from volmon.market.identity import Market, describe_market
from volmon.sources.files import FileSource
from volmon.sources.frames import FrameSource
from volmon.sources.options import FILE_SUFFIXES, ReadOptions, option
from volmon.sources.samples import SampleSource, is_sample
from volmon.sources.settings import MarketSettings
from volmon.sources.source import Source
from volmon.sources.yahoo import Yahoo, YahooSource
from volmon.text import one_line

SourceLike: TypeAlias = "str | Path | pd.DataFrame | pd.Series[Any]"

# ^GSPC, BRK-B, EURUSD=X, vod.l, DX-Y.NYB; but not prices.cvs or my_prices.
_YAHOO_SYMBOL = re.compile(r"\^?[A-Za-z0-9][A-Za-z0-9=&-]{0,24}(\.([A-Za-z]{1,2}|[A-Z]{3}))?")


def configured_source(settings: MarketSettings, yahoo: Yahoo) -> Source:
    if settings.file:
        return FileSource(settings.file, settings.read_options, prefer_symbol=settings.symbol)
    return _by_symbol(settings.symbol, yahoo)


def identify(
    given: "SourceLike | MarketSettings", options: ReadOptions, calendar: str | None
) -> tuple[Market, Source]:
    """A configured market brings its own options and calendar."""
    if isinstance(given, MarketSettings):
        return given.market, configured_source(given, Yahoo())
    if isinstance(given, pd.DataFrame | pd.Series):
        market = describe_market(options.symbol or "prices", calendar=calendar, from_file=True)
        return market, FrameSource(given, options)
    if not isinstance(given, str | PathLike):
        raise InputError(
            "a source is a path, a symbol, or a DataFrame or Series with dates, "
            f"not {type(given).__name__}"
        )
    if isinstance(given, str) and (is_sample(given) or _is_yahoo_symbol(given)):
        _refuse_file_options(given, options)
        return describe_market(given, calendar=calendar), _by_symbol(given, Yahoo())
    path = Path(given)
    market = describe_market(options.symbol or path.stem, calendar=calendar, from_file=True)
    return market, FileSource(path, options)


def _by_symbol(symbol: str, yahoo: Yahoo) -> Source:
    return SampleSource(symbol) if is_sample(symbol) else YahooSource(symbol, yahoo)


def _is_yahoo_symbol(source: str) -> bool:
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
