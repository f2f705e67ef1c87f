"""A message, in the order of what its reader must do. The table and the markets come after."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby, product
from pathlib import Path

from volmon import text
from volmon.alerts.alert import AlertKind, Severity, Told
from volmon.alerts.episodes import thread_of
from volmon.alerts.fact import DayFact, Fact
from volmon.alerts.limits import LimitChange
from volmon.alerts.message import CHART_ID, Message, Quote, message_id
from volmon.alerts.shocks import ClosingShock
from volmon.alerts.urgency import Urgency, urgency_of
from volmon.limits.gauges import LimitState
from volmon.report.email.table import caveats, row_of, table_subjects
from volmon.report.templating import quoting_code, render
from volmon.report.wording import across
from volmon.report.wording.ahead import ahead_lines
from volmon.report.wording.causes import change_lines
from volmon.report.wording.conditions import health_line
from volmon.report.wording.facts import words_for
from volmon.report.wording.limits import limit_lines
from volmon.report.wording.portfolios import loss_lines
from volmon.report.wording.words import LONGEST_SUBJECT, Words, risk_lines
from volmon.view import MonitorView

_LONGEST_CHAT = 1000
_MOST_WORDS = 950
_WORDS_A_MARKET = 30  # a long watch list earns a longer message
_MOST_HTML_BYTES = 90_000  # Gmail clips a message at 102 kB
_CHAT_DETAILS = 4


@dataclass(frozen=True)
class _Room:
    """How many of each part a message shows. None is all of them.

    An alert that needs its details always has them: only what is told elsewhere gives way.
    """

    rows: int
    notes: int
    headlines: int | None = None  # of markets' news; the rest share their day's line
    has_recap: bool = False
    in_a_line: int | None = None
    is_dense: bool = False


# The first that keeps the message within its limits is used.
_ROOMS = (
    _Room(rows=40, notes=10, has_recap=True),
    _Room(rows=30, notes=4),
    _Room(rows=12, notes=3),
    _Room(rows=12, notes=3, headlines=0),
    _Room(rows=6, notes=2, headlines=0),
    _Room(rows=6, notes=2, headlines=0, in_a_line=20),
    _Room(rows=6, notes=2, headlines=0, in_a_line=5),
    _Room(rows=6, notes=2, headlines=0, in_a_line=5, is_dense=True),
)


@dataclass(frozen=True)
class _Item:
    fact: Fact
    words: Words

    @property
    def needs_details(self) -> bool:
        """The table says the rest about a market's shock or regime, but not about anything else."""
        is_in_table = self.fact.kind in (AlertKind.SHOCK, AlertKind.REGIME, AlertKind.HEALTH)
        return not (self.fact.is_past or (is_in_table and urgency_of(self.fact) is Urgency.MARKET))


@dataclass(frozen=True)
class _Block:
    """Alerts in full. Those with the same explanation share it."""

    fact: Fact
    headlines: list[str]
    details: Sequence[str]


