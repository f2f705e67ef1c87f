"""Words for prices that may be false, and for prices below zero."""

import math

from volmon import text
from volmon.alerts.alert import Phase
from volmon.alerts.data import AbsurdRange, AroundZero, DataFact, DoubtfulMove, Settled
from volmon.market.symbols import key_of
from volmon.prices.bars import Fault
from volmon.report.units import Units
from volmon.report.wording.words import Words
from volmon.view import MarketView


def data_words(fact: DataFact) -> Words:
    match fact:
        case DoubtfulMove():
            return _doubtful(fact) if fact.phase is Phase.NEW else _false(fact)
        case Settled():
            return _settled(fact)
        case AroundZero():
            return _around_zero(fact)
        case AbsurdRange():
            name = fact.subject.market.name
            return Words(
                f"Data alert: {name} has an absurd high or low on {fact.day}",
                [f"Data note: {fact.finding.note}.", "Check this price against another source."],
                f"{name} suspect range",
            )
    raise TypeError(f"{type(fact).__name__} has no words")


def roll_lines(subject: MarketView) -> list[str]:
    """For a future, the cause of a jump that its prices cannot show."""
    if not key_of(subject.market.symbol).endswith("=F"):
        return []
    return ["A futures price also jumps when the contract rolls; check whether it rolled that day."]


def _doubtful(fact: DoubtfulMove) -> Words:
    doubt, name, units = fact.doubt, fact.subject.market.name, Units(fact.subject.exposure)
    real = "a real fall" if doubt.move < 0 else "a real rise"
    what = units.move(doubt.move) if doubt.close > 0 else f"at {units.level(doubt.close)}"
    remedy = f"If the close is false, correct it at the source or add `ignore: [{doubt.day}]`."
    if doubt.fault in (Fault.LIKELY_SPLIT, Fault.UNIT_CHANGE) and doubt.split:
        entry = f"`splits: {{{doubt.day}: {doubt.split:g}}}`"
        left = units.move(doubt.move + math.log(doubt.split))
        remedy = f"If it was a split, add {entry}, which leaves a move of {left}. {remedy}"
    elif doubt.fault in _ANY_JUMP and not fact.subject.market.kind.is_read_by_level:
        remedy = f"If it was a split, give its ratio under `splits`. {remedy}"
    return Words(
        f"Data alert: {name} {what} on {doubt.day} is either {doubt.otherwise} or {real}",
        [
            f"{_closes(fact)} {_CAUSES.get(doubt.fault, '')}".strip(),
            *_in_money(fact.subject, _simple_return(fact), "If real, that is"),
            "Until it is settled it is not a shock, counts no VaR breach and changes no forecast.",
            *roll_lines(fact.subject),
            f"Check it against another source. If it was real, add `real_moves: [{doubt.day}]` "
            f"to this market in the config. {remedy}",
        ],
        f"{name} doubtful {what}",
    )


_ANY_JUMP = (Fault.FALSE_CLOSE, Fault.UNIT_CHANGE)  # which may be a split of a rare ratio
_CAUSES = {
    Fault.FAR_OUTSIDE_RANGE: "That is far outside the day's own high and low.",
    Fault.LIKELY_SPLIT: "That is near a simple ratio, and nothing else in the day shows a crash.",
    Fault.UNIT_CHANGE: "That is a factor of about ten or more.",
}


def _false(fact: DoubtfulMove) -> Words:
    doubt, name, units = fact.doubt, fact.subject.market.name, Units(fact.subject.exposure)
    if doubt.fault is Fault.CONTRADICTED:
        stated = units.move(fact.true_move, 2)
        headline = f"Data alert: {name} moved {stated} on {doubt.day}, not {units.move(doubt.move)}"
        why = (
            f"But the file's own change column, or the fallback, gives {stated}, which is used. "
            "The jump is a split, a payout or a false close."
        )
    else:
        level = units.level(doubt.close)
        headline = f"Correction: {name}'s close of {level} on {doubt.day} looks false"
        why = (
            f"The move was undone on {doubt.undone_on}. The return from it is no shock, "
            "and forecasts forget both moves."
        )
        if doubt.fault is not Fault.UNDONE:
            why += " That day's move is measured from the last good close."
    remedy = f"If it was real, add `real_moves: [{doubt.day}]` to this market in the config."
    return Words(headline, [_closes(fact), why, remedy], f"{name} false move")


def _settled(fact: Settled) -> Words:
    name, move = fact.subject.market.name, Units(fact.subject.exposure).move(fact.true_move)
    now = "has no usable move" if math.isnan(fact.true_move) else f"counts as {move}"
    return Words(
        f"Settled: {name} on {fact.day} was not a shock",
        [f"That day now {now}.", f"This replaces “{fact.sent.headline}”."],
        f"{name} doubt settled",
    )


def _around_zero(fact: AroundZero) -> Words:
    name, before, close = fact.subject.market.name, fact.previous_close, fact.close
    if fact.phase is Phase.NEW:
        title, did = "Extreme shock", "fell through zero"
    else:
        title = "Price below zero" if close < 0 else "Back above zero"
        did = "fell" if close < before else "rose"
    move = f"from {text.price(before)} to {text.price(close)}"
    details = [
        f"The change is {text.percent(abs(fact.simple_return))} of the last close's size.",
        *_in_money(fact.subject, fact.simple_return, "That is"),
        *(["It is a breach of the 99% VaR."] if fact.is_breach else []),
        "VaR and volatility assume a price above zero, so treat them as too low for now.",
        *roll_lines(fact.subject),
    ]
    headline = f"{title}: {name} {did} on {fact.day}, {move}"
    return Words(headline, details, f"{name} {did} to {text.price(close)}")


def _closes(fact: DoubtfulMove) -> str:
    level = Units(fact.subject.exposure).level
    return f"The close went from {level(fact.doubt.previous_close)} to {level(fact.doubt.close)}."


def _simple_return(fact: DoubtfulMove) -> float:
    doubt = fact.doubt
    is_rate = fact.subject.market.kind.is_additive
    return math.nan if is_rate else doubt.close / doubt.previous_close - 1


def _in_money(subject: MarketView, simple_return: float, opening: str) -> list[str]:
    gain = (subject.exposure.amount or math.nan) * simple_return
    if math.isnan(gain):
        return []
    return [
        f"{opening} a {'loss' if gain < 0 else 'gain'} of {text.money(abs(gain))} on the position."
    ]
