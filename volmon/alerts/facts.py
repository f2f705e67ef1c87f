"""The figures that several kinds of alert quote, for one row of the daily table."""

import math

from volmon import text
from volmon.analysis.daily import MarketAnalysis
from volmon.market.identity import Market
from volmon.risk.exposure import Exposure

_FORECAST = ("forecast_volatility", "value_at_risk_99", "expected_shortfall_975")


def risk_figures(analysis: MarketAnalysis, row: int) -> dict[str, float]:
    """The belief after this row's day, and the forecast for the next."""
    table = analysis.table
    if row + 1 < len(table):
        # That row's forecast is widened if days then went missing, which nobody knew yet.
        widening = math.sqrt(analysis.bars.frame["days_spanned"].iloc[row + 1])
        forecast = [table[name].iloc[row + 1] / widening for name in _FORECAST]
    else:
        latest = analysis.forecasts[-1]
        forecast = [latest.volatility, latest.value_at_risk(0.99), latest.expected_shortfall(0.975)]
    figures = dict(zip(_FORECAST, map(float, forecast), strict=True))
    return {"annualized_volatility": float(table["annualized_volatility"].iloc[row])} | figures


def volatility_line(analysis: MarketAnalysis, row: int) -> str:
    before, after = analysis.table.iloc[row - 1], analysis.table.iloc[row]
    return (
        f"Annualized volatility went from {text.percent(before['annualized_volatility'])} to "
        f"{text.percent(after['annualized_volatility'])} (90% interval "
        f"{text.percent(after['annualized_volatility_low'])} to "
        f"{text.percent(after['annualized_volatility_high'])})."
    )


def risk_line(market: Market, analysis: MarketAnalysis, row: int) -> str:
    figures, exposure = risk_figures(analysis, row), Exposure(market.kind, market.exposure)

    def loss(name: str) -> str:
        cost = exposure.in_money(figures[name])
        return text.loss(figures[name]) + ("" if cost is None else f" ({text.money(cost)})")

    return (
        f"Next day: 99% VaR {loss('value_at_risk_99')}, 97.5% ES {loss('expected_shortfall_975')}."
    )
