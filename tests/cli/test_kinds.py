"""Shorts, rates and volatility indices, as `analyze`, `forecast` and `status` show them."""

import io
import re

import numpy as np
import pandas as pd
import pytest

import volmon
from tests.support.desk import sp500
from volmon.market.identity import describe_market


def walk(start, step, days=400):
    moves = step * np.random.default_rng(3).standard_normal(days)
    dates = pd.bdate_range(end="2024-03-15", periods=days, name="date")
    return pd.DataFrame({"close": (start + moves.cumsum()).round(6)}, dates)


def csv_of(result):
    assert result.status == 0, result.err
    return pd.read_csv(io.StringIO(result.out), index_col="date")


@pytest.mark.parametrize(
    ("symbol", "kind"),
    [
        ("^TNX", "rate"),
        ("^irx", "rate"),
        ("10Y=F", "rate"),
        ("^VIX", "volatility_index"),
        ("^VIX3M", "volatility_index"),
        ("^VXN", "volatility_index"),
        ("^MOVE", "volatility_index"),
        ("MOVE", "price"),
        ("VIXY", "price"),
        ("TNX", "price"),
    ],
)
def test_a_yahoo_symbol_brings_its_kind(symbol, kind):
    assert describe_market(symbol).kind == kind


def test_a_shorts_breaches_and_money_come_from_rises(desk):
    desk.save(sp500())

    table = csv_of(desk.volmon("analyze", "prices.csv", "--format", "csv", "--exposure", -1e6))

    rises = table["log_return"] > table["value_at_risk_99_short"]
    assert rises.any()
    assert table["breach"].equals(rises)
    np.testing.assert_allclose(table["pnl"], -1e6 * table["close"].pct_change(), atol=1e-6)
    scored = table.dropna(subset="value_at_risk_99")
    np.testing.assert_allclose(
        scored["value_at_risk_99_money"], 1e6 * np.expm1(scored["value_at_risk_99_short"])
    )
    ratio = scored["expected_shortfall_975_money"] / scored["value_at_risk_99_money"]
    assert ratio.between(0.95, 1.2).all()


def test_status_takes_a_shorts_risk_and_health_from_the_upper_tail(desk, undrawn):
    desk.save(sp500())
    desk.configure([{"symbol": "A", "file": "prices.csv", "exposure": -1e6}])
    table = volmon.analyze(sp500())
    desk.run("2008-10-13")

    (market,) = desk.volmon("status", "--json", "--as-of", "2008-10-13").json["markets"]

    rises = (table["log_return"] > table["value_at_risk_99_short"])[:"2008-10-13"]
    upper = table.loc["2008-10-14", "value_at_risk_99_short"]
    assert market["health"]["breaches"] == rises[-250:].sum()
    assert market["next_day"]["value_at_risk_99_money"] == pytest.approx(1e6 * np.expm1(upper))
    ten_days = market["ten_days"]
    assert 1 < ten_days["expected_shortfall_975_money"] / ten_days["value_at_risk_99_money"] < 1.3


def test_a_rate_is_told_in_changes_basis_points_and_dv01(desk):
    yields = walk(0.2, 0.05)
    desk.save(yields)
    command = ["analyze", "prices.csv", "--kind", "rate", "--dv01", 8500, "--quick"]

    table, words = csv_of(desk.volmon(*command, "--format", "csv")), desk.volmon(*command).out
    figures = volmon.forecast(yields, kind="rate", dv01=8500).as_dict(simulated=False)

    assert "log_return" not in [*table, *figures]
    np.testing.assert_allclose(table["change"], yields["close"].diff(), atol=1e-12)
    np.testing.assert_allclose(table["pnl"], -8500 * 100 * table["change"])
    risk = figures["next_day"]["value_at_risk_99"]
    assert 0.08 < risk < 0.18
    assert f"99% VaR {100 * risk:.1f} bp ({850_000 * risk:,.0f})" in words
    assert "+25 bp → P&L −212,500" in words


def test_an_exposure_is_never_applied_to_a_rate(desk):
    desk.save(walk(4, 0.05), "^TNX.csv")

    result = desk.volmon("analyze", "^TNX.csv", "--exposure", 1e6, "--format", "csv")

    assert (result.status, result.out) == (2, "")
    assert "--dv01" in result.err
    with pytest.raises(volmon.InputError, match="dv01"):
        volmon.forecast("^TNX.csv", exposure=1e6)


def test_status_shows_the_level_of_a_rate_and_of_a_volatility_index(desk, undrawn):
    rate, index = walk(4, 0.05).round(2), walk(30, 0.3).round(2)
    desk.save(rate, "rate.csv")
    desk.save(index, "index.csv")
    kinds = {"rate": "rate", "index": "volatility_index"}
    desk.configure([{"symbol": s, "file": f"{s}.csv", "kind": kind} for s, kind in kinds.items()])
    desk.run("2024-03-15")

    words = desk.volmon("status", "--as-of", "2024-03-15").out

    assert f" bp to {rate['close'].iloc[-1]:.2f}" in words
    assert f"% to {index['close'].iloc[-1]:.2f}" in words


def test_one_csv_holds_prices_and_rates_with_their_levels_and_money(desk):
    desk.save(walk(100, 1, 60), "share.csv")
    desk.save(walk(4, 0.05, 60), "^TNX.csv")
    options = ["--format", "csv", "--exposure", 1e6, "--dv01", 100, "--level", 0.995]

    both = csv_of(desk.volmon("analyze", "share.csv", "^TNX.csv", *options))

    for symbol, column in [("share", "value_at_risk_995"), ("^TNX", "value_at_risk_995_short")]:
        alone = csv_of(desk.volmon("analyze", f"{symbol}.csv", *options))
        numbers = alone.select_dtypes("number")
        pd.testing.assert_frame_equal(both[both["symbol"] == symbol][numbers.columns], numbers)
        assert alone[column].iloc[-1] > alone[column.replace("995", "99")].iloc[-1]


def test_as_of_is_the_same_as_a_history_that_ends_then(desk):
    cut = volmon.analyze(sp500()[:"2008-09-15"])
    desk.save(sp500())

    pd.testing.assert_frame_equal(volmon.analyze(sp500(), as_of="2008-09-15"), cut)
    assert "to 2008-09-15" in desk.volmon("analyze", "prices.csv", "--as-of", "2008-09-15").out
    assert desk.volmon("analyze", "prices.csv", "--as-of", "1990-01-01").status == 2


def test_a_tight_band_shows_its_volatility_and_var(desk):
    desk.save(walk(6.2, 0.0004))

    words = desk.volmon("analyze", "prices.csv", "--quick").out

    assert 0.07 < float(re.search(r"Volatility +(\S+)% a year", words)[1]) < 0.13
    assert 0.01 < float(re.search(r"99% VaR (\S+)%", words)[1]) < 0.025


def test_a_short_history_claims_no_drift_regime_or_calm_for_days_not_judged(desk):
    prices = walk(100, 1, 30)
    prices.iloc[5:] *= 0.88
    desk.save(prices)

    words = desk.volmon("analyze", "prices.csv", "--quick").out

    assert "Drift" not in words
    assert "Regime" not in words
    assert re.search(r"none in the \d+ days judged; \d+ days could not be", words)
