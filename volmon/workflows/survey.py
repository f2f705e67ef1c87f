"""The one path from settings and positions to analysed markets and books. Nothing is saved.

`run` and `status` survey the whole config on its state. `portfolio`, `stress`, `backtest` and
Python survey their positions on an empty one.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import NamedTuple

from volmon.alerts.limits import staged_uses
from volmon.analysis.across import across_markets
from volmon.analysis.daily import Analysis
from volmon.config import Config
from volmon.errors import FetchError, InputError, UnknownSymbolError, VolmonError
from volmon.market.symbols import BySymbol
from volmon.market.timetable import Moment
from volmon.portfolios.book import Book, unwatched_book
from volmon.portfolios.crosscheck import mismatches
from volmon.portfolios.factors import STILL, Factor, still_factor
from volmon.portfolios.positions import Portfolio
from volmon.sources.portfolios import Markets, Statement
from volmon.sources.settings import MarketSettings
from volmon.sources.settling import with_currencies, with_markets
from volmon.store.portfolios import Keys
from volmon.store.state import Store, open_scratch, open_snapshot
from volmon.view import MonitorView, PortfolioView
from volmon.workflows.monitoring.analyzing import Surveyed, analyze_markets
from volmon.workflows.monitoring.fetching import live_prices, refresh_all
from volmon.workflows.monitoring.reviewing import Entry, review
from volmon.workflows.monitoring.watch import Watch, load_watches

Update = Callable[[Sequence[Watch]], list[Watch]]  # fetches markets, or leaves them as stored
Quoted = Callable[[Iterable[str]], Mapping[str, str | None]]  # each market's feed's currency

# From a bar being due until its absence makes a page stale: enough for one cron run a day.
_STALE_AFTER = timedelta(hours=24)
_BATCH = 250  # markets whose bars are in memory at once, where only their factors are kept


class Survey(NamedTuple):
    watches: list[Watch]
    view: MonitorView
    entries: list[Entry]


class Surveyor:
    """Fetches and analyses each market once, when it is first asked for, and after the lead."""

    def __init__(
        self,
        config: Config,
        store: Store,
        moment: Moment,
        update: Update,
        *,
        keeps_analyses: bool = True,
        history_from: date | None = None,
    ) -> None:
        self._config, self._store, self._moment, self._update = config, store, moment, update
        self._keeps_analyses, self._history_from = keeps_analyses, history_from
        self.markets = Markets(config.markets, [each.name for each in config.portfolios])
        self.found: BySymbol[Surveyed] = BySymbol()
        self._lead: Analysis | None = None
        if config.lead:
            (lead,) = self._survey([self.markets[config.lead]], whole=True)
            self.found[config.lead], self._lead = lead, lead.view.analysis if lead.view else None

    def look_at(self, symbols: Iterable[str]) -> list[Surveyed]:
        symbols = list(symbols)
        new = [
            self.markets[symbol] for symbol in dict.fromkeys(symbols) if symbol not in self.found
        ]
        for start in range(0, len(new), _BATCH):
            batch = self._survey(new[start : start + _BATCH], whole=self._keeps_analyses)
            self.found.update({each.symbol: each for each in batch})
        return [self.found[symbol] for symbol in symbols]

    def quoted(self, symbols: Iterable[str]) -> dict[str, str | None]:
        return {each.symbol: each.currency for each in self.look_at(symbols)}

    def factors(self, portfolio: Portfolio, *, checks: bool = True) -> dict[str, Factor]:
        """Of every market that it needs. Raises InputError or FetchError, naming the line."""
        places = {position.symbol: position.place for position in reversed(portfolio.positions)}
        factors = {}
        for each in self.look_at(portfolio.symbols):
            if each.factor is None:
                raise self._explained(each, places.get(each.symbol, portfolio.name))
            factors[each.symbol] = each.factor
        for place, fault in mismatches(portfolio, factors).items() if checks else ():
            raise InputError(f"{place}: {fault}")
        is_moved = any(not line.is_currency for line in portfolio.positions)
        return factors if is_moved else factors | {STILL: self._still()}

    def _still(self) -> Factor:
        return still_factor(self._moment.as_of or self._moment.now.date() - timedelta(days=1))

    def reviewed(
        self, name: str, portfolio: Portfolio | VolmonError
    ) -> tuple[PortfolioView, Entry | None]:
        """A portfolio that fails does so alone, and keeps its record for when it is mended."""
        try:
            if isinstance(portfolio, VolmonError):
                raise portfolio
            book, entry = review(
                portfolio,
                self.factors(portfolio),
                [self.markets[symbol] for symbol in portfolio.symbols],
                self._once_held,
                self._store,
                self._moment,
                self._config.alerts.shocks_per_year,
            )
        except (InputError, FetchError) as error:
            return PortfolioView.failed(name, str(error)), None
        return PortfolioView.of(book), entry

    def _once_held(self, symbol: str, keys: Keys | None) -> Factor | None:
        """Fetched once more, quietly. An address is never stored, so its stored bars must do."""
        if symbol == STILL:
            return self._still()
        found = self.found.get(symbol)
        if found is None and keys:
            with suppress(InputError):
                settings = MarketSettings.of(**keys)
                (found,) = self._survey([settings], whole=False, fetches=not settings.url)
        factor = found.factor if found else None
        return factor and replace(factor, market=replace(factor.market, symbol=symbol))

    def _survey(
        self, markets: Sequence[MarketSettings], *, whole: bool, fetches: bool = True
    ) -> list[Surveyed]:
        watches = load_watches(self._config, markets, self._store, self._moment)
        watches = [replace(each, history_from=self._history_from) for each in watches]
        watches = self._update(watches) if fetches else watches
        return analyze_markets(self._config, watches, self._lead, whole=whole)

    def _explained(self, market: Surveyed, place: str) -> VolmonError:
        if isinstance(market.error, UnknownSymbolError):
            hint = self.markets.suggestion(market.symbol)
            return InputError(f"{place}: {market.error}{hint and ', or '}{hint}")
        if isinstance(market.error, FetchError):
            return FetchError(f"{place}: {market.error}", market.error.retry_after)
        return InputError(f"{place}: {market.symbol}: {market.failure}")


def survey(config: Config, store: Store, moment: Moment, update: Update = list) -> Survey:
    """Every market and portfolio of the config, with its track record."""
    surveyor = Surveyor(config, store, moment, update)
    portfolios = _read(config, surveyor.markets, surveyor.quoted)
    found = surveyor.look_at(each.symbol for each in surveyor.markets)
    watches = [each.watch for each in found if each.watch]
    markets = tuple(each.view for each in found if each.view)
    reviewed = [surveyor.reviewed(name, portfolio) for name, portfolio in portfolios.items()]
    view = MonitorView(
        markets,
        across_markets(
            {each.market: each.analysis for each in markets if each.analysis}, config.lead
        ),
        config.catalogue,
        made_at=moment.now,
        stale_at=min(watch.timetable.next_due_at(moment.now) for watch in watches) + _STALE_AFTER,
        as_of=moment.as_of,
        lead=config.lead,
        portfolios=tuple(subject for subject, _ in reviewed),
        limit_settings=config.limits,
        staged=partial(staged_uses, store.standings.by_subject()),
    )
    return Survey(watches, view, [entry for _, entry in reviewed if entry])


def survey_book(
    statement: Statement,
    config: Config | None,
    as_of: date | None,
    *,
    history_from: date | None = None,
    with_watched: bool = False,
) -> tuple[Book, list[Factor]]:
    """Positions with no track record, and if asked the config's markets.

    Raises InputError or FetchError.
    """
    if statement.disagreement:
        raise InputError(statement.disagreement)
    config = config or Config.model_construct(markets=())
    with fresh_surveyor(config, as_of, history_from) as surveyor:
        statement = with_markets(statement, surveyor.markets)
        quoted = surveyor.quoted(n.symbol for n in statement.positions if not n.is_currency)
        portfolio = with_currencies(statement, surveyor.markets, quoted)
        factors = surveyor.factors(portfolio)
        watched = surveyor.look_at(each.symbol for each in config.markets if with_watched)
    try:
        book = unwatched_book(portfolio, factors, config.alerts.shocks_per_year)
    except InputError as error:
        raise InputError(f"{statement.label}: {error}") from None
    return book, [each.factor for each in watched if each.factor]


@contextmanager
def fresh_surveyor(
    config: Config | None, as_of: date | None, history_from: date | None = None
) -> Iterator[Surveyor]:
    """With the config's markets, and no state."""
    config = (config or Config.model_construct(markets=())).model_copy(update={"portfolios": ()})
    with open_scratch() as store:
        yield Surveyor(
            config, store, *_afresh(as_of), keeps_analyses=False, history_from=history_from
        )


