"""A portfolio's figures in words."""

import math
from collections.abc import Mapping, Sequence

from volmon import text
from volmon.analysis.daily import PROVISIONAL_DAYS
from volmon.analysis.settings import Tail
from volmon.portfolios.attribution import PairRisk, PositionRisk, PriceState
from volmon.portfolios.book import Book
from volmon.portfolios.factors import NO_RISK
from volmon.portfolios.positions import LineType
from volmon.report.options import option_clauses


def gain(amount: float) -> str:
    """Money with its sign.

    >>> gain(1200.4), gain(-1200.6), gain(0)
    ('+1,200', '−1,201', '0')
    """
    return ("+" if amount > 0 else "") + text.money(amount)


def announced_in_words(book: Book) -> str:
    """The announcements behind the change in VaR."""
    before, after = (book.analysis.widened_by(entry) for entry in (-2, -1))
    return "; ".join(filter(None, [after and f"{after} ahead", before and f"{before} over"]))


def change_in_words(book: Book) -> str:
    change = book.change
    if math.isnan(change.before):
        return "There was no forecast the day before."
    announced = f", announcements {gain(change.announcements)} ({announced_in_words(book)})"
    return (
        f"VaR {gain(change.total)} from {text.money(change.before)}: "
        f"positions {gain(change.positions)}, volatilities {gain(change.volatilities)}, "
        f"correlations {gain(change.correlations)}"
    ) + (announced if round(change.announcements) else "")


def diversification_in_words(book: Book) -> str:
    total = text.money(book.undiversified_value_at_risk_99)
    if book.diversification <= 0:
        return f"saves nothing: stand-alone VaRs add up to {total}"
    return (
        f"saves {text.money(book.diversification)} of the {total} that stand-alone VaRs add up to"
    )


def balance_in_words(book: Book) -> str:
    nav, cash, gross, net = book.balance

    def exposure(amount: float) -> str:
        return text.money(amount) + (f" ({text.percent(amount / nav)})" if nav else "")

    parts = [
        nav and f"NAV {text.money(nav)}",
        cash and f"cash {text.money(cash)}",
        gross and f"gross exposure {exposure(gross)}, net {exposure(net)}",
    ]
    words = ", ".join(part for part in parts if isinstance(part, str))
    return words[:1].upper() + words[1:]


def as_traded_in_words(book: Book) -> str:
    """The VaR that will judge the next day's P&L, where a closure makes it another one."""
    value_at_risk = text.money(book.analysis.value_at_risk[Tail.LOWER][-1])
    if value_at_risk == text.money(book.value_at_risk_99):
        return ""
    return f"99% VaR {value_at_risk}, as markets are closed or catching up"


def pair_in_words(pair: PairRisk) -> str:
    return (
        f"{pair.first} and {pair.second}: correlation {text.number(pair.now)}, usually "
        f"{text.number(pair.usual)}, adds {text.money(pair.added_value_at_risk)} to the VaR"
    )


def position_note(position: PositionRisk) -> str:
    """Its type, and what is closed, implied or provisional about it; often nothing."""
    states = {
        PriceState.CLOSED: "closed",
        PriceState.NO_PRICE: f"no price since {position.last_priced}",
        PriceState.IMPLIED: f"implied since {position.last_priced}",
    }
    has_implied_rate = set(position.implied_markets) - {position.symbol}
    is_currency = position.type in (LineType.CASH, LineType.FORWARD)
    notes = (
        position.type != LineType.SHARE and not position.terms and str(position.type),
        not (is_currency and has_implied_rate) and states.get(position.state),
        has_implied_rate and "currency implied",
        not position.trades_next_day and "closed next day",
        position.stand_in and ("no risk" if position.stand_in == NO_RISK else "stand-in risk"),
        position.provisional and not position.stand_in and "provisional",
    )
    return ", ".join(note for note in notes if note and isinstance(note, str))


def caveats(book: Book) -> list[str]:
    """A sentence for each kind of gap in the portfolio's figures."""
    positions = [position for position in book.positions if position.value]
    stale = {symbol for position in positions for symbol in position.stale_markets}
    missing = {
        "Stale: {}. Missing moves are implied by the other markets; the risk still counts.": [
            f"{factor.symbol} (last priced {factor.last_priced})"
            for factor in book.panel.factors
            if factor.symbol in stale
        ],
        "No coming earnings date could be confirmed for {}, so the risk may leave it out.": [
            factor.symbol for factor in book.panel.factors if factor.lacks_earnings
        ],
        "No price for {}, and no calendar to say why: taken as unchanged.": [
            each.symbol for each in positions if each.state is PriceState.NO_PRICE
        ],
    }
    # Worth saying only where other positions show that currencies are in play.
    has_currencies = book.currency and any(each.currency for each in positions)
    assumed = {
        f"Taken to be in {book.currency}, as no currency is given: {{}}.": [
            each.symbol
            for each in positions
            if has_currencies and not each.currency and not each.is_rate
        ],
    }
    return [*_sentences(missing), *(f"The {it}." for it in qualifiers(book)), *_sentences(assumed)]


def qualifiers(book: Book) -> list[str]:
    """Clauses on what the figures leave out or assume, though no price is late."""
    positions = [position for position in book.positions if position.value]
    awaited = {s for each in positions for s in each.implied_markets if s not in each.stale_markets}
    clauses = {
        "latest move of {} is implied, as its close is not known yet": sorted(awaited),
        f"risk of {{}} is provisional, from under {PROVISIONAL_DAYS} days of prices": [
            each.symbol for each in positions if each.provisional and not each.stand_in
        ],
    }
    for each in (each for each in positions if each.stand_in):
        risk = "taken as none" if each.stand_in == NO_RISK else "a cautious stand-in"
        clauses.setdefault(f"risk of {{}} is {risk}, as {each.stand_in}", []).append(each.symbol)
    return _sentences(clauses) + option_clauses(book)


def _sentences(names_by_words: Mapping[str, Sequence[str]]) -> list[str]:
    said = ((words, list(dict.fromkeys(names))) for words, names in names_by_words.items())
    return [words.format(text.some(names)) for words, names in said if names]
