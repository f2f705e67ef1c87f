"""Stress figures against plain pandas, and `volmon stress` as people use it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import volmon
from tests.support.books import book_of, closes_of, factor, factors_of, linked_returns
from tests.support.desk import sp500
from tests.support.prices import shared_bars
from volmon.market.catalogue import Crisis, load_catalogue
from volmon.portfolios.stress.moves import Scenario
from volmon.portfolios.stress.testing import stress_of_book
from volmon.sources.samples import read_sample

VALUES = {"sample:sp500": 5e6, "sample:nasdaq": -2e6}
RETURNS = linked_returns(700, 3, correlation=0.8)
CLOSES = closes_of(RETURNS)
FACTORS = factors_of(CLOSES)
EARLY = Crisis.of(name="early", start="2011-02-01", end="2011-06-30")


@pytest.fixture(scope="module")
def samples():
    returns = pd.DataFrame({name: read_sample(name)["close"].pct_change() for name in VALUES})
    return volmon.stress(VALUES), (returns * pd.Series(VALUES)).dropna()


def test_each_crisis_equals_a_plain_pandas_calculation(samples):
    result, parts = samples
    whole = [loss for loss in result.crises if not loss.partial]

    assert len(whole) >= 11
    for loss in whole:
        crisis = load_catalogue().crisis(loss.name)
        inside = parts[str(crisis.start) : str(crisis.end)]
        values = pd.Series(VALUES)
        levels = np.vstack([[1, 1], (1 + inside / values).cumprod()])
        pnl = (levels / levels[:, None] - 1) @ values.to_numpy()  # from each close to each other
        spells = pnl.diagonal(1), pnl.diagonal(10), np.triu(pnl).min(axis=0)[1:]
        assert (loss.worst_day, loss.worst_ten_days_end, loss.peak_to_trough_end) == tuple(
            inside.index[each.argmin() - len(each)].date() for each in spells
        )
        assert [loss.worst_day_pnl, loss.worst_ten_days_pnl, loss.peak_to_trough_pnl] == (
            pytest.approx([each.min() for each in spells])
        )
        down = inside[str(loss.peak_to_trough_start) : str(loss.peak_to_trough_end)]
        assert {p.symbol: p.peak_to_trough_pnl for p in loss.positions} == pytest.approx(
            (((1 + down / values).prod() - 1) * values).to_dict()
        )


def test_crises_come_worst_first_and_one_without_prices_is_no_loss_of_zero(samples):
    result, _ = samples

    losses = [loss.peak_to_trough_pnl for loss in result.crises]

    assert losses == sorted(losses)
    assert max(losses) < 0
    assert {"black-monday", "covid"} <= set(result.unpriced)
    assert [loss.name for loss in result.crises if loss.partial] == ["q4-2018"]


def test_stressed_var_and_es_are_those_of_the_worst_250_days(samples):
    result, parts = samples
    pnl = parts.sum(axis=1)

    window = pnl[str(result.stressed.start) : str(result.stressed.end)]

    worst = min(np.quantile(pnl.iloc[i : i + 250], 0.01) for i in range(len(pnl) - 249))
    assert len(window) == 250
    assert -result.stressed.value_at_risk_99 == pytest.approx(worst)
    assert window.quantile(0.01) == pytest.approx(worst)
    assert -result.stressed.expected_shortfall_975 == pytest.approx(window.nsmallest(7).mean())


@pytest.mark.parametrize("gone", [slice(None, "2011-08"), slice("2011-01-20", "2011-08")])
@pytest.mark.parametrize("other_is_held", [True, False])
def test_a_market_with_no_prices_in_a_crisis_follows_the_others(gone, other_is_held):
    young = factor("B", CLOSES["B"].drop(CLOSES["B"][gone].index))
    values = {"A": 1.0, "B": 1e6} if other_is_held else {"B": 1e6}
    book = book_of(values, FACTORS | {"B": young})

    (loss,) = stress_of_book(book, [FACTORS["A"]]).test([EARLY]).crises

    assert loss.implied == ["B"]
    worst_of_a = RETURNS["A"]["2011-02":"2011-06"].min()
    assert loss.worst_day_pnl == pytest.approx(1e6 * 0.8 * worst_of_a, rel=0.3)


def test_a_chosen_move_takes_the_others_along_and_raises_var():
    book = book_of({"A": 1e6, "B": 1e6}, FACTORS)

    move = stress_of_book(book).under(Scenario.of(name="Fall", moves="A=-10%"))

    named, follower = move.positions
    assert (named.pnl, named.implied, follower.implied) == (pytest.approx(-1e5), False, True)
    assert follower.move == pytest.approx(-0.08, rel=0.3)
    assert move.value_at_risk_99 > 1.3 * move.value_at_risk_99_before


@given(values=st.lists(st.integers(-9, 9).filter(bool), min_size=3, max_size=3))
def test_parts_sum_to_the_whole_and_no_spell_is_worse_than_peak_to_trough(values):
    book = book_of(dict(zip("ABC", values, strict=True)), FACTORS)

    (loss,) = stress_of_book(book).test([EARLY]).crises

    for name in ("worst_day_pnl", "worst_ten_days_pnl", "peak_to_trough_pnl"):
        assert sum(getattr(p, name) for p in loss.positions) == pytest.approx(getattr(loss, name))
        assert loss.peak_to_trough_pnl <= getattr(loss, name) + 1e-12


@pytest.fixture
def watched(desk):
    desk.save(sp500())
    desk.save((4 + np.log(sp500()[["close"]] / 1300)).round(3), "bond.csv")
    desk.configure(
        [
            {"symbol": "^GSPC", "file": "prices.csv", "exposure": -1e6},
            {"symbol": "BOND", "file": "bond.csv", "kind": "rate", "dv01": 1000},
        ],
        crises=[{"name": "ours", "start": "2008-10-01", "end": "2008-10-31"}],
    )
    return desk


def test_the_configs_markets_go_through_its_own_crisis_and_a_rates_move(watched):
    options = ["--crisis", "ours", "--move", "bond=+5bp", "--as-of", "2008-12-31"]

    found = watched.volmon("stress", *options, "--format", "json").json["scenarios"]

    short_move, short_crisis, bond_move, _ = found
    assert short_crisis["worst_day"] == "2008-10-13"
    assert short_crisis["worst_day_pnl"] == pytest.approx(-115_800, rel=1e-3)
    assert bond_move["pnl"] == pytest.approx(-5000)
    assert short_move["pnl"] == pytest.approx(-1e6 * 0.05, rel=0.2)
    assert not (watched.folder / "state").exists()


def test_a_move_shows_the_currencys_part_and_names_a_stale_market(desk):
    desk.save(sp500())
    desk.save(sp500()[:"2008-12-15"], "late.csv")
    desk.save(read_sample("sample:nasdaq")["2006":"2008"][["close"]] / 2000, "fx.csv")
    desk.configure(
        [
            {"symbol": "^GSPC", "file": "prices.csv"},
            {"symbol": "LATE", "file": "late.csv", "calendar": "XNYS", "currency": "EUR"},
            {"symbol": "EURUSD=X", "file": "fx.csv"},
        ],
        portfolios=[{"name": "Fund", "currency": "USD", "positions": {"^GSPC": 1, "LATE": 1e6}}],
    )
    moves = ["--move", "LATE=-10%", "--move", "EURUSD=X=+5%"]

    words = desk.volmon("stress", *moves, "--as-of", "2008-12-30").out

    assert "Stale: LATE." in words
    assert "−55,000  +45,000 is from its currency" in words


def test_a_holiday_ahead_does_not_hide_the_var_after_a_move():
    closes = sp500()["close"][:"2008-11-26"]  # Thanksgiving is the 27th
    markets = {
        "A": factor("A", closes, calendar="XNYS"),
        "B": factor("B", closes_of(linked_returns(len(closes)))["B"].set_axis(closes.index)),
    }
    before = {symbol: each.through(closes.index[-2].date()) for symbol, each in markets.items()}
    book = book_of({"A": 1e6, "B": 1e3}, before)

    move = stress_of_book(book).under(Scenario.of(name="Fall", moves="A=-20%"))

    assert move.value_at_risk_99_before == pytest.approx(book.value_at_risk_99)
    assert move.value_at_risk_99 > 1.2 * book.value_at_risk_99


def test_one_source_with_an_exposure_is_stressed_without_a_config(desk):
    desk.save(sp500())

    words = desk.volmon("stress", "prices.csv", "--exposure", 1e6, "--crisis", "lehman").out

    assert "−90,350" in words
    assert "over the worst 250 days: 200" in words


def test_a_single_rate_is_valued_by_its_dv01_and_never_by_an_exposure(watched):
    options = ["--move", "BOND=-20bp", "--format", "json"]

    (move,) = watched.volmon("stress", "BOND", "--dv01", 10, *options).json["scenarios"]
    refused = watched.volmon("stress", "BOND", "--exposure", 1e6, *options)

    assert move["pnl"] == pytest.approx(200)
    assert refused.status == 2
    assert "--dv01" in refused.err


@pytest.mark.parametrize("value", [1.0, -1.0])
def test_left_alone_through_a_price_below_zero_a_position_follows_the_price(value):
    closes = shared_bars("wti")["close"]["2019":"2020"]
    book = book_of({"OIL": value}, {"OIL": factor("OIL", closes)})

    (loss,) = stress_of_book(book).test([load_catalogue().crisis("covid")]).crises

    peak = closes[: str(loss.peak_to_trough_start)].iloc[-2]
    trough = closes[str(loss.peak_to_trough_end)]
    assert min(peak, trough) == (-37.63 if value > 0 else 10.01)
    assert loss.peak_to_trough_pnl == pytest.approx(value * (trough - peak) / abs(peak))


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--crisis", "lehmann"], "did you mean lehman"),
        (["--crisis", "covid"], "no market has prices in covid"),
        (["--move", "^GSCP=-10%"], "did you mean ^GSPC"),
        (["--move", "^GSPC=-10"], "^GSPC=-10%"),
        (["--move", "BOND=1%"], "BOND=+50bp"),
        (["--move", "^GSPC=-100%"], "100% or more"),
        (["--move", "^GSPC"], "^GSPC=-10%"),
        (["--move", "^GSPC=-1%", "--move", "S&P 500=-2%"], "twice"),
    ],
)
def test_a_bad_scenario_exits_2_with_its_remedy(watched, options, remedy):
    (watched.folder / "fund.csv").write_text("symbol,value\n^GSPC,1000000\n")

    result = watched.volmon("stress", "fund.csv", *options)

    assert (result.status, result.out) == (2, "")
    assert remedy in result.err
