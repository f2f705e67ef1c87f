"""Limits: how they are written, and what is told of them."""

import re
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import pytest

import volmon
from tests.support.desk import sp500
from tests.support.prices import shared_bars
from tests.support.views import monitor_view
from volmon.alerts.judged import Judged
from volmon.alerts.limits import limit_facts
from volmon.alerts.standing import Standings
from volmon.errors import InputError
from volmon.limits.gauges import Gauge
from volmon.limits.settings import LimitSettings
from volmon.market.identity import Market
from volmon.sources.samples import read_sample

pytestmark = pytest.mark.usefixtures("undrawn")

HELD = {"symbol": "^GSPC", "file": "prices.csv", "exposure": 1e6}


def limit(**keys):
    return {"for": "^GSPC", **keys}


def told(desk):
    return [(str(alert.day), alert.phase) for alert in desk.alerts("limit")]


def status(desk, day):
    return desk.volmon("status", "--json", "--as-of", day).json


def run_accepting(desk, day):
    """A change this large is held as an accident until somebody vouches for it."""
    desk.run(day)
    desk.volmon("positions", "accept", "Fund")
    return desk.run(day)


def plain_text(email):
    return " ".join(email.get_body(("plain",)).get_content().split())


def by_a_plain_loop(shares, warn_at):
    events, state, lowest = [], "met", 0
    for day, share in shares.items():
        week, lowest = shares[:day].tail(5).max(), min(lowest, share)
        if share > 1 and (state != "broken" or share >= 1.5 * lowest):
            events.append((f"{day:%F}", "new" if state == "met" else "escalating"))
            state, lowest = "broken", share
        elif share >= warn_at and state == "met":
            events.append((f"{day:%F}", "new"))
            state = "warned"
        elif week < 0.9 * warn_at and state != "met":
            events.append((f"{day:%F}", "over"))
            state = "met"
        elif week < 0.9 and state == "broken":
            state = "warned"
    return events


@pytest.fixture(scope="module")
def year_2020():
    """Prices, a limit, and what a plain loop over the daily table would tell."""
    bars = shared_bars("sp500")["2019-06":"2020"]
    volatility = volmon.analyze(bars, calendar="XNYS")["annualized_volatility"]["2020"]
    expected = by_a_plain_loop(volatility / 0.3, 0.8)
    assert {phase for _, phase in expected} == {"new", "escalating", "over"}
    assert len(expected) < np.diff(volatility > 0.3).sum() + np.diff(volatility > 0.24).sum()
    return bars, limit(volatility_above="30%", warn_at="80%"), expected


def test_through_2020_day_by_day_each_change_is_told_once_on_its_day(year_2020):
    bars, keys, expected = year_2020
    standings, found = Standings({}), []

    for day in bars.loc["2020"].index:
        view = monitor_view({Market("^GSPC", "S&P 500", "XNYS"): bars[:day]})
        view = replace(view, limit_settings=[LimitSettings.of(**keys)])
        (subject,), judged = view.markets, Judged.starting(day.date())
        found += limit_facts(subject, view.gauges["^GSPC"], judged, standings)
        standings = Standings({**standings.stored, **standings.changed})

    assert [(str(fact.day), fact.phase) for fact in found] == expected


def test_through_2020_one_catch_up_tells_the_same(desk, year_2020):
    bars, keys, expected = year_2020
    desk.save(bars)
    desk.configure([{"symbol": "^GSPC", "file": "prices.csv"}], limits=[keys])

    for day in ("2020-01-02", "2020-12-31", "2020-12-31"):
        desk.run(day)

    assert sorted(told(desk)) == expected


def test_each_kind_of_limit_that_is_broken_on_the_first_run_alerts_at_once(desk):
    desk.save(sp500())
    keys = limit(
        value_at_risk_above=30_000,
        expected_shortfall_above="3%",
        volatility_above=0.25,
        loss_above="4%",
        stress_loss_above=100_000,
        var_breach=True,
        severity="extreme",
    )
    desk.configure([HELD], limits=[keys])

    desk.run("2008-09-15")
    desk.run("2008-09-15")

    assert told(desk) == [("2008-09-15", "new")] * 6
    assert {alert.severity for alert in desk.alerts("limit")} == {"extreme"}
    found = status(desk, "2008-09-15")
    (market,), values = found["markets"], {use["limit"]: use["value"] for use in found["limits"]}
    closes = sp500()["close"]["2007-07-31":"2008-09-15"]
    assert values == pytest.approx(
        {
            "value_at_risk_above": market["next_day"]["value_at_risk_99_money"],
            "expected_shortfall_above": market["next_day"]["expected_shortfall_975_money"] / 1e4,
            "volatility_above": 100 * market["annualized_volatility"],
            "loss_above": 100 * (1 - 1192.70 / 1251.70),
            "stress_loss_above": 1e6 * (1 - closes / closes.cummax()).max(),
            "var_breach": 1e6 * (1 - 1192.70 / 1251.70),
        },
        rel=1e-4,
    )
    assert found["needs_attention"]
    assert sum("worst crisis" in str(alert.details) for alert in desk.alerts("limit")) == 1
    assert plain_text(desk.emails()[0]).count("Limit broken: S&P 500") == 6


