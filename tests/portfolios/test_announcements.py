import math
from datetime import date

import numpy as np
import pandas as pd
import pytest
import yaml

import volmon
from tests.support.prices import random_bars, shared_path
from volmon.market.calendars import get_calendar

DAYS = get_calendar("XNYS").sessions(date(2016, 1, 4), date(2019, 3, 29))
EVE = "2019-01-18"  # of a long weekend in New York


@pytest.fixture
def book(tmp_path):
    """Of A, its twin, an unrelated B, and T in Tokyo. The dates given are before the open."""
    noise = random_bars(len(DAYS), 9, volatility=0.002).to_numpy() / 100
    prices = {name: random_bars(len(DAYS), seed).set_axis(DAYS) for seed, name in enumerate("AB")}
    prices |= {"TWIN": prices["A"] * noise, "T": random_bars(840, 3, start="2016-01-04")}
    for name, bars in prices.items():
        bars["close"].to_csv(tmp_path / f"{name}.csv")

    def made(positions, dates=(), as_of=EVE):
        markets = [
            {"symbol": name, "file": f"{name}.csv", "region": "jp"}
            | ({} if name == "T" else {"calendar": "XNYS", "region": "us"})
            for name in prices
        ]
        lines = "".join(f"{day},08:00,{symbol},{name}\n" for day, symbol, name in dates)
        (tmp_path / "dates.csv").write_text(f"date,time,symbol,name\n1990-01-02,,,old\n{lines}")
        config = {"markets": markets, "announcements": ["dates.csv"]}
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
        return volmon.portfolio(positions, as_of=as_of, config=tmp_path / "config.yaml")

    return made


def test_earnings_add_a_shares_own_variance_and_a_shared_announcement_keeps_a_hedge(book):
    hedge = {"A": 1e6, "TWIN": -1e6}
    alone, hedged = (book(each).value_at_risk_99 for each in ({"A": 1e6}, hedge))

    results = book(hedge, [("2019-01-22", "A", "earnings")])
    bank = book(hedge, [("2019-01-22", "", "ECB")])

    # The priors: three times as wide, which is eight more days of variance; and 1.1 times.
    assert results.value_at_risk_99 == pytest.approx(math.hypot(hedged, 8**0.5 * alone), rel=0.1)
    assert bank.value_at_risk_99 == pytest.approx(1.1 * hedged, rel=0.01)


def test_the_parts_add_up_and_the_change_names_its_cause(book):
    positions, dates = {"A": 1e6, "B": -2e6}, [("2019-01-22", "A", "earnings")]

    blind, before = book(positions), book(positions, dates)
    after = book(positions, dates, as_of="2019-01-22")

    added = before.value_at_risk_99 - blind.value_at_risk_99
    assert (before.change.announcements, blind.change.announcements) == (pytest.approx(added), 0)
    assert before.change.before + before.change.total == pytest.approx(before.value_at_risk_99)
    assert after.change.announcements == pytest.approx(-added)
    contributions = [each.contribution for each in before.positions]
    assert sum(contributions) == pytest.approx(before.value_at_risk_99)
    assert contributions[0] > contributions[1]
    assert after.table["announcement"].iloc[-1] == "A earnings"
    issued = before.as_dict()["next_day"]["value_at_risk_99"]
    assert after.table["value_at_risk_99"].iloc[-1] == pytest.approx(issued)


def test_a_small_position_that_trades_on_a_holiday_does_not_hide_the_next_results(book):
    dates = [("2019-01-22", "A", "earnings")]

    alone, beside = book({"A": 1e6}, dates), book({"A": 1e6, "T": 1e3}, dates)

    assert (alone.next_day, beside.next_day) == (date(2019, 1, 22), date(2019, 1, 21))
    for figure in ("value_at_risk_99", "ten_day_value_at_risk_99"):
        assert getattr(beside, figure) == pytest.approx(getattr(alone, figure), rel=0.02)
    assert beside.analysis.widened_by(-1) == "A earnings"
    (coming,) = beside.announcements
    assert coming.value_at_risk_99 == pytest.approx(alone.value_at_risk_99, rel=0.1)


def test_ten_days_count_results_that_are_a_week_away_as_the_market_does(book, tmp_path):
    dates = [("2019-01-29", "A", "earnings")]

    told, blind = book({"A": 1e6}, dates), book({"A": 1e6})

    options = {"calendar": "XNYS", "announcements": tmp_path / "dates.csv", "exposure": 1e6}
    book({"A": 1e6}, dates)
    market = volmon.forecast(tmp_path / "A.csv", as_of=EVE, **options)
    ten_days = market.in_money(market.horizon.ten_day_value_at_risk_99)
    assert told.value_at_risk_99 == pytest.approx(blind.value_at_risk_99)
    assert told.ten_day_value_at_risk_99 > 1.2 * blind.ten_day_value_at_risk_99
    assert told.ten_day_value_at_risk_99 == pytest.approx(ten_days, rel=0.03)


def test_a_real_long_short_book_is_covered_on_its_earnings_days():
    earnings = shared_path("announcements/earnings.csv")
    values = {"aapl": 1e6, "amzn": 1e6, "intc": -1e6, "msft": -1e6}
    lines = [
        (str(shared_path(f"prices/stocks/{name}.csv")), v, earnings) for name, v in values.items()
    ]

    table = volmon.portfolio(pd.DataFrame(lines, columns=["symbol", "value", "earnings"])).table

    days = table[1000:][table["announcement"][1000:].str.contains("earnings")]
    assert len(days) > 250
    assert np.max([(days["pit"] < 0.01).mean(), (days["pit"] > 0.99).mean()]) <= 0.03
