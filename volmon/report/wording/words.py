"""The words for one fact, and the sentences that several kinds share."""

from collections.abc import Sequence
from dataclasses import dataclass

from volmon.analysis.daily import Analysis
from volmon.report.units import Units
from volmon.view import MarketView

LONGEST_SUBJECT = 120


@dataclass(frozen=True)
class Words:
    headline: str  # enough to act on alone
    details: Sequence[str] = ()
    phrase: str = ""  # names its market; for a past day's line, or a subject that another leads
    short: str = ""  # the headline without its last clause, for a subject that needs the room
    recap: Sequence[str] = ()  # what was already mailed, and so is the first to go


def subject_units(subject: MarketView) -> Units:
    return Units.of(subject.exposure, subject.analysis)


def risk_lines(subject: MarketView) -> list[str]:
    """The risk as it stands now, whatever day the alert is about."""
    if (latest := subject.outlook) is None:
        return []
    loss = subject_units(subject).exposed_loss
    return [
        f"Next day: 99% VaR {loss(latest.value_at_risk_99)}, "
        f"97.5% ES {loss(latest.valued_shortfall_975)}, from the close of {latest.day}."
    ]


def volatility_line(subject: MarketView, analysis: Analysis) -> str:
    """The latest day's change."""
    before, after = analysis.table.iloc[-2], analysis.table.iloc[-1]
    units = subject_units(subject)
    shown, was = units.volatility, units.during().volatility(before["annualized_volatility"])
    return (
        f"Annualized volatility went from {was} to "
        f"{shown(after['annualized_volatility'])} (90% interval "
        f"{shown(after['annualized_volatility_low'])} to "
        f"{shown(after['annualized_volatility_high'])})."
    )
