"""Where each market and portfolio stands now: what its row and the top of its page show."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from volmon.analysis.across import Implied
from volmon.analysis.daily import Analysis
from volmon.analysis.shocks import Shock
from volmon.limits.gauges import LimitState, LimitUse
from volmon.market.identity import Market
from volmon.market.kinds import BASIS_POINTS, SeriesKind
from volmon.output import file_stem
from volmon.prices.feed import FeedState, FeedStatus
from volmon.report.bands import move_words, shown_closes
from volmon.report.dashboard.history import spans
from volmon.report.units import Units
from volmon.report.wording.holds import explain
from volmon.report.wording.words import subject_units
from volmon.risk.outlook import Outlook
from volmon.view import MarketView, MonitorView, PortfolioView

# Each from the least to the most worrying.
_SHOCKS = ("", "shock", "extreme")
_REGIMES = ("", "calm", "normal", "elevated", "crisis")
_ZONES = ("", "green", "yellow", "red")
_SPARKLINE_WEEKS = 52


def page_path(market: Market) -> str:
    """From the output folder."""
    folder = "portfolios" if market.kind is SeriesKind.PORTFOLIO else "markets"
    return f"{folder}/{file_stem(market.symbol)}.html"


@dataclass(frozen=True)
class Standing:
    subject: MarketView
    implied: Implied | None
    fell_back: bool  # there is a lead market, but the next forecast could not use it
    limits: Sequence[LimitUse]  # the worst first

    @property
    def market(self) -> Market:
        return self.subject.market

    @property
    def feed(self) -> FeedStatus:
        return self.subject.feed

    @property
    def outlook(self) -> Outlook | None:
        return self.subject.outlook

    @property
    def analysis(self) -> Analysis | None:
        return self.subject.analysis

    @property
    def units(self) -> Units:
        return subject_units(self.subject)

    @property
    def volatility_change(self) -> str:
        """Since the close before, each as a share of its own day's NAV where that is known."""
        assert self.outlook is not None
        units, change = self.units, self.outlook.annualized_volatility_change
        if units.nav and (before := units.during().nav):
            change -= (self.outlook.annualized_volatility - change) * float(units.nav / before - 1)
        return "+" * (change > 0) + units.volatility(change, 1).replace("%", " pts")

    @property
    def currency(self) -> str | None:
        """A portfolio's, where it has one."""
        book = self.subject.book if isinstance(self.subject, PortfolioView) else None
        return book.currency if book else None

    @property
    def hold(self) -> str:
        """The cause and remedy of a hold, unless it has stopped the market and `feed` says so."""
        provenance = self.subject.provenance
        if provenance.hold is None or self.feed.state is FeedState.HELD:
            return ""
        return explain(provenance.hold, provenance.first, self.market.symbol)

    @property
    def stem(self) -> str:
        return file_stem(self.market.symbol)

    @property
    def path(self) -> str:
        return page_path(self.market)

    @property
    def shock(self) -> Shock | None:
        """That of the last close."""
        latest = self.outlook
        shocks = latest.analysis.shocks[-1:] if latest and latest.shock else ()
        return next((shock for shock in shocks if latest and shock.day == latest.day), None)

    @property
    def shock_size(self) -> str:
        shock = self.shock
        return (
            f"{self.units.move(shock.move)} intraday" if shock and shock.within_day else self.move()
        )

    def move(self, decimals: int = 1) -> str:
        assert self.analysis is not None
        return move_words(self.analysis, [-1], decimals)[0]

    @cached_property
    def spans(self) -> dict[int, str]:
        return spans(self.analysis) if self.analysis else {}

    @property
    def span(self) -> str:
        """What the last move covers, if that may be more than a day."""
        return self.spans.get(len(self.analysis.table) - 1, "") if self.analysis else ""

    @property
    def unjudged(self) -> bool:
        """The last move is doubtful or has no measure: no shock, but no calm."""
        latest = self.outlook
        return latest is not None and math.isnan(latest.log_return) and not latest.shock

    @property
    def breaks_a_limit(self) -> bool:
        return bool(self.limits_in(LimitState.BROKEN))

    def limits_in(self, state: LimitState) -> list[LimitUse]:
        return [use for use in self.limits if use.state == state]

    @property
    def other_words(self) -> str:
        """What the rest of the page calls the states in its row, for the filter to find."""
        latest = self.outlook
        applies = {
            "shock": latest and latest.shock,
            "closed": self.feed.state is FeedState.HOLIDAY,
            "data in trouble": self.feed.needs_attention,
            "not judged": self.unjudged,
            "breached": latest and latest.breach,
            "zone": latest and latest.zone,
            "limit warning": self.limits_in(LimitState.WARNING),
            "limit cannot be judged": self.limits_in(LimitState.UNKNOWN),
        }
        return " ".join(words for words, is_so in applies.items() if is_so)

    def comparable(self, shown: float) -> float:
        """A figure as it is shown, for sorting beside others: a basis point is 0.01%."""
        return float(shown) / (BASIS_POINTS if self.market.kind is SeriesKind.RATE else 1)

    @property
    def feed_rank(self) -> int:
        return list(FeedState).index(self.feed.state)

    @property
    def regime_rank(self) -> float:
        """Within a regime, the higher percentile is the worse."""
        latest = self.outlook
        return _REGIMES.index(latest.regime) + latest.percentile if latest and latest.regime else 0

    @property
    def health_rank(self) -> float:
        return _ZONES.index(self.outlook.zone) + self.outlook.breaches / 1000 if self.outlook else 0

    @property
    def shown_move(self) -> float:
        assert self.analysis is not None
        return float(shown_closes(self.analysis)[-1])

    @property
    def loss_rank(self) -> float:
        """The last day's loss as a multiple of its VaR, which compares series of any kind."""
        if self.analysis is None:
            return 0
        loss = self.subject.exposure.adverse(self.analysis.moves.outcome[-1])
        return float(np.nan_to_num(loss / self.analysis.health["value_at_risk_99"].iat[-1]))

    @property
    def sparkline(self) -> str:
        """An SVG path of each week's highest volatility and the latest, with zero at 30 below.

        It is 52 wide, and a history shorter than a year leaves the start empty.
        """
        assert self.analysis is not None
        volatility = self.analysis.table["annualized_volatility"].iloc[-366:].dropna()
        values, days = volatility.to_numpy(), volatility.index.to_numpy()
        weeks = _SPARKLINE_WEEKS + (days - days[-1]) // np.timedelta64(7, "D")
        starts = np.flatnonzero((np.diff(weeks, prepend=-1) > 0) & (weeks >= 0))
        highest = np.maximum.reduceat(values, starts)
        heights = np.rint(30 - 30 * highest / highest.max()).astype(int)
        return " ".join(f"{x},{y}" for x, y in zip(weeks[starts], heights, strict=True))


def worst_first(view: MonitorView, subjects: Iterable[MarketView]) -> list[Standing]:
    """Data in trouble, shocks, broken limits, red zones and the rest, each by the day's loss."""

    def standing(subject: MarketView) -> Standing:
        limits = view.limits_of(subject)
        return Standing(subject, view.implied(subject), view.fell_back(subject), limits)

    return sorted(map(standing, subjects), key=_worry, reverse=True)


def current(standings: Sequence[Standing]) -> list[Standing]:
    """Those whose last close is news, where a dead feed's is not."""
    days = [(one, one.outlook.day) for one in standings if one.outlook]
    latest = max((day for one, day in days if one.feed.is_up_to_date), default=date.max)
    return [one for one, day in days if one.feed.is_up_to_date or day >= latest]


def _worry(standing: Standing) -> tuple[float, ...]:
    latest = standing.outlook
    return (
        standing.feed_rank if standing.feed.needs_attention else 0,
        latest is None or standing.unjudged,
        _SHOCKS.index(latest.shock) if latest else 0,
        standing.breaks_a_limit,
        latest is not None and not latest.shock and latest.zone == "red",
        standing.loss_rank,
    )
