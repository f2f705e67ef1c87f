"""The latest figures, for a terminal."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from rich.console import Group

from volmon import text
from volmon.analysis.daily import PROVISIONAL_DAYS, Analysis
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.report.terminal import RISE_MARK, plain_table
from volmon.report.units import Units
from volmon.report.wording.ahead import own_lines
from volmon.risk.instruments import Exposure
from volmon.risk.losses import Risk
from volmon.risk.outlook import Outlook

_RECENT_SHOCKS = 5


def overview_cells(
    figures: Outlook, *, simulated: bool = False, risks: Sequence[Risk] = ()
) -> dict[str, str]:
    """One market's row among several, by heading."""
    units, exposure = Units.of(figures.position, figures.analysis), figures.position
    level = f" to {units.level(figures.close)}" if exposure.kind.is_read_by_level else ""
    level += " of NAV" * bool(units.nav)
    side = RISE_MARK if exposure.loses_on_rise else ""
    cells = {
        "Date": str(figures.day),
        "Return": units.day_move(figures.analysis.moves) + level + (" !" if figures.shock else ""),
        "Volatility": units.volatility(figures.annualized_volatility),
        "99% VaR": units.exposed_loss(figures.value_at_risk_99) + side,
    }
    for risk in risks:
        cells[f"{risk.level * 100:g}% VaR"] = units.exposed_loss(risk.value_at_risk) + side
        cells[f"{risk.level * 100:g}% ES"] = units.exposed_loss(risk.valued_shortfall) + side
    if simulated:
        cells["10-day VaR"] = units.exposed_loss(figures.horizon.ten_day_value_at_risk_99) + side
    return cells | {"Regime": figures.regime or "provisional", "Health": figures.zone_in_words}


def summary(market: Market, figures: Outlook, *, simulated: bool) -> Group:
    """One market in full."""
    analysis = figures.analysis
    provisional = f" (provisional: under {PROVISIONAL_DAYS} days)" if figures.provisional else ""
    title = (
        f"{text.one_line(market.name)}: {text.count(len(analysis.table), 'day')}, "
        f"{analysis.table.index[0].date()} to {figures.day}, "
        f"{analysis.model.name} model{provisional}"
    )
    units = Units(figures.position)
    rows = [*_today(figures, units), *_ahead(figures, units, simulated), _shocks(analysis, units)]
    return Group(title, "", plain_table(("", ""), [row for row in rows if row[1]]))


def _today(figures: Outlook, units: Units) -> list[tuple[str, str]]:
    def a_year(*ends: float) -> str:
        value, low, high = map(units.volatility, ends)
        return f"{value} a year (90% interval {low} to {high})" if math.isfinite(ends[0]) else ""

    moves = figures.analysis.moves
    pnl = figures.position.daily_pnl(moves)[-1] if figures.position.has_money else math.nan
    last_move = [
        f"{units.day_move(moves)} {figures.shock}".strip(),
        f"P&L {text.signed(pnl, 0)}" if pnl and math.isfinite(pnl) else "",
        figures.data_note,
    ]
    rank = f"volatility is above {text.percent(figures.percentile)} of earlier days"
    volatility = a_year(
        figures.annualized_volatility,
        figures.annualized_volatility_low,
        figures.annualized_volatility_high,
    )
    drift = a_year(
        figures.annualized_drift, figures.annualized_drift_low, figures.annualized_drift_high
    )
    return [
        ("Level", units.level(figures.close) if figures.position.kind.is_read_by_level else ""),
        (f"Last {units.move_name}", "; ".join(filter(None, last_move))),
        (
            "Awaited",
            f"the close of {moves.awaited}, which is the next open" if moves.awaited else "",
        ),
        ("Volatility", volatility),
        ("Regime", figures.regime and f"{figures.regime}; {rank}"),
        ("Weights", figures.analysis.weights_in_words),
        ("Drift", drift),
        ("Health", figures.health_line),
    ]


def _ahead(figures: Outlook, units: Units, simulated: bool) -> list[tuple[str, str]]:
    rows = [
        ("Position", _position(figures.position)),
        ("Next day", "\n".join(map(units.risk, figures.risks))),
    ]
    if simulated:
        ten_days = (
            f"99% VaR {units.exposed_loss(figures.horizon.ten_day_value_at_risk_99)}, "
            f"97.5% ES {units.exposed_loss(figures.ten_day_risk(0.975).valued_shortfall)}"
        )
        term = figures.horizon.term_structure.items()
        rows += [
            ("Next 10 days", ten_days),
            ("Term structure", ", ".join(f"{days}d {units.volatility(v)}" for days, v in term)),
        ]
    what_ifs = (
        f"{units.move(after.move, 0)} → "
        + (f"P&L {text.signed(after.pnl, 0)}, " if after.pnl else "")
        + f"volatility {units.volatility(after.annualized_volatility)}, "
        + f"99% VaR {units.exposed_loss(after.value_at_risk_99)}"
        for after in figures.what_ifs
    )
    return [
        *rows,
        ("What is ahead", "\n".join(own_lines(figures))),
        ("If tomorrow is", "\n".join(what_ifs)),
        ("Shock chance", f"{text.percent(figures.shock_chance)} within five days"),
    ]


def _position(exposure: Exposure) -> str:
    side = f"VaR and ES are of a {'rise' if exposure.loses_on_rise else 'fall'}"
    if exposure.kind is SeriesKind.RATE:
        size = text.number(exposure.amount, 0) if exposure.amount else "not given"
        return f"dv01 {size}; {side}"
    if exposure.amount is None:
        return ""
    size = text.money(abs(exposure.amount))
    return f"short {size}; {side}" if exposure.loses_on_rise else f"long {size}"


def _shocks(analysis: Analysis, units: Units) -> tuple[str, str]:
    days = pd.DatetimeIndex(analysis.table.index)
    by_day = {
        days[row].date(): f"{units.day_move(analysis.moves, row)}, extreme: a fall through zero"
        for row in np.flatnonzero(np.isneginf(analysis.moves.outcome)).tolist()
    } | {
        shock.day: f"{units.move(shock.move if shock.within_day else shock.log_return)}"
        f"{' within the day' if shock.within_day else ''}, {shock.severity}: {shock.rarity_words}"
        + (f" ({shock.announcement})" if shock.announcement else "")
        for shock in analysis.shocks[-_RECENT_SHOCKS:]
    }
    lines = [f"{day} {by_day[day]}" for day in sorted(by_day, reverse=True)[:_RECENT_SHOCKS]]
    judged = analysis.table["shock_rarity_days"].notna()
    unjudged = text.count(int((~judged).sum()), "day")
    none = f"none in the {text.count(int(judged.sum()), 'day')} judged; {unjudged} could not be"
    return "Latest shocks", "\n".join(lines) or none
