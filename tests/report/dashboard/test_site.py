"""Which files are written, and which are left alone."""

import re
from dataclasses import replace
from datetime import date, timedelta
from urllib.parse import unquote

import pandas as pd
import pytest
from markupsafe import Markup

from tests.support.prices import random_bars
from tests.support.views import MADE_AT, monitor_view
from volmon.alerts.alert import Alert, AlertRecord, Kind, Phase, Severity, Status
from volmon.market.catalogue import Event, load_catalogue
from volmon.market.feed import FeedState, FeedStatus
from volmon.market.identity import Market
from volmon.report.dashboard.site import write_dashboard
from volmon.report.wording.shocks import describe_move

A, B = Market("A", "Alpha"), Market("B", "Beta index")
BARS = {A: random_bars(301, seed=1), B: random_bars(301, seed=2)}
YESTERDAY = {market: bars[:-1] for market, bars in BARS.items()}


@pytest.fixture
def pictures(monkeypatch):
    """The symbols whose pictures are drawn, without the cost of drawing them."""
    symbols = []

    def note(market, *_):
        symbols.append(market.symbol)
        return b"picture"

    monkeypatch.setattr("volmon.report.dashboard.downloads.market_chart", note)
    return symbols


@pytest.fixture
def site(tmp_path, pictures):
    write_dashboard(monitor_view(YESTERDAY), [], tmp_path)
    pictures.clear()
    return tmp_path


def read(path):
    return path.read_text(encoding="utf-8")


def pages(folder):
    return {path.relative_to(folder).as_posix(): read(path) for path in folder.rglob("*.html")}


def test_every_link_leads_to_a_file_inside_the_output_folder(lehman_site):
    targets = {
        ((lehman_site / name).parent / unquote(link)).resolve()
        for name, page in pages(lehman_site).items()
        for link in re.findall(r'(?:href|src)="(?!data:)([^"]*)"', page)
    }

    assert targets == {path.resolve() for path in lehman_site.rglob("*") if path.suffix}


def test_the_csv_is_the_daily_table(lehman_site, lehman_view):
    path = lehman_site / "data" / "_GSPC.csv"

    written = pd.read_csv(path, index_col="date", parse_dates=True)

    pd.testing.assert_frame_equal(
        written.fillna({"shock": "", "regime": ""}).drop(columns="data_note"),
        lehman_view["^GSPC"].analysis.table.drop(columns="data_note"),
        check_dtype=False,
        check_index_type=False,
        check_freq=False,
        check_exact=True,
    )


def test_a_rerun_draws_nothing_but_dates_every_page_anew(site, pictures):
    before, table_file = pages(site), (site / "data" / "A.csv").stat().st_ino

    write_dashboard(monitor_view(YESTERDAY, made_at=MADE_AT + timedelta(days=2)), [], site)

    assert pictures == []
    assert (site / "data" / "A.csv").stat().st_ino == table_file
    assert pages(site) == {
        name: page.replace("2008-09-16", "2008-09-18").replace("2008-09-15", "2008-09-17")
        for name, page in before.items()
    }


def test_only_the_market_with_a_new_bar_is_redrawn(site, pictures):
    write_dashboard(monitor_view({**YESTERDAY, B: BARS[B]}), [], site)

    assert pictures == ["B"]
    assert len(pd.read_csv(site / "data" / "B.csv")) == 301


def restated():
    bars = YESTERDAY[A].copy()
    bars.iloc[100] *= 0.9
    return monitor_view({**YESTERDAY, A: bars})


def with_own_event():
    event = Event.of(name="Our bad day", date=YESTERDAY[A].index[100].date())
    return replace(restated(), catalogue=load_catalogue(events=[event]))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (lambda: monitor_view(YESTERDAY), restated),
        (restated, with_own_event),
        (
            lambda: monitor_view({A: BARS[A]}),
            lambda: monitor_view({A: BARS[A]}, exposures={A.symbol: 5}),
        ),
        (
            lambda: monitor_view({A: BARS[A][:-1], B: BARS[B]}, lead="A"),
            lambda: monitor_view(BARS, lead="A"),
        ),
    ],
    ids=["restated bar", "new event", "new exposure", "the lead's next close"],
)
@pytest.mark.usefixtures("pictures")
def test_an_updated_dashboard_equals_one_written_from_nothing(tmp_path, before, after):
    write_dashboard(before(), [], tmp_path / "updated")
    old = pages(tmp_path / "updated")

    write_dashboard(after(), [], tmp_path / "updated")
    write_dashboard(after(), [], tmp_path / "new")

    assert old != pages(tmp_path / "updated") == pages(tmp_path / "new")


def test_a_new_version_of_volmon_redraws_everything(site, pictures, monkeypatch):
    monkeypatch.setattr("volmon.report.dashboard.downloads.VERSION", "99")

    write_dashboard(monitor_view(YESTERDAY), [], site)

    assert sorted(pictures) == ["A", "B"]


def test_missing_and_damaged_files_are_made_again(site):
    before = pages(site)
    (site / "charts" / "A.png").unlink()
    (site / "data" / "A.csv").unlink()
    (site / "markets" / "B.html").write_text(before["markets/B.html"][:40_000], encoding="utf-8")
    (site / "index.html").write_bytes(b"\xff")

    write_dashboard(monitor_view(YESTERDAY), [], site)

    assert pages(site) == before
    assert (site / "charts" / "A.png").exists()
    assert (site / "data" / "A.csv").exists()


