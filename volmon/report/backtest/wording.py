"""Names, counts and figures as the verdict and the page put them."""

import math
from collections.abc import Sequence

from volmon import text
from volmon.alerts.alert import AlertKind, Severity
from volmon.evaluation.comparison import VOLMON
from volmon.evaluation.crises import CrisisRecord
from volmon.evaluation.days import Loss, OddClose, Oddity
from volmon.evaluation.desk import Desk
from volmon.evaluation.detection import Detection
from volmon.evaluation.market import MarketBacktest
from volmon.market.kinds import SeriesKind
from volmon.report.units import Units

MOST_NAMED = 6
_ABOUT_A_YEAR = 360  # days
TITLES = {
    VOLMON: "volmon",
    "dcc": "DCC",
    "range_tarch": "TARCH with range",
    "dated_tarch": "TARCH with dates",
    "tarch": "TARCH",
    "egarch": "EGARCH",
    "gjr": "GJR-GARCH",
    "garch_t": "GARCH-t",
    "riskmetrics": "RiskMetrics",
    "historical": "Historical simulation",
    "adaptive": "Adaptive model",
    "normal": "Normal filter",
    "laplace": "Laplace filter",
}
DAY_KINDS = {
    "all": "on all days",
    "ordinary": "on ordinary days",
    "after_holiday": "after a holiday",
    "after_longer_closure": "after a longer closure",
    "after_large_rise": "after a large rise",
    "after_large_fall": "after a large fall",
    "earnings": "on earnings days",
    "other_announcement": "on other announcements' days",
}
_ALERTS: dict[AlertKind | None, str] = {
    AlertKind.REGIME: "crisis regime",
    AlertKind.HEALTH: "Basel red zone",
    AlertKind.BREACH: "VaR breach",
    AlertKind.DATA: "price below zero",
}


def spans_a_year(record: Desk | Detection) -> bool:
    """Whether it has a yearly rate worth giving. That of a few months of crisis would mislead."""
    return (record.last_day - record.first_day).days >= _ABOUT_A_YEAR


def share(part: int, whole: int) -> str:
    if part == whole > 1:
        return "both" if whole == 2 else f"all {whole:,}"
    return f"{part:,} of {whole:,}" if part else f"none of the {whole:,}"


def market_names(markets: Sequence[MarketBacktest]) -> str:
    return listed([market.market.name for market in markets])


def on_which(some: Sequence[MarketBacktest], markets: Sequence[MarketBacktest]) -> str:
    """Nothing where only one was tested."""
    return f" on {market_names(some)}" if len(markets) > 1 else ""


def listed(names: Sequence[str]) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def portfolios_among(markets: Sequence[MarketBacktest]) -> list[MarketBacktest]:
    return [market for market in markets if market.market.kind is SeriesKind.PORTFOLIO]


def plural_noun(markets: Sequence[MarketBacktest]) -> str:
    return {0: "markets", len(markets): "portfolios"}.get(len(portfolios_among(markets)), "series")


def move_words(market: MarketBacktest, day: Loss, decimals: int = 1) -> str:
    if math.isinf(day.log_return):
        return text.percent(market.exposure.adverse(day.loss))
    return Units(market.exposure).move(day.log_return, decimals)


def loss_words(market: MarketBacktest, day: Loss) -> str:
    """Of a day beyond VaR."""
    return (
        text.percent(day.loss)
        if math.isinf(day.log_return)
        else Units(market.exposure).loss(day.loss, 2)
    )


def multiple_words(market: MarketBacktest, day: Loss, decimals: int = 1) -> str:
    """A loss over its VaR, both as the position would feel them."""
    exposure = market.exposure
    lost = exposure.gain(day.log_return) * (day.loss if math.isinf(day.log_return) else 1)
    allowed = exposure.gain(exposure.adverse(day.value_at_risk_99))
    return f"{text.number(float(lost / allowed), decimals)} × VaR"


def first_alert_words(crisis: CrisisRecord) -> str:
    if (
        crisis.first_alert_kind is AlertKind.SHOCK
        and crisis.first_alert_severity is Severity.EXTREME
    ):
        return "extreme shock"
    return _ALERTS.get(crisis.first_alert_kind, str(crisis.first_alert_kind))


def odd_close_words(market: MarketBacktest, closes: Sequence[OddClose]) -> str:
    """A sentence for each kind of close that could not be taken as read."""
    findings = {
        Oddity.BELOW_ZERO: "The price fell through zero, to {}: the VaR tests count it, but no "
        "score can.",
        Oddity.FALSE: "Left out as false, since later closes undid the move: {}.",
        Oddity.DOUBTFUL: "Left out as doubtful, though it may be real: {}.",
    }

    def named(odd: OddClose) -> str:
        beyond = odd.oddity is Oddity.DOUBTFUL and odd.beyond_value_at_risk
        close = f"{Units(market.exposure).level(odd.close)} on {odd.day}"
        return close + (" (beyond VaR if so)" if beyond else "")

    return " ".join(
        words.format(listed(found))
        for oddity, words in findings.items()
        if (found := [named(odd) for odd in closes if odd.oddity is oddity])
    )
