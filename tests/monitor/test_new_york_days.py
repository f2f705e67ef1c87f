"""Yahoo's futures and US yields keep New York's holidays, but not to the letter."""

import pytest

from tests.support.prices import random_bars
from volmon.market.calendars import weekday_calendar
from volmon.market.currencies import currency_of
from volmon.market.identity import describe_market
from volmon.prices.checks.check import check_bars

pytestmark = pytest.mark.usefixtures("undrawn")

DAYS = weekday_calendar().sessions("2019-01-02", "2019-12-20")
VETERANS_DAY, THANKSGIVING = "2019-11-11", "2019-11-28"


def bars_without(*days):
    bars = random_bars(len(DAYS), seed=1).set_axis(DAYS)
    return bars[~DAYS.strftime("%Y-%m-%d").isin(days)]


def state_on(desk, day):
    desk.run(day)
    return desk.volmon("status", "--as-of", day, "--json").json["markets"][0]["state"]


@pytest.mark.parametrize("symbol", ["^TNX", "NG=F"])
def test_a_holiday_or_one_missing_day_is_not_late_but_two_are(desk, yahoo, symbol):
    yahoo.serve(symbol, bars_without(VETERANS_DAY, THANKSGIVING)[:"2019-12-02"])
    desk.configure([symbol])

    days = [VETERANS_DAY, "2019-11-12", THANKSGIVING, "2019-12-03", "2019-12-04"]

    states = [state_on(desk, day) for day in days]
    assert states == ["no price", "fresh", "holiday", "no price", "late"]
    assert all(str(alert.day) >= "2019-12-04" for alert in desk.alerts("feed"))


def test_a_bar_on_a_holiday_is_no_fault():
    checked = check_bars(bars_without(), describe_market("GC=F").trading_calendar)

    assert len(checked.frame) == len(DAYS)
    assert not checked.findings


def test_the_calendar_says_nothing_of_a_currency():
    assert [currency_of(symbol, is_label=False) for symbol in ("GC=F", "^TNX")] == ["USD", None]
