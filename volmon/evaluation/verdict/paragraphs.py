"""The verdict's paragraphs, in order."""

from collections.abc import Sequence
from statistics import fmean

from volmon import text
from volmon.evaluation.across import AcrossScores
from volmon.evaluation.market import MarketBacktest
from volmon.evaluation.plan import BacktestPlan
from volmon.evaluation.verdict.accuracy import log_score_paragraph, other_comparisons_paragraph
from volmon.evaluation.verdict.events import events_paragraph
from volmon.evaluation.verdict.risk import other_risks_paragraph, value_at_risk_paragraph
from volmon.evaluation.verdict.wording import MOST_NAMED, listed


def verdict(
    markets: Sequence[MarketBacktest],
    across: AcrossScores | None,
    failures: int,
    plan: BacktestPlan,
) -> list[str]:
    """One short paragraph for each subject, the most important first."""
    paragraphs = [
        log_score_paragraph(markets),
        *(_crisis(market) for market in markets[:MOST_NAMED] if plan.crisis),
        other_comparisons_paragraph(markets),
        value_at_risk_paragraph(markets),
        other_risks_paragraph(markets),
        events_paragraph(markets),
        _across(across) if across else "",
    ]
    if failures:
        paragraphs.append(f"{text.count(failures, 'source')} could not be tested.")
    return [paragraph.strip() for paragraph in paragraphs if paragraph]


def _across(scores: AcrossScores) -> str:
    sentences = []
    if gains := scores.lead_gains:
        worse = [gain.name for gain in gains if gain.gain < 0]
        sentences.append(
            "Following the lead market changed the log score by "
            f"{text.signed(fmean(gain.gain for gain in gains))} a day"
            + (f", and made it worse on {listed(worse)}." if worse else ".")
        )
    if implied := scores.reopenings:
        outcome = "beat" if implied.error_ratio < 1 else "lost to"
        sentences.append(f"After holidays, implied moves {outcome} a guess of no move.")
    if contagion := scores.contagion:
        outcome = "beat" if contagion.wins else "lost to"
        sentences.append(f"Contagion chances {outcome} one rate pooled over all markets.")
    return " ".join(sentences)


def _crisis(market: MarketBacktest) -> str:
    (crisis,) = market.crises
    worst, deepest = crisis.worst_loss, crisis.worst_against_value_at_risk
    emails = f"{text.count(crisis.emails, 'email')} would have been sent"
    emails += f", the first alert on {crisis.first_alert}" if crisis.first_alert else ""
    multiple = f"{text.number(deepest.multiple, 1)} × VaR"
    if deepest.log_return >= 0:
        against = ""
    elif deepest.day == worst.day:
        against = f" At {multiple}, that was also the worst loss against VaR."
    else:
        against = (
            f" The worst loss against VaR was {text.move(deepest.log_return)} on {deepest.day}, "
            f"at {multiple}."
        )
    return (
        f"For {market.market.name}, {emails}. Volatility peaked at "
        f"{text.percent(crisis.peak_volatility)} on {crisis.peak_day}. The worst day was "
        f"{text.move(worst.log_return)} on {worst.day}, against a VaR of "
        f"{text.loss(worst.value_at_risk_99)}.{against}"
    )
