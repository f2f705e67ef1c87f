"""Each market of a survey fetched and analysed once, and each portfolio reviewed on them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from volmon.analysis.daily import Analysis
from volmon.config import Config
from volmon.errors import FetchError, InputError, UnknownSymbolError, VolmonError
from volmon.market.symbols import BySymbol, key_of
from volmon.market.timetable import Moment
from volmon.portfolios.benchmark import Benchmark
from volmon.portfolios.book import Asked
from volmon.portfolios.factors import STILL, Factor, stand_in_factor, still_factor
from volmon.portfolios.positions import Portfolio, Position
from volmon.portfolios.questions import Questions
from volmon.portfolios.record.versions import Use
from volmon.prices.feed import FeedState, FeedStatus
from volmon.sources.settings import MarketSettings
from volmon.store.origins import Origin
from volmon.store.state import Store
from volmon.view import PortfolioView
from volmon.workflows.diary import Diary
from volmon.workflows.monitoring.analyzing import Surveyed, analyze_markets
from volmon.workflows.monitoring.fetching import Fetch
from volmon.workflows.monitoring.reviewing import Review
from volmon.workflows.monitoring.watch import Watch, load_watches
from volmon.workflows.stated import (
    Read,
    markets_of,
)

Update = Callable[[Sequence[Watch]], list[Watch]]  # fetches markets, or leaves them as stored

_UNSEEN_FOR = timedelta(days=30)  # as a holding that has never had a price is taken to be
_BATCH = 250  # markets whose bars are in memory at once, where only their factors are kept


class Surveyor:
    """Fetches and analyses each market once, when it is first asked for, and after the lead.

    With `dates_from`, it also waits for dates from URLs and Yahoo. An alert must not.
    """

    def __init__(
        self,
        config: Config,
        store: Store,
        moment: Moment,
        update: Update,
        dates_from: Fetch | None = None,
        *,
        keeps_analyses: bool = True,
        history_from: date | None = None,
    ) -> None:
        self.config, self._store, self._moment, self._update = config, store, moment, update
        self._keeps_analyses, self._history_from = keeps_analyses, history_from
        # What has no state has no earlier dates to fall back on.
        stored = store.date_lists.load() if keeps_analyses else None
        self.diary, self._dates_from = Diary(config.announcements, stored, moment.now), dates_from
        self._origins = store.origins.load()
        self.markets = markets_of(config, self._origins)
        self._reviews: list[Review] = []
        self._sold: BySymbol[Surveyed] = BySymbol()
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

    def factors(self, portfolio: Portfolio) -> dict[str, Factor]:
        """Of every market that it needs. Raises InputError or FetchError, naming the line."""
        places = {position.symbol: position.place for position in reversed(portfolio.positions)}
        factors = {}
        for each in self.look_at(portfolio.symbols):
            if each.factor is None:
                raise self._explained(each, places.get(each.symbol, portfolio.name))
            factors[each.symbol] = each.factor
        return (
            factors | {STILL: self._factor(STILL)} if STILL in portfolio.factor_symbols else factors
        )

    def asked(
        self,
        questions: Questions,
        benchmark: Portfolio | InputError | None,
        watched: Iterable[MarketSettings],
    ) -> Asked:
        """A benchmark that fails does so alone."""
        found = self.look_at(each.symbol for each in watched)
        factors = [each.factor for each in found if each.factor and not each.factor.stand_in]
        try:
            if isinstance(benchmark, InputError):
                raise benchmark
            reference = Benchmark(benchmark, self.factors(benchmark)) if benchmark else None
        except (InputError, FetchError) as error:
            return Asked(questions, None, str(error), factors)
        return Asked(questions, reference, "", factors)

    def reviewed(self, name: str, read: Read) -> PortfolioView:
        """A portfolio that fails does so alone, and keeps its record for when it is mended."""
        statement, portfolio, benchmark = read
        review = self._review(name)
        try:
            if isinstance(portfolio, InputError):
                if statement:
                    review.note(Portfolio(name, None, statement.positions), Use.UNSETTLED)
                raise portfolio
            if unpriced := self._unpriced(portfolio):
                review.note(portfolio, Use.UNPRICED)
                self.factors(replace(portfolio, positions=unpriced))
            assert statement
            asked = self.asked(statement.questions, benchmark, self.config.markets)
            shocks = self.config.alerts.shocks_per_year
            return review.take(portfolio, statement.disagreement, shocks, asked)
        except (InputError, FetchError) as error:
            return PortfolioView.failed(name, str(error))

    def removed(self) -> dict[str, date]:
        """The last day of each portfolio that has just left the config."""
        named = {key_of(each.name) for each in self.config.portfolios}
        gone = [name for name in self._store.portfolios.names() if key_of(name) not in named]
        return {name: day for name in gone if (day := self._review(name).remove())}

    @property
    def sold(self) -> list[Watch]:
        return [each.watch for each in self._sold.values() if each.watch]

    def save(self, store: Store) -> None:
        for review in self._reviews:
            review.save(store)
        for watch in self.sold:
            store.markets.save_record(watch.record)
            store.prices.save(watch.record.symbol, watch.prices)
        named = {each.symbol for each in self.config.markets}
        origins = (
            Origin(
                watch.settings.symbol,
                self.markets.origin_of(watch.settings),
                watch.settings.symbol not in named,
                watch.record.symbol,
                _as_keys(watch.settings),
            )
            for watch in (each.watch for each in self.found.values() if each.watch)
        )
        store.origins.save(each for each in origins if each != self._origins.get(each.symbol))

    def _unpriced(self, portfolio: Portfolio) -> tuple[Position, ...]:
        """Its lines, if a market has no prices that they cannot do without.

        A value needs no price to have a stand-in risk, so long as other positions set the days.
        """
        lacking = {each.symbol for each in self.look_at(portfolio.symbols) if not each.factor}
        priced = {line.symbol for line in portfolio.positions if line.value} - lacking
        priced |= {line.symbol for line in portfolio.positions if line.quantity} - lacking
        needed = {line.symbol for line in portfolio.positions if line.quantity}
        needed |= {leg.symbol for legs in portfolio.conversions.values() for leg in legs}
        return portfolio.positions if lacking & needed or (lacking and not priced) else ()

    def _review(self, name: str) -> Review:
        def watched(symbol: str) -> Factor | None:
            return self.found[symbol].factor if symbol in self.found else None

        review = Review(name, self._store, self._moment, self._renamed, watched, self._factor)
        self._reviews.append(review)
        return review

    def _renamed(self, symbol: str) -> str:
        """What a market that a stored position names is called today."""
        if symbol in self.markets:
            return self.markets[symbol].symbol
        origin = self._origins.get(symbol)
        return self._by_origin.get(origin.origin, symbol) if origin else symbol

    @cached_property
    def _by_origin(self) -> dict[str, str]:
        """A file that several markets share tells none of them apart."""
        symbols = defaultdict(list)
        for each in self.markets:
            symbols[self.markets.origin_of(each)].append(each.symbol)
        return {origin: found[0] for origin, found in symbols.items() if len(found) == 1}

    def _factor(self, symbol: str, past: date = date.max) -> Factor:
        """A market that has been sold is fetched, quietly, until it has prices past that day."""
        today = self._moment.as_of or self._moment.now.date() - timedelta(days=1)
        if symbol == STILL:
            return still_factor(today)
        if symbol in self.found:
            unseen = pd.Series(np.nan, pd.DatetimeIndex([today - _UNSEEN_FOR]))
            feed = FeedStatus(FeedState.FAILING, due_day=today)
            return self.found[symbol].factor or stand_in_factor(
                self.markets[symbol].market, unseen, feed
            )
        if symbol not in self._sold:
            with suppress(InputError):
                settings = MarketSettings.of(**self._origins[symbol].settings)
                (self._sold[symbol],) = self._survey([settings], whole=True, past=past)
        if (factor := self._sold[symbol].factor) is None:
            raise KeyError(symbol)
        return factor

    def _survey(
        self, markets: Sequence[MarketSettings], *, whole: bool, past: date | None = None
    ) -> list[Surveyed]:
        # A market that positions once added keeps its stored prices when the config names it.
        added = {each.origin: each.stored_as for each in self._origins.values() if each.is_added}
        stored_as = {
            each.symbol: added.get(self.markets.origin_of(each), each.symbol)
            for each in markets
            if each.symbol not in self._origins
        }
        watches = [
            replace(
                each,
                history_from=self._history_from,
                is_a_holding=past is not None or each.settings.symbol in self.markets.held,
            )
            for each in load_watches(self.config, markets, self._store, self._moment, stored_as)
        ]
        if past is None or any(_is_still_needed(each, past) for each in watches):
            watches = self._update(watches)
        self.diary.refresh(markets, self._dates_from)
        return analyze_markets(self.config, watches, self._lead, self.diary, whole=whole)

    def _explained(self, market: Surveyed, place: str) -> VolmonError:
        if isinstance(market.error, UnknownSymbolError):
            hint = self.markets.suggestion(market.symbol)
            return InputError(f"{place}: {market.error}{hint and ', or '}{hint}")
        if isinstance(market.error, FetchError):
            return FetchError(f"{place}: {market.error}", market.error.retry_after)
        return InputError(f"{place}: {market.symbol}: {market.failure}")


def _is_still_needed(watch: Watch, past: date) -> bool:
    """An address is never stored, as it may hold a key, so its stored bars must do."""
    is_short = watch.bars.empty or watch.bars.index[-1].date() <= past
    return bool(
        watch.settings.file or (is_short and watch.is_owed_a_bar and not watch.settings.url)
    )


def _as_keys(settings: MarketSettings) -> dict[str, object]:
    keys = settings.model_dump(mode="json", exclude_unset=True, exclude={"fallback", "url"})
    return keys | ({"url": "${NOT_STORED}"} if settings.url else {})
