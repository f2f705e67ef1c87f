"""The functions of the public API."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd

from volmon.analysis import across
from volmon.analysis.settings import DEFAULT_SHOCKS_PER_YEAR, ModelSettings
from volmon.errors import InputError
from volmon.market.identity import describe_market
from volmon.prices.bars import PRICE_COLUMNS
from volmon.risk.losses import checked_levels
from volmon.risk.outlook import LEVELS, Outlook, outlook
from volmon.risk.published import published_table
from volmon.sources.choosing import SourceLike
from volmon.sources.options import ReadOptions
from volmon.text import suggest
from volmon.workflows.analyze import Analyzed, Request, as_day
from volmon.workflows.diary import Given
from volmon.workflows.loading import load_series


def read_prices(source: SourceLike, **read_options: str) -> pd.DataFrame:
    """Daily prices as volmon reads them, before any check.

    Parameters
    ----------
    source
        A path, a URL, a Yahoo symbol, "sample:sp500", a DataFrame or a Series of closes.
    **read_options
        What a file leaves open: `symbol`, `column`, `date_column`, `date_order`, `time_zone`,
        `sheet`, `returns`, `decimal`, `encoding`, `date_format`, `kind`.

    Returns
    -------
    DataFrame
        `open`, `high`, `low` and `close` by date, oldest first.
    """
    return load_series(source, ReadOptions.of(**read_options)).reading.bars[PRICE_COLUMNS]


def analyze(
    source: SourceLike,
    model: str = "adaptive",
    *,
    as_of: date | str | None = None,
    exposure: float | None = None,
    dv01: float | None = None,
    levels: Iterable[float] = (),
    discount: float | None = None,
    lead: "SourceLike | None" = None,
    shocks_per_year: float = DEFAULT_SHOCKS_PER_YEAR,
    calendar: str | None = None,
    earnings: str | Path | None = None,
    announcements: Given = None,
    **read_options: str,
) -> pd.DataFrame:
    """The daily table: each day's forecast, how it scored, volatility and shocks.

    Parameters
    ----------
    source, **read_options
        As for `read_prices`.
    model
        "adaptive", or the plain filters "normal" and "laplace".
    as_of
        The last day to read, such as "2008-09-15".
    exposure
        The value of a position, negative for a short, for losses in money.
    dv01
        For a rate, in place of `exposure`: the loss from a rise of one basis point.
    levels
        More confidence levels for VaR and ES, such as 0.995.
    discount
        For a plain filter, the share of its belief kept each day: 0.94 unless given.
    lead
        Another source, whose earlier closes inform the adaptive forecast.
    shocks_per_year
        How many days a year count as shocks, in the long run.
    calendar
        An exchange's code, such as "XNYS", so that missing days are seen as gaps.
    earnings, announcements
        A file or URL of the source's own results; any number with dates for all markets.

    Returns
    -------
    DataFrame
        One row for each accepted bar, indexed by date.

    Raises
    ------
    InputError
        The source or an argument cannot be used; the message says why.
    FetchError
        Yahoo gave no prices.
    """
    settings = ModelSettings.of(name=model, discount=discount)
    options, day = ReadOptions.of(**read_options), as_day(as_of)
    request = Request(options, calendar, settings, shocks_per_year, day, exposure, dv01)
    done = _valued(request.announcing(announcements, earnings).led_by(lead), source)
    return published_table(done.analysis, done.exposure, checked_levels(levels))


def forecast(
    source: SourceLike,
    model: str = "adaptive",
    *,
    as_of: date | str | None = None,
    exposure: float | None = None,
    dv01: float | None = None,
    levels: Iterable[float] = LEVELS,
    discount: float | None = None,
    lead: "SourceLike | None" = None,
    shocks_per_year: float = DEFAULT_SHOCKS_PER_YEAR,
    calendar: str | None = None,
    earnings: str | Path | None = None,
    announcements: Given = None,
    **read_options: str,
) -> Outlook:
    """The latest day's figures, and the risk in the days after it.

    Parameters
    ----------
    levels
        Confidence levels at which `risks` gives the next day's VaR and ES.
    source, model, as_of, exposure, dv01, discount, lead, shocks_per_year, calendar, **read_options
        As for `analyze`, as are `earnings` and `announcements`.

    Returns
    -------
    Outlook
        Volatility, VaR, ES, regime, health and drift; `horizon` for ten days and the term
        structure; `what_ifs`; and `as_dict()` for all of it.
    """
    settings = ModelSettings.of(name=model, discount=discount)
    options, day = ReadOptions.of(**read_options), as_day(as_of)
    request = Request(options, calendar, settings, shocks_per_year, day, exposure, dv01)
    done = _valued(request.announcing(announcements, earnings).led_by(lead), source)
    return outlook(done.analysis, done.exposure, levels)


def across_markets(
    sources: Mapping[str, SourceLike],
    lead: str | None = None,
    *,
    model: str = "adaptive",
    discount: float | None = None,
) -> across.AcrossMarkets:
    """Several markets together: explained moves, implied moves, contagion and breadth.

    Parameters
    ----------
    sources
        Each market's prices, by symbol. A known symbol, such as "^N225", brings its calendar.
    lead
        The symbol of the market that informs the others.
    model, discount
        As for `analyze`.
    """
    if lead is not None and lead not in sources:
        raise InputError(f"the lead {lead!r} is not among the sources; {suggest(lead, sources)}")
    settings = ModelSettings.of(name=model, discount=discount)
    request = Request(ReadOptions(), None, settings, DEFAULT_SHOCKS_PER_YEAR)
    analyses = {}
    for symbol in sorted(sources, key=lambda symbol: symbol != lead):
        market = describe_market(symbol, from_file=True)
        own = replace(request, calendar=market.calendar, options=ReadOptions.of(kind=market.kind))
        analyses[market] = own.analyze(sources[symbol]).analysis
        if symbol == lead:
            request = replace(request, lead=analyses[market])
    return across.across_markets(analyses, lead)


def _valued(request: Request, source: SourceLike) -> Analyzed:
    done = request.analyze(source)
    if done.misfit:
        raise InputError(done.misfit)
    return done