def compose(
    facts: Sequence[Fact],
    kept: Sequence[Fact],
    view: MonitorView,
    told: Told,
    dashboard: str | Path,
    *,
    quoted: Mapping[str, Quote],
    was_down: bool,
) -> Message:
    """The first fact leads: it gives the subject and the chart.

    `kept` are those that the budget let wait. `dashboard` is an address or a page.
    """
    items = [_Item(fact, words_for(fact)) for fact in facts]
    waited = [_Item(fact, words_for(fact)) for fact in kept]
    lead, thread = facts[0], thread_of(facts, told)
    subjects = table_subjects(view, {fact.symbol for fact in facts})
    rows = {
        each.market.symbol: row_of(each, view, quoted.get(each.market.symbol))
        for each in subjects[: _ROOMS[0].rows]
    }
    notes = [*across.episode_lines(thread, view), *across.implied_lines(view)]
    if isinstance(lead, ClosingShock):
        notes = [*across.company_lines(lead, view), *notes]
    chart, chart_name = _chart(lead, view)
    catch_up = _catch_up(facts, view) if was_down else ""
    subject = _subject(items, "Catch-up: " if catch_up else "")
    has_nav = any(each.book and each.book.balance.nav for each in view.portfolios)
    shared = {
        "subject": subject,
        "catch_up": catch_up,
        "dashboard": str(dashboard),
        "dashboard_link": dashboard.as_uri() if isinstance(dashboard, Path) else dashboard,
        "chart_id": CHART_ID,
        "chart_name": chart_name,
        "view": view,
        "has_digest": any(fact.kind is AlertKind.DIGEST for fact in facts),
        "has_money": has_nav or any(each.exposure.amount for each in view.markets),
        "has_nav": has_nav,
    }
    all_caveats = caveats(subjects, view)
    why_changed = [line for each in subjects for line in change_lines(each)]
    changes = [fact for fact in facts if isinstance(fact, LimitChange)]
    just_told = {(each.symbol, each.use.limit) for each in changes if each.day == each.now.day}
    other_limits = [use for use in view.limits if (use.market.symbol, use.limit) not in just_told]
    broken = [use for use in other_limits if use.state is LimitState.BROKEN]
    unbroken = other_limits[len(broken) :]  # they come worst first
    for room in _ROOMS:
        values = shared | _body(items, waited, room)
        shown = list(rows)[: room.rows]
        table = [rows[each.market.symbol] for each in view.subjects if each.market.symbol in shown]
        values |= {"rows": table, "more_rows": len(subjects) - len(table)}
        values |= {"across": notes[: room.notes], "caveats": all_caveats[: room.notes]}
        values |= {"ahead": ahead_lines(view, room.notes), "changes": why_changed[: room.notes]}
        values |= {"limits": limit_lines(unbroken, room.notes)}
        values |= {"broken": limit_lines(broken, room.notes), "has_told": bool(just_told or broken)}
        plain, html = (render(f"message/email.{end}", **values) for end in ("txt", "html"))
        is_brief = len(plain.split()) <= max(_MOST_WORDS, _WORDS_A_MARKET * len(subjects))
        if (is_brief or room == _ROOMS[-2]) and len(html.encode()) <= _MOST_HTML_BYTES:
            break
    latest = {symbol: view[symbol].outlook for symbol in shown}
    return Message(
        # With the time, or a mail service would hide an alert from a fresh state as a duplicate.
        id=message_id(lead.day, lead.kind, view.made_at, [fact.key for fact in facts]),
        written_at=view.made_at,
        severity=max((each.severity for each in [*facts, *kept]), key=lambda it: it.rank),
        subject=subject,
        brief=_brief([*items, *waited], catch_up, _LONGEST_CHAT - len(subject) - 2),
        text=quoting_code(plain),
        html=html,
        chart=chart,
        follows=thread.follows,
        quotes={s: Quote(it.day, it.value_at_risk_99) for s, it in latest.items() if it},
    )


def _body(items: Sequence[_Item], waited: Sequence[_Item], room: _Room) -> dict[str, object]:
    markets = [item for item in items if urgency_of(item.fact) is Urgency.MARKET]
    firsts = {id(item) for item in (items[0], *markets[:1])}
    in_full = [item for item in items if item.needs_details or id(item) in firsts]
    shown = {id(item) for item in in_full}
    past_limits = [i for i in items if i.fact.kind is AlertKind.LIMIT and id(i) not in shown]
    headlines = [i for i in markets if not i.fact.is_past and id(i) not in shown][: room.headlines]
    shown |= {id(item) for item in (*past_limits, *headlines)}
    lead, *others = _blocks(in_full, room)

    def those(*urgencies: Urgency) -> list[_Block]:
        return [each for each in others if urgency_of(each.fact) in urgencies]

    return {
        "lead": lead,
        "limit_alerts": those(Urgency.BROKEN_LIMIT, Urgency.LIMIT),
        "pressing": those(Urgency.PORTFOLIO, Urgency.DATA),
        "in_full": those(Urgency.MARKET),
        "closing": those(Urgency.SETTLED, Urgency.DIGEST),
        "is_dense": room.is_dense,
        "past_limits": [_in_a_line(i) for i in sorted(past_limits, key=lambda i: i.fact.day)],
        "headlines": [item.words.headline for item in headlines],
        "days": _day_lines([i for i in (*items, *waited) if id(i) not in shown], room.in_a_line),
    }


def _in_a_line(item: _Item) -> str:
    fact = item.fact
    if isinstance(fact, LimitChange) and fact.use.limit.measure.is_daily:
        return ". ".join(
            [item.words.headline, *loss_lines(fact.subject, fact.day, fact.use.limit.where)]
        )
    return item.words.headline


