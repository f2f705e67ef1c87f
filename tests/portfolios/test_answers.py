"""A fund's daily questions, each against a plain calculation or the edited file."""

import random
from datetime import date

import numpy as np
import pandas as pd
import pytest

import volmon
from tests.portfolios.test_laws import RISK, draw, draw_typed
from tests.support import world
from tests.support.world import as_frame, plain_days, plain_pnl, trusted_closes
from volmon.errors import InputError

DAY = date(2020, 6, 10)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    saved = [{"name": "Rates up", "moves": {"YIELD": "+100bp"}, "others": "still"}]
    return world.save_world(tmp_path_factory.mktemp("world"), lead="US", scenarios=saved)


def ask(lines, config, day=DAY, **questions):
    frame = lines if isinstance(lines, pd.DataFrame) else as_frame(lines)
    return volmon.portfolio(frame, currency="USD", as_of=day, config=config, **questions)


@pytest.mark.parametrize("seed", range(4))
def test_groups_add_up_and_each_has_its_own_lines_pnl(config, seed):
    lines, day = draw(seed)
    lines, closes = [*lines, *lines[:1], *draw_typed(seed)], trusted_closes()
    desks = random.Random(seed).choices(["Core", " core", "Hedges", ""], k=len(lines))
    frame, by = as_frame(lines).assign(Desk=desks), ["desk", "currency", "type"]

    book = ask(frame, config, max(day, date(2020, 4, 1)), by=by)
    stressed = volmon.stress(
        frame, currency="USD", as_of=book.day, config=config, by=by, crises="covid", moves="US=-9%"
    )

    totals = pd.DataFrame(book.groups).groupby("by").sum(numeric_only=True)
    value = sum(each.value for each in book.positions if not each.is_rate)
    for _, total in totals.iterrows():
        assert (total.value, total.pnl, total.contribution) == pytest.approx(
            (value, book.as_dict()["pnl"], book.value_at_risk_99)
        )
    days = plain_days(lines, closes, book.day)[-2:]
    for group in book.by("DESK"):
        name = group.name.lower().replace("(none)", "")
        own = [
            line for line, desk in zip(lines, desks, strict=True) if desk.strip().lower() == name
        ]
        assert group.pnl == pytest.approx(plain_pnl(own, closes, *days), abs=1e-6)
    (crisis,) = stressed.crises
    for losses, total in ((crisis, crisis.peak_to_trough_pnl), (stressed.move, stressed.move.pnl)):
        assert sum(each.pnl for each in losses.groups) == pytest.approx(len(by) * total)


def test_an_unknown_column_is_refused_with_the_known_ones(config):
    with pytest.raises(InputError, match=r"no column 'dsk'.*desk"):
        ask(as_frame([("US", "value", 1.0)]).assign(desk="A"), config, by="dsk")


def test_price_and_currency_are_told_apart(config):
    closes = trusted_closes()
    own, euro = (closes[s][DAY] / closes[s][date(2020, 6, 9)] for s in ("GERMAN", "EURUSD"))

    book = ask([("GERMAN", "value", 1e6), ("EUR", "cash", 1e5), ("US", "value", 1e5)], config)

    share, cash, home = book.positions
    assert share.pnl - share.currency_pnl == pytest.approx(1e6 * (own - 1))
    assert share.currency_pnl == pytest.approx(1e6 * own * (euro - 1))
    assert (cash.currency_pnl, home.currency_pnl) == (cash.pnl, 0)


@pytest.mark.parametrize("share", [1, 0.6, -0.5])
def test_a_share_of_the_benchmark_has_that_beta(config, share):
    book = ask([("US", "value", share * 1e7)], config, nav=1e7, benchmark="US", horizon=20)

    whole = ask([("US", "value", 1e7)], config, horizon=20)
    volatility = whole.as_dict()["of_nav"]["annualized_volatility"]
    assert book.benchmark.beta == pytest.approx(share)
    assert book.benchmark.tracking_error == pytest.approx((1 - share) * volatility, 0.15, 1e-9)
    assert book.benchmark.relative_value_at_risk == pytest.approx(
        book.horizon.value_at_risk_99 / whole.horizon.value_at_risk_99
    )


def test_beta_counts_what_a_market_that_closes_earlier_follows_a_day_late(tmp_path):
    generator, days = np.random.default_rng(0), pd.bdate_range("2012", periods=1500)
    lead, own = 0.01 * generator.standard_normal((2, len(days)))
    for name, moves in {"west": lead, "east": 0.8 * np.roll(lead, 1) + 0.6 * own}.items():
        closes = pd.Series(100 * np.exp(moves.cumsum()), days, name="close")
        closes.rename_axis("date").to_csv(tmp_path / f"{name}.csv")

    book = volmon.portfolio({str(tmp_path / "east.csv"): 1e6}, benchmark=tmp_path / "west.csv")

    # Five-day sums share four of their days, so they show four fifths of the slope.
    assert book.benchmark.beta == pytest.approx(0.8 * 0.8, abs=0.2)
    assert book.benchmark.tracking_error < 0.8 * np.std(0.8 * np.roll(lead, 1) - lead) * 252**0.5


