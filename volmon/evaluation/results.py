"""Everything that one backtest found."""

from collections.abc import Mapping
from dataclasses import dataclass

from volmon.evaluation.across import AcrossScores
from volmon.evaluation.desk import Desk
from volmon.evaluation.market import DailyDetail, MarketBacktest
from volmon.evaluation.plan import BacktestPlan
from volmon.market.identity import Market


@dataclass(frozen=True, slots=True)
class Failure:
    source: str
    error: str


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    plan: BacktestPlan
    lead: Market | None
    lead_sha256: str | None
    markets: tuple[MarketBacktest, ...]
    failures: tuple[Failure, ...]
    details: Mapping[str, DailyDetail]  # by symbol, for the markets that get charts
    across: AcrossScores | None  # None for one market, or for too many to keep in memory
    desk: Desk | None  # None without a budget for the whole watch list
