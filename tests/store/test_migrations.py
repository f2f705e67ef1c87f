"""Stores written by earlier releases.

volmon 0.1.0 wrote version-1.sqlite, from the samples, in runs on 2008-09-12, 15, 26 and 29. The
Nasdaq was silenced on the 16th. The mail of the 15th was sent; that of the 29th is pending for one
recipient and failed for the other.
"""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import pandas as pd
import pytest

from tests.support.desk import sp500
from tests.support.prices import shared_bars
from volmon.alerts.judged import Condition, Judged
from volmon.analysis.daily import analyze_market
from volmon.prices.checks.check import check_bars
from volmon.sources.samples import read_sample
from volmon.store import database
from volmon.store.judged import allowing_for_version_1
from volmon.store.state import open_snapshot

pytestmark = pytest.mark.usefixtures("undrawn")

VERSION_1 = Path(__file__).with_name("version-1.sqlite")
LAST_DAY = "2008-09-29"


@pytest.fixture(autouse=True)
def _upgraded_desk(desk, mail):
    desk.save(sp500())
    desk.save(read_sample("sample:nasdaq")["2007":"2008"], "nasdaq.csv")
    desk.configure(
        [{"symbol": "^GSPC", "file": "prices.csv"}, {"symbol": "^IXIC", "file": "nasdaq.csv"}],
        alerts={"email": mail.settings(to=["desk@example.com", "boss@example.com"])},
    )
    desk.database.parent.mkdir()
    shutil.copy(VERSION_1, desk.database)


def add_migration(monkeypatch, script):
    released = database._migrations()
    monkeypatch.setattr(database, "_migrations", lambda: [*released, (released[-1][0] + 1, script)])


def test_a_version_1_store_opens_whole_and_repeats_no_alert(desk, mail):
    before = desk.volmon("alerts", "list", "--json").json

    assert desk.run(LAST_DAY).status == 0

    after = desk.volmon("alerts", "list", "--json").json
    assert [alert["headline"] for alert in after] == [alert["headline"] for alert in before]
    assert [alert["status"] for alert in after] == ["failed", *["silenced"] * 2, *["sent"] * 2]
    assert mail.recipients == [["desk@example.com"]]
    assert mail.subjects == ["Extreme shock: S&P 500 −8.8% on 2008-09-29, volatility 33% → 57%"]
    prices = ["open", "high", "low", "close"]
    pd.testing.assert_frame_equal(
        desk.stored()[prices], sp500()[:LAST_DAY][prices], check_index_type=False
    )
    with open_snapshot(desk.database.parent) as store:
        (silence,) = store.silences.active(datetime(2008, 9, 30, tzinfo=UTC))
    assert (silence.symbol, silence.reason) == ("^IXIC", "under review")

    assert desk.volmon("alerts", "retry").status == 0
    assert mail.recipients[1:] == [["boss@example.com"]]


def test_only_a_command_that_writes_migrates_the_file_and_it_saves_a_copy(desk, monkeypatch):
    add_migration(monkeypatch, "CREATE TABLE added (name);")

    assert "550 no such user" in desk.volmon("status", "--as-of", LAST_DAY).out
    assert list(desk.database.parent.iterdir()) == [desk.database]
    assert desk.database.read_bytes() == VERSION_1.read_bytes()

    desk.volmon("alerts", "silence")

    assert desk.database.with_name("volmon-v1.sqlite").read_bytes() == VERSION_1.read_bytes()
    with closing(sqlite3.connect(desk.database)) as migrated:
        assert migrated.execute("SELECT * FROM added").fetchall() == []


def test_a_migration_that_fails_midway_changes_nothing(desk, monkeypatch):
    add_migration(monkeypatch, "DROP TABLE alerts; DROP TABLE absent;")

    result = desk.run(LAST_DAY)

    assert result.status == 1
    assert "Nothing stored is lost" in result.err
    assert desk.database.read_bytes() == VERSION_1.read_bytes()


def test_a_shock_that_version_1_measured_as_a_price_is_not_taken_back_as_a_rate(desk):
    as_rate = {"symbol": "^GSPC", "file": "prices.csv", "kind": "rate"}
    desk.configure([as_rate], alerts={"shocks_per_year": 0.1})

    desk.run(LAST_DAY)

    assert desk.alerts("shock")
    assert desk.alerts("correction") == []


@pytest.mark.parametrize(("name", "is_reopened"), [("currencies/gbpusd", True), ("sp500", False)])
def test_a_day_that_version_1_judged_without_its_close_is_judged_again(name, is_reopened):
    analysis = analyze_market(check_bars(shared_bars(name)["2015-06":"2016-06-30"]))
    day = date(2016, 6, 24)
    migrated = Judged(date(2016, 6, 25), day, Condition(False, False), None)

    revised = allowing_for_version_1(migrated, analysis).revised_days(analysis)

    assert revised == ([day] if is_reopened else [])