def test_each_days_loss_is_told_on_the_positions_own_side(desk):
    desk.save(sp500())
    short = HELD | {"symbol": "SHORT", "exposure": -1e6}
    desk.configure([HELD, short], limits=[{"for": "all", "loss_above": 50_000}])

    for day in ("2008-10-01", "2008-10-10", "2008-10-31"):
        desk.run(day)

    returns = sp500()["close"].pct_change()["2008-10"]
    for symbol, lost in [("^GSPC", returns < -0.05), ("SHORT", returns > 0.05)]:
        days = [alert.day for alert in desk.alerts("limit") if alert.symbol == symbol]
        assert sorted(days) == list(returns.index[lost].date)


def test_a_loss_that_a_revised_price_undoes_is_taken_back(desk):
    bars = sp500()[:"2008-09-15"]
    desk.save(bars)
    desk.configure([HELD], limits=[limit(loss_above="4%")])
    desk.run("2008-09-15")
    bars.loc["2008-09-15", ["low", "close"]] = 1230.0
    desk.save(bars)

    desk.run("2008-09-15")

    assert told(desk) == [("2008-09-15", "new"), ("2008-09-15", "over")]


def test_a_limit_without_a_price_never_reads_as_met(desk):
    desk.save(sp500()[:"2007-06-01"])
    markets = [HELD, {"symbol": "NONE", "file": "missing.csv"}]
    limits = [{"for": "all", "volatility_above": "90%"}]
    desk.configure(markets, limits=limits, alerts={"digest": "daily"})

    desk.run("2007-06-08")

    assert [use["state"] for use in status(desk, "2007-06-08")["limits"]] == [
        "cannot be judged"
    ] * 2
    assert "volatility: the limit cannot be judged" in plain_text(desk.emails()[0])
    assert "limit not judged" in desk.alerts("digest")[0].headline


def test_a_limit_that_prices_cannot_settle_is_mailed_once(desk):
    bars = sp500()[:"2007-06-29"]  # before any crisis
    desk.save(bars)
    desk.save((4 + np.log(bars[["close"]] / 1300)).round(3), "bond.csv")
    desk.configure(
        [HELD, {"symbol": "BOND", "file": "bond.csv", "kind": "rate"}],
        portfolios=[{"name": "Rates", "positions": {"BOND": 100}}],
        limits=[limit(stress_loss_above=100_000), {"for": "Rates", "loss_above": "5%"}],
    )

    desk.run("2007-06-28")
    desk.run("2007-06-29")

    assert sorted(alert.headline for alert in desk.alerts("limit")) == [
        "Limit not judged: Rates day's loss, as it has no value to take a per cent of",
        "Limit not judged: S&P 500 stress loss, as it has no prices in any crisis",
    ]
    assert "Limit not judged" in desk.emails()[0]["subject"]


def test_a_portfolios_limit_follows_its_positions_within_a_day(desk):
    desk.save(sp500())
    desk.save(read_sample("sample:nasdaq")["2006":"2008"], "tech.csv")
    desk.configure(
        [{"symbol": "^GSPC", "file": "prices.csv"}, {"symbol": "^IXIC", "file": "tech.csv"}],
        portfolios=[{"name": "Fund", "file": "fund.csv"}],
        limits=[
            {"for": "fund", "value_at_risk_above": 200_000},
            {"for": "Fund", "loss_above": "50%"},
        ],
    )

    for value in (9e6, 1e6, 9e6):
        (desk.folder / "fund.csv").write_text(f"symbol,value\n^GSPC,{value}\n^IXIC,-1e6\n")
        run_accepting(desk, "2008-09-15")

    found = status(desk, "2008-09-15")
    (fund,), (risk, loss) = found["portfolios"], found["limits"]
    assert [phase for _, phase in told(desk)] == ["new", "over", "new"]
    assert risk["value"] == pytest.approx(fund["value_at_risk_99"])
    assert loss["value"] == pytest.approx(-100 * fund["pnl"] / 10e6)


