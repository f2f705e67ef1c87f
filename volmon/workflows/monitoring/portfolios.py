"""The config's portfolios through a run: their markets, their risk, and their track records."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import cache, partial
from typing import NamedTuple

from volmon.config import Config
from volmon.errors import InputError
from volmon.market.feed import FeedState, FeedStatus
from volmon.market.timetable import Moment
from volmon.risk.attribution import PriceState
from volmon.risk.book import Book, analyze_holdings, holdings_of
from volmon.risk.factors import Factor, factor_of
from volmon.risk.positions import Portfolio, symbols_of
from volmon.risk.record import Holdings, Issue, RecordedDay, TrackRecord, judge_days
from volmon.sources.portfolios import Markets, Statement, with_currencies
from volmon.sources.settings import MarketSettings
from volmon.store.portfolios import Keys
from volmon.store.state import Store, open_scratch, open_snapshot
from volmon.text import some
from volmon.view import MarketView, MonitorView, PortfolioView
from volmon.workflows.monitoring.analyzing import analyze_all
from volmon.workflows.monitoring.fetching import live_prices, refresh
from volmon.workflows.monitoring.watch import Watch, load_watches

Update = Callable[[Watch], Watch]  # fetches a market, or leaves it as it is stored


@dataclass(frozen=True)
class Entry:
    """What one run adds to one portfolio's record."""

    name: str
    days: Sequence[RecordedDay]
    issue: Issue | None
    markets: Sequence[Keys]

    def save(self, store: Store) -> None:
        store.portfolios.save_days(self.name, self.days)
        if self.issue:
            store.portfolios.save_issue(self.name, self.issue, self.markets)


class Survey(NamedTuple):
    watches: list[Watch]
    view: MonitorView
    entries: list[Entry]


def survey(config: Config, store: Store, moment: Moment, update: Update = lambda w: w) -> Survey:
    """Every market and portfolio, brought up to date and analysed. Nothing is saved."""
    watches: dict[str, Watch] = {}

    def watch(markets: Iterable[MarketSettings]) -> dict[str, str | None]:
        new = _with_markets(config, [each for each in markets if each.symbol not in watches])
        watches.update({w.market.symbol: update(w) for w in load_watches(new, store, moment)})
        return {symbol: each.record.currency for symbol, each in watches.items()}

    markets, portfolios = _read(config, watch)
    watch(markets)
    analysed, view = analyze_all(config, list(watches.values()), moment)
    desk = _Desk(config, store, moment, update, markets, view)
    reviewed = [desk.review(name, portfolio) for name, portfolio in portfolios.items()]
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
    moment, fetch = Moment(datetime.now(UTC), as_of), live_prices(None)
    with open_snapshot(config.state_dir) as state, open_scratch() as scratch:
        judged = (state.markets.record(each.symbol).judged_through for each in config.markets)
        is_past = as_of and any(day and day > as_of for day in judged)
        return survey(
            config, scratch if is_past else state, moment, partial(refresh, fetch=fetch)
        ).view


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


