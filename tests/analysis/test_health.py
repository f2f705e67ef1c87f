import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support.linked_markets import analysis_of, noise
from volmon.analysis.daily import analyze_market
from volmon.analysis.health import (
    BREACH_DISCOUNT,
    BREACH_PRIOR,
    basel_zones,
    describe_health,
)
from volmon.analysis.settings import Tail


def test_zones_follow_the_basel_table():
    assert list(basel_zones(range(12))) == ["green"] * 5 + ["yellow"] * 5 + ["red"] * 2


@pytest.mark.parametrize(
    ("days", "tail", "yellow", "red"),
    [(500, 0.01, 9, 15), (1000, 0.01, 15, 24), (250, 0.025, 11, 17)],
)
def test_zones_move_with_the_length_and_the_tail(days, tail, yellow, red):
    zones = list(basel_zones([yellow - 1, yellow, red - 1, red], days, tail))

    assert zones == ["green", "yellow", "yellow", "red"]


def test_no_breach_is_green_however_short_the_record():
    assert list(basel_zones(0, days=1)) == ["green"]


def test_the_record_counts_the_last_250_scored_days():
    analysis = analysis_of(noise(1500, seed=0))
    scored = analysis.table.dropna(subset="value_at_risk_99")
    breach = scored["log_return"] < -scored["value_at_risk_99"]
    window = breach.rolling(250, min_periods=1)

    health = analysis.health

    assert breach.sum() > 3
    assert health.loc[scored.index, "breaches"].tolist() == window.sum().tolist()
    assert health.loc[scored.index, "days"].tolist() == window.count().tolist()
    assert set(health.drop(scored.index)["zone"]) == {""}

    weights = BREACH_DISCOUNT ** np.arange(len(breach))[::-1]
    belief = stats.beta(
        BREACH_PRIOR.successes + weights @ breach, BREACH_PRIOR.failures + weights @ ~breach
    )
    last = health.iloc[-1]
    assert last["breach_rate"] == pytest.approx(belief.mean())
    interval = last["breach_rate_low"], last["breach_rate_high"]
    assert interval == pytest.approx(belief.interval(0.9), rel=0.003)


def test_repeated_crashes_turn_the_zone_red():
    returns = noise(800, seed=1)
    returns.iloc[-240::20] = -0.09

    health = analysis_of(returns).health

    assert health["zone"].iloc[-241] != "red"
    assert health["zone"].iloc[-1] == "red"
    assert health["breach_rate_low"].iloc[-1] > 0.01


def test_a_breach_on_the_first_scored_day_is_told_but_is_not_red():
    returns = noise(100, seed=2)
    first = analysis_of(returns).table["value_at_risk_99"].first_valid_index()
    returns[first] = np.log(0.92)
    health = analysis_of(returns).health

    line = describe_health(health.loc[first])

    assert line.startswith("Too short a record to judge: 1 breach of 99% VaR in 1 day;")
    assert line.endswith("This day's loss breached its VaR.")
    assert describe_health(health.iloc[0]) == "No VaR forecast has been scored yet."


def test_the_line_gives_the_zone_the_count_and_the_rate():
    rates = {"breach_rate": 0.0142, "breach_rate_low": 0.008, "breach_rate_high": 0.022}
    row = pd.Series({"zone": "yellow", "breaches": 6, "days": 250, "breach": False, **rates})

    assert describe_health(row) == (
        "Basel zone yellow: 6 breaches of 99% VaR in 250 days; "
        "estimated long-run rate 1.4% (90% interval 0.8% to 2.2%)."
    )


def test_a_shorts_breaches_are_the_rises_beyond_the_upper_tail():
    long = analysis_of(noise(1500, seed=0))

    short = analyze_market(long.bars, tail=Tail.UPPER)

    assert short.table["breach"].equals(long.table["pit"] > 0.99)
    assert long.table["breach"].equals(long.table["pit"] < 0.01)
    assert short.health["breach"].equals(short.table["breach"])
    assert short.health["breaches"].iloc[-1] == short.table["breach"].iloc[-250:].sum()
    assert short.table.drop(columns="breach").equals(long.table.drop(columns="breach"))
