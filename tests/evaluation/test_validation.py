"""Exceptions, periods, kinds of day and the volatility ahead, against plain calculations."""

import numpy as np
import pandas as pd
import pytest
from arch import arch_model

import volmon
from tests.support.prices import random_bars
from volmon.analysis.daily import analyze_market
from volmon.analysis.simulation import term_structures
from volmon.evaluation.basel import add_on
from volmon.evaluation.days import find_days
from volmon.evaluation.horizons import horizon_records
from volmon.evaluation.peers import peer_forecasts
from volmon.evaluation.plan import BacktestPlan
from volmon.evaluation.tails import day_kinds
from volmon.prices.checks.check import check_bars
from volmon.sources.samples import read_sample


@pytest.fixture(scope="module")
def bars():
    return read_sample("sample:sp500")["2005":"2008"]


@pytest.fixture(scope="module")
def table(bars):
    """The scored days: a history this short leaves 250 returns for learning."""
    return volmon.analyze(bars, "normal", levels=[0.975]).iloc[251:]


@pytest.fixture(scope="module")
def figures(bars):
    return volmon.backtest(bars, model="normal", quick=True).as_dict()["markets"][0]


def test_each_exception_has_its_date_loss_and_value_at_risk(figures, table):
    beyond = table[-table["log_return"] > table["value_at_risk_99"]]

    found = pd.DataFrame(figures["exceptions"])

    assert len(found) == figures["models"]["volmon"]["value_at_risk_99"]["breaches"] > 10
    assert list(found["day"]) == list(beyond.index.strftime("%Y-%m-%d"))
    assert list(found["loss"]) == list(-beyond["log_return"])
    assert list(found["value_at_risk_99"]) == list(beyond["value_at_risk_99"])


def test_periods_count_back_from_the_last_day_and_only_whole_ones_have_a_zone(figures, table):
    blocks = [table[:-750], table[-750:-500], table[-500:-250], table[-250:]]

    assert [period["days"] for period in figures["periods"]] == [len(block) for block in blocks]
    for period, block in zip(figures["periods"], blocks, strict=True):
        losses = -block["log_return"]
        at_99 = (losses > block["value_at_risk_99"]).sum()
        zone = "green" if at_99 < 5 else "yellow" if at_99 < 10 else "red"
        assert period["last_day"] == f"{block.index[-1]:%Y-%m-%d}"
        assert period["exceptions_99"] == at_99
        assert period["exceptions_975"] == (losses > block["value_at_risk_975"]).sum()
        assert (period["zone"], period["add_on"]) == (
            (zone, add_on(at_99)) if len(block) == 250 else (None, None)
        )
    assert figures["basel"]["last_add_on"] == figures["periods"][-1]["add_on"]
    assert figures["periods"][-2]["add_on"] > 0


def test_the_add_ons_are_those_of_article_366():
    published = {0: 0, 4: 0, 5: 0.40, 6: 0.50, 7: 0.65, 8: 0.75, 9: 0.85, 10: 1, 25: 1}

    assert {count: add_on(count) for count in published} == published


def test_both_tails_are_counted_after_holidays_and_large_falls(figures, table):
    days = table.index.to_numpy("M8[D]")
    kinds = {
        "all": np.full(len(days), True),
        "after_holiday": np.append(False, np.busday_count(days[:-1], days[1:]) > 1),
        "after_large_fall": (table["log_return"] / table["forecast_volatility"]).shift() < -3,
    }

    for kind, chosen in kinds.items():
        pit, tails = table["pit"][chosen], figures["tails"][kind]
        assert tails["lower"]["forecasts"] == len(pit) > 0
        assert tails["lower"]["breaches"] == (pit < 0.01).sum()
        assert tails["upper"]["breaches"] == (pit > 0.99).sum()


def test_a_weekend_is_ordinary_and_a_day_may_be_of_several_kinds():
    closes = random_bars(120)["close"]
    closes["2001-05-01":] *= 1.08
    closes = closes.drop(pd.to_datetime(["2001-04-13", "2001-05-02", "2001-05-03"]))

    kinds = day_kinds(analyze_market(check_bars(closes.to_frame()))).drop(columns="all")

    def of(day):
        return list(kinds.columns[kinds.loc[day]])

    assert of("2001-04-09") == ["ordinary"]
    assert of("2001-04-16") == ["after_holiday"]
    after = ["after_holiday", "after_longer_closure", "after_large_rise"]
    assert of("2001-05-04") == [*after, "other_announcement"]  # payrolls


def test_the_volatility_ahead_is_scored_beside_archs_own_forecast(bars):
    analysis = analyze_market(check_bars(bars.iloc[:497]))  # one fit, on the first 250 returns
    days = find_days(analysis, BacktestPlan(start=bars.index[251].date()))
    returns, starts = analysis.table["log_return"].dropna(), range(250, 496 - 20, 21)
    unit = returns.iloc[:250].std(ddof=0)
    fitted = arch_model(returns / unit, o=1, dist="skewt").fit(last_obs=250, disp="off")
    ahead = fitted.forecast(start=249, horizon=21).variance.mean(axis=1) * unit**2

    def qlike(forecasts):
        ratios = [(returns.iloc[at : at + 21] ** 2).mean() for at in starts] / np.array(forecasts)
        return (ratios - np.log(ratios) - 1).mean()

    gjr = peer_forecasts(days.bars_for_peers, ["gjr"], 250)["gjr"]
    week, month, quarter = horizon_records(days, gjr)

    own = term_structures(analysis, [at + 1 for at in starts], [21])[:, 0] ** 2
    assert (week.forecasts, month.forecasts, quarter.forecasts) == (12, 11, 9)
    assert month.qlike == pytest.approx(qlike(own))
    assert month.gjr_qlike == pytest.approx(
        qlike([ahead.iloc[at - 250] for at in starts]), rel=0.01
    )
