"""What is true of one subject and untold. The live job and the backtest both ask here."""

from datetime import date

from volmon.alerts.alert import AlertKind, Told
from volmon.alerts.conditions import breaches, condition_facts
from volmon.alerts.data import data_facts
from volmon.alerts.fact import DayFact, Fact
from volmon.alerts.judged import Judged
from volmon.alerts.shocks import closing_shocks, corrections, provisional_shocks
from volmon.analysis.daily import Analysis
from volmon.view import MarketView


def untold_facts(subject: MarketView, analysis: Analysis, judged: Judged, told: Told) -> list[Fact]:
    """`told` holds this subject's alerts."""
    revised = judged.revised_days(analysis)
    days = judged.open_days(analysis, revised)
    # A bar that a fast clock let in early is gone again, but has not been contradicted.
    finished = max(analysis.last_day, subject.feed.due_day or date.min)
    if analysis.moves.awaited:  # nor has a day whose close is yet to come
        finished = analysis.last_day
    first = min([max(judged.earliest, judged.comparable_from), *revised])
    facts: list[Fact] = [
        *closing_shocks(subject, analysis, days, told),
        *corrections(subject, analysis, first, finished, told),
        *provisional_shocks(subject),
        *data_facts(subject, analysis, days, told),
        *breaches(subject, analysis, days, told),
        *condition_facts(subject, analysis, judged, revised, told),
    ]
    if not subject.pricing_only:
        return facts
    # Its own moves are told only to settle something that was said of them.
    doubted = {alert.day for alert in told.heard(AlertKind.DATA) if "close" in alert.figures}
    return [f for f in facts if not isinstance(f, DayFact) or f.replaces or f.day in doubted]
