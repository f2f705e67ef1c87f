"""One run's alerts as one message: a subject to act on, then the facts in order of weight."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from volmon import text
from volmon.alerts.alert import Alert, Kind, Severity, Told
from volmon.alerts.episodes import SHOCK_KINDS, thread_of
from volmon.alerts.fact import Fact
from volmon.alerts.message import CHART_ID, Message
from volmon.analysis.daily import PROVISIONAL_DAYS
from volmon.report.templating import render
from volmon.report.units import Units
from volmon.report.wording.across import episode_line, implied_line
from volmon.report.wording.facts import as_alert, words_for
from volmon.view import MarketView, MonitorView

_NAMED_IN_SUBJECT = 2
_LEADING_FACTS = 3  # the move, the volatility and the next day's risk come first


@dataclass(frozen=True)
class _Row:
    """One market in the table that ends every message."""

    name: str
    state: str
    regime: str = ""
    day: str = text.NO_VALUE
    move: str = text.NO_VALUE
    volatility: str = text.NO_VALUE
    value_at_risk: str = text.NO_VALUE
    health: str = ""
    caveats: tuple[str, ...] = ()


def compose(facts: Sequence[Fact], view: MonitorView, told: Told) -> Message:
    """The first alert leads: it gives the subject, the chart and the thread."""
    names = {market.market.symbol: market.market.name for market in view.markets}
    alerts, thread = list(map(as_alert, facts)), thread_of(facts, told)
    across = [line for line in (episode_line(thread, names), *_across_lines(alerts, view)) if line]
    chart, chart_name = _chart(alerts[0], view)
    subject = _subject(facts, names)
    values = {
        "subject": subject,
        "alerts": alerts,
        "leading_facts": _LEADING_FACTS,
        "across": across,
        "rows": [_row(market, view) for market in view.markets],
        "chart_id": CHART_ID,
        "chart_name": chart_name,
        "made_at": view.made_at,
        "as_of": view.as_of,
        "has_digest": any(alert.kind is Kind.DIGEST for alert in alerts),
        "has_money": any(market.exposure.has_money for market in view.markets),
    }
    return Message(
        id=_message_id(f"{alerts[0].day}-{alerts[0].kind}", view.made_at, [a.key for a in alerts]),
        written_at=view.made_at,
        severity=max((alert.severity for alert in alerts), key=lambda severity: severity.rank),
        subject=subject,
        brief=render("message/brief.txt", **values),
        text=render("message/email.txt", **values),
        html=render("message/email.html", **values),
        chart=chart,
        follows=thread.follows,
    )


def compose_test(names: Sequence[str], now: datetime) -> Message:
    body = (
        f"This is a test of volmon's delivery. Alerts for {', '.join(names)} will arrive the same "
        "way. No action is needed."
    )
    return Message(
        id=_message_id(f"{now.date()}-test", now, names),
        written_at=now,
        severity=Severity.INFO,
        subject="Test: volmon can reach you",
        brief=body,
        text=body,
        html=render("message/test.html", body=body),
    )


def _message_id(prefix: str, now: datetime, keys: Sequence[str]) -> str:
    # With the time, or a mail service would hide an alert from a fresh state as a duplicate.
    return f"{prefix}-{hashlib.sha256(repr((now, keys)).encode()).hexdigest()[:12]}"


def _subject(facts: Sequence[Fact], names: dict[str, str]) -> str:
    """The first alert in full, and a few words for each of the rest."""
    first, *others = facts
    shocks = [alert for alert in others if alert.kind in SHOCK_KINDS]
    also = [
        f"{names[alert.symbol]} {text.move(alert.figures['log_return'])}"
        for alert in shocks
        if alert.kind is Kind.SHOCK and alert.day == first.day
    ][:_NAMED_IN_SUBJECT]
    if unnamed := len(shocks) - len(also):
        also.append(text.count(unnamed, "more shock"))
    also += dict.fromkeys(filter(None, (words_for(fact).phrase for fact in others)))
    return text.one_line(words_for(first).headline + (f"; also {', '.join(also)}" if also else ""))


def _across_lines(alerts: Sequence[Alert], view: MonitorView) -> list[str]:
    lines = [
        implied_line(market.market, implied)
        for market in view.markets
        if (implied := view.implied(market))
    ]
    latest = max((m.analysis.last_day for m in view.markets if m.analysis), default=None)
    has_shock = any(alert.kind is Kind.SHOCK and alert.day == latest for alert in alerts)
    if latest and has_shock and (chances := view.across.large_move_chances(latest)):
        listed = ", ".join(
            f"{view[symbol].market.name} {text.percent(chance)}"
            for symbol, chance in sorted(chances.items(), key=lambda item: -item[1])
        )
        lines.append(
            f"Chance of a large move (over twice the volatility) at the next close: {listed}."
        )
    return lines


def _chart(alert: Alert, view: MonitorView) -> tuple[bytes | None, str]:
    from volmon.report.charts import market_chart  # matplotlib is slow to import

    shown = view[alert.symbol or view.lead or view.markets[0].market.symbol]
    if shown.analysis is None:
        return None, ""
    return market_chart(shown.market, shown.analysis, view.catalogue), shown.market.name


def _row(market: MarketView, view: MonitorView) -> _Row:
    name, latest = market.market.name, market.outlook
    state = f"{market.feed.state}, " if market.feed.needs_attention else ""
    caveats = [state + market.feed.detail] if market.feed.detail else []
    if latest is None:
        return _Row(name, market.feed.state, caveats=tuple(caveats))
    if latest.provisional:
        caveats.append(f"figures are provisional, from under {PROVISIONAL_DAYS} days of history")
    if view.lead and view.fell_back(market):
        lead = view[view.lead].market.name
        caveats.append(f"the forecast uses its own history alone, as {lead} is late or missing")
    return _Row(
        name,
        market.feed.state,
        latest.regime,
        str(latest.day),
        text.move(latest.log_return),
        text.percent(latest.annualized_volatility),
        Units(latest.exposure).exposed_loss(latest.value_at_risk_99),
        latest.health_line,
        tuple(caveats),
    )
