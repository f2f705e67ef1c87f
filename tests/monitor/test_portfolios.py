"""Portfolios through the real monitor."""

import os
from datetime import UTC, date, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import volmon
from tests.support.desk import Desk, sp500
from volmon.market.timetable import Moment
from volmon.sources.samples import read_sample
from volmon.store.state import open_snapshot
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.monitoring.live import run_live
from volmon.workflows.schedule import tick

pytestmark = pytest.mark.usefixtures("undrawn")

US = sp500()["2007-09":]
TECH = read_sample("sample:nasdaq")["2007-09":"2008"]
RETURNS = {"^GSPC": US["close"].pct_change(), "^IXIC": TECH["close"].pct_change()}
MARKETS = [{"symbol": "^GSPC", "file": "us.csv"}, {"symbol": "^IXIC", "file": "tech.csv"}]


def set_up(desk, markets=MARKETS, **keys):
    desk.save(US, "us.csv")
    desk.save(TECH, "tech.csv")
    desk.configure(markets, portfolios=[{"name": "Fund", "file": "fund.csv", **keys}])


def hold(desk, values):
    lines = "".join(f"{symbol},{value}\n" for symbol, value in values.items())
    (desk.folder / "fund.csv").write_text(f"symbol,value\n{lines}")


def pnl(values, day):
    return sum(value * RETURNS[symbol][day] for symbol, value in values.items())


def status(desk, day):
    return desk.volmon("status", "--json", "--as-of", day).json["portfolios"][0]


def told(desk, *kinds):
    alerts = (alert for alert in desk.alerts() if alert.symbol == "Fund")
    return [(alert.kind, str(alert.day)) for alert in alerts if not kinds or alert.kind in kinds]


def recorded(desk):
    with open_snapshot(desk.folder / "state") as store:
        return {str(day): each for day, each in store.portfolios.record("Fund").worked.items()}


def test_a_breach_is_of_the_var_as_issued_by_the_positions_then_held(desk):
    set_up(desk)
    long, short = {"^GSPC": 5e6, "^IXIC": -1e6}, {"^GSPC": -5e6}
    hold(desk, long)
    desk.run("2008-09-26")
    issued = status(desk, "2008-09-26")["value_at_risk_99"]

    hold(desk, short)
    assert desk.run("2008-09-29").status == 0

    figures, loss = status(desk, "2008-09-29"), -pnl(long, "2008-09-29")
    assert sorted(told(desk, "shock", "breach")) == [
        ("breach", "2008-09-29"),
        ("shock", "2008-09-29"),
    ]
    (breach,) = desk.alerts("breach")
    assert f"lost {loss:,.0f}" in breach.headline
    assert f"VaR of {issued:,.0f}" in breach.headline
    assert figures["pnl"] == pytest.approx(-loss)
    assert (figures["health"]["breaches"], figures["health"]["days"]) == (1, 2)
    change = figures["change"]
    assert change["before"] == pytest.approx(issued)
    assert change["before"] + change["total"] == pytest.approx(figures["value_at_risk_99"])
    as_if_short = volmon.portfolio(short, as_of="2008-09-26", config="config.yaml")
    assert change["positions"] == pytest.approx(as_if_short.value_at_risk_99 - issued)
    assert desk.volmon("portfolio", "--as-of", "2008-09-29", "--format", "json").json == {
        key: value for key, value in figures.items() if not key.startswith("state")
    }


books = st.sampled_from([{"^GSPC": 1e6}, {"^IXIC": -3e6}, {"^GSPC": 2e6, "^IXIC": -2e6}])


@settings(max_examples=2, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 3), books), min_size=3, max_size=4))
def test_no_run_of_edits_changes_a_judged_day(tmp_path_factory, capsys, monkeypatch, steps):
    desk = Desk(tmp_path_factory.mktemp("desk"), capsys)
    monkeypatch.chdir(desk.folder)
    set_up(desk)
    days, row, held = [str(day.date()) for day in US["2008-09-12":].index], 0, {"^GSPC": 1e6}
    hold(desk, held)
    desk.run(days[0])

    for days_on, values in steps:
        before, alerts = recorded(desk), told(desk, "shock", "breach", "correction")
        hold(desk, values)
        desk.run(days[row + days_on])

        new = days[row + 1 : row + days_on + 1]
        after = recorded(desk)
        assert after == before | {day: after[day] for day in new}
        assert [after[day].pnl for day in new] == pytest.approx([pnl(held, day) for day in new])
        fresh = told(desk, "shock", "breach", "correction")[len(alerts) :]
        assert {day for _, day in fresh} <= set(new)
        row, held = row + days_on, values


