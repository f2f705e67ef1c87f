"""Shocks in words: at the close, while the market is open, and when one is taken back."""

import math
from datetime import timedelta

import pandas as pd

from volmon import text
from volmon.alerts.alert import Alert, AlertKind, Severity
from volmon.alerts.shocks import ClosingShock, Correction, ProvisionalShock
from volmon.analysis.daily import Analysis
from volmon.analysis.shocks import Shock
from volmon.report.units import Units
from volmon.report.wording.conditions import health_line
from volmon.report.wording.data import roll_lines
from volmon.report.wording.portfolios import loss_lines
from volmon.report.wording.words import Words, risk_lines, subject_units, volatility_line
from volmon.risk.instruments import Exposure
from volmon.view import MarketView, PortfolioView

# A close with this share of the day's largest move stands for it in a headline.
_CLOSE_TELLS = 0.8
_WORTH_RECALLING = timedelta(days=7)

_TITLES = {Severity.SHOCK: "Shock", Severity.EXTREME: "Extreme shock"}


def closing(fact: ClosingShock) -> Words:
    subject, analysis, shock, earlier = fact.subject, fact.analysis, fact.shock, fact.replaces
    units, title = subject_units(subject).during(shock.day), _TITLES[fact.severity]
    details = [
        describe_move(analysis, shock),
        *loss_lines(subject, shock.day),
        *risk_lines(subject),
    ]
    if earlier and earlier.kind is AlertKind.PROVISIONAL:
        title += " confirmed at the close"
        details.append(f"This follows up the provisional alert of {_as_told(units, earlier)}.")
    elif earlier:
        title += ", on revised prices"
        details.append(f"This replaces “{earlier.headline}”.")
    name, moved = subject.market.name, brief_move(units, shock)
    headline = short = f"{title}: {name} {moved} on {shock.day}"
    phrase = f"{name} {f'{units.move(shock.move)} within the day' if shock.within_day else moved}"
    if shock.announcement:
        headline, phrase = (f"{words} ({shock.announcement})" for words in (headline, phrase))
    if shock.day == analysis.last_day:
        headline += f", {_risk_before_and_after(subject, shock)}"
        details += _aftermath(fact)
    if note := analysis.table["data_note"].iloc[fact.row]:
        details.append(f"Data note: {note}.")
    return Words(headline, details + roll_lines(subject), phrase, short)


def _risk_before_and_after(subject: MarketView, shock: Shock) -> str:
    """A portfolio gives its VaR, which means something even without a NAV."""
    units = subject_units(subject)
    if isinstance(subject, PortfolioView) and (book := subject.book):
        return (
            f"VaR {units.during().loss(book.change.before)} → {units.loss(book.value_at_risk_99)}"
        )
    before, after = map(units.volatility, (shock.volatility_before, shock.volatility_after))
    return f"volatility {before} → {after}"


def provisional(fact: ProvisionalShock) -> Words:
    shock, units, name = fact.shock, Units(fact.subject.exposure), fact.subject.market.name
    phrase = f"{name} {units.move(shock.move)} during trading"
    return Words(
        f"Provisional {_TITLES[fact.severity].lower()}: {phrase} on {fact.day}",
        [
            f"The {_extreme(shock.move)} so far is {units.move(shock.move)}"
            f"{_largest(fact.analysis, shock)}. {_rarity('move', shock)}",
            f"Last at {units.level(fact.analysis.table['close'].iloc[-1])}, "
            f"{units.move(shock.log_return)} on the day.",
            "The day is unfinished, so nothing is learned from it yet. "
            "A follow-up comes after the close.",
        ],
        phrase,
    )


def correction(fact: Correction) -> Words:
    units, name = subject_units(fact.subject).during(fact.day), fact.subject.market.name
    now = "has no usable return"
    if not math.isnan(fact.log_return):
        now = f"closes at {units.exposed_move(fact.log_return)}"
    return Words(
        f"Correction: {name} on {fact.day} was not a shock",
        [
            f"The alert gave {_as_told(units, fact.sent)}. Its prices have since changed, "
            f"and that day now {now}.",
            *risk_lines(fact.subject),
        ],
        f"{name} shock taken back",
    )


def describe_move(analysis: Analysis, shock: Shock) -> str:
    """What happened, and how rare its largest move was."""
    units = Units.of(Exposure(analysis.moves.kind), analysis).during(shock.day)
    closed, moved, extreme = (
        units.move(shock.log_return),
        units.move(shock.move),
        _extreme(shock.move),
    )
    at_close = f"The day's P&L was {units.exposed_move(shock.log_return)}"
    if analysis.bars:
        close = analysis.table["close"][pd.Timestamp(shock.day)]
        at_close = f"Closed {closed} at {units.level(close)}"
    at_extreme = f"The {extreme} was {moved}"
    sentences = [at_extreme, at_close] if shock.within_day else [at_close, at_extreme]
    sentences[0] += _largest(analysis, shock)
    if moved == closed:
        return f"{sentences[0]}. {_rarity('move', shock)}"
    return ". ".join([*sentences, _rarity(extreme, shock)])


def brief_move(units: Units, shock: Shock) -> str:
    """The close, and the high or low too if that is what made the shock."""
    closed, moved = units.move(shock.log_return), units.move(shock.move)
    if shock.within_day:
        return f"{moved} within the day (closed {closed})"
    tells_it_all = shock.log_return / shock.move >= _CLOSE_TELLS
    if tells_it_all:
        return units.exposed_move(shock.log_return)
    return f"{closed} ({_extreme(shock.move)} {moved})"


def _aftermath(fact: ClosingShock) -> list[str]:
    regime = fact.analysis.regime.iloc[-1]
    chance = text.percent(regime["shock_chance"])
    sentences = [
        ""
        if isinstance(fact.subject, PortfolioView)
        else volatility_line(fact.subject, fact.analysis),
        f"Regime: {regime['regime']}." if regime["regime"] else "",
        f"Chance of another shock within five days: {chance}.",
    ]
    lines, health = [" ".join(filter(None, sentences))], fact.analysis.health.iloc[-1]
    if health["breach"] or health["zone"] != "green":
        lines.append(health_line(fact))
    has_calmed = fact.shock.move > 0 and fact.shock.volatility_after < fact.shock.volatility_before
    if has_calmed and not isinstance(fact.subject, PortfolioView):
        lines.append("Volatility fell because the model reacts more to falls than to rallies.")
    return lines


def _as_told(units: Units, sent: Alert) -> str:
    move = sent.figures["move"]
    is_close = sent.kind is AlertKind.SHOCK and units.move(move) == units.move(
        sent.figures["log_return"]
    )
    return f"a {'close' if is_close else _extreme(move)} of {units.exposed_move(move)}"


def _extreme(move: float) -> str:
    return "low" if move < 0 else "high"


def _rarity(what: str, shock: Shock) -> str:
    allowing = f" and its announcement ({shock.announcement})" if shock.announcement else ""
    return f"For the volatility at the time{allowing}, that {what} is {shock.rarity_words}."


def _largest(analysis: Analysis, shock: Shock) -> str:
    if shock.largest_since and shock.day - shock.largest_since < _WORTH_RECALLING:
        return ""
    since = shock.largest_since or f"the data begins on {analysis.table.index[0].date()}"
    return f", the largest {'fall' if shock.move < 0 else 'rise'} since {since}"
