"""One market's or portfolio's page. Nothing on it grows with the number of markets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from volmon.analysis.daily import Analysis
from volmon.market.kinds import SeriesKind
from volmon.report.dashboard import history
from volmon.report.dashboard.across import contagion_chart
from volmon.report.dashboard.alert_log import AlertLog
from volmon.report.dashboard.holdings import correlation_map, largest_first
from volmon.report.dashboard.issued import Breach, limits_chart, tests_of
from volmon.report.dashboard.simulated import simulated_figures
from volmon.report.dashboard.standing import Standing
from volmon.report.portfolio import caveats
from volmon.report.templating import render
from volmon.report.wording.shocks import describe_move
from volmon.view import MonitorView, PortfolioView

_MOST_NOTES = 100


@dataclass(frozen=True)
class Site:
    """What every page draws on."""

    view: MonitorView
    folder: Path
    neighbours: Sequence[Standing]
    paths: Mapping[str, str]  # of the pages, by symbol
    vix: Analysis | None
    breaches: Mapping[str, Sequence[Breach]]  # of each portfolio


def subject_page(standing: Standing, log: AlertLog, site: Site) -> str:
    subject, market, analysis, view = (
        standing.subject,
        standing.market,
        standing.analysis,
        site.view,
    )
    page = partial(render, root="../", standing=standing, log=log, view=view, site=site)
    if analysis is None or subject.outlook is None:
        return page("dashboard/market.html")
    vix = site.vix if market.region == "us" and market.kind is SeriesKind.PRICE else None
    page = partial(
        page,
        history=history.history_chart(market, analysis, view.catalogue, vix),
        simulated=simulated_figures(subject.outlook, market.symbol, site.folder),
        days=history.recent_days(analysis),
        shocks=history.largest_shocks(analysis),
        warm_up=history.warm_up(analysis),
        shock_line=describe_move(analysis, standing.shock) if standing.shock else "",
        stress=view.stress_losses(subject) if subject.exposure.has_money else None,
        has_vix=vix is not None,
    )
    if isinstance(subject, PortfolioView) and subject.book:
        return page(
            "dashboard/portfolio.html",
            positions=largest_first(subject.book),
            correlations=correlation_map(subject.book),
            caveats=caveats(subject.book),
            limits_chart=limits_chart(subject.book, standing.limits),
            tests=tests_of(subject.book),
            all_priced_from=max(f.days[0] for f in subject.book.panel.factors).item(),
        )
    return page(
        "dashboard/market.html",
        decimals=history.close_decimals(analysis),
        findings=analysis.bars and analysis.bars.findings[: -_MOST_NOTES - 1 : -1],
        gaps=view.across.implied_gaps(market.symbol)[: -_MOST_NOTES - 1 : -1],
        contagion=contagion_chart(view.across, market.symbol),
    )
