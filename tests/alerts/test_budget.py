"""The budget for the whole watch list."""

from datetime import date

import pandas as pd
import pytest

import volmon
from tests.support.desk import sp500
from tests.support.mail import words_of
from tests.support.prices import random_bars, shared_bars
from volmon.alerts.budget import rare_days
from volmon.market.catalogue import load_catalogue

INDICES = ["sp500", "djia", "nasdaq", "ftse100", "dax", "nikkei225"]


def analysis_of(bars):
    return volmon.forecast(bars).analysis


def test_six_a_year_catch_the_famous_days_of_six_indices():
    analyses = [analysis_of(shared_bars(name)["1990":]) for name in INDICES]

    days = [day for day in rare_days(analyses, 6) if day.year >= 1994]

    years = (max(analysis.last_day for analysis in analyses) - date(1994, 1, 1)).days / 365.25
    assert 5 < len(days) / years <= 6.5
    assert len({event.name for event in load_catalogue().events if event.date in days}) >= 28


def test_many_unrelated_markets_keep_to_the_budget():
    analyses = [analysis_of(random_bars(6250, seed)) for seed in range(20)]

    days = [day for day in rare_days(analyses, 6) if day.year >= 2010]

    assert 4.5 < len(days) / 15 < 7.5


@pytest.mark.parametrize("cut", ["2008-09-15", "2011-08-04"])
def test_neither_later_days_nor_later_closes_take_a_day_back(cut):
    prices = [volmon.read_prices(f"sample:{name}") for name in ("sp500", "nasdaq")]
    whole = [day for day in rare_days(map(analysis_of, prices), 3) if str(day) <= cut]

    both_closed = rare_days((analysis_of(bars[:cut]) for bars in prices), 3)
    one_closed = rare_days(map(analysis_of, [prices[0][:cut], prices[1][:cut][:-1]]), 3)

    assert both_closed == whole
    assert set(one_closed) <= set(whole)


@pytest.mark.usefixtures("undrawn")
class TestWaiting:
    @pytest.fixture(autouse=True)
    def _an_ordinary_shock(self, desk):
        desk.save(sp500())
        desk.configure(alerts={"shocks_per_year": 30, "emails_per_year": 2})
        assert "kept for the next message" in desk.run("2007-03-13").out

    def test_it_is_not_mailed_and_is_no_problem(self, desk):
        assert desk.emails() == []
        assert desk.volmon("status", "--as-of", "2007-03-13").status == 0

    def test_it_goes_with_the_digest_once(self, desk):
        alerts = {"shocks_per_year": 30, "emails_per_year": 2, "digest": "daily"}
        desk.configure(alerts=alerts)
        desk.run("2007-03-13")
        desk.run("2007-03-15")

        first, second = desk.emails()
        assert "1 shock" in first["Subject"]
        assert "2007-03-13: shock in S&P 500 −2.0%" in words_of(first)
        assert "−2.0%" not in words_of(second)
        assert desk.records()[0].status == "sent"

    def test_a_data_alert_does_not_wait_and_takes_it_along(self, desk):
        bars = sp500()
        bars.loc[pd.Timestamp("2007-03-14"), "low"] /= 10
        desk.save(bars)

        desk.run("2007-03-14")

        (email,) = desk.emails()
        assert "2007-03-13: shock in S&P 500" in words_of(email)

    def test_dropping_the_budget_sends_it(self, desk):
        desk.configure(alerts={"shocks_per_year": 30})

        desk.run("2007-03-13")

        assert "2007-03-13" in desk.emails()[0]["Subject"]