def _blocks(items: Sequence[_Item], room: _Room) -> list[_Block]:
    """What several alerts say of one subject's day is said by the first."""
    blocks: dict[object, _Block] = {}
    said: set[tuple[str, str]] = set()
    for item in items:
        fact, words = item.fact, item.words
        details = [line for line in words.details if (fact.symbol, line) not in said]
        if isinstance(fact, DayFact):
            common = [
                *risk_lines(fact.subject),
                *loss_lines(fact.subject, fact.day),
                health_line(fact),
            ]
            said |= {(fact.symbol, line) for line in common if line in details}
        details += words.recap if room.has_recap and item is items[0] else ()
        alike = (fact.kind, fact.severity, fact.phase, *details) if details else id(item)
        blocks.setdefault(alike, _Block(fact, [], details)).headlines.append(words.headline)
    return list(blocks.values())


def _day_lines(items: Sequence[_Item], most: int | None) -> list[str]:
    """A line for each day, oldest first."""

    def line(day: date, of_day: Sequence[_Item]) -> str:
        groups: dict[str, list[str]] = {"extreme shock": [], "shock": [], "": []}
        for item in of_day:
            is_extreme = item.fact.severity is Severity.EXTREME
            title = ("extreme shock" if is_extreme else "shock") * (
                item.fact.kind is AlertKind.SHOCK
            )
            groups[title].append(item.words.phrase)
        parts = (
            (f"{title}{'s' * (len(phrases) > 1)} in " if title else "") + text.some(phrases, most)
            for title, phrases in groups.items()
            if phrases
        )
        return f"{day}: {'; '.join(parts)}."

    by_day = groupby(sorted(items, key=lambda item: item.fact.day), lambda item: item.fact.day)
    return [line(day, list(of_day)) for day, of_day in by_day]


def _catch_up(facts: Sequence[Fact], view: MonitorView) -> str:
    """Empty unless some of the news is older than its market's latest close."""
    if not (past := [fact.day for fact in facts if fact.is_past]):
        return ""
    latest = max(each.analysis.last_day for each in view.subjects if each.analysis)
    return f"This is a catch-up of {min(past)} to {latest}. All risk figures are current."


def _subject(items: Sequence[_Item], prefix: str) -> str:
    """The first alert, then as many of the others as fit, each naming its market."""
    lead, others = items[0], [item for item in items[1:] if item.fact.kind is not AlertKind.DIGEST]

    def phrase(item: _Item) -> str:
        is_another_day = item.fact.kind is AlertKind.SHOCK and item.fact.day != lead.fact.day
        return item.words.phrase + (f" on {item.fact.day}" if is_another_day else "")

    phrases = list(dict.fromkeys(map(phrase, others)))
    starts = [prefix + lead.words.headline, prefix + (lead.words.short or lead.words.headline)]
    named = [f"; also {text.some(phrases, most)}" for most in range(min(len(phrases), 4), 0, -1)]
    counted = f"; {len(phrases):,} more" if phrases else ""
    choices = (text.one_line(start + end) for start, end in product(starts, named or [""]))
    shortest = _cut(text.one_line(starts[-1]), LONGEST_SUBJECT - len(counted)) + counted
    return next((choice for choice in choices if len(choice) <= LONGEST_SUBJECT), shortest)


def _brief(items: Sequence[_Item], catch_up: str, room: int) -> str:
    """For chat: whole lines, as many as fit."""
    lead, *others = items
    lines = [*filter(None, [catch_up]), *lead.words.details[:_CHAT_DETAILS]] or [
        lead.words.headline
    ]
    rest = [item.words.headline for item in others]
    spare = room - len("\n".join(lines)) - 40  # for the last line
    while rest and (spare := spare - len(rest[0]) - 1) >= 0:
        lines.append(rest.pop(0))
    more = f"\n{text.count(len(rest), 'more alert')}: see the email." if rest else ""
    return _cut(quoting_code("\n".join(lines)), room - len(more)) + more


def _cut(words: str, length: int) -> str:
    return words if len(words) <= length else words[: length - 1].rstrip() + "…"


def _chart(lead: Fact, view: MonitorView) -> tuple[bytes | None, str]:
    from volmon.report.charts import market_chart  # matplotlib is slow to import

    shown = view[lead.symbol or view.lead or view.markets[0].market.symbol]
    if shown.analysis is None:
        return None, ""
    return market_chart(shown.market, shown.analysis, view.catalogue), shown.market.name
