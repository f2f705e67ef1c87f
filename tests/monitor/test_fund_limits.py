"""Limits on a share of NAV, a group, a horizon, a scenario, the benchmark and breaches."""

import json

import pytest

import volmon
from tests.support import world
from tests.support.fund import Fund

pytestmark = pytest.mark.usefixtures("undrawn")

CALM, EVE = "2020-01-07", "2020-03-13"
LINES = [
    ("US", "value", 8e6),
    ("TECH", "value", 1e6),
    ("FUTURE", "future", -400),
    ("USD", "cash", 1e6),
]
DESKS = ["Core", "Core", "Hedges", ""]


def fund_with(folder, day, *limits, **questions):
    saved = [{"name": "Crash", "moves": {"US": "-20%"}, "others": "still"}]
    entries = [{"for": "Fund", **each} for each in limits]
    fund = Fund(folder, day, LINES, limits=entries, scenarios=saved)
    fund.settings["portfolios"][0] |= questions
    fund.write(LINES, desk=DESKS)
    return fund


def uses(fund):
    return {(use["limit"], use["threshold"]): use for use in fund.status()["limits"]}


def test_a_per_cent_is_of_nav_so_that_a_hedge_does_not_loosen_it(tmp_path):
    fund = fund_with(tmp_path, CALM, {"value_at_risk_above": "1%"})

    (alert,) = fund.run()

    (use,) = uses(fund).values()
    assert use["value"] == pytest.approx(100 * fund.view.book.value_at_risk_99 / 1e7)
    assert "% of NAV, limit 1%" in alert.headline

    fund.write([*LINES[:-1], ("GERMAN", "value", -1e5)])
    fund.run()
    assert next(iter(uses(fund).values()))["per_cent_of"] == "gross"


def test_each_kind_of_limit_judges_the_figure_that_is_published(tmp_path):
    fund = fund_with(
        tmp_path,
        CALM,
        {"value_at_risk_above": "3%", "horizon": 20},
        {"value_at_risk_above": 9_000, "where": {"Desk": "hedges"}},
        {"relative_value_at_risk_above": 0.5},
        {"stress_loss_above": "15%", "scenario": "crash"},
        benchmark="US",
        horizon=20,
    )

    alerts = fund.run()

    book, config = fund.view.book, tmp_path / "config.yaml"
    hedges = volmon.portfolio(world.as_frame(LINES[2:3]), as_of=fund.day, config=config)
    assert {key: use["value"] for key, use in uses(fund).items()} == pytest.approx(
        {
            ("value_at_risk_above", 3): 100 * book.horizon.value_at_risk_99 / 1e7,
            ("value_at_risk_above", 9_000): hedges.value_at_risk_99,
            ("relative_value_at_risk_above", 0.5): book.benchmark.relative_value_at_risk,
            ("stress_loss_above", 15): 16,
        }
    )
    assert len(alerts) == 4
    said = {alert.headline: " ".join(alert.details) for alert in alerts}
    assert all("Smallest cut" in details for details in said.values())
    assert "US by 50" in next(details for line, details in said.items() if "in crash" in line)
    assert fund.next_day().run() == []

    traded = json.loads(
        fund.volmon("portfolio", "--as-of", fund.day, "--trade", "US=-2m", "--format", "json")[1]
    )
    (crash,) = (each for each in traded["after_trades"]["limits"] if "scenario" in each)
    assert (crash["before"]["value"], crash["value"]) == pytest.approx((16, 12))
    assert "20-day VaR" in fund.volmon("portfolio", "--as-of", fund.day)[1]


def test_a_groups_loss_is_told_for_a_missed_day_with_the_lines_then_held(tmp_path):
    fund = fund_with(tmp_path, EVE, {"loss_above": "7%", "where": {"desk": "Core"}})
    fund.run()

    fund.next_day(2).write(LINES, desk=DESKS[::-1])
    fund.run()

    (alert,) = fund.alerts("limit")
    core = world.plain_pnl(LINES[:2], fund.closes, world.CRASH.replace(day=13), world.CRASH)
    assert (alert.day, alert.figures["value"]) == (world.CRASH, pytest.approx(-core / 1e5))


