"""How a series' monitor would have behaved in each crisis."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import pandas as pd

from volmon.alerts.alert import AlertKind, Phase, Severity, Told
from volmon.alerts.data import AroundZero
from volmon.alerts.fact import Fact
from volmon.alerts.judged import Judged
from volmon.alerts.untold import untold_facts
from volmon.evaluation.days import Days, Loss, Oddity, losses_on
from volmon.evaluation.plan import BacktestPlan
from volmon.market.catalogue import Crisis
from volmon.market.identity import Market
from volmon.prices.feed import FeedState, FeedStatus
from volmon.risk.instruments import Exposure
from volmon.view import MarketView

Headline = Callable[[Fact], str]  # words belong to a higher layer
WINDOW = "window"  # the name under which --from and --to are reported like a crisis
_ABOUT_THE_MONITOR = (AlertKind.DIGEST, AlertKind.DATA, AlertKind.FEED, AlertKind.CORRECTION)


@dataclass(frozen=True, slots=True)
class CrisisRecord:
    name: str
    title: str
    first_day: date
    last_day: date
    complete: bool  # False when the data or the window covers only part of the crisis
    days: int
    first_alert: date | None  # neither an all-clear nor a fault in the data counts
    first_alert_headline: str | None
    first_alert_kind: AlertKind | None
    first_alert_severity: Severity | None
    emails: int  # days with an alert of any kind, were this the only market watched
    shocks: int
    opening_volatility: float  # annualized, as is the peak
    peak_volatility: float
    peak_day: date
    breaches: int
    worst_loss: Loss
    worst_against_value_at_risk: Loss


def review_crises(
    market: Market, exposure: Exposure, days: Days, plan: BacktestPlan, headline: Headline
) -> tuple[CrisisRecord, ...]:
    """A record for each crisis that has a judged day."""
    analysis, judged = days.analysis, days.judged
    first_judged, last_judged = judged.index[0].date(), judged.index[-1].date()
    crises = _crises_in_window(plan, days)
    subject = MarketView(market, FeedStatus(FeedState.FRESH), analysis, exposure)
    # As if watched from the eve of the first day, whose state the monitor only notes.
    eve = analysis.table.index[judged["row"].iloc[0] - 1].date()
    alerts = untold_facts(subject, analysis, Judged.starting(eve), Told([])) if crises else []
    false_days = {odd.day for odd in days.odd_closes if odd.oddity is Oddity.FALSE}
    dates, losses, limits, volatility, breaches, shocks = (
        judged.index,
        *(judged[name].to_numpy() for name in ("loss", "limit", "annualized_volatility", "breach")),
        (judged["shock"] != "").to_numpy(),
    )

    def record(crisis: Crisis, rows: slice) -> CrisisRecord:
        first, last = dates[rows][0].date(), dates[rows][-1].date()
        raised = [alert for alert in alerts if first <= alert.day <= last]
        warnings = (alert for alert in raised if is_warning(alert) and alert.day not in false_days)
        opening = min(warnings, key=lambda alert: (alert.day, -alert.severity.rank), default=None)
        worst = [losses[rows].argmax(), (losses[rows] / limits[rows]).argmax()]
        worst_loss, worst_against = losses_on(judged.iloc[[rows.start + at for at in worst]])
        return CrisisRecord(
            name=crisis.name,
            title=crisis.title,
            first_day=first,
            last_day=last,
            complete=_covers(crisis, first_judged, last_judged),
            days=len(losses[rows]),
            first_alert=opening.day if opening else None,
            first_alert_headline=headline(opening) if opening else None,
            first_alert_kind=opening.kind if opening else None,
            first_alert_severity=opening.severity if opening else None,
            emails=len({alert.day for alert in raised}),
            shocks=int(shocks[rows].sum()),
            opening_volatility=float(volatility[rows][0]),
            peak_volatility=float(volatility[rows].max()),
            peak_day=dates[rows][int(volatility[rows].argmax())].date(),
            breaches=int(breaches[rows].sum()),
            worst_loss=worst_loss,
            worst_against_value_at_risk=worst_against,
        )

    spans = ((c, dates.slice_indexer(pd.Timestamp(c.start), pd.Timestamp(c.end))) for c in crises)
    return tuple(record(crisis, rows) for crisis, rows in spans if rows.stop > rows.start)


def is_warning(alert: Fact) -> bool:
    """Whether it warns of a move or a risk. A digest, an all-clear or a fault does not."""
    is_about_the_market = isinstance(alert, AroundZero) or alert.kind not in _ABOUT_THE_MONITOR
    return is_about_the_market and alert.phase is not Phase.OVER


def _crises_in_window(plan: BacktestPlan, days: Days) -> list[Crisis]:
    """The crisis that was asked for; otherwise the window itself and each that starts in it."""
    if plan.crisis:
        return [plan.crisis]
    first, last = days.judged.index[0].date(), days.judged.index[-1].date()
    crises = [crisis for crisis in plan.catalogue.crises if first <= crisis.start <= last]
    if plan.start or plan.end:
        start = days.scored.index[0].date()
        return [Crisis(name=WINDOW, title="The chosen window", start=start, end=last), *crises]
    return crises


def _covers(crisis: Crisis, first: date, last: date) -> bool:
    """Allows for a crisis that starts or ends on a holiday weekend."""
    return (first - crisis.start).days <= 4 and (crisis.end - last).days <= 4
