"""Writes the dashboard: index.html, markets/*.html, charts/*.png and data/*.csv."""

from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup

from volmon.alerts.alert import AlertRecord
from volmon.output import write_atomically
from volmon.report.dashboard.chart_data import breadth_chart, contagion_chart
from volmon.report.dashboard.downloads import write_downloads
from volmon.report.dashboard.heat import heat_strip
from volmon.report.dashboard.market_page import market_page
from volmon.report.dashboard.standing import Standing, worst_first
from volmon.report.templating import render
from volmon.view import MonitorView


def write_dashboard(view: MonitorView, alerts: Sequence[AlertRecord], output_dir: Path) -> None:
    """Bring the output folder up to date. `alerts` come newest first. Raises StorageError."""
    standings = worst_first(view)
    log = _leading_alerts_first(alerts)
    for standing in standings:
        if standing.analysis:
            write_downloads(standing.market, standing.analysis, view.catalogue, output_dir)
        page = market_page(standing, standings, view, log)
        write_atomically(output_dir / "markets" / f"{standing.stem}.html", page)

    # After the markets' pages, so that it never links to one that is not there.
    overview = render(
        "dashboard/overview.html",
        root="",
        view=view,
        standings=standings,
        alerts=log,
        heat=heat_strip(standings),
        across=_across(view, standings),
    )
    write_atomically(output_dir / "index.html", overview)


def _leading_alerts_first(alerts: Sequence[AlertRecord]) -> list[AlertRecord]:
    """The newest message first, but its own alerts as they were stored: by weight."""
    by_message: dict[object, list[AlertRecord]] = {}
    for record in alerts:
        by_message.setdefault(record.message_id or record.raised_at, []).append(record)
    return [record for records in by_message.values() for record in reversed(records)]


def _across(view: MonitorView, standings: Sequence[Standing]) -> Markup | None:
    """Breadth and contagion, which take two markets."""
    last_days = {s.market: s.outlook.day for s in standings if s.outlook}
    if len(last_days) < 2:
        return None
    markets = [watched.market for watched in view.markets if watched.market in last_days]
    day = max(last_days.values())
    chances = view.across.large_move_chances(day)
    section = render(
        "dashboard/across.html",
        day=day,
        chances=[(m, chances[m.symbol]) for m in markets if m.symbol in chances],
        breadth=breadth_chart(view.across.breadth),
        contagion=contagion_chart(view.across.contagion, markets),
    )
    return Markup(section)
