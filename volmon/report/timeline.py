"""A replay's page: every email in order, each one readable in a browser."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from volmon.alerts.alert import AlertRecord, message_file
from volmon.alerts.message import CHART_ID, Message
from volmon.market.catalogue import Crisis
from volmon.output import write_atomically
from volmon.report.charts import market_chart
from volmon.report.templating import data_url, render
from volmon.view import MonitorView


def write_timeline(
    crisis: Crisis,
    messages: Sequence[tuple[date, Message]],
    records: Sequence[AlertRecord],
    view: MonitorView,
    out: Path,
) -> Path:
    """`view` is that of the last day; `records` are newest first."""
    emails = []
    for day, message in messages:
        preview = f"emails/{message.id}.html"
        html = message.html.replace(f"cid:{CHART_ID}", data_url(message.chart or b""))
        write_atomically(out / preview, html)
        alerts = [each.alert for each in reversed(records) if each.message_id == message.id]
        regions = [view[alert.symbol].market.region for alert in alerts if alert.symbol]
        events = (view.catalogue.event_name(day, region) for region in regions)
        emails.append(
            {
                "day": day,
                "event": next(filter(None, events), ""),
                "alerts": alerts,
                "preview": preview,
                "file": f"alerts/{message_file(message.id)}",
            }
        )
    charts = {
        each.market.name: data_url(
            market_chart(each.market, each.analysis, view.catalogue, first=crisis.start)
        )
        for each in view.markets
        if each.analysis
    }
    page = out / "index.html"
    values = {"crisis": crisis, "last_day": view.as_of, "emails": emails, "charts": charts}
    write_atomically(page, render("replay/timeline.html", **values))
    return page
