"""A stress test in words, and for a terminal."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Group, RenderableType

from volmon import text
from volmon.portfolios.stress.results import (
    STRESSED_DAYS,
    CrisisLoss,
    GroupLoss,
    MoveLoss,
    PositionInCrisis,
    PositionInMove,
    StressedRisk,
    StressResult,
)
from volmon.report.answers import of_nav
from volmon.report.portfolio import gain
from volmon.report.terminal import plain_table

_MOST_POSITIONS = 30
_NAMED_POSITIONS = 3


def stressed_in_words(risk: StressedRisk | None, nav: float | None = None) -> str:
    if risk is None:
        return f"Stressed one-day VaR needs {STRESSED_DAYS} days of prices."
    implied = f" Implied in part: {text.some(risk.implied)}." if risk.implied else ""
    return (
        f"Stressed one-day 99% VaR {of_nav(risk.value_at_risk_99, nav)} and 97.5% ES "
        f"{of_nav(risk.expected_shortfall_975, nav)}, over the worst {STRESSED_DAYS} days: "
        f"{risk.start} to {risk.end}.{implied}"
    )


def crisis_note(loss: CrisisLoss) -> str:
    """What is implied or missing; often nothing."""
    share = text.percent(loss.implied_share) if loss.implied_share >= 0.005 else "under 1%"
    notes = [
        f"{share} implied: {text.some(loss.implied, _NAMED_POSITIONS)}, from "
        f"{text.some(loss.implied_from, _NAMED_POSITIONS) or 'the others'}"
        if loss.implied
        else "",
        f"only {loss.start} to {loss.end}" if loss.partial else "",
    ]
    return "; ".join(filter(None, notes))


def move_in_words(loss: MoveLoss, nav: float | None) -> str:
    implied = loss.pnl - loss.direct_pnl
    apart = f", of which {gain(loss.direct_pnl)} is direct and {gain(implied)} implied"
    return f"P&L {of_nav(loss.pnl, nav, is_gain=True)}{apart if round(implied) else ''}"


def stress_summary(result: StressResult, *, in_detail: bool) -> Group:
    """`in_detail` gives the positions' parts of every crisis, and not only of the worst."""
    parts: list[RenderableType] = [f"{text.one_line(result.name)}: positions of {result.day}"]
    parts[0] = f"{parts[0]}; per cents are of NAV" if result.nav else parts[0]
    if result.stale:
        parts.append(f"Stale: {text.some(result.stale)}. Values rest on the last prices known.")
    for move in result.moves:
        parts += [*_move(move, result.nav), *_groups(move.groups)]
    parts += [f"Not tested: {name}, as {reason}." for name, reason in result.untested.items()]
    priced = [loss for loss in result.crises if not loss.is_mostly_implied]
    implied = [loss for loss in result.crises if loss.is_mostly_implied]
    parts += [_crises("Crisis", priced, result.nav)] if priced else []
    parts += [_crises("Mostly implied", implied, result.nav)] if implied else []
    if result.crises:
        parts.append("Today's positions are put on as each spell begins, and then left alone.")
    for loss in result.crises if in_detail else filter(None, [result.worst_crisis]):
        parts += [_positions(loss), *_groups(loss.groups)] if len(loss.positions) > 1 else []
    if result.unpriced:
        parts.append(f"Not tested, as no market has prices then: {', '.join(result.unpriced)}.")
    parts.append(stressed_in_words(result.stressed))
    return Group(*(piece for part in parts for piece in (part, "")))


def _move(loss: MoveLoss, nav: float | None) -> list[RenderableType]:
    moved = [each for each in loss.positions if each.move or each.pnl]
    rows = [
        (
            each.symbol,
            text.signed(100 * each.move, 1) + (" bp" if each.is_rate else "%"),
            gain(each.pnl),
            _move_note(each),
        )
        for each in moved[:_MOST_POSITIONS]
    ]
    if rest := moved[_MOST_POSITIONS:]:
        rows.append((f"{len(rest):,} more", "", gain(sum(each.pnl for each in rest)), ""))
    return [
        f"{text.one_line(loss.name)}: {move_in_words(loss, nav)}. A full day's 99% VaR would "
        f"go from {text.money(loss.value_at_risk_99_before)} "
        f"to {text.money(loss.value_at_risk_99)}.",
        plain_table(("Position", "Move", "P&L", ""), rows, numbers=slice(1, 3)),
    ]


def _move_note(part: PositionInMove) -> str:
    currency = f"{gain(part.currency_pnl)} is from its currency" if part.currency_pnl else ""
    return "; ".join(filter(None, ["implied" if part.implied else "", currency]))


def _groups(losses: Sequence[GroupLoss]) -> list[RenderableType]:
    return [
        plain_table((f"By {by}", "P&L"), ((g.name, gain(g.pnl)) for g in own), numbers=slice(1, 2))
        for by, own in groupby(losses, lambda each: each.by)
    ]


def _crises(title: str, losses: Sequence[CrisisLoss], nav: float | None) -> RenderableType:
    rows = (
        (
            text.one_line(loss.name),
            f"{gain(loss.worst_day_pnl)}\n{loss.worst_day}",
            f"{gain(loss.worst_ten_days_pnl)}\nto {loss.worst_ten_days_end}",
            f"{of_nav(loss.peak_to_trough_pnl, nav, is_gain=True)}\n"
            f"{loss.peak_to_trough_start} to {loss.peak_to_trough_end}",
            crisis_note(loss),
        )
        for loss in losses
    )
    headings = (title, "Worst day", "Worst 10 days", "Peak to trough", "")
    return plain_table(headings, rows, numbers=slice(1, 4))


def _positions(loss: CrisisLoss) -> RenderableType:
    def cells(label: str, parts: Sequence[PositionInCrisis]) -> tuple[str, ...]:
        return (
            label,
            gain(sum(each.worst_day_pnl for each in parts)),
            gain(sum(each.worst_ten_days_pnl for each in parts)),
            gain(sum(each.peak_to_trough_pnl for each in parts)),
            "implied" if any(each.implied for each in parts) else "",
        )

    rows = [cells(each.symbol, [each]) for each in loss.positions[:_MOST_POSITIONS]]
    if rest := loss.positions[_MOST_POSITIONS:]:
        rows.append(cells(f"{len(rest):,} more", rest))
    headings = (text.one_line(loss.title), "Worst day", "Worst 10 days", "Peak to trough", "")
    return plain_table(headings, rows, numbers=slice(1, 4))