@pytest.mark.parametrize(("before", "after"), [(9e6, 1e5), (1e5, 9e6), (9e6, 0)])
def test_a_catch_up_judges_each_day_by_the_positions_then_held(desk, before, after):
    desk.save(sp500())
    keys = {"for": "Fund", "value_at_risk_above": 100_000, "loss_above": "4%"}
    for value, day in [(before, "2008-09-08"), (after, "2008-09-16")]:
        fund = {"name": "Fund", "positions": {"^GSPC": value}}
        desk.configure(portfolios=[fund], limits=[keys])
        assert run_accepting(desk, day).status == 0

    risk = [("2008-09-08", "new"), ("2008-09-15", "escalating"), ("2008-09-16", "over")]
    risk *= before > after
    assert sorted(told(desk)) == sorted([("2008-09-15", "new"), *(risk or [("2008-09-16", "new")])])
    (loss,) = (each for each in desk.alerts("limit") if "day's loss" in each.headline)
    assert loss.figures["value"] == pytest.approx(100 * (1 - 1192.70 / 1251.70), rel=1e-4)
    assert "cannot be judged" not in {use["state"] for use in status(desk, day)["limits"]}


def test_a_limit_for_all_passes_over_what_its_unit_does_not_fit(desk):
    desk.save(sp500())
    desk.save((4 + np.log(sp500()[["close"]] / 1300)).round(3), "bond.csv")
    desk.configure(
        [HELD, {"symbol": "BOND", "file": "bond.csv", "kind": "rate"}],
        portfolios=[{"name": "Rates", "positions": {"BOND": 100}}],
        limits=[{"for": "all", "loss_above": size} for size in ("5%", "20bp", 5000)],
    )
    desk.run("2007-06-01")

    found = {(use["for"], use["unit"]) for use in status(desk, "2007-06-01")["limits"]}

    assert found == {("^GSPC", "%"), ("^GSPC", "money"), ("BOND", "bp"), ("Rates", "money")}


def test_a_holiday_in_one_market_does_not_clear_a_portfolios_limit(desk):
    desk.save(sp500())
    abroad = sp500()["close"].reindex(pd.bdate_range("2006-01-03", "2008-12-31")).interpolate()
    desk.save(abroad.rename_axis("date").to_frame(), "abroad.csv")
    desk.configure(
        [{"symbol": "^GSPC", "file": "prices.csv"}, {"symbol": "B", "file": "abroad.csv"}],
        portfolios=[{"name": "Fund", "currency": "USD", "positions": {"^GSPC": 9e6, "B": 1e5}}],
        limits=[{"for": "Fund", "value_at_risk_above": 200_000}],
    )

    for day in ("2008-11-25", "2008-11-26", "2008-11-28"):  # Thanksgiving is the 27th
        desk.run(day)

    assert told(desk) == [("2008-11-25", "new")]


def test_a_crossing_during_a_silence_is_told_when_that_ends(desk):
    desk.save(sp500())
    desk.configure([HELD], limits=[limit(volatility_above="30%")])
    desk.run("2008-08-29")
    desk.volmon("alerts", "silence", "^GSPC")
    desk.run("2008-10-01")
    desk.run("2008-10-02")
    desk.volmon("alerts", "silence", "^GSPC", "--lift")

    desk.run("2008-10-03")

    *silenced, sent = (each for each in desk.records() if each.alert.kind == "limit")
    assert {each.status for each in silenced} == {"silenced"}
    assert (sent.status, sent.alert.day, sent.alert.phase) == ("sent", date(2008, 10, 3), "new")


def test_a_days_loss_during_a_silence_is_told_when_that_ends(desk):
    desk.save(sp500())
    desk.configure([HELD], limits=[limit(loss_above="4%")])
    desk.run("2008-09-12")
    desk.volmon("alerts", "silence", "^GSPC")
    desk.run("2008-09-15")
    desk.volmon("alerts", "silence", "^GSPC", "--lift")

    desk.run("2008-09-16")
    desk.run("2008-09-16")

    found = [(r.status, str(r.alert.day)) for r in desk.records() if r.alert.kind == "limit"]
    assert found == [("silenced", "2008-09-15"), ("sent", "2008-09-15")]


