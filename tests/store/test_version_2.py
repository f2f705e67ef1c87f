"""volmon 0.2.0 wrote version-2.sqlite, in a run on each of these days of made-up prices.

The fund traded on three evenings, and its limit has stood broken since the 12th. On the 17th
FUTURE's file was swapped for another market's, and the mail server was down.
"""

import shutil
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.support import world
from tests.support.fund import Fund
from volmon.store.state import open_snapshot

pytestmark = pytest.mark.usefixtures("undrawn")

VERSION_2 = Path(__file__).with_name("version-2.sqlite")
SYMBOLS, FIRST_PRICE = ["US", "TECH", "FUTURE", "GERMAN", "EURUSD"], date(2019, 9, 2)
DAYS = [date(2020, 3, day) for day in (9, 10, 11, 12, 13, 16, 17)]
TRADES = {
    DAYS[0]: [("US", "value", 4e6), ("GERMAN", "quantity", 17_000)],
    DAYS[2]: [("US", "value", 4e6), ("GERMAN", "quantity", 17_000), ("TECH", "value", -1e6)],
    DAYS[3]: [("US", "value", 9e6), ("GERMAN", "quantity", 20_000), ("TECH", "quantity", 21_000)],
    DAYS[5]: [("US", "value", 9e6), ("TECH", "quantity", 25_000)],
}
LIMITS = [{"for": "Fund", "value_at_risk_above": 450_000}]


def closes_on(day):
    closes = {
        symbol: {
            each: close
            for each, close in world.true_closes()[symbol].items()
            if each >= FIRST_PRICE
        }
        for symbol in SYMBOLS
    }
    return closes | ({"FUTURE": closes["TECH"]} if day >= DAYS[-1] else {})


@pytest.fixture
def fund(tmp_path, mail):
    email = mail.settings(to=["desk@example.com"])
    fund = Fund(
        tmp_path, DAYS[-1], TRADES[DAYS[5]], SYMBOLS, limits=LIMITS, alerts={"email": email}
    )
    fund.closes = closes_on(fund.day)
    # It stored values, and its first day's were those at that day's close.
    german = 17_000 * world.in_dollars(fund.closes, "GERMAN", DAYS[0])
    fund.held = {date.min: [("US", "value", 4e6), ("GERMAN", "value", german)], **TRADES}
    (tmp_path / "state").mkdir()
    shutil.copy(VERSION_2, tmp_path / "state/volmon.sqlite")
    return fund


def as_stored(query):
    with closing(sqlite3.connect(f"file:{VERSION_2}?immutable=1", uri=True)) as stored:
        return stored.execute(query).fetchall()


def test_it_opens_whole_keeps_what_was_issued_and_repeats_no_alert(fund, mail):
    fund.run()
    fund.run()

    with open_snapshot(fund.folder / "state") as store:
        headlines = [each.alert.headline for each in store.outbox.records()[::-1]]
    assert headlines == [each for (each,) in as_stored("SELECT headline FROM alerts")]
    assert mail.subjects == [headlines[-1]]
    assert [each["state"] for each in fund.status()["limits"]] == ["broken"]
    assert fund.result.view["FUTURE"].feed.state == "held"
    closes = fund.result.view["US"].analysis.table["close"]
    assert closes.tolist() == [c for day, c in fund.closes["US"].items() if day <= fund.day]

    fund.next_day().run()

    issued = as_stored("SELECT value_at_risk_99 FROM portfolio_days ORDER BY day")
    issued += as_stored("SELECT value_at_risk_99 FROM portfolio_issues")
    assert list(fund.record.index) == [*DAYS, DAYS[-1] + timedelta(1)]
    assert fund.record["value_at_risk_99"].tolist() == pytest.approx([each for (each,) in issued])
    assert (fund.record["data_note"] == "").all()
    fund.check_pnl()


def test_its_held_prices_can_be_accepted_and_its_days_amended(fund):
    fund.run()
    right = [("TECH", "value", 3e6)]

    assert fund.volmon("prices", "accept", "FUTURE")[0] == 0
    assert fund.amend(right, DAYS[2])[0] == 0
    fund.next_day().run()

    assert fund.result.problems == ()
    fund.held[DAYS[2]] = right
    fund.check_pnl()
