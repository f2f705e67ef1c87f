"""A portfolio's figures: their properties, and their values where those are known."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import volmon
from tests.support.books import book_of, closes_of, factor, factors_of, linked_returns
from volmon.analysis.simulation import ten_day_value_at_risk
from volmon.errors import InputError
from volmon.market.kinds import SeriesKind
from volmon.portfolios.attribution import PriceState

RISK = ["pnl", "forecast_volatility", "value_at_risk_99", "expected_shortfall_975"]


@cache
def ragged_closes():
    """Each market has its own holidays, and D a short history."""
    closes = closes_of(linked_returns())
    closes = closes.mask(np.random.default_rng(1).random(closes.shape) < 0.03)
    closes.loc[closes.index[:200], "D"] = np.nan
    return closes


@cache
def ragged():
    return factors_of(ragged_closes())


amounts = st.integers(-9, 9).filter(bool).map(lambda size: size * 1e5)
books = st.fixed_dictionaries({"A": amounts}, optional=dict.fromkeys("BCD", amounts))


@settings(max_examples=12)
@given(books)
def test_contributions_and_pnl_sum_to_the_total(values):
    book = book_of(values, ragged())

    totals = pd.DataFrame(book.positions).sum(numeric_only=True)

    assert totals.contribution == pytest.approx(book.value_at_risk_99)
    assert totals.shortfall_contribution == pytest.approx(book.expected_shortfall_975)
    assert totals.pnl == pytest.approx(book.table["pnl"].iloc[-1])
    before = book.model.value_at_risk(-2)
    assert before + book.change.total == pytest.approx(book.value_at_risk_99)


@settings(max_examples=8)
@given(books)
def test_doubling_the_positions_doubles_the_risk(values):
    once = book_of(values, ragged())
    twice = book_of({symbol: 2 * value for symbol, value in values.items()}, ragged())

    pd.testing.assert_frame_equal(twice.table[RISK], 2 * once.table[RISK], rtol=1e-6)
    assert twice.table["shock"].equals(once.table["shock"])
    ten_days = [ten_day_value_at_risk(each.analysis, [300], paths=200) for each in (once, twice)]
    assert ten_days[1] == pytest.approx(2 * ten_days[0])


@settings(max_examples=10)
@given(books.flatmap(lambda values: st.permutations(list(values.items()))))
def test_the_order_of_the_positions_does_not_matter(lines):
    shuffled, ordered = book_of(lines, ragged()), book_of(sorted(lines), ragged())

    pd.testing.assert_frame_equal(shuffled.table[RISK], ordered.table[RISK], rtol=1e-6)
    shares = [{p.symbol: p.contribution for p in book.positions} for book in (shuffled, ordered)]
    assert shares[0] == pytest.approx(shares[1])


@pytest.mark.parametrize("other", ["A", "copy"])
@settings(max_examples=2)
@given(value=amounts)
def test_equal_long_and_short_positions_in_one_market_have_no_risk(value, other):
    factors = ragged() | {"copy": factor("copy", ragged_closes()["A"])}

    book = book_of([("A", value), (other, -value)], factors)

    figures = book.as_dict()
    for name in ("value_at_risk_99", "expected_shortfall_975", "ten_day_value_at_risk_99"):
        assert 0 <= figures[name] < 0.01
    assert not book.table["breach"].any()
    assert book.analysis.shocks == ()


@settings(max_examples=10)
@given(books, st.integers(240, 399))
def test_later_days_change_no_earlier_row(values, days):
    earlier = book_of(values, factors_of(ragged_closes()[list(values)].iloc[:days])).table

    later = book_of(values, ragged()).table

    # A missing price is marked until a later one shows that it was a closure.
    earlier, later = (each.drop(columns="data_note") for each in (earlier, later))
    pd.testing.assert_frame_equal(later.iloc[: len(earlier)], earlier, rtol=1e-8)


@pytest.mark.parametrize(("value", "column"), [(1e6, ""), (-1e6, "_short")])
def test_one_position_alone_has_its_markets_value_at_risk(value, column):
    market = volmon.analyze("sample:sp500")
    in_money = -value * np.expm1(-np.sign(value) * market[f"value_at_risk_99{column}"])

    book = volmon.portfolio({"sample:sp500": value}, as_of=market.index[-2])

    assert (book.table["value_at_risk_99"] / in_money - 1).abs().median() < 0.1
    assert book.positions[0].standalone_value_at_risk_99 == pytest.approx(in_money.iloc[-1])


def test_the_pnl_is_each_value_times_its_return_on_every_day_that_any_traded():
    closes = ragged_closes()[["A", "B"]].dropna(how="all")

    table = book_of({"A": 3e5, "B": -1e5}, ragged()).table

    expected = closes.ffill().pct_change().fillna(0) @ [3e5, -1e5]
    assert table.index.tolist() == closes.index.tolist()
    assert table["pnl"].fillna(0).to_numpy() == pytest.approx(expected.to_numpy())


def test_normal_returns_get_the_normal_value_at_risk_and_correlation():
    book = book_of({"A": 1e6, "B": -1e6}, factors_of(closes_of(linked_returns(3000, 2))))

    true_value_at_risk = 2.326 * 1e4 * math.sqrt(2 * (1 - 0.6))
    typical = book.table["value_at_risk_99"].tail(1000).median()
    assert typical == pytest.approx(true_value_at_risk, rel=0.12)
    history = book.correlation_history([("A", "B")])
    assert history.tail(2000).mean().item() == pytest.approx(0.6, abs=0.05)
    assert history.iloc[-1].item() == pytest.approx(book.correlations.loc["A", "B"])


def test_a_pair_that_has_begun_to_move_together_is_named():
    returns = linked_returns(800, 3, correlation=0.0).copy()
    returns.iloc[-40:, 2] = returns.iloc[-40:, 0]

    book = book_of(dict.fromkeys("ABC", 1e6), factors_of(closes_of(returns)))

    pair = book.riskier_pairs[0]
    assert (pair.first, pair.second) == ("A", "C")
    assert pair.now > pair.usual + 0.2
    assert 0.05 < pair.added_value_at_risk / book.value_at_risk_99 < 0.2


def test_a_day_of_opposite_moves_lowers_the_risk_by_correlation_and_raises_it_by_volatility():
    returns = linked_returns(400, 2).copy()
    returns.iloc[-1] = 0.04, -0.04

    change = book_of(dict.fromkeys("AB", 1e6), factors_of(closes_of(returns))).change

    assert change.correlations < change.positions == 0 < change.volatilities


def test_a_market_that_closes_earlier_is_no_hedge_and_ten_days_take_in_the_lag():
    returns = linked_returns(2500, 2, correlation=0.8)
    lagged = returns.assign(B=returns["B"].shift(fill_value=0))

    together, apart = (
        book_of(dict.fromkeys("AB", 1e6), factors_of(closes_of(each))) for each in (returns, lagged)
    )

    assert apart.correlations.loc["A", "B"] > 0.5
    one_day = apart.table["value_at_risk_99"].tail(500) / together.table["value_at_risk_99"]
    assert one_day.median() == pytest.approx(math.sqrt(2 / 3.6), rel=0.1)
    ratios = [book.ten_day_value_at_risk_99 / book.value_at_risk_99 for book in (together, apart)]
    assert ratios[1] / ratios[0] == pytest.approx(math.sqrt(1 + 1.8 * 0.4), rel=0.15)


def test_a_rate_loses_its_dv01_for_each_basis_point_that_it_rises():
    yields = 3 + (5 * linked_returns()["A"]).cumsum()

    book = book_of({"A": 8500}, {"A": factor("A", yields, kind=SeriesKind.RATE)})

    assert book.table["pnl"].iloc[-1] == pytest.approx(-8500 * 100 * yields.diff().iloc[-1])
    assert book.value_at_risk_99 == pytest.approx(8500 * 5 * 2.33, rel=0.3)


def test_a_short_history_counts_from_its_first_move_cautiously_and_is_provisional():
    with_d, without = book_of({"A": 5e5, "D": 5e5}, ragged()), book_of({"A": 5e5}, ragged())

    listed, first_move, *later = ragged_closes()["D"].dropna().index
    assert with_d.table["pnl"][:listed].dropna().equals(without.table["pnl"][:listed].dropna())
    value_at_risk = with_d.table["value_at_risk_99"]
    assert value_at_risk[first_move] > value_at_risk[later[25]] > 1.5 * without.value_at_risk_99
    assert [position.provisional for position in with_d.positions] == [False, True]


def test_a_dead_feed_keeps_its_risk_and_takes_an_implied_move():
    returns = linked_returns(600, 2, correlation=0.9).copy()
    returns.iloc[-1] = -0.04
    whole = factors_of(closes_of(returns))
    dead = whole | {"B": factor("B", closes_of(returns)["B"].iloc[:-30])}
    values = {"A": 1e5, "B": 1e6}

    book, truth = book_of(values, dead), book_of(values, whole)

    position = book.positions[1]
    assert (position.state, position.last_priced) == (PriceState.IMPLIED, returns.index[-31].date())
    assert position.pnl == pytest.approx(-0.04 * 0.9 * 1e6, rel=0.3)
    assert book.value_at_risk_99 == pytest.approx(truth.value_at_risk_99, rel=0.25)
    assert "no price for B" in book.table["data_note"].iloc[-1]
    # Its own moves are unknown, so it does not become a perfect hedge either.
    hedged, true_hedge = (book_of({"A": 1e6, "B": -1e6}, each) for each in (dead, whole))
    assert hedged.correlations.loc["A", "B"] == pytest.approx(0.9, abs=0.05)
    assert hedged.value_at_risk_99 > 0.75 * true_hedge.value_at_risk_99


@pytest.mark.parametrize(
    ("day", "calendar", "is_failing", "state"),
    [
        ("2012-07-04", "XNYS", False, PriceState.CLOSED),
        ("2012-07-04", "XNYS", True, PriceState.CLOSED),
        ("2012-07-03", "XNYS", False, PriceState.IMPLIED),
        ("2012-07-03", None, False, PriceState.NO_PRICE),
        ("2012-07-03", None, True, PriceState.IMPLIED),
    ],
)
def test_a_closed_market_is_not_a_dead_one(day, calendar, is_failing, state):
    closes = closes_of(linked_returns())[:day]
    absent = replace(factor("B", closes["B"].iloc[:-1], calendar=calendar), is_failing=is_failing)

    book = book_of({"A": 1e6, "B": 1e6}, {"A": factor("A", closes["A"]), "B": absent})

    assert book.positions[1].state is state
    assert (book.positions[1].pnl != 0) == (state is PriceState.IMPLIED)


def test_a_market_that_will_be_closed_is_left_out_of_that_days_own_forecast_alone():
    closes = closes_of(linked_returns())[:"2012-07-03"]
    factors = factors_of(closes[["A", "B"]])
    on_holiday = factors | {"B": factor("B", closes["B"], calendar="XNYS")}

    book, open_book = (book_of({"A": 1e6, "B": 1e6}, each) for each in (on_holiday, factors))

    assert book.as_dict()["next_day"]["value_at_risk_99"] < 0.75 * open_book.value_at_risk_99
    assert book.value_at_risk_99 == pytest.approx(open_book.value_at_risk_99, rel=0.05)
    volatilities = [each.outlook.annualized_volatility for each in (book, open_book)]
    assert volatilities[0] == pytest.approx(volatilities[1], rel=0.05)


def test_a_holiday_on_one_side_of_a_tight_hedge_is_no_shock():
    returns = linked_returns(1500, 2, correlation=0.99)
    closes = closes_of(returns)
    holidays = closes.index[100::40]
    closes.loc[holidays, "B"] = np.nan

    table = book_of({"A": 1e6, "B": -1e6}, factors_of(closes)).table

    assert table["pnl"][holidays].abs().mean() > 5 * table["pnl"].abs().median()
    assert (table["shock"][holidays] != "").mean() < 0.15
    assert table["breach"][holidays].sum() <= 1


def test_an_imagined_day_gives_the_risk_that_the_same_real_day_would():
    returns = linked_returns(600, 2).copy()
    returns.iloc[-1] = -0.05, -0.03
    values = dict.fromkeys("AB", 1e6)
    evening = book_of(values, factors_of(closes_of(returns).iloc[:-1]))

    imagined = evening.model.after(np.log1p(returns.iloc[-1]).to_dict())

    real = book_of(values, factors_of(closes_of(returns)))
    assert imagined.pnl[-1] == pytest.approx(-80_000)
    assert imagined.value_at_risk() == pytest.approx(real.value_at_risk_99, rel=0.07)


def test_markets_with_no_days_in_common_are_refused():
    closes = closes_of(linked_returns())
    factors = {"A": factor("A", closes["A"].iloc[:200]), "B": factor("B", closes["B"].iloc[200:])}

    with pytest.raises(InputError, match=r"no days in common.* A ends on 2011-10-07"):
        book_of({"A": 1.0, "B": 1.0}, factors)