def test_a_quantitys_pnl_is_of_the_units_held_and_the_parts_sum_to_the_day(desk):
    desk.save(sp500())
    desk.configure(portfolios=[{"name": "Fund", "positions": {"^GSPC": {"quantity": 100}}}])
    desk.run("2008-09-12")
    desk.run("2008-09-15")

    (fund,) = desk.volmon("status", "--json", "--as-of", "2008-09-15").json["portfolios"]

    assert fund["pnl"] == pytest.approx(100 * (1192.70 - 1251.70), rel=1e-4)
    assert fund["positions"][0]["pnl"] == pytest.approx(fund["pnl"])


def test_the_day_waits_for_the_last_market_to_close(desk):
    set_up(desk, [MARKETS[0], MARKETS[1] | {"calendar": "XLON"}])
    hold(desk, {"^GSPC": 1e6, "^IXIC": 1e6})
    desk.run("2008-09-26")

    def run_at(hour):
        moment = Moment(datetime(2008, 9, 29, hour, tzinfo=UTC))
        return run_live(desk.config, moment, live_prices(None)).view["Fund"]

    desk.save(US[:"2008-09-26"], "us.csv")
    desk.save(TECH[:"2008-09-29"], "tech.csv")
    hold(desk, {"^GSPC": 1.5e6})  # too late: the day is under way
    afternoon = run_at(17)
    assert (afternoon.analysis.last_day, afternoon.feed.state) == (date(2008, 9, 26), "fresh")
    assert told(desk, "shock", "breach") == []

    desk.save(US[:"2008-09-29"], "us.csv")
    evening = run_at(22)
    assert evening.outlook.log_return == pytest.approx(
        pnl(dict.fromkeys(RETURNS, 1e6), "2008-09-29")
    )
    assert told(desk, "shock") == [("shock", "2008-09-29")]


def test_an_overdue_market_is_implied_and_its_day_told_once(desk):
    set_up(desk)
    values = {"^GSPC": 1e5, "^IXIC": 1e6}
    hold(desk, values)
    desk.run("2008-09-26")
    desk.save(TECH[:"2008-09-26"], "tech.csv")

    desk.run("2008-09-29")
    late, (first_email,) = status(desk, "2008-09-29"), desk.emails()
    desk.save(TECH, "tech.csv")
    desk.run("2008-09-29")
    mended = status(desk, "2008-09-29")

    assert (late["state"], late["positions"][1]["state"]) == ("late", "implied")
    assert "Fund: no trusted price for ^IXIC" in first_email.get_body(["plain"]).get_content()
    assert "lost an estimated" in desk.alerts("breach")[0].headline
    assert late["pnl"] == pytest.approx(pnl(values, "2008-09-29"), rel=0.4)
    assert late["value_at_risk_99"] == pytest.approx(mended["value_at_risk_99"], rel=0.3)
    assert (mended["state"], mended["pnl"]) == ("fresh", pytest.approx(pnl(values, "2008-09-29")))
    assert sorted(told(desk, "shock", "breach", "correction", "feed")) == [
        ("breach", "2008-09-29"),
        ("shock", "2008-09-29"),
    ]


def test_a_breach_that_only_the_late_price_shows_is_still_told(desk):
    set_up(desk)
    hold(desk, {"^IXIC": 1e6, "^GSPC": 1e5})
    desk.save(TECH[:"2008-08-19"], "tech.csv")
    desk.run("2008-08-19")
    desk.run("2008-08-20")
    assert told(desk, "breach") == []

    fallen = TECH[:"2008-08-21"].copy()
    fallen.loc["2008-08-20", ["low", "close"]] *= 0.92
    fallen.loc["2008-08-21"] *= 0.92
    desk.save(fallen, "tech.csv")
    desk.run("2008-08-21")

    assert sorted(told(desk, "shock", "breach")) == [
        ("breach", "2008-08-20"),
        ("shock", "2008-08-20"),
    ]


