"""The unit and meaning of each exported figure."""

from dataclasses import dataclass
from typing import NamedTuple

from volmon.view import MarketView, PortfolioView

# These two stand for a unit that depends on the row, and name the column that gives it.
OWN_UNIT, MONEY_UNIT = "unit", "money_unit"


class Column(NamedTuple):
    unit: str  # empty for text and dates
    meaning: str


@dataclass(frozen=True)
class SubjectUnits:
    unit: str  # of its moves, volatilities and losses
    money_unit: str


def units_of(subject: MarketView) -> SubjectUnits:
    if isinstance(subject, PortfolioView):
        currency = (subject.book and subject.book.currency) or "portfolio's currency"
        return SubjectUnits(currency, currency)
    return SubjectUnits(subject.exposure.unit.description, "exposure's currency")


COLUMNS = {
    "date": Column("", "The exchange's local date. In next_day, that of the last close"),
    "close": Column("as quoted", "The adjusted close; a rate's is in per cent"),
    "log_return": Column(OWN_UNIT, "A price's move from the close before"),
    "change": Column(OWN_UNIT, "A rate's move from the close before; 0.01 is one basis point"),
    "pnl": Column(MONEY_UNIT, "The day's gain, negative for a loss"),
    "forecast_volatility": Column(OWN_UNIT, "For one day, as forecast the evening before"),
    "value_at_risk_99": Column(
        OWN_UNIT, "A loss. In days it is for a fall, and elsewhere on the position's own side"
    ),
    "value_at_risk_99_short": Column(OWN_UNIT, "The 99% VaR for a rise"),
    "expected_shortfall_975": Column(OWN_UNIT, "The mean loss in the worst 2.5%, sided as the VaR"),
    "expected_shortfall_975_short": Column(OWN_UNIT, "The 97.5% ES for a rise"),
    "ten_day_value_at_risk_99": Column(OWN_UNIT, "Over the next ten trading days"),
    "ten_day_expected_shortfall_975": Column(OWN_UNIT, "Over the next ten trading days"),
    "loss": Column(OWN_UNIT, "The move against the position; empty for a fall through zero"),
    "log_score": Column("log density", "How likely the forecast found the move"),
    "pit": Column("probability", "The forecast's chance of a lower move"),
    "annualized_volatility": Column(OWN_UNIT, "Believed after the close, for a year"),
    "annualized_volatility_low": Column(OWN_UNIT, "The start of its 90% credible interval"),
    "annualized_volatility_high": Column(OWN_UNIT, "The end of that interval"),
    "shock_rarity_days": Column("days", "A move this rare comes once in so many"),
    "announcement": Column("", "Those whose news first reached that day's close"),
    "breach": Column("1 or 0", "Whether the loss passed the 99% VaR"),
    "breaches": Column("days", "Of the 99% VaR, among days_scored"),
    "days_scored": Column("days", "The last 250, or as many as there are"),
    "provisional": Column("1 or 0", "Whether there are under 250 days of history"),
    "hypothetical": Column("1 or 0", "Whether the day is from before the portfolio was watched"),
    "exposure": Column(MONEY_UNIT, "The position's value, negative for a short"),
    "dv01": Column(MONEY_UNIT, "The loss from a rise of one basis point"),
    "value": Column(MONEY_UNIT, "Negative for a short; in positions, as the day began"),
    "contribution": Column(MONEY_UNIT, "To the portfolio's next-day 99% VaR"),
    "shortfall_contribution": Column(MONEY_UNIT, "To its next-day 97.5% ES"),
    "standalone_value_at_risk_99": Column(MONEY_UNIT, "If the position were held alone"),
    "currency_pnl": Column(MONEY_UNIT, "The part of the P&L that comes from its currency"),
    "nav": Column(MONEY_UNIT, "Net asset value; in positions, as the day began"),
    "cash": Column(MONEY_UNIT, "In every currency"),
    "gross_exposure": Column(MONEY_UNIT, "Longs and shorts together, without currencies and dv01s"),
    "net_exposure": Column(MONEY_UNIT, "Longs less shorts"),
    "horizon": Column("days", "The portfolio's own"),
    "horizon_value_at_risk_99": Column(MONEY_UNIT, "Over that horizon"),
    "horizon_expected_shortfall_975": Column(MONEY_UNIT, "Over that horizon"),
    "beta": Column("ratio", "To the benchmark, for the NAV or else the gross exposure"),
    "tracking_error": Column("fraction", "Annualized, of the NAV or else the gross exposure"),
    "relative_value_at_risk": Column("ratio", "To the benchmark's 99% VaR, over the horizon"),
    "figure": Column("see limit_unit", "What the limit measures"),
    "threshold": Column("see limit_unit", "The limit"),
    "use": Column("fraction", "Of the limit"),
    "stress_pnl": Column(MONEY_UNIT, "Under the scenario; in a crisis, from peak to trough"),
    "direct_pnl": Column(MONEY_UNIT, "The part from the markets that the scenario moves"),
    "worst_day_pnl": Column(MONEY_UNIT, "Of the crisis"),
    "worst_ten_days_pnl": Column(MONEY_UNIT, "Of the crisis"),
    "implied_share": Column("fraction", "Of the risk, that has no prices of its own in the crisis"),
    "value_before": Column(MONEY_UNIT, "As the day began; for a rate, its dv01"),
    "value_after": Column(MONEY_UNIT, "After the trade; for a rate, its dv01"),
    "added_value_at_risk_99": Column(MONEY_UNIT, "The trade's part of the change in VaR"),
    "quantity": Column("as stated", "In today's shares, where every line of it gives one"),
    "raised_at": Column("UTC", "When the alert was raised"),
}
_LOSSES = ("loss", "value_at_risk_99", "expected_shortfall_975")
COLUMNS |= {
    f"{name}_money": Column(MONEY_UNIT, f"The {name}, as a loss on the position")
    for name in (*_LOSSES, *(f"ten_day_{name}" for name in _LOSSES[1:]))
}
