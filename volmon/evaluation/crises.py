"""How a market's monitor would have behaved in each crisis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from volmon.alerts.alert import Phase, Told
from volmon.alerts.fact import Fact
from volmon.alerts.judged import Judged
from volmon.alerts.untold import untold_facts
from volmon.analysis.daily import MarketAnalysis
from volmon.evaluation.plan import BacktestPlan
from volmon.market.bars import days_of
from volmon.market.catalogue import Crisis
from volmon.market.feed import FeedState, FeedStatus
from volmon.market.identity import Market
from volmon.risk.exposure import Exposure
from volmon.view import MarketView

Headline = Callable[[Fact], str]  # words belong to a higher layer
WINDOW = "window"  # the name under which --from and --to are reported like a crisis


@dataclass(frozen=True, slots=True)
class Loss:
    """A day's log return beside the previous evening's 99% VaR."""

    day: date
    log_return: float
    value_at_risk_99: float

    @property
    def multiple(self) -> float:
        """The loss over the VaR, both as shares of a position."""
        return float(np.expm1(self.log_return) / np.expm1(-self.value_at_risk_99))


@dataclass(frozen=True, slots=True)
class CrisisRecord:
    name: str
    title: str
    first_day: date
    last_day: date
    complete: bool  # False when the data or the window covers only part of the crisis
    days: int
    first_alert: date | None  # an all-clear does not count
    first_alert_headline: str | None
    emails: int  # days with an alert of any kind, were this the only market watched
    shocks: int
    opening_volatility: float  # annualized, as is the peak
    peak_volatility: float
    peak_day: date
    breaches: int
    worst_loss: Loss
    worst_against_value_at_risk: Loss


def crises_in_window(plan: BacktestPlan, first: date, last: date) -> list[Crisis]:
    """The crisis that was asked for; otherwise the window itself and each that starts in it."""
    if plan.crisis:
        return [plan.crisis]
    crises = [crisis for crisis in plan.catalogue.crises if first <= crisis.start <= last]
    if plan.start or plan.end:
        return [Crisis(name=WINDOW, title="The chosen window", start=first, end=last), *crises]
    return crises


def review_crises(
    market: Market,
    analysis: MarketAnalysis,
    judged: pd.DataFrame,
    crises: Sequence[Crisis],
    headline: Headline,
) -> tuple[CrisisRecord, ...]:
    """A record for each crisis that has a day among `judged`, some rows of the daily table."""
    days = days_of(judged)
    inside = [(days >= np.datetime64(c.start)) & (days <= np.datetime64(c.end)) for c in crises]
    subject = MarketView(market, FeedStatus(FeedState.FRESH), analysis, Exposure(market.kind))
    # As if watched from the eve of the first day, whose state the monitor only notes.
    eve = analysis.table.index[analysis.table.index.searchsorted(judged.index[0]) - 1].date()
    alerts = untold_facts(subject, analysis, Judged.starting(eve), Told([])) if crises else []
    returns, limits, volatility = (
        judged[column].to_numpy()
        for column in ("log_return", "value_at_risk_99", "annualized_volatility")
    )
    is_shock = (judged["shock"] != "").to_numpy()

    def loss(row: np.intp) -> Loss:
        return Loss(days[row].item(), float(returns[row]), float(limits[row]))

    def record(crisis: Crisis, rows: np.ndarray) -> CrisisRecord:
        first, last = days[rows[0]].item(), days[rows[-1]].item()
        raised = [alert for alert in alerts if first <= alert.day <= last]
        warnings = (alert for alert in raised if alert.phase is not Phase.OVER)
        opening = min(warnings, key=lambda alert: (alert.day, -alert.severity.rank), default=None)
        peak = rows[volatility[rows].argmax()]
        return CrisisRecord(
            name=crisis.name,
            title=crisis.title,
            first_day=first,
            last_day=last,
            complete=_covers(crisis, days[0].item(), days[-1].item()),
            days=len(rows),
            first_alert=opening.day if opening else None,
            first_alert_headline=headline(opening) if opening else None,
            emails=len({alert.day for alert in raised}),
            shocks=int(is_shock[rows].sum()),
            opening_volatility=float(volatility[rows[0]]),
            peak_volatility=float(volatility[peak]),
            peak_day=days[peak].item(),
            breaches=int((-returns[rows] > limits[rows]).sum()),
            worst_loss=loss(rows[returns[rows].argmin()]),
            worst_against_value_at_risk=loss(rows[(returns[rows] / limits[rows]).argmin()]),
        )

    return tuple(
        record(crisis, rows.nonzero()[0])
        for crisis, rows in zip(crises, inside, strict=True)
        if rows.any()
    )


def _covers(crisis: Crisis, first: date, last: date) -> bool:
    """Allows for a crisis that starts or ends on a holiday weekend."""
    return (first - crisis.start).days <= 4 and (crisis.end - last).days <= 4