def test_limits_on_one_measure_each_keep_their_own_stage_through_edits(desk):
    desk.save(sp500())

    def headlines_with(*sizes):  # the VaR is about 2.4%, or 24,000
        seen = len(desk.alerts("limit"))
        desk.configure([HELD], limits=[limit(value_at_risk_above=size) for size in sizes])
        desk.run("2007-08-01")
        return [re.sub(" S&P.*, limit| on 2007.*", "", a.headline) for a in desk.alerts("limit")][
            seen:
        ]

    assert headlines_with(20_000, "9%", 90_000) == ["Limit broken: 20,000"]
    assert headlines_with(19_000, "9%", 90_000) == []
    assert headlines_with(15_000, 19_000, "2%") == ["Limit broken: 15,000", "Limit broken: 2%"]
    assert headlines_with(19_000, "9%") == ["Limit cleared: 9%"]
    assert headlines_with("2%") == ["Limit broken: 2%"]
    assert headlines_with(19_000, "2%") == ["Limit broken: 19,000"]


def test_an_earlier_days_loss_is_corrected_both_ways_and_by_its_own_limit(desk):
    true, mild = sp500(), sp500()
    mild.loc["2008-09-15", ["low", "close"]] = 1230.0
    desk.save(mild)
    desk.configure([HELD], limits=[limit(loss_above="4%")])
    desk.run("2008-09-12")
    desk.run("2008-09-16")

    for bars, size in [(true, "4%"), (true, "9%"), (mild, "9%"), (true, "9%")]:
        desk.save(bars)
        desk.configure([HELD], limits=[limit(loss_above=size)])
        desk.run("2008-09-16")

    assert told(desk) == [("2008-09-15", phase) for phase in ("new", "over", "new")]
    assert desk.alerts("limit")[1].headline.startswith("Correction")


def test_a_limit_that_cannot_clear_keeps_its_stage_and_can_still_get_worse(desk, monkeypatch):
    desk.save(sp500())

    def state_with(exposure, can_clear):
        monkeypatch.setattr("volmon.view.Gauge", partial(Gauge, is_held=not can_clear))
        desk.configure([HELD | {"exposure": exposure}], limits=[limit(value_at_risk_above=20_000)])
        desk.run("2007-08-01")
        return status(desk, "2007-08-01")["limits"][0]["state"]

    steps = [(1e6, False), (1e3, False), (2e6, False), (1e3, False), (1e3, True)]
    assert [state_with(*each) for each in steps] == ["broken"] * 4 + ["met"]
    assert [phase for _, phase in told(desk)] == ["new", "escalating", "over"]


def test_a_portfolios_breach_is_told_by_its_limit_alone(desk):
    desk.save(sp500())
    fund = {"name": "Fund", "positions": {"^GSPC": 1e6}}
    desk.configure(portfolios=[fund], limits=[{"for": "Fund", "var_breach": True}])

    for day in ("2008-09-12", "2008-09-15", "2008-09-15", "2008-09-16"):
        desk.run(day)

    assert (told(desk), desk.alerts("breach")) == ([("2008-09-15", "new")], [])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("30%", "30%"),
        ("0.05", "5%"),
        ("25 bps", "25 bp"),
        ("2e5", "200000 money"),
        ("200_000", "200000 money"),
        ("30 money", "30 money"),
    ],
)
def test_a_threshold_is_read_with_its_unit(typed, meant):
    assert str(LimitSettings.of(**limit(loss_above=typed)).loss_above) == meant


@pytest.mark.parametrize(
    ("keys", "remedy"),
    [
        (limit(volatility_above=30), "30% or 0.30 for per cent"),
        (limit(volatility_above=150), "150% for per cent"),
        (limit(loss_above=5), "5% or 0.05"),
        (limit(loss_above=0.5), "0.5% or 50%"),
        (limit(loss_above="-5%"), "above 0"),
        (limit(loss_above="200,000"), "200000"),
        (limit(loss_above="25bp"), "write it in %"),
        (limit(value_at_risk_above=200_000), "give it an exposure"),
        (limit(volatility_above="30%", warn_at=80), "80% or 0.8"),
        (limit(volatility_above="30%", warn_at="25%"), "warn_at: 83%"),
        (limit(volatilty_above="30%"), "did you mean volatility_above"),
        (limit(), "sets no limit"),
        ({"for": "^GSCP", "var_breach": True}, r"did you mean \^GSPC"),
        ({"for": "all", "loss_above": 200_000}, "give it an exposure"),
    ],
)
def test_an_unclear_limit_is_refused_with_its_remedy(desk, keys, remedy):
    desk.configure(limits=[keys])

    with pytest.raises(InputError, match=remedy):
        _ = desk.config