def test_a_market_no_longer_watched_is_not_linked_and_no_file_is_deleted(site):
    (site / "markets" / "notes.txt").touch()
    files = set(site.rglob("*"))

    write_dashboard(monitor_view({A: YESTERDAY[A]}), [], site)

    assert "B.html" not in read(site / "index.html") + read(site / "markets" / "A.html")
    assert set(site.rglob("*")) == files


@pytest.mark.usefixtures("pictures")
def test_a_market_says_when_its_forecast_lacks_the_lead(tmp_path):
    failing = {"A": FeedStatus(FeedState.FAILING, "no reply")}

    write_dashboard(
        monitor_view({A: None, B: BARS[B]}, lead="A", feeds=failing), [], tmp_path / "x"
    )
    write_dashboard(monitor_view(BARS, lead="A"), [], tmp_path / "y")

    for page in ("index.html", "markets/B.html"):
        assert "own history only" in read(tmp_path / "x" / page)
        assert "own history only" not in read(tmp_path / "y" / page)


def test_a_view_of_a_past_date_says_so_and_never_goes_stale(site):
    write_dashboard(monitor_view(YESTERDAY, as_of=date(2002, 2, 22)), [], site)

    for page in pages(site).values():
        assert "A view of 2002-02-22" in page
        assert 'id="stale"' not in page


@pytest.mark.usefixtures("pictures")
def test_a_negative_close_tops_the_overview_instead_of_passing_for_calm(tmp_path):
    oil = BARS[B].copy()
    oil.iloc[-1] = -37.63

    write_dashboard(monitor_view({A: BARS[A], B: oil}), [], tmp_path)

    overview = read(tmp_path / "index.html")
    assert re.search(r"Last close not judged:</b>\s*Beta index", overview)
    assert overview.index("markets/B.html") < overview.index("markets/A.html")


def test_the_overview_is_written_even_when_no_market_has_prices(tmp_path):
    view = monitor_view({A: None}, feeds={"A": FeedStatus(FeedState.FAILING, "no reply")})

    write_dashboard(view, [], tmp_path)

    assert "No figures: no reply" in read(tmp_path / "index.html")
    assert "No shock" not in read(tmp_path / "index.html")


def words(path):
    return Markup(read(path)).striptags()


def test_a_market_page_tells_its_move_in_the_words_of_the_email(lehman_site, lehman_view):
    analysis = lehman_view["^GSPC"].analysis

    page = words(lehman_site / "markets/_GSPC.html")

    assert describe_move(analysis, analysis.shocks[-1]) in page
    assert "breach −4.71%" in page


@pytest.mark.usefixtures("pictures")
def test_a_closed_market_says_when_a_later_close_of_the_lead_is_in_its_forecast(tmp_path):
    view = monitor_view({A: BARS[A], B: YESTERDAY[B]}, lead="A")
    lead, last_day = view["A"].analysis, view["B"].analysis.last_day
    later = replace(view["B"].analysis, lead_day=lead.last_day)
    closed = replace(view["B"], feed=FeedStatus(FeedState.HOLIDAY, "closed"))

    for name, market in (("same", closed), ("later", replace(closed, analysis=later))):
        write_dashboard(replace(view, markets=(view["A"], market)), [], tmp_path / name)

    assert f"those of {last_day}." in words(tmp_path / "same/markets/B.html")
    page = words(tmp_path / "later/markets/B.html")
    assert f"rescaled by Alpha's close of {lead.last_day}." in page


@pytest.mark.usefixtures("pictures")
def test_a_shock_that_the_next_day_undid_is_listed_with_that_doubt(tmp_path):
    bars = BARS[A].copy()
    bars.iloc[280] *= 0.7

    write_dashboard(monitor_view({A: bars}), [], tmp_path)

    table = words(tmp_path / "markets/A.html").partition("Largest shocks")[2]
    false_day, next_day = bars.index[280:282].date
    assert f"{false_day} Data note of {next_day}: the " in table


@pytest.mark.usefixtures("pictures")
def test_markets_of_one_severity_are_ordered_by_their_loss(tmp_path):
    bars = {}
    for name, change in {"flat": 1.001, "crash": 0.8, "dip": 0.995, "worse": 0.7}.items():
        prices = BARS[A].copy()
        prices.iloc[-1] = change * prices["close"].iloc[-2]
        bars[Market(name, name)] = prices

    write_dashboard(monitor_view(bars), [], tmp_path)

    links = re.findall(r'href="markets/(\w+)', read(tmp_path / "index.html"))
    assert links[:4] == ["worse", "crash", "dip", "flat"]


def test_the_log_has_the_newest_message_first_and_its_leading_alert_first(site):
    def record(message, rank):
        headline = f"{message} {rank}"
        alert = Alert(Kind.SHOCK, "A", MADE_AT.date(), Severity.SHOCK, Phase.NEW, headline)
        return AlertRecord(alert, MADE_AT, Status.SENT, "", message)

    newest_first = [record(message, rank) for message in ("new", "old") for rank in (2, 1)]

    write_dashboard(monitor_view(YESTERDAY), newest_first, site)

    shown = re.findall(r"(?:new|old) \d", words(site / "index.html"))
    assert shown == ["new 1", "new 2", "old 1", "old 2"]