class _Desk:
    def __init__(
        self,
        config: Config,
        store: Store,
        moment: Moment,
        update: Update,
        markets: Markets,
        view: MonitorView,
    ) -> None:
        self._config, self._store, self._moment = config, store, moment
        self._update, self._markets = update, markets
        self._views = {each.market.symbol.upper(): each for each in view.markets}

    def review(
        self, name: str, portfolio: Portfolio | InputError
    ) -> tuple[PortfolioView, Entry | None]:
        """A portfolio that fails does so alone, and keeps its record for when it is mended."""
        if isinstance(portfolio, InputError):
            return PortfolioView.failed(name, str(portfolio)), None
        try:
            return self._review(portfolio, self._store.portfolios.record(name))
        except InputError as error:
            return PortfolioView.failed(name, str(error)), None

    def _review(self, portfolio: Portfolio, record: TrackRecord) -> tuple[PortfolioView, Entry]:
        views = {symbol: self._views[symbol.upper()] for symbol in portfolio.symbols}
        _require_prices(portfolio, views)
        views = self._once_held(portfolio.name, record, views) | views
        whole = {
            symbol: replace(
                factor_of(view.market, view.analysis, is_failing=view.feed.needs_attention),
                market=replace(view.market, symbol=symbol),
            )
            for symbol, view in views.items()
            if view.analysis
        }
        waited_for = {
            *portfolio.symbols,
            *symbols_of(record.issue.holdings if record.issue else ()),
        }
        complete = min(_complete_through(whole[s], views[s].feed) for s in waited_for if s in whole)
        through = max(complete, record.issue.day if record.issue else complete)
        factors = {symbol: factor.through(through) for symbol, factor in whole.items()}

        @cache
        def analyze(holdings: Holdings, *also: date) -> Book:
            budget = self._config.alerts.shocks_per_year
            return analyze_holdings(
                portfolio.market, portfolio.currency, holdings, factors.values(), budget, also
            )

        holdings = holdings_of(portfolio, factors)
        book, days = analyze(holdings), judge_days(record, holdings, factors, analyze)
        # Other positions may have traded on days that today's did not.
        if others := {each.day for each in days if each.day <= through} - {
            *book.panel.days.tolist()
        }:
            book = analyze(holdings, *others)

        issue = Issue(book.day, holdings, book.value_at_risk_99)
        stands = record.issue and (
            book.day < record.issue.day
            or (book.day == record.issue.day and self._has_begun(book, whole))
        )
        stored = {each.day: each for each in record.days}
        entry = Entry(
            portfolio.name,
            [each for each in days if each is not stored.get(each.day)],
            None if stands or issue == record.issue else issue,
            [_keys(self._markets[symbol]) for symbol in symbols_of(holdings)],
        )
        return PortfolioView.of(book, _feed(book, views), days), entry

    def _once_held(
        self, name: str, record: TrackRecord, held: Mapping[str, MarketView]
    ) -> dict[str, MarketView]:
        """The markets of positions that have gone, whose last day has yet to be judged."""
        earlier = {holding for each in record.days for holding in each.holdings}
        symbols = symbols_of([*earlier, *(record.issue.holdings if record.issue else ())])
        views = {s: self._views[s.upper()] for s in symbols if s.upper() in self._views}
        for keys in self._store.portfolios.markets_of_issue(name):
            if keys["symbol"] not in views.keys() | held.keys():
                with suppress(InputError):  # then today's positions stand in
                    views[str(keys["symbol"])] = self._unwatched(keys)
        return views

    def _unwatched(self, keys: Keys) -> MarketView:
        """Fetched once more, quietly. An address is never stored, so its stored bars must do."""
        config = _with_markets(self._config, [MarketSettings.of(**keys)])
        (watch,) = load_watches(config, self._store, self._moment)
        watch = watch if watch.settings.url else self._update(watch)
        return analyze_all(config, [watch], self._moment)[1].markets[0]

    def _has_begun(self, book: Book, whole: Mapping[str, Factor]) -> bool:
        """Whether the next day is under way, so that new positions are too late for it."""
        markets = [whole[holding.symbol] for holding in book.holdings if holding.value]
        return any(
            factor.days[-1] > book.day
            or (
                factor.market.calendar
                and factor.calendar.opens_at(factor.calendar.next_session(book.day))
                < self._moment.seen_at
            )
            for factor in markets
        )


def _require_prices(portfolio: Portfolio, views: Mapping[str, MarketView]) -> None:
    places = {position.symbol: f"{position.place}: " for position in portfolio.positions}
    for symbol, view in views.items():
        if view.analysis is None:
            raise InputError(
                f"{places.get(symbol, '')}{symbol} has no forecast: {view.feed.detail}"
            )


def _complete_through(factor: Factor, feed: FeedStatus) -> date:
    """The eve of the market's first session that is neither in nor overdue."""
    settled = max(filter(None, [factor.days[-1].item(), factor.awaited, feed.due_day]))
    return factor.calendar.next_session(settled) - timedelta(days=1)


def _keys(settings: MarketSettings) -> Keys:
    keys = settings.model_dump(mode="json", exclude_unset=True, exclude={"fallback", "url"})
    return keys | ({"url": "${NOT_STORED}"} if settings.url else {})


def _feed(book: Book, views: Mapping[str, MarketView]) -> FeedStatus:
    """As good as its worst market's."""
    troubled = [symbol for symbol in book.panel.columns if views[symbol].feed.needs_attention]
    stale = [symbol for position in book.positions for symbol in position.stale_markets]
    absent = [each.symbol for each in book.positions if each.state is PriceState.NO_PRICE]
    if names := list(dict.fromkeys([*stale, *troubled])):
        detail = f"no trusted price for {some(names)}; any missing move is implied by the others"
        return FeedStatus(FeedState.LATE, detail, book.day)
    if absent:
        detail = f"no price for {some(absent)} on {book.day}, for an unknown reason"
        return FeedStatus(FeedState.NO_PRICE, detail, book.day)
    return FeedStatus(FeedState.FRESH, last_day=book.day)
