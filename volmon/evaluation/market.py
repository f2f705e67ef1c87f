"""The whole backtest of a market or a portfolio, from the analysis that the live job would make."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from volmon.analysis.daily import Analysis, analyze_market
from volmon.analysis.health import BASEL_DAYS
from volmon.analysis.settings import ModelSettings
from volmon.evaluation.basel import (
    BaselRecord,
    ExceptionAt975,
    Period,
    basel_record,
    exceptions_at_975,
    periods,
    rolling_breaches,
)
from volmon.evaluation.comparison import (
    CLOSE_ONLY_GARCH,
    VOLMON,
    ModelRecord,
    compare_models,
    gather_forecasts,
)
from volmon.evaluation.crises import CrisisRecord, Headline, review_crises
from volmon.evaluation.days import Days, Loss, OddClose, losses_on
from volmon.evaluation.detection import Detection, score_detection
from volmon.evaluation.horizons import (
    HorizonRecord,
    TenDayRecord,
    horizon_records,
    ten_day_record,
)
from volmon.evaluation.peers import Forecasts
from volmon.evaluation.plan import BacktestPlan
from volmon.evaluation.scores import Advantage
from volmon.evaluation.tails import Tails, tails_by_kind
from volmon.market.identity import Market
from volmon.portfolios.model import RiskModel
from volmon.prices.bars import PRICE_COLUMNS, CheckedBars
from volmon.risk.instruments import Exposure

DISCOUNTS = (0.85, 0.9, 0.92, 0.94, 0.96, 0.97, 0.98, 0.99)


@dataclass(frozen=True, slots=True)
class TestedPosition:
    symbol: str
    value: float  # for a rate, its dv01
    is_rate: bool
    note: str


@dataclass(frozen=True, slots=True)
class MarketBacktest:
    """The figures for one series. Whatever is None or empty has its reason in `notes`."""

    market: Market
    exposure: Exposure  # whose tail is tested
    data_sha256: str
    first_day: date
    last_day: date
    days: int
    models: Mapping[str, ModelRecord]
    tails: Mapping[str, Tails]  # by kind of day
    basel: BaselRecord | None
    periods: tuple[Period, ...]
    exceptions: tuple[Loss, ...]
    odd_closes: tuple[OddClose, ...]
    ten_day: TenDayRecord | None
    term_structure: tuple[HorizonRecord, ...]
    detection: Detection
    crises: tuple[CrisisRecord, ...]
    earlier_exceptions: tuple[Loss, ...] = ()  # before the first day, in a zone or a crisis
    exceptions_975: tuple[ExceptionAt975, ...] = ()
    notes: tuple[str, ...] = ()
    positions: tuple[TestedPosition, ...] = ()  # a portfolio's

    @property
    def volmon(self) -> ModelRecord:
        return self.models[VOLMON]

    @property
    def best_peer(self) -> str:
        """By log score, and chosen with hindsight."""
        return self._best(name for name in self.models if name != VOLMON) or "riskmetrics"

    @property
    def best_close_only_garch(self) -> str | None:
        return self._best(name for name in self.models if name in CLOSE_ONLY_GARCH)

    def advantage_over(self, peer: str) -> Advantage:
        return self.models[peer].advantages["log_score"]

    def _best(self, names: Iterable[str]) -> str | None:
        scored = [name for name in names if self.models[name].log_score is not None]
        return min(scored, key=lambda name: self.advantage_over(name).mean, default=None)


@dataclass(frozen=True, eq=False)
class DailyDetail:
    """What the charts need. It is large, so it is kept for a few markets only."""

    analysis: Analysis
    days: pd.DataFrame  # the scored days, with their rolling count of `breaches`
    log_scores: pd.DataFrame  # a column for each model that has a density
    by_discount: pd.DataFrame | None  # the plain filters' mean log score; a portfolio has none


def backtest_market(
    market: Market,
    exposure: Exposure,
    days: Days,
    plan: BacktestPlan,
    book: RiskModel | None = None,
    *,
    headline: Headline,
    detailed: bool,
) -> tuple[MarketBacktest, DailyDetail | None]:
    analysis, scored = days.analysis, days.scored
    forecasts = gather_forecasts(days, plan.quick, book)
    at_975 = forecasts[VOLMON].table["value_at_risk_975"].to_numpy()
    basel, span = basel_record(days), days.span
    first_counted = min(span.first_alert, span.first_scored - (BASEL_DAYS - 1) * bool(basel))
    earlier = days.table.iloc[max(first_counted, 0) : span.first_scored]
    backtest = MarketBacktest(
        market=market,
        exposure=exposure,
        data_sha256=data_sha256(analysis),
        first_day=scored.index[0].date(),
        last_day=scored.index[-1].date(),
        days=len(scored),
        models=compare_models(scored, forecasts, plan.quick),
        tails=tails_by_kind(analysis, scored["row"].to_numpy()),
        basel=basel,
        periods=periods(scored, at_975),
        exceptions=losses_on(scored[scored["breach"]]),
        odd_closes=days.odd_closes,
        ten_day=None if plan.quick else ten_day_record(days),
        term_structure=horizon_records(days, forecasts["gjr"]) if "gjr" in forecasts else (),
        detection=_detection(market, days, plan),
        crises=review_crises(market, exposure, days, plan, headline),
        earlier_exceptions=losses_on(earlier[earlier["breach"]]),
        exceptions_975=exceptions_at_975(scored, at_975),
    )
    if not detailed:
        return backtest, None
    scorable = scored[scored["log_return"].notna()]
    return backtest, DailyDetail(
        analysis,
        scored.assign(breaches=rolling_breaches(days)),
        _log_scores(forecasts).loc[scorable.index].dropna(axis="columns"),
        _score_by_discount(analysis.bars, scorable) if analysis.bars else None,
    )


def data_sha256(analysis: Analysis) -> str:
    """Of the accepted dates and prices, so the same data in another layout has the same hash."""
    data = analysis.bars.frame[PRICE_COLUMNS] if analysis.bars else analysis.table["log_return"]
    days = analysis.moves.days.astype("<i8")
    return hashlib.sha256(days.tobytes() + data.fillna(0).to_numpy("<f8").tobytes()).hexdigest()


def _detection(market: Market, days: Days, plan: BacktestPlan) -> Detection:
    """False closes count here: each rule believed them on their day."""
    series, table = days.analysis.moves, days.analysis.table
    moves = pd.Series(series.outcome, table.index)[: days.table.index[-1]].dropna()
    return score_detection(
        moves,
        (table["shock"][moves.index] != "").to_numpy(),
        int(moves.index.searchsorted(days.judged.index[0])),
        [event for event in plan.catalogue.events if event.concerns(market.region)],
        float(series.days_per_year[days.scored["row"]].mean()),
        is_additive=market.kind.is_additive,
    )


def _log_scores(forecasts: Mapping[str, Forecasts]) -> pd.DataFrame:
    return pd.DataFrame({name: model.table["log_score"] for name, model in forecasts.items()})


def _score_by_discount(bars: CheckedBars, days: pd.DataFrame) -> pd.DataFrame:
    rows, returns = days["row"].to_numpy(), np.asarray(days["log_return"])

    def score(name: str, discount: float) -> float:
        plain = analyze_market(bars, ModelSettings.of(name=name, discount=discount))
        return float(plain.forecasts[rows].log_density(returns).mean())

    scores = {name: [score(name, each) for each in DISCOUNTS] for name in ("normal", "laplace")}
    return pd.DataFrame(scores, index=DISCOUNTS)
