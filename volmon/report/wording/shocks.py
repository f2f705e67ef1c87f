"""Shocks in words: at the close, while the market is open, and when one is taken back."""

from datetime import timedelta

import pandas as pd

from volmon import text
from volmon.alerts.alert import Kind, Severity
from volmon.alerts.shocks import ClosingShock, Correction, ProvisionalShock
from volmon.analysis.daily import MarketAnalysis
from volmon.analysis.shocks import Shock
from volmon.report.wording.across import explained_line
from volmon.report.wording.words import Words, risk_line, volatility_line

# A close with this share of the day's largest move stands for it in a headline.
_CLOSE_TELLS = 0.8
_WORTH_RECALLING = timedelta(days=7)

_TITLES = {Severity.SHOCK: "Shock", Severity.EXTREME: "Extreme shock"}


def closing(fact: ClosingShock) -> Words:
    analysis, shock, earlier, title = (
        fact.analysis,
        fact.shock,
        fact.replaces,
        _TITLES[fact.severity],
    )
    regime = analysis.regime.iloc[fact.row]
    details = [
        describe_move(analysis, shock),
        volatility_line(analysis, fact.row),
        risk_line(fact.subject, analysis, fact.row),
        *([explained_line(fact.explained)] if fact.explained else []),
        f"Chance of another shock within five days: {text.percent(regime['shock_chance'])}."
        + (f" Regime: {regime['regime']}." if regime["regime"] else ""),
    ]
    if shock.move > 0 and shock.volatility_after < shock.volatility_before:
        details.append("Volatility fell because the model reacts more to falls than to rallies.")
    if note := analysis.table["data_note"].iloc[fact.row]:
        details.append(f"Data note: {note}.")
    if earlier and earlier.kind is Kind.PROVISIONAL:
        title += " confirmed at the close"
        so_far = text.move(earlier.figures["move"])
        details.append(f"This follows up the provisional alert of {so_far}.")
    elif earlier:
        title += ", on revised prices"
        details.append(f"This replaces “{earlier.headline}”.")
    return Words(
        f"{title}: {fact.subject.market.name} {_brief_move(shock)} on {shock.day}, volatility "
        f"{text.percent(shock.volatility_before)} → {text.percent(shock.volatility_after)}",
        details,
    )


def provisional(fact: ProvisionalShock) -> Words:
    shock = fact.shock
    return Words(
        f"Provisional {_TITLES[fact.severity].lower()}: {fact.subject.market.name} "
        f"{text.move(shock.move)} during trading on {fact.day}",
        [
            f"The {_extreme(shock)} so far is {text.move(shock.move)}"
            f"{_largest(fact.analysis, shock)}. {_rarity('move', shock)}",
            f"Last at {text.price(fact.analysis.table['close'].iloc[-1])}, "
            f"{text.move(shock.log_return)} on the day.",
            "The day is unfinished, so nothing is learned from it yet. "
            "A follow-up comes after the close.",
        ],
    )


def correction(fact: Correction) -> Words:
    log_return = fact.analysis.table["log_return"].get(pd.Timestamp(fact.day), float("nan"))
    return Words(
        f"Correction: {fact.subject.market.name} on {fact.day} was not a shock",
        [
            f"The alert gave a move of {text.move(fact.sent.figures['move'])}. "
            "The source has since changed its prices.",
            "That day now has no usable return."
            if pd.isna(log_return)
            else f"That day now closes at {text.move(log_return)}.",
            risk_line(fact.subject, fact.analysis, -1),
        ],
        "a correction",
    )


def describe_move(analysis: MarketAnalysis, shock: Shock) -> str:
    """What happened, and how rare its largest move was."""
    close = analysis.table["close"][pd.Timestamp(shock.day)]
    at_close = f"Closed {text.move(shock.log_return)} at {text.price(close)}"
    at_extreme = f"The {_extreme(shock)} was {text.move(shock.move)}"
    sentences = [at_extreme, at_close] if shock.within_day else [at_close, at_extreme]
    sentences[0] += _largest(analysis, shock)
    if text.move(shock.move) == text.move(shock.log_return):
        return f"{sentences[0]}. {_rarity('move', shock)}"
    return ". ".join([*sentences, _rarity(_extreme(shock), shock)])


def _brief_move(shock: Shock) -> str:
    """The close, and the high or low too if that is what made the shock."""
    closed, moved = text.move(shock.log_return), text.move(shock.move)
    if shock.within_day:
        return f"{moved} within the day (closed {closed})"
    tells_it_all = shock.log_return / shock.move >= _CLOSE_TELLS
    return closed if tells_it_all else f"{closed} ({_extreme(shock)} {moved})"


def _extreme(shock: Shock) -> str:
    return "low" if shock.move < 0 else "high"


def _rarity(what: str, shock: Shock) -> str:
    return f"For the volatility at the time, that {what} is {shock.rarity_words}."


def _largest(analysis: MarketAnalysis, shock: Shock) -> str:
    if shock.largest_since and shock.day - shock.largest_since < _WORTH_RECALLING:
        return ""
    since = shock.largest_since or f"the data begins on {analysis.table.index[0].date()}"
    return f", the largest {'fall' if shock.move < 0 else 'rise'} since {since}"