def test_a_group_that_is_not_there_is_told_and_never_passes(tmp_path):
    fund = fund_with(tmp_path, CALM, {"value_at_risk_above": 1e9, "where": {"desk": "Hedge"}})

    (alert,) = fund.run()

    assert alert.headline.endswith("as no position has desk Hedge")
    assert [use["state"] for use in uses(fund).values()] == ["cannot be judged"]


def test_breaches_are_counted_on_the_issued_forecasts(tmp_path):
    fund = fund_with(tmp_path, "2020-03-02", {"breaches_above": 1})
    fund.run()
    assert [use["value"] for use in uses(fund).values()] == [fund.record["breach"].sum()]

    fund.next_day(10).run()

    breached = fund.record.query("-pnl > value_at_risk_99").index
    assert [use["value"] for use in uses(fund).values()] == [len(breached)]
    assert min(alert.day for alert in fund.alerts("limit")) == breached[1]


def test_the_change_in_var_names_what_was_added_sold_and_resized(tmp_path):
    fund = Fund(tmp_path, CALM)
    fund.run()

    fund.next_day().trade([("US", "value", 7e6), fund.lines[1], ("FUTURE", "value", -1e6)])
    fund.run()

    book = fund.view.book
    assert {each.symbol: (each.action, each.value_at_risk_99 > 0) for each in book.trades} == {
        "US": ("resized", True),
        "GERMAN": ("sold", False),
        "FUTURE": ("added", False),
    }
    assert sum(each.value_at_risk_99 for each in book.trades) == pytest.approx(
        book.change.positions
    )


def test_a_benchmark_without_prices_fails_alone(tmp_path):
    fund = fund_with(tmp_path, CALM, {"relative_value_at_risk_above": 2}, benchmark="absent.csv")

    (alert,) = fund.run()

    assert fund.view.book.value_at_risk_99 > 0
    assert alert.headline.startswith("Limit not judged: Fund relative VaR")


@pytest.mark.parametrize(
    ("limit", "complaint"),
    [
        ({"loss_above": "5%", "horizon": 20}, "has a horizon"),
        ({"value_at_risk_above": "5%", "scenario": "Crash"}, "goes with stress_loss_above"),
        ({"stress_loss_above": "5%", "scenario": "Crush"}, "no scenario or crisis"),
        ({"breaches_above": 4, "where": {"desk": "Core"}}, "for a whole portfolio"),
        ({"breaches_above": "4%"}, "whole number"),
        ({"relative_value_at_risk_above": 2}, "give it a benchmark"),
        ({"for": "US", "value_at_risk_above": "5%", "horizon": 20}, "only a portfolio has"),
    ],
)
def test_a_limit_that_could_not_be_judged_as_written_is_refused(tmp_path, limit, complaint):
    with pytest.raises(volmon.InputError, match=complaint):
        fund_with(tmp_path, CALM, limit).run()


def test_a_renamed_desk_clears_no_limit_and_loses_no_loss_of_its_own(tmp_path):
    core = {"where": {"desk": "Core"}, "loss_above": "7%", "value_at_risk_above": "1%"}
    fund = fund_with(tmp_path, EVE, core)
    fund.run()

    fund.next_day(2).write(LINES, desk=["Main", "Main", "Hedges", ""])
    said = " | ".join(alert.headline for alert in fund.run())

    assert "Limit not judged: Fund 99% VaR of desk Core" in said
    assert "cleared" not in said
    assert uses(fund)["value_at_risk_above", 1]["state"] == "broken"
    (loss,) = (a for a in fund.alerts("limit") if a.day == world.CRASH and "loss" in a.headline)
    assert "FUTURE" not in " ".join(loss.details)
    fund.next_day(2).run()
    assert fund.result.problems == ()


def test_a_late_benchmark_breaks_no_limit(tmp_path):
    fund = fund_with(tmp_path, EVE, {"relative_value_at_risk_above": 1.3}, benchmark="GERMAN")
    fund.write([("US", "value", 5e6), ("USD", "cash", 3e6)])
    fund.run()

    fund.next_day().late = {"GERMAN"}
    fund.run()

    assert fund.alerts("limit") == []
    assert [use["state"] for use in uses(fund).values()] == ["cannot be judged"]