def test_a_bond_funds_dv01_is_estimated_and_a_shares_is_not(tmp_path, config):
    rate = pd.Series(world.true_closes()["YIELD"])
    noise = 1e-3 * np.random.default_rng(0).standard_normal(len(rate))
    fund = (1 - 0.08 * rate.diff().fillna(0) + noise).cumprod().rename("close").rename_axis("date")
    fund.to_csv(file := tmp_path / "bonds.csv")
    lines = [(str(file), "value", 5e6), ("US", "value", 1e7), ("YIELD", "value", 300)]

    risk = ask(lines, config).rate_risk

    assert list(risk.estimated.values()) == [pytest.approx(5e6 * 8e-4, rel=0.03)]
    assert risk.dv01 == pytest.approx(300 + 5e6 * 8e-4, rel=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_a_horizon_agrees_with_the_one_and_ten_day_figures_and_obeys_the_laws(config, seed):
    lines, day = draw(seed, ["US", "TECH", "GERMAN", "COIN"], signs=(1,))

    one, ten, month = (ask(lines, config, day, horizon=days) for days in (1, 10, 20))

    assert one.horizon.value_at_risk_99 == one.value_at_risk_99
    assert ten.horizon.value_at_risk_99 == pytest.approx(ten.ten_day_value_at_risk_99)
    assert 1.1 < month.horizon.value_at_risk_99 / ten.ten_day_value_at_risk_99 < 1.6
    assert month.horizon.value_at_risk_99 < month.balance.nav
    beside = ask([*lines, ("JAPAN", "value", 100)], config, day, horizon=20)
    assert beside.horizon.value_at_risk_99 == pytest.approx(month.horizon.value_at_risk_99, 0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_trade_gives_what_the_edited_file_would(config, seed):
    lines, day = draw(seed, ["US", "TECH", "YIELD"], most=3)
    trades = {lines[0][0]: -0.5 * lines[0][2], "JAPAN": 3e5}
    paid = sum(amount for symbol, amount in trades.items() if symbol != "YIELD")
    edited = [*lines, *((s, "value", v) for s, v in trades.items()), ("USD", "cash", 3e6 - paid)]
    questions = {"horizon": 20, "benchmark": "US"}

    book = ask([*lines, ("USD", "cash", 3e6)], config, day, trades=trades, **questions)

    after, expected = (
        book.as_dict()["after_trades"],
        ask(edited, config, day, **questions).as_dict(),
    )
    for name in (*RISK, "nav", "cash", "horizon", "benchmark"):
        assert after[name] == pytest.approx(expected[name])
    assert after["nav"] == pytest.approx(book.balance.nav)


@pytest.mark.parametrize("trade", ["US", "US=", "US=5%", "US=1,5", "=5", "US=1e30"])
def test_an_unclear_trade_is_refused(config, trade):
    with pytest.raises(InputError, match="write a trade as"):
        ask([("US", "value", 1.0)], config, trades=[trade])


@pytest.mark.parametrize("option", ["SPY200619P00300000", "US 2020-06-19 100 put"])
def test_a_trade_in_an_option_is_refused_by_name(config, option):
    with pytest.raises(InputError, match="is an option"):
        ask([("US", "value", 1.0)], config, trades={option: 1e4})


def test_a_move_gives_its_direct_loss_beside_the_implied_and_the_rest_can_be_still(config):
    frame = as_frame([("YIELD", "value", 28_600), ("US", "value", 5e7), ("TECH", "value", -1e3)])

    def stress(**scenario):
        return volmon.stress(frame, as_of=DAY, config=config, **scenario)

    implied = stress(moves={"YIELD": "+100bp"}).move
    assert implied.direct_pnl == pytest.approx(-2.86e6)
    assert implied.pnl > implied.direct_pnl + 1e6
    assert [each.symbol for each in implied.positions][-1] == "TECH"
    for asked in ({"moves": "YIELD=+100bp", "others": "still"}, {"scenarios": "rates up"}, {}):
        assert stress(**asked).move.pnl == pytest.approx(-2.86e6)


def test_a_crisis_says_how_much_is_implied_and_from_what(tmp_path):
    spell = {"name": "early", "start": "2019-02-01", "end": "2019-03-29"}
    config = world.save_world(tmp_path, crises=[spell])

    def crisis(young):
        frame = as_frame([("US", "value", 1e6), ("YOUNG", "value", young)])
        return volmon.stress(frame, as_of=DAY, config=config, crises="early").crises[0]

    little, most = crisis(1e4), crisis(1e8)
    assert 0 < little.implied_share < 0.05 < 0.95 < most.implied_share < 1
    assert (little.is_mostly_implied, most.is_mostly_implied) == (False, True)
    assert "US" in most.implied_from
    assert "YOUNG" not in most.implied_from


def test_a_first_short_keeps_the_nav_that_limits_are_a_share_of(config):
    book = ask([("US", "value", 8e6)], config, trades={"TECH": -1e6})

    assert book.after_trades.book.balance.nav == 8e6


@pytest.mark.parametrize("day", [date(2020, 3, 12), world.CRASH, date(2020, 3, 18)])
def test_a_hedge_lowers_the_risk_of_a_book_in_a_crisis(config, day):
    lines = [("US", "value", 4e6), ("TECH", "value", 2e6), ("GERMAN", "value", 2e6)]

    book = ask(lines, config, day, trades={"FUTURE": -5e5})

    assert book.after_trades.value_at_risk_99 < book.value_at_risk_99
