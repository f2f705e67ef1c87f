"""Writes the dashboard: the overview, a page for each market and portfolio, and their files."""

import filecmp
from collections.abc import Sequence
from pathlib import Path

from volmon.alerts.alert import AlertRecord, Told
from volmon.cores import spread
from volmon.market.symbols import BySymbol, is_same
from volmon.output import write_atomically
from volmon.report.dashboard.across import across_section
from volmon.report.dashboard.alert_log import alert_log
from volmon.report.dashboard.downloads import write_downloads
from volmon.report.dashboard.heat import heat_strip
from volmon.report.dashboard.issued import breaches_of
from volmon.report.dashboard.standing import Standing, current, worst_first
from volmon.report.dashboard.subject_page import Site, subject_page
from volmon.report.installed import installed_file
from volmon.report.templating import compile_all, render
from volmon.view import MonitorView

_VIX = "^VIX"
_MOST_NEIGHBOURS = 12  # with more, a page links only to the overview


def write_dashboard(view: MonitorView, alerts: Sequence[AlertRecord], output_dir: Path) -> None:
    """Bring the output folder up to date. `alerts` come newest first. Raises StorageError."""
    _copy_plotly(output_dir / "assets" / "plotly.min.js")
    portfolios, markets = worst_first(view, view.portfolios), worst_first(view, view.markets)
    standings = [*portfolios, *markets]
    site = Site(
        view,
        output_dir,
        neighbours=standings if len(standings) <= _MOST_NEIGHBOURS else [],
        paths={s.market.symbol: s.path for s in standings},
        vix=next((s.analysis for s in markets if is_same(s.market.symbol, _VIX)), None),
        # Not in a fork, as they may read the store.
        breaches={
            p.market.symbol: breaches_of(p.book, output_dir) for p in view.portfolios if p.book
        },
    )
    last_days = BySymbol({s.market.symbol: s.outlook.day for s in standings if s.outlook})
    told = Told(alerts)

    def write_files(standing: Standing) -> None:
        if standing.analysis:
            market, exposure = standing.market, standing.subject.exposure
            write_downloads(market, standing.analysis, exposure, view.catalogue, output_dir)
        log = alert_log(told.about(standing.market.symbol).records, last_days)
        write_atomically(output_dir / standing.path, subject_page(standing, log, site))

    across = across_section(view.across, markets)  # first, or each core would learn contagion anew
    compile_all("dashboard/")
    spread(write_files, standings)

    # After the other pages, so that it never links to one that is not there.
    overview = render(
        "dashboard/overview.html",
        root="",
        view=view,
        site=site,
        portfolios=portfolios,
        markets=markets,
        current=current(standings),
        log=alert_log(alerts, last_days),
        heat=heat_strip(standings),
        across=across,
    )
    write_atomically(output_dir / "index.html", overview)


def _copy_plotly(path: Path) -> None:
    """One copy serves every page, with no network."""
    script = installed_file("plotly", "package_data/plotly.min.js")
    if not (path.is_file() and filecmp.cmp(script, path)):
        write_atomically(path, script.read_bytes())
