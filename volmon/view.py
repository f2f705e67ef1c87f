"""Everything that one run knows, as pages and messages receive it."""

from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property

from volmon.analysis.across import AcrossMarkets, Implied
from volmon.analysis.daily import MarketAnalysis
from volmon.market.catalogue import Catalogue
from volmon.market.feed import FeedState, FeedStatus
from volmon.market.identity import Market
from volmon.market.supply import Supply
from volmon.risk.exposure import Exposure
from volmon.risk.outlook import Outlook, outlook


@dataclass(frozen=True)
class MarketView:
    market: Market
    feed: FeedStatus
    analysis: MarketAnalysis | None  # None without enough usable bars; `feed.detail` says why
    exposure: Exposure
    so_far: MarketAnalysis | None = None  # with today's unfinished bar, where that is watched
    supply: Supply = field(default_factory=Supply)

    @cached_property
    def outlook(self) -> Outlook | None:
        return outlook(self.analysis, self.exposure) if self.analysis else None


@dataclass(frozen=True)
class MonitorView:
    markets: tuple[MarketView, ...]
    across: AcrossMarkets
    catalogue: Catalogue
    made_at: datetime
    stale_at: datetime  # a newer run should have replaced this one by then
    as_of: date | None  # set when the run looks at a past date on purpose
    lead: str | None = None  # as configured, even when it has no prices

    @property
    def subjects(self) -> tuple[MarketView, ...]:
        """Everything that alerts can be about."""
        return self.markets

    def __getitem__(self, symbol: str) -> MarketView:
        return next(view for view in self.subjects if view.market.symbol == symbol)

    def implied(self, view: MarketView) -> Implied | None:
        """The unseen move of a closed or late market. A fresh one has missed nothing."""
        if view.analysis is None or view.feed.state is FeedState.FRESH:
            return None
        return self.across.implied(view.market.symbol)

    def fell_back(self, view: MarketView) -> bool:
        """Whether the next forecast should have used the lead, and could not."""
        if view.analysis is None or self.lead in (None, view.market.symbol):
            return False
        return view.analysis.model.name == "adaptive" and view.analysis.lead_day is None
