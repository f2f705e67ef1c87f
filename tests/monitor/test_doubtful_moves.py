"""A false price never passes for a crash, and a real crash never for a false price."""

import shutil

import pytest

from tests.support.desk import sp500
from tests.support.mail import words_of
from tests.support.prices import shared_bars, shared_path
from volmon.prices.bars import PRICE_COLUMNS

pytestmark = pytest.mark.usefixtures("undrawn")

TYPED = "2020-02-03"  # the S&P 500 closed at 3248.92, three weeks before its first shock


def watch(desk, bars, **market):
    desk.save(bars)
    desk.configure([{"symbol": "MINE", "file": "prices.csv", **market}])


def watch_reported(desk, name, **market):
    shutil.copy(shared_path(f"price-files/reported/{name}.csv"), desk.folder / "prices.csv")
    desk.configure([{"symbol": "MINE", "file": "prices.csv", **market}])


def run(desk, *days):
    assert [desk.run(day).status for day in days] == [0] * len(days)


def told(desk):
    return [(alert.kind, alert.severity, alert.phase, str(alert.day)) for alert in desk.alerts()]


def words(alert):
    return " ".join([alert.headline, *alert.details])


@pytest.mark.parametrize(
    ("close", "columns"),
    [(1248.92, PRICE_COLUMNS), (1, PRICE_COLUMNS), (9999, ["close"])],
    ids=["a mistyped digit", "1", "9999 without a range"],
)
def test_a_false_close_is_doubted_and_the_next_real_shock_is_sent(desk, close, columns):
    bars = shared_bars("sp500").loc["2018-10":"2020-02-24", columns]
    bars.loc[TYPED, "close"] = close
    watch(desk, bars)

    run(desk, TYPED, "2020-02-04", "2020-02-24")

    assert told(desk)[:2] == [("data", "extreme", "new", TYPED), ("data", "extreme", "over", TYPED)]
    assert [str(alert.day) for alert in desk.alerts("shock")] == ["2020-02-24"]
    assert f"real_moves: [{TYPED}]" in words(desk.alerts()[0])


def test_an_unadjusted_split_is_told_as_either_until_the_config_settles_it(desk):
    watch_reported(desk, "split_two_for_one", exposure=1000)
    run(desk, "2024-03-13", "2024-03-14")
    watch_reported(desk, "split_two_for_one", splits={"2024-03-13": 2})
    run(desk, "2024-03-15", "2024-03-15")

    doubt, settled = desk.alerts()
    assert (doubt.kind, doubt.severity, settled.phase) == ("data", "extreme", "over")
    assert "2-for-1 split or a real fall" in doubt.headline
    assert "splits: {2024-03-13: 2}" in words(doubt)
    assert "a loss of 500 " in words(doubt)
    assert "was not a shock" in settled.headline


def test_a_doubtful_move_that_the_user_calls_real_becomes_a_shock(desk):
    watch_reported(desk, "split_two_for_one")
    run(desk, "2024-03-13")
    watch_reported(desk, "split_two_for_one", real_moves=["2024-03-13"])
    run(desk, "2024-03-14")

    assert told(desk)[1] == ("shock", "extreme", "new", "2024-03-13")


def test_yahoos_split_event_settles_a_split_that_it_has_not_adjusted_for(desk, yahoo):
    bars = shared_bars("stocks/msft")["2019-03":"2019-06-12"]
    bars.loc["2019-06-12"] /= 4
    yahoo.serve("MSFT", bars, splits={"2019-06-12": 4})
    desk.configure(["MSFT"])

    run(desk, "2019-06-12")

    assert desk.alerts() == []
    assert "allows for a 4-for-1 split" in desk.volmon("check", "MSFT").out


def test_a_files_own_previous_close_explains_a_bonus_issue(desk):
    watch_reported(desk, "bonus_issue_with_previous_close")

    run(desk, "2024-03-13", "2024-03-15")

    assert told(desk) == [("data", "warning", "over", "2024-03-14")]
    assert "+0.75%" in desk.alerts()[0].headline


def test_a_closure_left_as_empty_rows_is_no_shock(desk):
    watch_reported(desk, "closure_as_empty_rows")

    run(desk, "2024-03-14")

    assert desk.alerts() == []
    assert "spans the 18 empty rows" in desk.volmon("check", "prices.csv").out


def test_a_spike_is_one_shock_and_then_a_correction(desk):
    watch_reported(desk, "one_day_spike_undone")

    run(desk, "2024-03-14", "2024-03-15")

    day = "2024-03-14"
    assert told(desk) == [("shock", "extreme", "new", day), ("correction", "extreme", "over", day)]
    assert "undone on 2024-03-15" in words(desk.alerts()[1])


