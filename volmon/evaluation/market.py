"""The whole backtest of one market, from the analysis that the live job would make of it."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from volmon.analysis.daily import MarketAnalysis, analyze_market
from volmon.analysis.health import BASEL_DAYS
from volmon.analysis.settings import ModelSettings
from volmon.analysis.simulation import RISK_DAYS, ten_day_value_at_risk
from volmon.evaluation.comparison import (
    CLOSE_ONLY_GARCH,
    VOLMON,
    ModelRecord,
    compare_models,
    gather_forecasts,
)
from volmon.evaluation.coverage import Coverage, judge_value_at_risk
from volmon.evaluation.crises import CrisisRecord, Headline, crises_in_window, review_crises
from volmon.evaluation.detection import Detection, score_detection
from volmon.evaluation.peers import FIRST_SCORED, SHORTEST_SAMPLE, Forecasts
from volmon.evaluation.plan import BacktestPlan, Span, find_span
from volmon.evaluation.scores import FEWEST_DAYS_TO_COMPARE, Advantage
from volmon.market.bars import PRICE_COLUMNS, days_of
from volmon.market.identity import Market
from volmon.text import count

TEN_DAY_PATHS = 4000
DISCOUNTS = (0.85, 0.9, 0.92, 0.94, 0.96, 0.97, 0.98, 0.99)


@dataclass(frozen=True, slots=True)
class BaselRecord:
    """Scored days by their zone, which counts breaches in the 250 days up to each."""

    green_days: int
    yellow_days: int
    red_days: int
    most_breaches: int
    last_zone: str


@dataclass(frozen=True, slots=True)
class TenDayRecord:
    """Ten-day 99% VaR on windows that do not overlap, simulated and by the √10 rule."""

    simulated: Coverage
    square_root_of_time: Coverage


@dataclass(frozen=True, slots=True)
class MarketBacktest:
    """The figures for one market. Whatever is None or empty has its reason in `notes`."""

    market: Market
    data_sha256: str
    first_day: date
    last_day: date
    days: int
    models: Mapping[str, ModelRecord]
    basel: BaselRecord | None
    ten_day: TenDayRecord | None
    detection: Detection
    crises: tuple[CrisisRecord, ...]
    notes: tuple[str, ...]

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

    analysis: MarketAnalysis
    days: pd.DataFrame  # the scored rows of the daily table, with their Basel `breaches` and `days`
    log_scores: pd.DataFrame  # a column for each model that has a density
    by_discount: pd.DataFrame  # the plain filters' mean log score


def backtest_market(
    market: Market,
    analysis: MarketAnalysis,
    plan: BacktestPlan,
    headline: Headline,
    *,
    detailed: bool,
) -> tuple[MarketBacktest, DailyDetail | None]:
    """Raises InputError if the history is too short or misses the window."""
    rows = np.flatnonzero(analysis.table["log_return"].notna())
    span = find_span(analysis.table["log_score"].iloc[rows], plan)
    seen = analysis.table.iloc[rows[: span.stop]]
    scored_rows = rows[span.first_scored : span.stop]
    scored, judged = seen.iloc[span.first_scored :], seen.iloc[span.first_alert :]
    first_judged, last_day = judged.index[0].date(), scored.index[-1].date()

    forecasts = gather_forecasts(analysis, span, plan.quick)
    health = analysis.health.iloc[scored_rows]
    events = [event for event in plan.catalogue.events if event.concerns(market.region)]
    backtest = MarketBacktest(
        market=market,
        data_sha256=prices_sha256(analysis.bars.frame),
        first_day=scored.index[0].date(),
        last_day=last_day,
        days=len(scored),
        models=compare_models(scored["log_return"].to_numpy(), forecasts, plan.quick),
        basel=_basel_record(health),
        ten_day=None if plan.quick else _ten_day_record(analysis, scored_rows),
        detection=score_detection(
            seen["log_return"],
            (seen["shock"] != "").to_numpy(),
            span.first_alert,
            events,
            float(analysis.bars.frame["days_per_year"].iloc[scored_rows].mean()),
        ),
        crises=review_crises(
            market, analysis, judged, crises_in_window(plan, first_judged, last_day), headline
        ),
        notes=_notes(market, plan, span, scored, has_events=bool(events)),
    )
    if not detailed:
        return backtest, None
    return backtest, DailyDetail(
        analysis,
        scored.join(health[["breaches", "days"]]),
        _log_scores(forecasts),
        _score_by_discount(analysis, scored_rows),
    )


def prices_sha256(bars: pd.DataFrame) -> str:
    """Of the accepted dates and prices, so the same data in another layout has the same hash."""
    days = days_of(bars).astype("<i8")
    prices = bars[PRICE_COLUMNS].fillna(0).to_numpy(dtype="<f8")
    return hashlib.sha256(days.tobytes() + prices.tobytes()).hexdigest()


def _basel_record(health: pd.DataFrame) -> BaselRecord | None:
    full = health[health["days"] == BASEL_DAYS]
    if full.empty:
        return None
    zones = full["zone"].to_numpy()
    green, yellow, red = (int((zones == zone).sum()) for zone in ("green", "yellow", "red"))
    return BaselRecord(green, yellow, red, int(full["breaches"].max()), str(zones[-1]))


def _ten_day_record(analysis: MarketAnalysis, rows: np.ndarray) -> TenDayRecord | None:
    windows = rows[: len(rows) // RISK_DAYS * RISK_DAYS].reshape(-1, RISK_DAYS)
    if not len(windows):
        return None
    returns = analysis.table["log_return"].to_numpy()[windows].sum(axis=1)
    simulated = ten_day_value_at_risk(analysis, windows[:, 0], 0.99, TEN_DAY_PATHS, 0)
    scaled = np.sqrt(RISK_DAYS) * analysis.table["value_at_risk_99"].to_numpy()[windows[:, 0]]
    return TenDayRecord(
        judge_value_at_risk(returns, simulated), judge_value_at_risk(returns, scaled)
    )


def _log_scores(forecasts: Mapping[str, Forecasts]) -> pd.DataFrame:
    scores = {name: model.table["log_score"] for name, model in forecasts.items()}
    return pd.DataFrame(scores).dropna(axis="columns")


def _score_by_discount(analysis: MarketAnalysis, rows: np.ndarray) -> pd.DataFrame:
    returns = analysis.table["log_return"].to_numpy()[rows]

    def score(name: str, discount: float) -> float:
        plain = analyze_market(analysis.bars, ModelSettings.of(name=name, discount=discount))
        return float(plain.forecasts[rows].log_density(returns).mean())

    scores = {name: [score(name, each) for each in DISCOUNTS] for name in ("normal", "laplace")}
    return pd.DataFrame(scores, index=DISCOUNTS)


def _notes(
    market: Market, plan: BacktestPlan, span: Span, scored: pd.DataFrame, *, has_events: bool
) -> tuple[str, ...]:
    first, last = scored.index[0].date(), scored.index[-1].date()
    notes = []
    if plan.start and (first - plan.start).days > 7:
        notes.append(f"Scoring starts on {first}, the first day with enough history before it.")
    if plan.end and (plan.end - last).days > 7:
        notes.append(f"Scoring ends on {last}, the last day with a price in the window.")
    if span.first_scored < SHORTEST_SAMPLE:
        notes.append(
            f"Only {span.first_scored} days come before the first scored one, too few for "
            f"historical simulation or a GARCH fit, which need {SHORTEST_SAMPLE}."
        )
    elif span.first_scored < FIRST_SCORED and not plan.quick:
        notes.append(
            f"Only {span.first_scored} days come before the first scored one, not the usual "
            f"{FIRST_SCORED:,}. So short a sample handicaps the GARCH fits and flatters volmon."
        )
    if len(scored) < BASEL_DAYS:
        tests = "the Kupiec, Christoffersen and ES tests"
        if len(scored) < FEWEST_DAYS_TO_COMPARE:
            tests += f", or for comparing models, which needs {FEWEST_DAYS_TO_COMPARE}"
        notes.append(f"With {count(len(scored), 'day')}, the window is too short for {tests}.")
    if not has_events:
        known = f"No event is listed for the region {market.region}"
        notes.append(
            f"{known if market.region else 'Its region is not known'}, so it is not scored on "
            f"famous events. To score it, pass --region ({', '.join(plan.catalogue.regions)})."
        )
    return tuple(notes)
