"""What the monitor would have done in the crisis that was asked for."""

from collections.abc import Sequence

from volmon import text
from volmon.evaluation.market import MarketBacktest
from volmon.report.backtest.wording import MOST_NAMED, move_words, multiple_words, odd_close_words
from volmon.report.units import Units


def crisis_paragraphs(markets: Sequence[MarketBacktest]) -> list[str]:
    paragraphs = [_crisis(market) for market in markets[:MOST_NAMED]]
    if more := markets[MOST_NAMED:]:
        paragraphs.append(f"results.json has this crisis for {len(more):,} more.")
    return paragraphs


def _crisis(market: MarketBacktest) -> str:
    (crisis,), units = market.crises, Units(market.exposure)
    part = "" if crisis.complete else f" (only {crisis.first_day} to {crisis.last_day})"
    emails = f"{text.count(crisis.emails, 'email')} would have been sent"
    if crisis.first_alert:
        emails += f", with the first warning on {crisis.first_alert}"
    elif crisis.emails:
        emails += ", but no warning about its moves"
    worst, deepest = crisis.worst_loss, crisis.worst_against_value_at_risk
    losses = (
        f"The worst day was {move_words(market, worst)} on {worst.day}, against a VaR of "
        f"{units.loss(worst.value_at_risk_99)}. "
    )
    if worst.loss <= 0:
        losses = "No day was a loss."
    elif deepest.day == worst.day:
        losses += f"At {multiple_words(market, worst)}, that was also the worst loss against VaR."
    else:
        losses += (
            f"The worst loss against VaR was {move_words(market, deepest)} on {deepest.day}, "
            f"at {multiple_words(market, deepest)}."
        )
    return (
        f"For {market.market.name}{part}, {emails}. Volatility peaked at "
        f"{units.volatility(crisis.peak_volatility)} on {crisis.peak_day}. {losses} "
        f"{odd_close_words(market, market.odd_closes)}"
    )
