"""One portfolio in one run: its risk now, and what that adds to its track record."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache, partial

from volmon.config import Config
from volmon.errors import InputError
from volmon.market.timetable import Moment
from volmon.portfolios.attribution import PriceState
from volmon.portfolios.book import Book, analyze_holdings, holdings_of
from volmon.portfolios.factors import Factor, factor_of
from volmon.portfolios.positions import Portfolio, symbols_of
from volmon.portfolios.record import (
    Holdings,
    Issue,
    RecordedDay,
    TrackRecord,
    change_on_record,
    judge_days,
    with_pnl_on_record,
)
from volmon.prices.feed import FeedState, FeedStatus
from volmon.sources.portfolios import Markets
from volmon.sources.settings import MarketSettings
from volmon.store.portfolios import Keys
from volmon.store.state import Store
from volmon.text import some
from volmon.view import MarketView, MonitorView, PortfolioView
from volmon.workflows.monitoring.analyzing import analyze_all
from volmon.workflows.monitoring.watch import Watch, load_watches

Update = Callable[[Sequence[Watch]], list[Watch]]  # fetches markets, or leaves them as stored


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


class Reviewer:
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
        # A record keeps each symbol as it was then spelt.
        whole = {
            symbol: factor_of(
                replace(view.market, symbol=symbol),
                view.analysis,
                is_failing=view.feed.needs_attention,
            )
            for symbol, view in views.items()
            if view.analysis
        }
        through = _last_whole_day(portfolio, record.issue, whole, views)
        factors = {symbol: factor.through(through) for symbol, factor in whole.items()}
        budget = self._config.alerts.shocks_per_year
        analyze = partial(analyze_holdings, portfolio.market, portfolio.currency)

        holdings = holdings_of(portfolio, factors)
        book = todays = analyze(holdings, factors.values(), budget)

        @lru_cache(maxsize=2)
        def as_held(earlier: Holdings) -> Book | None:
            if earlier == holdings:
                return todays
            with suppress(InputError):
                if factors.keys() >= set(symbols_of(earlier)):
                    return analyze(earlier, factors.values(), budget)
            return None

        days = judge_days(record, book, factors, as_held)
        # Earlier positions may have traded on days that today's did not.
        traded = set(book.panel.days.tolist())
        if others := [each.day for each in days if each.day <= through and each.day not in traded]:
            book = analyze(holdings, factors.values(), budget, others)
        book = with_pnl_on_record(book, days, as_held)

        view = PortfolioView.of(
            book, _feed(book, views), days, change_on_record(book, days, as_held)
        )
        stored = {each.day: each for each in record.days}
        return view, Entry(
            portfolio.name,
            [each for each in days if each is not stored.get(each.day)],
            self._new_issue(book, record.issue, whole),
            [_keys(self._markets[symbol]) for symbol in symbols_of(holdings)],
        )

    def _new_issue(
        self, book: Book, standing: Issue | None, whole: Mapping[str, Factor]
    ) -> Issue | None:
        issue = Issue(book.day, book.holdings, book.value_at_risk_99)
        if standing is None or book.day > standing.day:
            return issue
        is_in_time = book.day == standing.day and not self._has_begun(book, whole)
        return issue if is_in_time and issue != standing else None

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
        config = self._config.model_copy(update={"markets": (MarketSettings.of(**keys),)})
        (watch,) = load_watches(config, self._store, self._moment)
        watch = watch if watch.settings.url else self._update([watch])[0]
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


def _last_whole_day(
    portfolio: Portfolio,
    issue: Issue | None,
    whole: Mapping[str, Factor],
    views: Mapping[str, MarketView],
) -> date:
    """The last on which every market is in or overdue. A day that was judged stays whole."""
    waited_for = whole.keys() & {*portfolio.symbols, *symbols_of(issue.holdings if issue else ())}
    day = min(whole[symbol].complete_through(views[symbol].feed.due_day) for symbol in waited_for)
    return max(day, issue.day) if issue else day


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
