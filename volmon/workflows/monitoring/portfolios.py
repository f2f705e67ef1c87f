"""The config's portfolios through a run: their positions, and the markets that those add."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import partial
from typing import NamedTuple

from volmon.config import Config
from volmon.errors import InputError
from volmon.market.timetable import Moment
from volmon.portfolios.positions import Portfolio
from volmon.sources.portfolios import Markets, Statement, with_currencies
from volmon.sources.settings import MarketSettings
from volmon.store.state import Store, open_scratch, open_snapshot
from volmon.view import MonitorView
from volmon.workflows.monitoring.analyzing import analyze_all
from volmon.workflows.monitoring.fetching import live_prices, refresh_all
from volmon.workflows.monitoring.reviewing import Entry, Reviewer, Update
from volmon.workflows.monitoring.watch import Watch, load_watches


class Survey(NamedTuple):
    watches: list[Watch]
    view: MonitorView
    entries: list[Entry]


def survey(config: Config, store: Store, moment: Moment, update: Update = list) -> Survey:
    """Every market and portfolio, brought up to date and analysed. Nothing is saved."""
    watches: dict[str, Watch] = {}

    def watch(markets: Iterable[MarketSettings]) -> dict[str, str | None]:
        new = _with_markets(config, [each for each in markets if each.symbol not in watches])
        watches.update({w.market.symbol: w for w in update(load_watches(new, store, moment))})
        return {symbol: each.record.currency for symbol, each in watches.items()}

    markets, portfolios = _read(config, watch)
    watch(markets)
    analysed, view = analyze_all(config, list(watches.values()), moment)
    reviewer = Reviewer(config, store, moment, update, markets, view)
    reviewed = [reviewer.review(name, portfolio) for name, portfolio in portfolios.items()]
    view = replace(view, portfolios=tuple(subject for subject, _ in reviewed))
    return Survey(analysed, view, [entry for _, entry in reviewed if entry])


def with_added_markets(config: Config, store: Store | None = None) -> Config:
    """With the markets that positions and their currencies add, as if they were listed."""

    def quoted(markets: Iterable[MarketSettings]) -> dict[str, str | None]:
        return {m.symbol: store.markets.record(m.symbol).currency for m in markets} if store else {}

    return _with_markets(config, _read(config, quoted)[0]) if config.portfolios else config


def portfolios_without(config: Config, symbols: Collection[str]) -> Config:
    """Without the portfolios that need any of these markets."""
    read = _read(config, lambda _: {})[1]
    kept = [
        settings
        for settings, portfolio in zip(config.portfolios, read.values(), strict=True)
        if isinstance(portfolio, InputError) or not {*portfolio.symbols} & {*symbols}
    ]
    return config.model_copy(update={"portfolios": tuple(kept)})


def preview(config: Config, as_of: date | None) -> MonitorView:
    """Everything with the latest prices, as a run would find them. Nothing is saved."""
    moment, update = Moment(datetime.now(UTC), as_of), partial(refresh_all, fetch=live_prices(None))
    with open_snapshot(config.state_dir) as state:
        judged = (state.markets.record(each.symbol).judged_through for each in config.markets)
        if not (as_of and any(day and day > as_of for day in judged)):
            return survey(config, state, moment, update).view
    with open_scratch() as scratch:  # the state knows too much of later days
        return survey(config, scratch, moment, update).view


def _with_markets(config: Config, markets: Iterable[MarketSettings]) -> Config:
    return config.model_copy(update={"markets": tuple(markets)})


def _read(
    config: Config, quoted: Callable[[Markets], Mapping[str, str | None]]
) -> tuple[Markets, dict[str, Portfolio | InputError]]:
    """Which rates are needed depends on what the feeds say of the positions' markets."""
    markets = Markets(config.markets, reserved=[each.name for each in config.portfolios])
    stated: dict[str, Statement | InputError] = {}
    for settings in config.portfolios:
        try:
            stated[settings.name] = markets.name(settings.read())
        except InputError as error:
            stated[settings.name] = error
    currencies = quoted(markets)

    def whole(statement: Statement | InputError) -> Portfolio | InputError:
        if isinstance(statement, InputError):
            return statement
        try:
            return with_currencies(statement, markets, currencies)
        except InputError as error:
            return error

    return markets, {name: whole(statement) for name, statement in stated.items()}
