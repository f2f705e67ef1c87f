from dataclasses import replace
from datetime import date, timedelta

import pytest

from tests.support.books import book_of
from tests.support.prices import random_bars
from tests.support.views import MADE_AT, monitor_view
from volmon.alerts.alert import Alert, AlertKind, AlertRecord, Delivery, Phase, Severity, Status
from volmon.limits.settings import LimitSettings
from volmon.market.identity import Market
from volmon.prices.feed import FeedState, FeedStatus
from volmon.report.dashboard.site import write_dashboard
from volmon.sources.samples import read_sample
from volmon.view import PortfolioView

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
    view = monitor_view(bars, lead="^GSPC", feeds=feeds, exposures={"^GSPC": 20_000_000_000})
    values = {"^GSPC": 500_000_000, "CLOSED": -200_000_000, "../<i>": 100_000_000}
    due = view.made_at.date()
    fund = PortfolioView.of(
        book_of(values, {s: replace(view[s].factor, due_day=due) for s in values})
    )
    portfolios = fund, PortfolioView.failed("Typo", "line 2 has no value")
    limit = LimitSettings.of(**{"for": "all", "value_at_risk_above": 5_000_000_000})
    return replace(view, portfolios=portfolios, limit_settings=(limit,))


@pytest.fixture(scope="session")
def lehman_site(lehman_view, tmp_path_factory):
    """The folder with that evening's dashboard. Tests only read it."""
    folder = tmp_path_factory.mktemp("dashboard")
    shock = Alert(
        AlertKind.SHOCK,
        "^GSPC",
        date(2008, 9, 15),
        Severity.SHOCK,
        Phase.NEW,
        headline="Shock: S&P 500 −4.7% on 2008-09-15",
        details=("Rarer than <b>one day in 100</b>",),
    )
    sent = Delivery("lehman", "email", "desk@example.com", Status.SENT, tried_at=MADE_AT)
    deliveries = (
        sent,
        replace(sent, recipient="typo@example.com", status=Status.FAILED, reason="550 <no> user"),
        Delivery(
            "lehman", "chat", reason="the service is busy", tried_at=MADE_AT + timedelta(hours=1)
        ),
    )
    record = AlertRecord(shock, MADE_AT, Status.FAILED, "", "lehman", deliveries)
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
