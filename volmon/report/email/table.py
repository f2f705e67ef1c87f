"""The table in every message: each portfolio and market as it stands now."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from volmon import text
from volmon.alerts.message import Quote
from volmon.analysis.daily import PROVISIONAL_DAYS
from volmon.limits.gauges import LimitState
from volmon.market.kinds import SeriesKind
from volmon.report.portfolio import qualifiers
from volmon.report.wording.shocks import brief_move
from volmon.report.wording.words import subject_units
from volmon.risk.outlook import next_day_risk
from volmon.view import MarketView, MonitorView, PortfolioView

_MOST_NAMED = 4
_MARKS = {
    LimitState.BROKEN: "limit broken",
    LimitState.UNKNOWN: "limit not judged",
    LimitState.WARNING: "near limit",
}


@dataclass(frozen=True)
class Row:
    name: str
    day: str  # with the state of its data, unless that is fresh
    move: str = text.NO_VALUE
    flags: str = ""  # a shock or a breach
    volatility: str = text.NO_VALUE
    regime: str = ""
    value_at_risk: str = text.NO_VALUE
    was: str = ""  # the VaR that it is compared with, in words
    limit: str = ""  # the state of its worst limit, unless that is within
    zone: str = ""  # unless it is green


def table_subjects(view: MonitorView, alerted: Collection[str]) -> list[MarketView]:
    """Limits, portfolios, feeds in trouble, alerts, positions, then moves for their volatility.

    A market that only prices a holding is left out, unless something is wrong with it.
    """

    def urgency(subject: MarketView) -> tuple[float, ...]:
        size = math.inf
        if subject.analysis:
            day = subject.analysis.table.iloc[-1]
            size = abs(day["log_return"] / day["forecast_volatility"])
        return (
            bool(_mark(subject, view)),
            subject.market.kind is SeriesKind.PORTFOLIO,
            subject.feed.needs_attention,
            subject.market.symbol in alerted,
            subject.exposure.has_money,
            math.inf if math.isnan(size) else size,
        )

    weighed = [(urgency(subject), subject) for subject in view.subjects]
    weighed.sort(key=lambda pair: pair[0], reverse=True)
    return [each for weight, each in weighed if not each.pricing_only or any(weight[:4])]


def row_of(subject: MarketView, view: MonitorView, quote: Quote | None) -> Row:
    """`quote` is what the last message said, which a late close elsewhere may have changed."""
    name, latest, feed = subject.market.name, subject.outlook, subject.feed
    if latest is None:
        return Row(name, feed.state, limit=_mark(subject, view))
    analysis, units = latest.analysis, subject_units(subject)
    shocks = [shock for shock in analysis.shocks[-1:] if shock.day == latest.day]
    move = brief_move(units.during(), shocks[0]) if shocks else units.day_move(analysis.moves)
    if subject.market.kind is SeriesKind.VOLATILITY_INDEX:
        move += f" to {units.level(latest.close)}"
    flags = (
        {"extreme": "extreme shock"}.get(latest.shock, latest.shock),
        "VaR breach" if latest.breach else "",
    )
    if quote and quote.day >= analysis.table.index[-2].date():
        was = f"was {units.after(quote.day).loss(quote.value_at_risk_99)}"
    else:
        before = next_day_risk(analysis, subject.exposure, 0.99, row=-2).value_at_risk
        was = f"from {units.during().loss(before)}"
    is_short = subject.exposure.loses_on_rise and not subject.market.kind.is_additive
    return Row(
        f"{name}, short" if is_short else name,
        f"{latest.day}, {feed.state}" if feed.detail else str(latest.day),
        move,
        ", ".join(filter(None, flags)),
        units.volatility(latest.annualized_volatility),
        latest.regime,
        units.exposed_loss(latest.value_at_risk_99),
        was,
        _mark(subject, view),
        "" if latest.zone in ("", "green") else f"{latest.zone} zone",
    )


def _mark(subject: MarketView, view: MonitorView) -> str:
    return next((_MARKS.get(use.state, "") for use in view.limits_of(subject)), "")


def caveats(subjects: Sequence[MarketView], view: MonitorView) -> list[str]:
    """What qualifies the figures, each said once for all the markets that it concerns."""
    names_by_caveat = defaultdict(list)
    for subject in subjects:
        for caveat in filter(None, _caveats(subject, view)):
            names_by_caveat[caveat].append(subject.market.name)
    return [f"{text.some(names, _MOST_NAMED)}: {it}." for it, names in names_by_caveat.items()]


def _caveats(subject: MarketView, view: MonitorView) -> list[str]:
    found = ["" if subject.feed.is_up_to_date else subject.feed.detail, subject.feed.calendar_note]
    if subject.provenance.hold and not subject.provenance.is_held:
        found.append("some prices are held and not used; `volmon prices show` says why")
    if subject.analysis and subject.analysis.provisional:
        found.append(f"figures are provisional, from under {PROVISIONAL_DAYS} days of history")
    if subject.analysis and (day := subject.analysis.moves.awaited):
        found.append(f"the close of {day} is awaited, as it comes with the next bar")
    if subject.analysis and (days := subject.analysis.moves.lengths.sessions[-2]) > 1:
        found.append(f"the last move covers {days} trading days")
    if isinstance(subject, PortfolioView) and subject.book:
        found += [f"the {clause}" for clause in qualifiers(subject.book)]
    if view.lead and view.fell_back(subject):
        lead = view[view.lead].market.name
        found.append(f"the forecast uses its own history alone, as {lead} is late or missing")
    return found