def test_a_bad_positions_file_fails_that_portfolio_alone_until_it_is_mended(desk):
    set_up(desk)
    portfolios = [{"name": "Fund", "file": "fund.csv"}, {"name": "B", "positions": {"^gspc": 1e6}}]
    desk.configure(MARKETS, portfolios=portfolios)
    hold(desk, {"^GSPC": 1e6})
    desk.run("2008-09-26")

    hold(desk, {"^GSPC": "lots"})
    failed = desk.run("2008-09-29")

    assert failed.status == 1
    assert "Fund failed: " in failed.err
    assert "fund.csv: line 2" in failed.err
    assert {alert.symbol for alert in desk.alerts("shock")} == {"B", "^GSPC", "^IXIC"}
    assert [kind for kind, _ in told(desk)] == ["feed"]
    assert desk.volmon("status", "--as-of", "2008-09-29").status == 1
    assert desk.volmon("portfolio", "--as-of", "2008-09-29").status == 2

    hold(desk, {"^IXIC": -1.0})
    assert desk.run("2008-09-30").status == 0
    assert ("breach", "2008-09-29") in told(desk)


def test_a_files_markets_and_rates_are_added_and_a_sold_one_is_priced_once_more(desk, yahoo):
    euro = (1.4 * (TECH / TECH["close"].iloc[0]) ** 0.3).round(6)
    yahoo.serve("SAP.DE", TECH, "Europe/Berlin", currency="EUR")
    yahoo.serve("EURUSD=X", euro, "Europe/London")
    set_up(desk, MARKETS[:1], currency="USD")
    hold(desk, {"SAP.DE": 1e6})

    assert desk.run("2008-09-26").status == 0
    markets = desk.volmon("status", "--json", "--as-of", "2008-09-26").json["markets"]
    assert [market["symbol"] for market in markets] == ["^GSPC", "SAP.DE", "EURUSD=X"]
    assert desk.volmon("alerts", "silence", "fund", "--for", "1m").status == 0

    hold(desk, {"^GSPC": 1.0})
    desk.run("2008-09-29")

    in_dollars = (TECH["close"] * euro["close"]).pct_change()["2008-09-29"]
    assert recorded(desk)["2008-09-29"].pnl == pytest.approx(1e6 * in_dollars, rel=1e-4)


def test_a_holiday_of_the_new_positions_keeps_the_old_ones_day(desk):
    set_up(desk, [MARKETS[0], MARKETS[1] | {"calendar": "XTKS"}])
    desk.save(TECH.drop("2008-09-15"), "tech.csv")
    hold(desk, {"^GSPC": 1e6})
    desk.run("2008-09-12")

    hold(desk, {"^IXIC": 1e6})
    desk.run("2008-09-15")

    assert told(desk, "breach") == [("breach", "2008-09-15")]
    assert recorded(desk)["2008-09-15"].pnl == pytest.approx(1e6 * RETURNS["^GSPC"]["2008-09-15"])


def test_the_scheduler_runs_when_positions_are_saved(desk):
    set_up(desk, MARKETS[:1])
    desk.save(US[:"2008-09-26"], "us.csv")
    desk.save(TECH[:"2008-09-26"], "tech.csv")
    hold(desk, {"^GSPC": 1e6})

    def tick_at(hour):
        return tick(desk.config, datetime(2008, 9, 27, hour, tzinfo=UTC), live_prices(None))

    assert tick_at(8)
    assert not tick_at(9)
    hold(desk, {"^GSPC": 2e6})
    saved_at = datetime(2008, 9, 27, 9, 30, tzinfo=UTC).timestamp()
    os.utime(desk.folder / "fund.csv", (saved_at, saved_at))

    assert tick_at(10).view["Fund"].book.positions[0].value == 2e6
    assert not tick_at(11)


@pytest.mark.parametrize(
    ("portfolios", "complaint"),
    [
        ([{"name": "Fund"}], "portfolios[1] has no positions"),
        ([{"name": "Fund", "positions": {"^GSPX": 1}}], "^GSPX.*did you mean ^GSPC"),
        ([{"name": "Fund", "positions": {"^GSPC": "lots"}}], "value must be a plain number"),
        ([{"name": "^gspc", "positions": {"^GSPC": 1}}], "^GSPC is taken"),
    ],
)
def test_a_bad_portfolio_in_the_config_exits_2(desk, portfolios, complaint):
    desk.configure(MARKETS, portfolios=portfolios)

    result = desk.run("2008-09-26")

    assert result.status == 2
    assert all(part in result.err for part in ["config.yaml", *complaint.split(".*")])
