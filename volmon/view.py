"""Everything that one run knows, as pages and messages receive it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from volmon.analysis.across import AcrossMarkets, Implied
from volmon.analysis.daily import Analysis
from volmon.limits.figures import Trials
from volmon.limits.fitting import book_gauges
from volmon.limits.gauges import Gauge, LimitUse
from volmon.limits.settings import Limit, LimitSettings, Measure, limits_on
from volmon.market.catalogue import Catalogue
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.market.volatility_indices import indices_among, volatility_index_of
from volmon.portfolios.book import Book
from volmon.portfolios.factors import Factor, factor_of
from volmon.portfolios.options.implied import ImpliedGap, Settlement, implied_gap
from volmon.portfolios.record.splits import Split
from volmon.portfolios.record.versions import Version
from volmon.portfolios.stress.moves import Scenario
from volmon.portfolios.stress.results import StressResult
from volmon.portfolios.stress.testing import Stress, stress_of_book, stress_of_market
from volmon.prices.feed import FeedState, FeedStatus
from volmon.prices.ledger.provenance import Provenance
from volmon.prices.traded import Traded
from volmon.risk.instruments import IN_MONEY, Exposure
from volmon.risk.outlook import Outlook, outlook
from volmon.text import some

_STALE_POSITIONS = timedelta(days=7)


@dataclass(frozen=True)
class MarketView:
    market: Market
    feed: FeedStatus
    analysis: Analysis | None  # None without enough usable bars; `feed.detail` says why
    exposure: Exposure
    so_far: Analysis | None = None  # with today's unfinished bar, where that is watched
    provenance: Provenance = field(default_factory=Provenance)
    traded: Traded | None = None
    stand_in: Factor | None = None  # for a holding whose prices give no analysis
    pricing_only: bool = False
    earnings_notice: str = ""  # why a share's next results may be missing from its forecasts

    @cached_property
    def outlook(self) -> Outlook | None:
        return outlook(self.analysis, self.exposure) if self.analysis else None

    @cached_property
    def factor(self) -> Factor | None:
        if self.analysis is None:
            return self.stand_in
        factor = factor_of(self.market, self.analysis, self.feed, self.traded)
        return replace(factor, lacks_earnings=bool(self.earnings_notice))


class SplitNotice(NamedTuple):
    split: Split
    stated: float  # the quantity in the positions
    counted: float


@dataclass(frozen=True)
class PortfolioView(MarketView):
    book: Book | None = None  # None if the portfolio failed; `feed.detail` says why
    hold: Version | None = None  # newer positions than the book's, which look like an accident
    rival: Book | None = None  # of those
    dated: date | None = None  # the positions' own date
    splits: Sequence[SplitNotice] = ()  # that came to light in this run
    expired: Sequence[Settlement] = ()  # lately, or still listed
    gap_since: date | None = None  # its last day before it left the config, if it is just back

    @classmethod
    def of(cls, book: Book, **more: Any) -> "PortfolioView":
        view = cls(book.market, _feed_of(book), book.analysis, IN_MONEY, book=book, **more)
        if view.hold:
            detail = f"new positions are held, as {view.hold.reason}; the last good ones stand"
            return replace(view, feed=FeedStatus(FeedState.HELD, detail, book.day))
        if view.is_stale:
            detail = f"its positions are stale, being dated {view.dated}"
            return replace(view, feed=FeedStatus(FeedState.LATE, detail, book.day))
        return view

    @property
    def is_stale(self) -> bool:
        return bool(self.book and self.dated and self.book.day - self.dated > _STALE_POSITIONS)

    @cached_property
    def outlook(self) -> Outlook | None:
        return self.book.outlook if self.book else None

    @classmethod
    def failed(cls, name: str, reason: str) -> "PortfolioView":
        market = Market(name, name, kind=SeriesKind.PORTFOLIO)
        return cls(market, FeedStatus(FeedState.FAILING, reason), None, IN_MONEY)

    def as_dict(self) -> dict[str, Any]:
        state = {
            "name": self.market.name,
            "state": self.feed.state,
            "state_detail": self.feed.detail,
        }
        return state | (self.book.as_dict() if self.book else {})


def _unstaged(gauges: Sequence[Gauge]) -> list[LimitUse]:
    return [gauge.latest for gauge in gauges]


@dataclass(frozen=True)
class MonitorView:
    markets: tuple[MarketView, ...]
    across: AcrossMarkets
    catalogue: Catalogue
    made_at: datetime
    stale_at: datetime  # a newer run should have replaced this one by then
    as_of: date | None  # set when the run looks at a past date on purpose
    lead: str | None = None  # as configured, even when it has no prices
    portfolios: tuple[PortfolioView, ...] = ()
    limit_settings: Sequence[LimitSettings] = ()
    scenarios: Sequence[Scenario] = ()
    staged: Callable[[Sequence[Gauge]], list[LimitUse]] = _unstaged  # at their stored stages
    removed: Mapping[str, date] = field(default_factory=dict)  # portfolios just gone, by last day
    date_failures: Sequence[str] = ()  # of the users' files and URLs of announcements
    calendar_notice: str = ""

    @property
    def subjects(self) -> tuple[MarketView, ...]:
        """Everything that alerts can be about."""
        return (*self.portfolios, *self.markets)

    def __getitem__(self, symbol: str) -> MarketView:
        return next(view for view in self.subjects if view.market.symbol == symbol)

    @cached_property
    def gauges(self) -> dict[str, list[Gauge]]:
        """Each subject's limits, by its symbol."""
        return {subject.market.symbol: self._gauges_of(subject) for subject in self.subjects}

    @cached_property
    def limits(self) -> list[LimitUse]:
        """Every limit's use now, the worst first."""
        uses = [use for gauges in self.gauges.values() for use in self.staged(gauges)]
        return sorted(uses, key=lambda use: use.urgency)

    def limits_of(self, subject: MarketView) -> list[LimitUse]:
        return [use for use in self.limits if use.market.symbol == subject.market.symbol]

    def stress_of(self, subject: MarketView) -> Stress | None:
        if subject.market.symbol not in self._stresses:
            stress = None
            if isinstance(subject, PortfolioView):
                if book := subject.book:
                    stress = stress_of_book(book, self.factors, book.breakdowns)
                    # That takes a model for each scenario, and only the command shows it.
                    stress = replace(stress, value_at_risk_after=lambda _: math.nan)
            elif analysis := subject.analysis:
                stress = stress_of_market(subject.market, analysis, subject.exposure, self.factors)
            self._stresses[subject.market.symbol] = stress
        return self._stresses[subject.market.symbol]

    def stress_losses(self, subject: MarketView) -> StressResult | None:
        """Its positions through the whole catalogue, and under each saved scenario."""
        stress = self.stress_of(subject)
        return stress.test(self.catalogue.crises, self.scenarios) if stress else None

    def implied(self, view: MarketView) -> Implied | None:
        """The unseen move of a closed or late market. A fresh one has missed nothing."""
        if isinstance(view, PortfolioView):
            return None
        if view.analysis is None or view.feed.state is FeedState.FRESH:
            return None
        return self.across.implied(view.market.symbol)

    def implied_gap(self, view: MarketView) -> ImpliedGap | None:
        """Between a market's forecast and its volatility index, if that is watched."""
        symbol = volatility_index_of(view.market, self._indices)
        index = self[symbol].factor if symbol and view.market.kind is SeriesKind.PRICE else None
        return implied_gap(view.factor, index) if index and view.factor else None

    @cached_property
    def _indices(self) -> list[Market]:
        return indices_among(each.market for each in self.markets)

    def fell_back(self, view: MarketView) -> bool:
        """Whether the next forecast should have used the lead, and could not."""
        if isinstance(view, PortfolioView):
            return False
        if view.analysis is None or self.lead in (None, view.market.symbol):
            return False
        return view.analysis.model.name == "adaptive" and view.analysis.lead_day is None

    @cached_property
    def factors(self) -> list[Factor]:
        return [each.factor for each in self.markets if each.analysis and each.factor]

    @cached_property
    def trials(self) -> Trials:
        return Trials(self.catalogue, self.scenarios, self.factors)

    @cached_property
    def _stresses(self) -> dict[str, Stress | None]:
        return {}

    def _gauges_of(self, subject: MarketView) -> list[Gauge]:
        if isinstance(subject, PortfolioView) and subject.book:
            return self._book_gauges(subject, subject.book)
        market, exposure = subject.market, subject.exposure
        size, missing = abs(exposure.sensitivity), _lack(subject.feed)

        def gauge(limit: Limit) -> Gauge:
            stress = self.stress_of(subject) if limit.is_of_today else None
            figure = self.trials.of_stress(limit, stress) if stress else None
            return Gauge(limit, market, exposure, subject.analysis, size, missing, figure=figure)

        return [gauge(each) for each in limits_on(market.symbol, exposure, self.limit_settings)]

    def _book_gauges(self, subject: PortfolioView, book: Book) -> list[Gauge]:
        def of(book: Book, stress: Stress | None) -> list[Gauge]:
            missing = _lack(_feed_of(book))  # of its prices, whatever its positions
            return book_gauges(book, self.limit_settings, self.trials, missing, stress)

        gauges = of(book, self.stress_of(subject)) if self.limit_settings else []
        if not (gauges and subject.hold):
            return gauges
        was_held = subject.hold.since < book.day
        rivals = {
            each.limit: each
            for each in (of(subject.rival, None) if subject.rival else ())
            if was_held or not each.limit.measure.is_daily
            if each.limit.measure is not Measure.BREACHES
        }
        return [replace(each, is_held=True, rival=rivals.get(each.limit)) for each in gauges]


def _lack(feed: FeedStatus) -> str:
    return "" if feed.is_up_to_date else feed.detail or feed.state


def _feed_of(book: Book) -> FeedStatus:
    """As good as its worst market's."""
    stale = [symbol for position in book.positions for symbol in position.stale_markets]
    troubled = [factor.symbol for factor in book.panel.factors if factor.is_failing]
    absent = [each.symbol for each in book.positions if each.is_absent]
    if names := list(dict.fromkeys([*stale, *troubled])):
        detail = f"no trusted price for {some(names)}; any missing move is implied by the others"
        return FeedStatus(FeedState.LATE, detail, book.day)
    if absent:
        detail = f"no price for {some(absent)} on {book.day}, for an unknown reason"
        return FeedStatus(FeedState.NO_PRICE, detail, book.day)
    return FeedStatus(FeedState.FRESH, last_day=book.day)
