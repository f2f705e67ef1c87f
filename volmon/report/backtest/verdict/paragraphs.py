"""The verdict's paragraphs, in order."""

from collections.abc import Sequence
from statistics import fmean

from volmon import text
from volmon.evaluation.across import AcrossScores
from volmon.evaluation.market import MarketBacktest
from volmon.evaluation.results import Results
from volmon.market.kinds import SeriesKind
from volmon.report.backtest.verdict import accuracy, crises, events, risk
from volmon.report.backtest.wording import listed, market_names, portfolios_among


def verdict(results: Results) -> str:
    """One short paragraph for each subject, a line each, the most important first."""
    markets, failed = results.markets, [failure.source for failure in results.failures]
    paragraphs = [
        accuracy.log_score_paragraph(markets),
        f"Not tested, because of errors: {listed(failed)}." if failed else "",
        _scope(markets),
        *(crises.crisis_paragraphs(markets) if results.plan.crisis else ()),
        accuracy.other_comparisons_paragraph(markets),
        accuracy.term_structure_paragraph(markets),
        risk.value_at_risk_paragraph(markets),
        risk.day_kinds_paragraph(markets),
        risk.other_risks_paragraph(markets),
        events.events_paragraph(markets),
        events.desk_paragraph(results.desk) if results.desk else "",
        _across(results.across) if results.across else "",
    ]
    return "\n".join(paragraph.strip() for paragraph in paragraphs if paragraph)


def _scope(markets: Sequence[MarketBacktest]) -> str:
    """Whose losses were tested, where that is not a long position's, and what was assumed."""
    scopes = {
        "The test of {} uses today's positions throughout, so it is no track record.": (
            portfolios_among(markets)
        ),
        "The position in {} loses on a rise, so VaR and ES are tested on the upper tail.": [
            market for market in markets if market.exposure.loses_on_rise
        ],
        "For {}, VaR and ES are tested on falls in the rate. To test a bond, pass --dv01.": [
            market
            for market in markets
            if market.market.kind is SeriesKind.RATE and not market.exposure.has_money
        ],
    }
    sentences = [words.format(market_names(some)) for words, some in scopes.items() if some]
    if any(market.tails.keys() & {"earnings", "other_announcement"} for market in markets):
        sentences.append("Past announcements' dates are taken as having been known in advance.")
    return " ".join(sentences)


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