def preview(config: Config, as_of: date | None) -> MonitorView:
    """Everything with the latest prices, as a run would find them."""
    with open_snapshot(config.state_dir) as state:
        judged = (state.markets.record(each.symbol).judged_through for each in config.markets)
        if not (as_of and any(day and day > as_of for day in judged)):
            return survey(config, state, *_afresh(as_of)).view
    with open_scratch() as scratch:  # the state knows too much of later days
        return survey(config, scratch, *_afresh(as_of)).view


def with_added_markets(config: Config, store: Store | None = None) -> Config:
    """With the markets that positions and their currencies add, as if they were listed."""

    def quoted(symbols: Iterable[str]) -> dict[str, str | None]:
        return (
            {symbol: store.markets.record(symbol).currency for symbol in symbols} if store else {}
        )

    markets = Markets(config.markets, [each.name for each in config.portfolios])
    _read(config, markets, quoted)
    return config.model_copy(update={"markets": tuple(markets)})


def portfolios_without(config: Config, symbols: Collection[str]) -> Config:
    """Without the portfolios that need any of these markets."""
    read = _read(config, Markets(config.markets), lambda _: {})
    kept = [
        settings
        for settings, portfolio in zip(config.portfolios, read.values(), strict=True)
        if isinstance(portfolio, InputError) or not {*portfolio.symbols} & {*symbols}
    ]
    return config.model_copy(update={"portfolios": tuple(kept)})


def _afresh(as_of: date | None) -> tuple[Moment, Update]:
    return Moment(datetime.now(UTC), as_of), partial(refresh_all, fetch=live_prices(None))


def _read(config: Config, markets: Markets, quoted: Quoted) -> dict[str, Portfolio | InputError]:
    """Which rates are needed depends on what the feeds say of the positions' markets."""
    stated: dict[str, Statement | InputError] = {}
    for settings in config.portfolios:
        try:
            if (statement := settings.read()).disagreement:
                raise InputError(statement.disagreement)
            stated[settings.name] = with_markets(statement, markets)
        except InputError as error:
            stated[settings.name] = error
    currencies = quoted([each.symbol for each in markets])

    def whole(statement: Statement | InputError) -> Portfolio | InputError:
        if isinstance(statement, InputError):
            return statement
        try:
            return with_currencies(statement, markets, currencies)
        except InputError as error:
            return error

    return {name: whole(statement) for name, statement in stated.items()}
