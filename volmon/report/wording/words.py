"""The words for one fact, and the sentences that several kinds share."""

from collections.abc import Sequence
from dataclasses import dataclass

from volmon import text
from volmon.analysis.daily import MarketAnalysis
from volmon.report.units import Units
from volmon.risk.outlook import next_day_risk
from volmon.view import MarketView


@dataclass(frozen=True)
class Words:
    headline: str  # enough to act on alone
    details: Sequence[str] = ()
    phrase: str = ""  # for a subject line that another alert leads


def volatility_line(analysis: MarketAnalysis, row: int) -> str:
    before, after = analysis.table.iloc[row - 1], analysis.table.iloc[row]
    return (
        f"Annualized volatility went from {text.percent(before['annualized_volatility'])} to "
        f"{text.percent(after['annualized_volatility'])} (90% interval "
        f"{text.percent(after['annualized_volatility_low'])} to "
        f"{text.percent(after['annualized_volatility_high'])})."
    )


def risk_line(subject: MarketView, analysis: MarketAnalysis, row: int) -> str:
    loss = Units(subject.exposure).exposed_loss
    at_99, at_975 = (next_day_risk(analysis, subject.exposure, at, row) for at in (0.99, 0.975))
    return (
        f"Next day: 99% VaR {loss(at_99.value_at_risk)}, 97.5% ES {loss(at_975.valued_shortfall)}."
    )
