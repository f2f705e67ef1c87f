"""A `SOURCE` that names a watched market, so that it is read as the monitor reads it."""

from collections.abc import Sequence
from pathlib import Path

from volmon.market.identity import calendar_code
from volmon.market.symbols import is_same
from volmon.sources.options import ReadOptions
from volmon.sources.settings import MarketSettings


def as_watched(
    given: str, markets: Sequence[MarketSettings], options: ReadOptions, calendar: str | None
) -> MarketSettings | None:
    """The one market with this symbol, file or URL. Options that are given replace its own."""
    named = [market for market in markets if _is_named(market, given, options.symbol)]
    if len(named) != 1 or ((options.column or options.returns) and not named[0].is_table):
        return None
    changes = options.model_dump(exclude_none=True, exclude={"symbol"})
    if calendar:
        changes["calendar"] = calendar_code(calendar)
    return named[0].model_copy(update=changes)


def _is_named(market: MarketSettings, given: str, series: str | None) -> bool:
    """`series` tells apart the markets that share a file."""
    if series and not (is_same(series, market.symbol) or is_same(series, market.file_symbol or "")):
        return False
    try:
        if Path(given).is_file():  # which wins over a symbol, as it does everywhere
            return market.file is not None and market.file.samefile(given)
    except OSError:
        pass
    return given == market.url or is_same(given, market.symbol)
