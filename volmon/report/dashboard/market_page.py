"""One market's page, picture and CSV. Only what has changed or is missing is made again."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volmon.alerts.across import explained_line
from volmon.alerts.shocks import describe_move
from volmon.analysis.daily import MarketAnalysis
from volmon.analysis.outlook import Outlook
from volmon.analysis.shocks import Shock
from volmon.market.bars import Fault
from volmon.output import write_atomically
from volmon.report.bands import returns_in_band
from volmon.report.dashboard.chart_data import history_chart
from volmon.report.dashboard.kept import fingerprint, has_part, keep_or_draw, last_version
from volmon.report.dashboard.standing import Standing
from volmon.report.tables import daily_csv
from volmon.report.templating import render
from volmon.text import price_decimals
from volmon.view import MonitorView

_LARGEST_SHOCKS = 10
_RECENT_DAYS = 60
_MOST_NOTES = 100


def write_market(
    standing: Standing,
    vix: Standing | None,
    view: MonitorView,
    output_dir: Path,
    frame: dict[str, Any],
) -> None:
    """`frame` holds the values that every page's template gets."""
    path = output_dir / "markets" / f"{standing.stem}.html"
    parts = {}
    if standing.outlook:
        if standing.market.region != "us" or vix is standing:
            vix = None
        parts = _parts(standing, standing.outlook, vix, view, output_dir, last_version(path))
    page = render("dashboard/market.html", standing=standing, root="../", **parts, **frame)
    # Written last, since its fingerprints vouch for the picture and the CSV.
    write_atomically(path, page)


def _parts(
    standing: Standing,
    latest: Outlook,
    vix: Standing | None,
    view: MonitorView,
    output_dir: Path,
    old_page: str,
) -> dict[str, Any]:
    market, analysis, catalogue = standing.market, latest.analysis, view.catalogue
    own = fingerprint(standing.history, catalogue.events, analysis.bars.summary)
    changed = not has_part(old_page, own)
    picture = output_dir / "charts" / f"{standing.stem}.png"
    if changed or not picture.exists():
        # Imported here, so that a run with nothing to draw does not load matplotlib.
        from volmon.report.charts import market_chart

        write_atomically(picture, market_chart(market, analysis, catalogue))
    table = output_dir / "data" / f"{standing.stem}.csv"
    if changed or not table.exists():
        write_atomically(table, daily_csv(analysis.table))

    def draw_chart() -> str:
        chart = history_chart(market, analysis, catalogue, vix.analysis if vix else None)
        return render("dashboard/history.html", standing=standing, data=chart)

    def draw_ahead() -> str:
        return render("dashboard/ahead.html", latest=latest)

    def draw_record() -> str:
        return render(
            "dashboard/record.html",
            standing=standing,
            catalogue=catalogue,
            shocks=[(shock, _doubt(analysis, shock)) for shock in _largest(analysis.shocks)],
            days=_recent_days(analysis),
            decimals=price_decimals(latest.close),
            findings=analysis.bars.findings[::-1][:_MOST_NOTES],
        )

    # A new close of the lead market changes the next forecast, though not the history.
    ahead = fingerprint("ahead", standing.history, latest.forecast_volatility)
    explained = view.across.explained(market.symbol, latest.day)
    return {
        "history": keep_or_draw(old_page, fingerprint(own, vix and vix.history), draw_chart),
        "ahead": keep_or_draw(old_page, ahead, draw_ahead),
        "record": keep_or_draw(old_page, own, draw_record),
        "decimals": price_decimals(latest.close),
        "shock_line": describe_move(analysis, analysis.shocks[-1]) if latest.shock else "",
        "explained": explained_line(explained) if explained else "",
        "gaps": view.across.implied_gaps(market.symbol)[::-1][:_MOST_NOTES],
        "has_vix": bool(vix and vix.analysis),
    }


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


def _recent_days(analysis: MarketAnalysis) -> list[dict[Any, Any]]:
    """Rows of the daily table, newest first, with the day's low and high as log returns."""
    rows = slice(-_RECENT_DAYS, None)
    moves = returns_in_band(analysis, rows)[["low", "high"]].transform("log1p")
    days = analysis.table.iloc[rows].join(moves).rename_axis("date").reset_index()
    return days.iloc[::-1].to_dict("records")
