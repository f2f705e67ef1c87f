"""Which files are written, and which are left alone."""

import re
from dataclasses import replace
from datetime import timedelta
from unittest.mock import Mock
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.prices import random_bars
from tests.support.views import MADE_AT, monitor_view
from volmon.analysis.daily import analyze_market
from volmon.analysis.simulation import simulate
from volmon.market.catalogue import Event, load_catalogue
from volmon.market.identity import Market
from volmon.prices.checks.check import check_bars
from volmon.prices.feed import FeedState, FeedStatus
from volmon.report.dashboard import downloads
from volmon.report.dashboard.site import write_dashboard
from volmon.report.tables import daily_csv
from volmon.risk.instruments import Exposure

A, B = Market("A", "Alpha"), Market("B", "Beta index")
BARS = {A: random_bars(301, seed=1), B: random_bars(301, seed=2)}
YESTERDAY = {market: bars[:-1] for market, bars in BARS.items()}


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
        for link in re.findall(r'(?:href|src)="(?!data:|#)([^"]*)"', page)
    }

    assert targets == {path.resolve() for path in lehman_site.rglob("*") if path.suffix}


def test_the_csv_is_the_daily_table(lehman_site, lehman_view):
    path = lehman_site / "data" / "_GSPC.csv"

    written = pd.read_csv(path, index_col="date", parse_dates=True)

    in_money = ["pnl", "value_at_risk_99_money", "expected_shortfall_975_money"]
    assert list(written)[-3:] == in_money
    assert written["pnl"].iloc[-1] == pytest.approx(2e10 * written["close"].pct_change().iloc[-1])
    pd.testing.assert_frame_equal(
        written.fillna({"shock": "", "regime": "", "announcement": ""}).drop(
            columns=["data_note", *in_money]
        ),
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


def test_only_the_market_with_a_new_bar_is_simulated_again(site, monkeypatch):
    simulated = Mock(wraps=simulate)
    monkeypatch.setattr("volmon.risk.outlook.simulate", simulated)
    view = monitor_view({**YESTERDAY, B: BARS[B]})

    write_dashboard(view, [], site)

    simulated.assert_called_once_with(view["B"].analysis)


def restated():
    bars = YESTERDAY[A].copy()
    bars.iloc[100:] *= 0.9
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
            lambda: monitor_view({A: BARS[A]}, exposures={A.symbol: 5}),
            lambda: monitor_view({A: BARS[A]}, exposures={A.symbol: -5}),
        ),
        (
            lambda: monitor_view({A: BARS[A][:-1], B: BARS[B]}, lead="A"),
            lambda: monitor_view(BARS, lead="A"),
        ),
    ],
    ids=["restated bar", "new event", "new exposure", "now short", "the lead's next close"],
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
    (site / ".stamps" / "A-simulated").write_bytes(b"{\xff")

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


def test_only_new_days_are_formatted_and_the_csv_equals_one_written_whole(site, monkeypatch):
    formatted = []
    monkeypatch.setattr(downloads, "daily_csv", lambda t: formatted.append(len(t)) or daily_csv(t))
    view = monitor_view(BARS)

    write_dashboard(view, [], site)

    assert formatted == [1, 1]
    assert read(site / "data" / "A.csv") == daily_csv(view["A"].analysis.table)


@given(
    st.lists(st.tuples(st.integers(40, 60), st.sampled_from(["", "restate", "edit"])), max_size=4)
)
@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@pytest.mark.usefixtures("pictures")
def test_after_any_runs_and_edits_the_csv_is_the_daily_table(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("runs")
    path = folder / "data" / "A.csv"
    for days, accident in steps:
        bars = BARS[A][:days].copy()
        bars.iloc[30] *= 1.001 if accident == "restate" else 1
        if accident == "edit" and path.exists():
            path.write_text(read(path).replace("0.00", "0.01", 1), encoding="utf-8")
        analysis = analyze_market(check_bars(bars))

        downloads.write_downloads(A, analysis, Exposure(), load_catalogue(), folder)

        assert read(path) == daily_csv(analysis.table)


def test_a_markets_page_does_not_grow_with_the_watch_list(tmp_path, pictures):
    sizes = []
    for markets in (13, 15):
        bars = {Market(f"M{n}", f"M{n}"): random_bars(60, seed=n) for n in range(markets)}
        write_dashboard(monitor_view(bars), [], tmp_path)
        sizes.append(
            [(tmp_path / name).stat().st_size for name in ("markets/M0.html", "index.html")]
        )

    page, overview = np.diff(sizes, axis=0)[0] / 2
    assert abs(page) < 5
    assert 300 * overview < 1_000_000  # which leaves room for alerts, and a century of breadth


def test_the_overview_is_written_even_when_no_market_has_prices(tmp_path):
    view = monitor_view({A: None}, feeds={"A": FeedStatus(FeedState.FAILING, "no reply")})

    write_dashboard(view, [], tmp_path)

    assert "No figures: no reply" in read(tmp_path / "index.html")
    assert "No shock" not in read(tmp_path / "index.html")
