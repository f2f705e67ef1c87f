from datetime import date

import pytest

from tests.support.prices import random_bars
from tests.support.views import MADE_AT, monitor_view
from volmon.alerts.alert import Alert, AlertRecord, Kind, Phase, Severity, Status
from volmon.market.feed import FeedState, FeedStatus
from volmon.market.identity import Market
from volmon.report.dashboard.site import write_dashboard
from volmon.sources.samples import read_sample

AWKWARD_NAME = "=<b>Mine</b></script><!-- $x^$\n../" + "long" * 20


@pytest.fixture(scope="session")
def lehman_view():
    """The evening of 2008-09-15, with a market in every state."""
    sp500, nasdaq = (read_sample(f"sample:{name}")[:"2008-09-15"] for name in ("sp500", "nasdaq"))
    weekdays = random_bars(800, start="2006-01-02")[:"2008-09-15"]
    bars = {
        Market("^GSPC", "S&P 500", "XNYS", "us"): sp500,
        Market("^VIX", "VIX", None, "us"): weekdays / weekdays["close"].iloc[-1] * 31.7,
        Market("CLOSED", "Closed index", None, "jp"): nasdaq["2005":"2008-09-12"],
        Market("LATE", "Late index", "XNYS", "us"): nasdaq["2005":"2008-09-10"].drop("2008-09-03"),
        Market("../<i>", AWKWARD_NAME): weekdays[-40:],
        Market("BROKEN", "Broken feed"): None,
    }
    feeds = {
        "CLOSED": FeedStatus(FeedState.HOLIDAY, "closed on 2008-09-15"),
        "LATE": FeedStatus(FeedState.LATE, "no new price since 2008-09-10"),
        "BROKEN": FeedStatus(FeedState.FAILING, "the reply was <html>"),
    }
    return monitor_view(bars, lead="^GSPC", feeds=feeds, exposures={"^GSPC": 20_000_000_000})


@pytest.fixture(scope="session")
def lehman_site(lehman_view, tmp_path_factory):
    """The folder with that evening's dashboard. Tests only read it."""
    folder = tmp_path_factory.mktemp("dashboard")
    shock = Alert(
        Kind.SHOCK,
        "^GSPC",
        date(2008, 9, 15),
        Severity.SHOCK,
        Phase.NEW,
        headline="Shock: S&P 500 −4.7% on 2008-09-15",
        details=("Rarer than <b>one day in 100</b>",),
    )
    record = AlertRecord(shock, MADE_AT, Status.PENDING, "the mail server is busy", "lehman")
    (folder / "alerts").mkdir()
    (folder / "alerts" / record.message_file).touch()
    write_dashboard(lehman_view, [record], folder)
    return folder


@pytest.fixture
def pictures(monkeypatch):
    """The symbols whose pictures are drawn, without the cost of drawing them."""
    symbols = []

    def note(market, *_):
        symbols.append(market.symbol)
        return b"picture"

    monkeypatch.setattr("volmon.report.dashboard.downloads.market_chart", note)
    return symbols
