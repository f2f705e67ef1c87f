"""One market's page. Nothing on it grows with the number of markets."""

from collections.abc import Sequence
from functools import partial

from volmon.analysis.daily import MarketAnalysis
from volmon.market.kinds import SeriesKind
from volmon.report.dashboard import history
from volmon.report.dashboard.across import contagion_chart
from volmon.report.dashboard.alert_log import AlertLog
from volmon.report.dashboard.standing import Standing
from volmon.report.templating import render
from volmon.report.wording.shocks import describe_move
from volmon.view import MonitorView

_MOST_NOTES = 100


def market_page(
    standing: Standing,
    neighbours: Sequence[Standing],
    view: MonitorView,
    log: AlertLog,
    vix: MarketAnalysis | None,
) -> str:
    market, analysis = standing.market, standing.analysis
    page = partial(
        render,
        "dashboard/market.html",
        root="../",
        standing=standing,
        neighbours=neighbours,
        view=view,
        log=log,
    )
    if analysis is None:
        return page()
    if market.region != "us" or market.kind is not SeriesKind.PRICE:
        vix = None
    return page(
        history=history.history_chart(market, analysis, view.catalogue, vix),
        days=history.recent_days(analysis),
        shocks=history.largest_shocks(analysis),
        warm_up=history.warm_up(analysis),
        decimals=history.close_decimals(analysis),
        shock_line=describe_move(analysis, standing.shock) if standing.shock else "",
        findings=analysis.bars.findings[: -_MOST_NOTES - 1 : -1],
        gaps=view.across.implied_gaps(market.symbol)[: -_MOST_NOTES - 1 : -1],
        contagion=contagion_chart(view.across, market.symbol),
        has_vix=vix is not None,
    )
