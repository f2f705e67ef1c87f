"""Positions into an analysed portfolio, with prices straight from their sources."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from volmon.analysis.daily import analyze_market
from volmon.analysis.settings import DEFAULT_SHOCKS_PER_YEAR, ModelSettings
from volmon.config import Config, load_config
from volmon.cores import spread
from volmon.errors import FetchError, InputError, UnknownSymbolError
from volmon.market.currencies import CurrencyCode
from volmon.market.timetable import DELAY_MINUTES, Moment, Timetable
from volmon.portfolios.book import Book, analyze_portfolio
from volmon.portfolios.factors import Factor, factor_of
from volmon.settings import Settings
from volmon.sources.choosing import Sources
from volmon.sources.portfolios import Markets, PortfolioSettings, Statement, with_currencies
from volmon.sources.positions import frame_positions
from volmon.sources.settings import MarketSettings
from volmon.workflows.analyze import as_day
from volmon.workflows.loading import load_series
from volmon.workflows.parallel import map_sources

PositionsLike: TypeAlias = "str | Path | Mapping[str, object] | pd.DataFrame"

# Fewer files than this are read sooner than fresh processes can start.
_WORTH_A_POOL = 100


def portfolio(
    positions: PositionsLike,
    *,
    currency: str | None = None,
    as_of: date | str | None = None,
    config: str | Path | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Book:
    """The risk of a portfolio, with no state.

    Parameters
    ----------
    positions
        A positions file, a DataFrame with its columns, or a mapping from each source to its value,
        as in `{"^GSPC": 5e6, "dax.csv": {"quantity": -100, "currency": "EUR"}}`.
    currency
        The portfolio's. Unless given, the one that its positions share, or else USD.
    as_of
        Leave out later prices.
    config
        A config.yaml whose markets the positions may name.
    sheet, encoding
        Of the positions file, where it leaves them open.

    Returns
    -------
    Book
        `value_at_risk_99`, `expected_shortfall_975`, their `ten_day_` figures, `positions`,
        `change`, `correlations`, the daily `table`, and `as_dict()`.

    Raises
    ------
    InputError
        The positions or their prices cannot be used; the message says where and why.
    FetchError
        A feed gave no prices.
    """
    day = as_day(as_of)
    loaded = load_config(Path(config)) if config else None
    return load_book(positions, loaded, day, currency=currency, sheet=sheet, encoding=encoding)


def load_book(
    positions: "PositionsLike | PortfolioSettings",
    config: Config | None = None,
    as_of: date | None = None,
    *,
    history_from: date | None = None,
    **given: str | None,
) -> Book:
    """`given` are keys of a portfolio in the config. Raises InputError or FetchError."""
    markets = Markets(config.markets if config else ())
    statement = markets.name(_statement(positions, config, given))
    model = config.model if config else ModelSettings()
    job = partial(_load, Sources(), model, history_from, as_of)

    places = {position.symbol: position.place for position in statement.positions}
    loaded = _load_all(job, markets, places)
    quoted = {symbol: each.quoted for symbol, each in loaded.items()}
    whole = with_currencies(statement, markets, quoted)
    rates = [symbol for symbol in whole.symbols if symbol not in loaded]
    loaded |= _load_all(job, markets, dict.fromkeys(rates, statement.label))

    through = _last_whole_day([each.factor for each in loaded.values()])
    factors = {symbol: each.factor.through(through) for symbol, each in loaded.items()}
    budget = config.alerts.shocks_per_year if config else DEFAULT_SHOCKS_PER_YEAR
    try:
        return analyze_portfolio(whole, factors, budget)
    except InputError as error:
        raise InputError(f"{statement.label}: {error}") from None


class _Currency(Settings):
    currency: CurrencyCode | None = None


def _last_whole_day(factors: Sequence[Factor]) -> date:
    """Tokyo's close does not end the day of a portfolio that holds New York too."""
    now, delay = Moment(datetime.now(UTC)), timedelta(minutes=DELAY_MINUTES)
    ends = (
        factor.complete_through(Timetable(factor.calendar, True, delay).due_day(now))
        for factor in factors
        if factor.market.calendar
    )
    return min(ends, default=date.max)


def _statement(
    positions: "PositionsLike | PortfolioSettings",
    config: Config | None,
    given: Mapping[str, str | None],
) -> Statement:
    """A file that the config names keeps its settings there."""
    if isinstance(positions, PortfolioSettings):
        return positions.read()
    keys: dict[str, object] = {"name": "portfolio"}
    if isinstance(positions, pd.DataFrame):
        currency = _Currency.of(currency=given.get("currency")).currency
        return Statement("portfolio", currency, frame_positions(positions), "the DataFrame", Path())
    if isinstance(positions, str | PathLike):
        path = Path(positions)
        same = (
            each.model_dump(exclude={"positions"})
            for each in (config.portfolios if config else ())
            if each.file and each.file.resolve() == path.resolve()
        )
        keys = next(same, {"name": path.stem[:200] or "portfolio"}) | {"file": path}
    else:
        keys["positions"] = positions
    return PortfolioSettings.of(**keys | {k: value for k, value in given.items() if value}).read()


class _Loaded(NamedTuple):
    factor: Factor
    quoted: str | None


def _load(
    sources: Sources,
    model: ModelSettings,
    history_from: date | None,
    as_of: date | None,
    settings: MarketSettings,
) -> _Loaded:
    series = load_series(settings, history_from=history_from, as_of=as_of, sources=sources)
    analysis = analyze_market(series.checked, model)
    return _Loaded(factor_of(series.market, analysis), series.reading.currency)


def _load_files(
    job: Callable[[MarketSettings], _Loaded], files: Sequence[MarketSettings]
) -> dict[str, _Loaded]:
    """Those that load, by symbol, on every core."""
    if len(files) >= _WORTH_A_POOL:
        done = map_sources(job, files)
        return {files[each.position].symbol: each.result for each in done if each.result}

    def attempt(market: MarketSettings) -> _Loaded | None:
        with suppress(InputError, FetchError):
            return job(market)
        return None

    results = zip(files, spread(attempt, files), strict=True)
    return {market.symbol: result for market, result in results if result}


def _load_all(
    job: Callable[[MarketSettings], _Loaded], markets: Markets, places: Mapping[str, str]
) -> dict[str, _Loaded]:
    """`places` says where each symbol was asked for, which any error then names."""
    loaded = _load_files(job, [markets[symbol] for symbol in places if markets[symbol].file])
    # Whatever failed there fails again here, in the order of the positions.
    for symbol, place in places.items():
        try:
            loaded[symbol] = loaded.get(symbol) or job(markets[symbol])
        except UnknownSymbolError as error:
            hint = markets.suggestion(symbol)
            raise InputError(f"{place}: {error}{hint and ', or '}{hint}") from None
        except InputError as error:
            raise InputError(f"{place}: {symbol}: {error}") from None
        except FetchError as error:
            raise FetchError(f"{place}: {error}", error.retry_after) from None
    return loaded
