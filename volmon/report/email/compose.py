"""The first screen says what happened, the risk now and where to look. The rest comes after."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby, product
from pathlib import Path

from volmon import text
from volmon.alerts.alert import AlertKind, Severity, Told
from volmon.alerts.episodes import thread_of
from volmon.alerts.fact import Fact
from volmon.alerts.message import CHART_ID, Message, message_id
from volmon.alerts.shocks import ClosingShock
from volmon.report.email.table import caveats, most_urgent_first, row_of
from volmon.report.templating import render
from volmon.report.wording import across
from volmon.report.wording.facts import words_for
from volmon.report.wording.limits import limit_lines
from volmon.report.wording.words import LONGEST_SUBJECT, Words
from volmon.view import MonitorView

_LONGEST_CHAT = 1000
_MOST_WORDS = 950
_WORDS_A_MARKET = 30  # a long watch list earns a longer message
_MOST_HTML_BYTES = 90_000  # Gmail clips a message at 102 kB
_CHAT_DETAILS = 3


@dataclass(frozen=True)
class _Room:
    """How many of each part a message shows. None is all of them."""

    rows: int
    in_full: int  # further alerts with their details
    headlines: int  # and with only a headline; the rest share their day's line
    notes: int
    in_a_line: int | None = None


# The first that keeps the message within its limits is used.
_ROOMS = (
    _Room(rows=40, in_full=6, headlines=20, notes=10),
    _Room(rows=30, in_full=2, headlines=0, notes=4),
    _Room(rows=12, in_full=2, headlines=0, notes=3),
    _Room(rows=6, in_full=1, headlines=0, notes=2),
    _Room(rows=6, in_full=1, headlines=0, notes=2, in_a_line=20),
    _Room(rows=6, in_full=1, headlines=0, notes=2, in_a_line=5),
)


@dataclass(frozen=True)
class _Item:
    fact: Fact
    words: Words

    @property
    def needs_details(self) -> bool:
        """The table says the rest about a shock or a regime, but not about a fault or a limit."""
        return self.fact.kind not in (
            AlertKind.SHOCK,
            AlertKind.REGIME,
            AlertKind.HEALTH,
            AlertKind.BREACH,
        )


def compose(
    facts: Sequence[Fact],
    kept: Sequence[Fact],
    view: MonitorView,
    told: Told,
    dashboard: str | Path,
) -> Message:
    """The first fact leads: it gives the subject, the chart and the thread.

    `kept` are those that the budget let wait. `dashboard` is an address or a page.
    """
    lead, *others = items = [_Item(fact, words_for(fact)) for fact in facts]
    waited = [_Item(fact, words_for(fact)) for fact in kept]
    thread = thread_of(facts, told)
    subjects = most_urgent_first(view, {fact.symbol for fact in facts})
    rows = {each.market.symbol: row_of(each) for each in subjects[: _ROOMS[0].rows]}
    notes = [*across.episode_lines(thread, view), *across.implied_lines(view)]
    if isinstance(lead.fact, ClosingShock):
        notes = [*across.company_lines(lead.fact, view), *notes]
        notes += across.chance_lines(lead.fact, view)
    chart, chart_name = _chart(lead.fact, view)
    subject, catch_up = _subject(items), _catch_up(facts, view)
    shared = {
        "subject": subject,
        "catch_up": catch_up,
        "lead": lead,
        "dashboard": str(dashboard),
        "dashboard_link": dashboard.as_uri() if isinstance(dashboard, Path) else dashboard,
        "chart_id": CHART_ID,
        "chart_name": chart_name,
        "view": view,
        "has_digest": any(fact.kind is AlertKind.DIGEST for fact in facts),
        "has_money": any(each.exposure.amount for each in view.markets),
    }
    all_caveats = caveats(subjects, view)
    for room in _ROOMS:
        values = shared | _body(others, waited, room)
        shown = list(rows)[: room.rows]
        table = [rows[each.market.symbol] for each in view.subjects if each.market.symbol in shown]
        values |= {"rows": table, "more_rows": len(subjects) - len(table)}
        values |= {"across": notes[: room.notes], "caveats": all_caveats[: room.notes]}
        values |= {"limits": limit_lines(view.limits, room.notes)}
        plain, html = (render(f"message/email.{end}", **values) for end in ("txt", "html"))
        is_brief = len(plain.split()) <= max(_MOST_WORDS, _WORDS_A_MARKET * len(subjects))
        if is_brief and len(html.encode()) <= _MOST_HTML_BYTES:
            break
    return Message(
        # With the time, or a mail service would hide an alert from a fresh state as a duplicate.
        id=message_id(lead.fact.day, lead.fact.kind, view.made_at, [fact.key for fact in facts]),
        written_at=view.made_at,
        severity=max((each.severity for each in [*facts, *kept]), key=lambda it: it.rank),
        subject=subject,
        brief=_brief([*items, *waited], catch_up, _LONGEST_CHAT - len(subject) - 2),
        text=plain,
        html=html,
        chart=chart,
        follows=thread.follows,
    )


def _body(others: Sequence[_Item], waited: Sequence[_Item], room: _Room) -> dict[str, object]:
    current = [item for item in others if not item.fact.is_past]
    in_full = [item for item in current if item.needs_details]
    in_full.sort(
        key=lambda item: item.fact.kind is not AlertKind.DIGEST
    )  # its worries are said nowhere else
    del in_full[room.in_full :]
    shown = {id(item) for item in in_full}
    headlines = [item for item in current if id(item) not in shown][: room.headlines]
    shown |= {id(item) for item in headlines}
    in_lines = [item for item in others if id(item) not in shown] + list(waited)
    return {
        "in_full": in_full,
        "headlines": [item.words.headline for item in headlines],
        "days": _day_lines(in_lines, room.in_a_line),
    }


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


def _subject(items: Sequence[_Item]) -> str:
    """The first alert, then as many of the others as fit, each naming its market."""
    lead, others = items[0], [item for item in items[1:] if item.fact.kind is not AlertKind.DIGEST]
    prefix = "Catch-up: " if any(item.fact.is_past for item in items) else ""

    def phrase(item: _Item) -> str:
        is_another_day = item.fact.kind is AlertKind.SHOCK and item.fact.day != lead.fact.day
        return item.words.phrase + (f" on {item.fact.day}" if is_another_day else "")

    phrases = list(map(phrase, others))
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
    return _cut("\n".join(lines), room - len(more)) + more


def _cut(words: str, length: int) -> str:
    return words if len(words) <= length else words[: length - 1].rstrip() + "…"


def _chart(lead: Fact, view: MonitorView) -> tuple[bytes | None, str]:
    from volmon.report.charts import market_chart  # matplotlib is slow to import

    shown = view[lead.symbol or view.lead or view.markets[0].market.symbol]
    if shown.analysis is None:
        return None, ""
    return market_chart(shown.market, shown.analysis, view.catalogue), shown.market.name
