"""Words for positions that are held, stale or split, and for a record that breaks off."""

import shlex

from volmon.alerts.alert import Phase
from volmon.alerts.positions import (
    OptionsExpired,
    PositionsFact,
    PositionsHeld,
    PositionsStale,
    RecordEnded,
    SharesSplit,
)
from volmon.portfolios.record.versions import Cause
from volmon.prices.bars import split_in_words
from volmon.report.options import settlement_in_words
from volmon.report.wording.words import Words, risk_lines
from volmon.text import count

_IN_BRIEF = {
    Cause.DISAGREES: "their own figures disagree",
    Cause.TENFOLD: "they changed tenfold",
    Cause.LOST: "over half of them are gone",
    Cause.OLDER: "they are older than those in use",
    Cause.UNDONE: "they were undone",
}


def positions_words(fact: PositionsFact) -> Words:
    name = fact.subject.market.name
    match fact:
        case PositionsHeld():
            return _held(fact, name)
        case PositionsStale():
            return _stale(fact, name)
        case SharesSplit():
            return _split(fact, name)
        case OptionsExpired():
            return _expired(fact, name)
    return Words(
        f"{name} is watched again, with a gap in its record after {fact.subject.gap_since}",
        ["It was not in the config, so what it held is not known. Those days are left out."],
        f"{name} watched again",
    )


def record_ended(fact: RecordEnded) -> Words:
    return Words(
        f"{fact.name} is no longer in the config, and its record stops on {fact.day}",
        [
            "The record is kept, and goes on if the portfolio comes back.",
            "If it was renamed, carry the record over with "
            f"`volmon positions rename {shlex.quote(fact.name)} NEW_NAME`.",
        ],
        f"{fact.name} no longer watched",
    )


def _accept(name: str) -> str:
    return f"`volmon positions accept {shlex.quote(name)}`"


def _held(fact: PositionsHeld, name: str) -> Words:
    hold = fact.subject.hold
    if hold is None or hold.cause is None:
        headline = f"Data recovered: {name} positions are no longer held"
        amend = f"`volmon positions amend {shlex.quote(name)} FILE --date DATE`"
        kept = (
            "Unless they were accepted, days under the hold keep the last good positions. "
            f"If the fund traded on those days, correct them with {amend}."
        )
        return Words(headline, [kept, *risk_lines(fact.subject)], f"{name} positions resumed")
    return Words(
        f"Data alert: new {name} positions are held, as {_IN_BRIEF[hold.cause]}",
        [
            f"Cause: {hold.reason}.",
            "The last good positions stand. A limit breaks if either version breaks it, and none "
            "can clear.",
            f"Put the right positions back or, if these are right, run {_accept(name)}.",
        ],
        f"{name} positions held",
    )


def _stale(fact: PositionsStale, name: str) -> Words:
    if fact.phase is Phase.OVER:
        headline = f"Data recovered: {name} positions are up to date again"
        return Words(headline, risk_lines(fact.subject), f"{name} positions up to date")
    return Words(
        f"Data alert: {name} positions are stale, dated {fact.subject.dated}",
        ["Every figure rests on them, so silence does not mean calm. Export the file again."],
        f"{name} positions stale",
    )


def _expired(fact: OptionsExpired, name: str) -> Words:
    details = [f"{settlement_in_words(each)}." for each in fact.settlements]
    if any(each.cash for each in fact.settlements):
        details.append("That counts as cash. If anything was delivered, add it to the positions.")
    what = count(len(fact.settlements), "option")
    return Words(
        f"{name}: {what} expired on {fact.day}",
        [*details, *risk_lines(fact.subject)],
        f"{name} {what} expired",
    )


def _split(fact: SharesSplit, name: str) -> Words:
    (split, stated, counted), accept = fact.notice, _accept(name)
    what, amounts = split_in_words(split.ratio), f"{stated:,.12g} is counted as {counted:,.12g}"
    if split.presumed:
        return Words(
            f"Data alert: {name}'s quantity of {split.symbol} has changed as in a {what} split",
            [
                f"Its price shows no split yet, so until its next close {amounts}.",
                f"If it was a trade, it then counts in full. To count it now, run {accept}.",
            ],
            f"{split.symbol} may split",
        )
    details = [f"The quantity in the positions, {stated:,.12g}, is of the new shares."]
    if stated != counted:
        details = [
            f"The quantity in the positions is taken to be of the old shares, so {amounts}.",
            f"Update the positions or, if {stated:,.12g} is right, run {accept}.",
        ]
    return Words(
        f"Data alert: {split.symbol}, held by {name}, shows a {what} split on {split.day}",
        details,
        f"{split.symbol} split",
    )
