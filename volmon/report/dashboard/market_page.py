"""One market's page."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from volmon.alerts.alert import AlertRecord
from volmon.analysis.daily import MarketAnalysis
from volmon.analysis.shocks import Shock
from volmon.market.bars import Fault
from volmon.report.bands import returns_in_band
from volmon.report.dashboard.chart_data import history_chart
from volmon.report.dashboard.standing import Standing
from volmon.report.templating import render
from volmon.report.wording.across import explained_line
from volmon.report.wording.shocks import describe_move
from volmon.text import price_decimals
from volmon.view import MonitorView

_VIX = "^VIX"
_LARGEST_SHOCKS = 10
_RECENT_DAYS = 60
_MOST_NOTES = 100


def market_page(
    standing: Standing,
    standings: Sequence[Standing],
    view: MonitorView,
    alerts: Sequence[AlertRecord],
) -> str:
    page = partial(
        render,
        "dashboard/market.html",
        root="../",
        standing=standing,
        standings=standings,
        view=view,
        alerts=alerts,
    )
    market, latest = standing.market, standing.outlook
    if latest is None:
        return page()
    analysis = latest.analysis
    others = [other for other in standings if market.region == "us" and other is not standing]
    vix = next((s.analysis for s in others if s.market.symbol.upper() == _VIX), None)
    explained = view.across.explained(market.symbol, latest.day)
    return page(
        history=history_chart(market, analysis, view.catalogue, vix),
        shocks=[(shock, _doubt(analysis, shock)) for shock in _largest(analysis.shocks)],
        days=list(_recent_days(analysis).itertuples()),
        findings=analysis.bars.findings[::-1][:_MOST_NOTES],
        decimals=price_decimals(latest.close),
        shock_line=describe_move(analysis, analysis.shocks[-1]) if latest.shock else "",
        explained=explained_line(explained) if explained else "",
        gaps=view.across.implied_gaps(market.symbol)[::-1][:_MOST_NOTES],
        has_vix=vix is not None,
    )


def _largest(shocks: tuple[Shock, ...]) -> list[Shock]:
    return sorted(shocks, key=lambda shock: -abs(np.expm1(shock.move)))[:_LARGEST_SHOCKS]


def _doubt(analysis: MarketAnalysis, shock: Shock) -> str:
    """The day's data note, and the next day's where that undoes it."""
    days, notes = analysis.table.index, analysis.table["data_note"]
    row = int(days.searchsorted(pd.Timestamp(shock.day)))
    doubts = [f"Data note: {notes.iloc[row]}."] if notes.iloc[row] else []
    next_day = days[row + 1].date() if row + 1 < len(days) else None
    doubts += [
        f"Data note of {finding.day}: {finding.note}."
        for finding in analysis.bars.findings
        if finding.fault is Fault.UNDONE and finding.day == next_day
    ]
    return " ".join(doubts)


def _recent_days(analysis: MarketAnalysis) -> pd.DataFrame:
    """Rows of the daily table, newest first, with the day's low and high as log returns."""
    rows = slice(-_RECENT_DAYS, None)
    moves = returns_in_band(analysis, rows)[["low", "high"]].transform("log1p")
    days = analysis.table.iloc[rows].join(moves).rename_axis("date").reset_index()
    return days.iloc[::-1]
