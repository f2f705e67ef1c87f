"""Words for prices that are held."""

import shlex

from volmon import text
from volmon.alerts.holds import PricesHeld, PricesResumed
from volmon.prices.ledger.holds import Cause, Hold
from volmon.report.wording.words import Words

_IN_BRIEF = {
    Cause.OTHER_SERIES: "they are not the stored series",
    Cause.HOLE: "they do not join the stored ones",
    Cause.LEAP: "a crash, a split or another series",
    Cause.JUMP: "older closes were restated",
    Cause.EMPTIED: "many closes were emptied",
    Cause.UNDONE: "they were undone",
    Cause.STRAY: "a stray date",
}


def explain(hold: Hold, source: str, symbol: str) -> str:
    """The cause and the remedy, as an error would give them."""
    return f"{_cause(hold, source)}. {_remedy(hold, symbol)}"


def held(fact: PricesHeld) -> Words:
    hold, market, provenance = fact.hold, fact.subject.market, fact.subject.provenance
    if not hold.stops:
        what, effect = (
            f"some {market.name} prices",
            "They are stored but not used. The other prices are.",
        )
    elif provenance.down_since_at:
        what, effect = (
            f"{market.name} prices",
            f"Until they fit, prices come from {provenance.fallback}.",
        )
    else:
        what = f"{market.name} prices"
        effect = (
            f"No day after {provenance.last_day} is judged, so silence does not mean calm. Nothing "
            "stored is lost, and the market resumes by itself when prices that fit arrive."
        )
    return Words(
        f"Data alert: {what} are held, {_IN_BRIEF[hold.cause]}",
        [f"Cause: {_cause(hold, provenance.first)}.", effect, f"{_remedy(hold, market.symbol)}."],
        f"{what} held",
    )


def resumed(fact: PricesResumed) -> Words:
    name = fact.subject.market.name
    return Words(
        f"Data recovered: {name} prices are no longer held",
        [f"The days up to {fact.subject.provenance.last_day} have now been judged."],
        f"{name} resumed",
    )


def _cause(hold: Hold, source: str) -> str:
    days = str(hold.first_day) if hold.days == 1 else f"{hold.first_day} to {hold.last_day}"
    factor = f"{hold.factor:.4g}" if hold.factor else ""
    times = factor and f", {factor} times the stored close"
    match hold.cause:
        case Cause.OTHER_SERIES:
            return f"the prices in {source} ({days}) are not the stored series"
        case Cause.HOLE:
            return f"the prices in {source} ({days}) do not join the stored ones; days are missing"
        case Cause.LEAP:
            return (
                f"the prices in {source} ({days}) start far from the stored ones{times}, and "
                "repeat too few stored days to tell a crash from a split or another series"
            )
        case Cause.JUMP:
            by = factor and f" by a factor of {factor}"
            which = "stored closes" if hold.stops else f"{text.count(hold.days, 'close')} ({days})"
            return f"{source} has restated {which}{by}, which adds a jump to days already judged"
        case Cause.EMPTIED:
            return f"{hold.days:,} stored closes ({days}) are now empty in {source}"
        case Cause.UNDONE:
            return f"{source} still gives the prices that were undone ({days})"
        case Cause.STRAY:
            rows = "a row" if hold.days == 1 else f"{hold.days} rows"
            return f"{source} has {rows} with a stray date ({days}), out of place among the rest"


def _remedy(hold: Hold, symbol: str) -> str:
    accept = f"run `volmon prices accept {shlex.quote(symbol)}`"
    match hold.cause:
        case Cause.OTHER_SERIES:
            return (
                f"Put the right prices back or, to use these in place of the stored ones, {accept}"
            )
        case Cause.HOLE:
            return f"Give the days between too or, to go on with a gap, {accept}"
        case Cause.LEAP:
            return f"Give at least 3 stored days with them or, if they are right, {accept}"
        case Cause.JUMP:
            return (
                f"Mend the source, which may have lost a split adjustment; if it is right, {accept}"
            )
        case Cause.STRAY:
            return f"Correct the date, list it under `ignore` or, if it is right, {accept}"
        case Cause.EMPTIED | Cause.UNDONE:
            return f"Correct the source or, if it is right, {accept}"
