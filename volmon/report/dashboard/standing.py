"""Where each market stands now: what its row and the top of its page show, worst first."""

import math
from dataclasses import dataclass

import numpy as np

from volmon.analysis.across import Implied
from volmon.analysis.daily import MarketAnalysis
from volmon.market.feed import FeedState, FeedStatus
from volmon.market.identity import Market
from volmon.market.spacing import WEEKDAYS_PER_YEAR
from volmon.output import file_stem
from volmon.risk.outlook import Outlook
from volmon.view import MarketView, MonitorView

# Each from the least to the most worrying.
_FEED_STATES = (FeedState.FRESH, FeedState.HOLIDAY, FeedState.LATE, FeedState.FAILING)
_SHOCKS = ("", "shock", "extreme")
_REGIMES = ("", "calm", "normal", "elevated", "crisis")
_ZONES = ("", "green", "yellow", "red")
_SPARKLINE_DAYS = int(WEEKDAYS_PER_YEAR)


@dataclass(frozen=True)
class Standing:
    market: Market
    feed: FeedStatus
    outlook: Outlook | None
    implied: Implied | None
    fell_back: bool  # there is a lead market, but the next forecast could not use it

    @property
    def analysis(self) -> MarketAnalysis | None:
        return self.outlook.analysis if self.outlook else None

    @property
    def stem(self) -> str:
        return file_stem(self.market.symbol)

    @property
    def unjudged(self) -> bool:
        """The last bar has no usable return, as at a negative price: no shock, but no calm."""
        return self.outlook is not None and math.isnan(self.outlook.log_return)

    @property
    def feed_rank(self) -> int:
        return _FEED_STATES.index(self.feed.state)

    @property
    def regime_rank(self) -> float:
        """Within a regime, the higher percentile is the worse."""
        return _REGIMES.index(self.outlook.regime) + self.outlook.percentile if self.outlook else 0

    @property
    def health_rank(self) -> float:
        return _ZONES.index(self.outlook.zone) + self.outlook.breaches / 1000 if self.outlook else 0

    @property
    def sparkline(self) -> str:
        """A year of volatility as the points of an SVG path, in a square of 100 with zero below."""
        assert self.analysis is not None
        values = self.analysis.table["annualized_volatility"].iloc[-_SPARKLINE_DAYS:].dropna()
        xs, ys = np.linspace(0, 100, len(values)), 100 - 100 * values / values.max()
        return " ".join(f"{x:.1f},{y:.0f}" for x, y in zip(xs.tolist(), ys.tolist(), strict=True))


def worst_first(view: MonitorView) -> list[Standing]:
    """Feeds in trouble, extreme shocks, shocks, red zones and the rest, each by the day's loss."""
    return sorted((_standing(watched, view) for watched in view.markets), key=_worry, reverse=True)


def _standing(watched: MarketView, view: MonitorView) -> Standing:
    implied, fell_back = view.implied(watched), view.fell_back(watched)
    return Standing(watched.market, watched.feed, watched.outlook, implied, fell_back)


def _worry(standing: Standing) -> tuple[float, ...]:
    latest = standing.outlook
    return (
        standing.feed_rank if standing.feed.needs_attention else 0,
        latest is None or standing.unjudged,
        _SHOCKS.index(latest.shock) if latest else 0,
        latest is not None and not latest.shock and latest.zone == "red",
        -latest.log_return if latest and not standing.unjudged else 0,
    )
