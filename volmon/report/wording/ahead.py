"""Words for what is ahead: only the announcements that matter to what is watched."""

from collections import defaultdict
from datetime import date
from typing import TYPE_CHECKING

from volmon import text
from volmon.market.kinds import SeriesKind
from volmon.report.units import Units
from volmon.risk.ahead import Coming, Exposed
from volmon.risk.instruments import Exposure
from volmon.risk.outlook import Outlook

if TYPE_CHECKING:  # `analyze` has no use for portfolios and limits
    from volmon.view import MarketView, MonitorView

_MOST_IN_A_LINE = 3
# With no money at stake, it takes more to lengthen a message than payrolls do to an index.
_MATTERS_UNHELD = 1.4


def ahead_lines(view: "MonitorView", most: int | None = None) -> list[str]:
    """A line for each day and announcement, and then any doubt about the dates."""
    books = [each.book for each in view.portfolios if each.book]
    told = {(c.date, p.symbol) for book in books for c in book.announcements for p in c.positions}

    def is_news(coming: Coming, subject: "MarketView") -> bool:
        if not subject.feed.is_up_to_date and coming.date < (view.as_of or view.made_at.date()):
            return False  # its prices stopped before a day that is now over
        if subject.exposure.has_money:
            return coming.matters
        return (
            coming.widening >= _MATTERS_UNHELD and (coming.date, subject.market.symbol) not in told
        )

    found = [
        (coming, subject)
        for subject in view.subjects
        if not subject.pricing_only
        for coming in (subject.outlook.announcements if subject.outlook else ())
        if is_news(coming, subject)
    ]
    groups: defaultdict[tuple[date, str], list[str]] = defaultdict(list)
    for coming, subject in sorted(found, key=lambda it: (it[0].date, -it[0].widening)):
        words = (
            f"{subject.market.name} {_risk(coming, Units.of(subject.exposure, subject.analysis))}"
        )
        groups[coming.date, coming.name].append(words)
    lines = [
        f"{_when(day)}, {name}: {text.some(parts, _MOST_IN_A_LINE, '; ')}."
        for (day, name), parts in groups.items()
    ]
    more = [f"{len(lines) - most:,} more on the dashboard."] if most and len(lines) > most else []
    return [*lines[:most], *more, *_notices(view)]


def own_lines(figures: Outlook) -> list[str]:
    """Those of one market or portfolio."""
    units = Units.of(figures.position, figures.analysis)
    return [
        f"{_when(coming.date)}, {coming.name}: {_risk(coming, units)}."
        for coming in figures.announcements
        if coming.matters
    ]


def subject_lines(subject: "MarketView") -> list[str]:
    notice = [f"{subject.market.name}: {subject.earnings_notice}."] * bool(subject.earnings_notice)
    return [*(own_lines(subject.outlook) if subject.outlook else ()), *notice]


def _notices(view: "MonitorView") -> list[str]:
    by_notice = defaultdict(list)
    for each in view.markets:
        by_notice[each.earnings_notice].append(each.market.name)
    notices = [f"{text.some(names)}: {words}" for words, names in by_notice.items() if words]
    failures = [
        f"Dates could not be read, so any earlier ones stand: {why}" for why in view.date_failures
    ]
    return [f"{words}." for words in (*failures, *notices, view.calendar_notice) if words]


def _risk(coming: Coming, units: Units) -> str:
    words = (
        f"expected move ±{units.volatility(coming.expected_move, 1)}, "
        f"{coming.widening:.{1 if coming.widening >= 1.1 else 2}f} times the usual"
    )
    if units.exposure.has_money:
        words += f", 99% VaR {units.exposed_loss(coming.value_at_risk_99)}"
    held = text.some(list(map(_held, coming.positions)), _MOST_IN_A_LINE, "; ")
    return f"{words} ({held})" if held else words


def _held(position: Exposed) -> str:
    units = Units(Exposure(SeriesKind.RATE if position.is_rate else SeriesKind.PRICE))
    move, money = units.volatility(position.expected_move, 1), position.value_at_risk_99_money
    return f"{position.name} ±{move}, {text.money(money)} at risk"


def _when(day: date) -> str:
    return f"{day:%a} {day}"