@pytest.mark.parametrize(("symbol", "mentions"), [("NG=F", True), ("MINE", False)])
def test_a_futures_shock_mentions_rolls(desk, symbol, mentions):
    watch_reported(desk, "futures_roll", symbol=symbol)

    run(desk, "2024-03-15")

    assert ("contract rolls" in words(desk.alerts("shock")[0])) == mentions


@pytest.mark.parametrize(
    ("name", "day", "columns"),
    [
        ("sp500", "1987-10-19", ["close"]),
        ("stocks/aapl", "2000-09-29", PRICE_COLUMNS),
        ("stocks/aapl", "2000-09-29", ["close"]),
        ("stocks/pg", "2000-03-07", PRICE_COLUMNS),
        ("stocks/nflx", "2022-04-20", ["close"]),
    ],
)
def test_a_real_crash_is_an_extreme_shock(desk, name, day, columns):
    watch(desk, shared_bars(name).loc[:day, columns][-200:])

    run(desk, day)

    assert [(alert.kind, alert.severity) for alert in desk.alerts()] == [("shock", "extreme")]


@pytest.mark.parametrize("source", ["Yahoo", "a file"])
def test_the_pounds_fall_alerts_once_on_its_own_day(desk, yahoo, source):
    bars = shared_bars("currencies/gbpusd")["2016-01":"2016-06"]
    if source == "Yahoo":
        yahoo.serve("GBPUSD=X", bars, as_recorded=True)
        desk.configure(["GBPUSD=X"])
    else:
        watch(desk, bars)

    run(desk, "2016-06-24")
    assert desk.alerts() == []
    assert (
        desk.volmon("status", "--as-of", "2016-06-24", "--json").json["markets"][0]["state"]
        == "fresh"
    )
    run(desk, "2016-06-27", "2016-06-28")

    (alert,) = desk.alerts()
    assert (alert.kind, alert.severity, str(alert.day)) == ("shock", "extreme", "2016-06-24")
    assert "the close of 2016-06-27 is awaited" in words_of(desk.emails()[0])


def test_oil_below_zero_is_a_breach_in_money_and_the_next_day_is_a_rise(desk):
    desk.save(shared_bars("wti")["2019-10":"2020-04-21"])
    desk.configure(
        [{"symbol": "OIL", "file": "prices.csv", "exposure": 18_270}], alerts={"digest": "weekly"}
    )

    run(desk, "2020-04-20", "2020-04-21")

    fall, rise = desk.alerts("data")
    assert "1 shock" in desk.alerts("digest")[0].headline
    assert fall.severity == "extreme"
    assert "a loss of 55,900 " in words(fall)
    assert "breach" in words(fall)
    assert "rose on 2020-04-21, from −37.63 to 10.01" in rise.headline
    assert "breach" not in words(rise)
    assert [email for email in desk.emails() if "largest fall" in words_of(email)] == []


def test_a_close_that_proves_false_takes_back_its_crisis_and_its_breach(desk):
    bars = shared_bars("sp500").loc["2018-10":"2020-02-10", ["close"]]
    bars.loc[TYPED, "close"] = 2248.92
    watch(desk, bars)
    run(desk, "2020-01-31")
    (before,) = desk.volmon("status", "--as-of", "2020-01-31", "--json").json["markets"]

    run(desk, TYPED, "2020-02-04", "2020-02-10")

    entered, taken_back = desk.alerts("regime")
    assert entered.headline.startswith(f"Crisis: MINE entered the crisis regime on {TYPED}")
    assert taken_back.headline == f"Correction: MINE is not in crisis, as of {TYPED}"
    (after,) = desk.volmon("status", "--as-of", "2020-02-10", "--json").json["markets"]
    assert after["health"]["breaches"] == before["health"]["breaches"]


def test_a_later_shock_is_not_compared_with_a_close_that_proved_false(desk):
    bars = shared_bars("sp500").loc["2019":"2020-02-24", ["close"]]
    bars.loc["2020-02-18", "close"] *= 0.8
    watch(desk, bars)

    run(desk, "2020-02-14", "2020-02-24")

    (shock,) = desk.alerts("shock")
    assert (str(shock.day), shock.phase) == ("2020-02-24", "new")
    assert "2020-02-18" not in words(shock)


def test_a_tenfold_change_on_the_day_of_a_crash_suggests_ten_and_names_the_fall(desk):
    closes = sp500()[["close"]]
    closes.loc["2008-09-29":] /= 10
    desk.save(closes)
    desk.configure()

    desk.run("2008-09-29")

    (doubt,) = desk.alerts("data")
    assert "`splits: {2008-09-29: 10}`, which leaves a move of −8.8%" in words(doubt)
