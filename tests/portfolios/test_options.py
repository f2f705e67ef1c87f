"""Options in a book: their volatility, their P&L through an expiry, and stress."""

from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import volmon
from tests.support import world
from tests.support.fund import Fund
from tests.support.world import MULTIPLIER, Contract, as_frame
from volmon.errors import InputError

DAY, EVE = date(2020, 2, 12), date(2020, 2, 11)
US = world.true_closes()["US"]
FEAR = {"symbol": "FEAR", "file": "FEAR.csv", "kind": "volatility_index", "calendar": "XNYS"}
MARKETS = [world.market_settings(["US"])[0] | {"volatility_index": "FEAR"}, FEAR]
MARKETS += world.market_settings(["TECH", "GERMAN", "EURUSD"])
PUT = Contract("put", round(US[DAY]), date(2020, 4, 17), 0.25)


def fear():
    """An index that rises as the market falls."""
    level, noise = 0.0, np.random.default_rng(0)
    for day, move in np.log(pd.Series(US)).diff().fillna(0).items():
        level = 0.95 * level - 4 * move + noise.normal(0, 0.02)
        yield day, round(20 * np.exp(level), 2)


INDEX = dict(fear())


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    world.save_closes(folder := tmp_path_factory.mktemp("world"), "FEAR", INDEX)
    return world.save_world(folder, markets=MARKETS)


def book_of(lines, config, day=DAY, **columns):
    frame = as_frame(lines).assign(**columns)
    return volmon.portfolio(frame, currency="USD", as_of=day, config=config)


def followed(volatility, since, day):
    return volatility * (INDEX[day] / INDEX[since]) ** 0.75


@pytest.mark.parametrize(
    ("stated", "volatility", "source"),
    [
        ({}, 0.25, "column"),
        ({"price": PUT.worth(US[DAY], DAY, 0.4)}, 0.4, "price"),
        ({"implied_volatility": None}, 0.87 * INDEX[DAY] / 100, "FEAR"),
    ],
)
def test_implied_volatility_is_the_lines_own_or_else_estimated(config, stated, volatility, source):
    book = book_of([("US", PUT._replace(**stated), 10)], config)

    (option,), (position,) = book.options, book.positions
    assert option.implied_volatility == pytest.approx(volatility)
    assert option.volatility_source == source
    value = 10 * MULTIPLIER * PUT.worth(US[DAY], DAY, volatility)
    assert position.value == pytest.approx(value) == book.balance.nav
    assert book.balance.net_exposure == book.greeks.delta < 0


def test_a_brokers_value_gives_the_price_and_the_contract_is_for_a_hundred(config):
    frame = pd.DataFrame([{"symbol": f"US200417P{PUT.strike}", "quantity": -3, "value": -1500}])

    (option,) = volmon.portfolio(frame, as_of=DAY, config=config).options

    assert (option.price, option.value) == pytest.approx((5, -1500))


def test_a_dated_price_follows_the_index_and_the_days_pnl_is_the_change_in_value(config):
    dated = DAY - timedelta(5)
    lines = [("US", PUT._replace(price=PUT.worth(US[dated], dated, 0.3)), 10)]

    book = book_of(lines, config, date=dated)

    before, after = (PUT.worth(US[d], d, followed(0.3, dated, d)) for d in (EVE, DAY))
    assert book.positions[0].value == pytest.approx(10 * MULTIPLIER * after)
    assert book.positions[0].pnl == pytest.approx(10 * MULTIPLIER * (after - before))


def test_without_an_index_the_estimate_is_near_the_forecast_to_expiry(config):
    call = Contract("call", 100, DAY + timedelta(29))
    market = volmon.forecast(config.with_name("TECH.csv"), as_of=DAY, calendar="XNYS")

    (option,) = book_of([("TECH", call, 1)], config).options

    assert option.volatility_source == "forecast"
    assert option.forecast_volatility == pytest.approx(market.horizon.term_structure[21], rel=0.01)
    assert option.implied_volatility == pytest.approx(option.forecast_volatility, rel=0.1)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (("US", PUT._replace(price=550.0), 1), "more than this put can be worth"),
        (("US", PUT._replace(strike=3200), 1), "its strike is 3,?200"),
        (("FEAR", PUT, 1), "priced from a future"),
    ],
)
def test_an_impossible_option_is_refused(config, line, words):
    with pytest.raises(InputError, match=f"row 1: .*{words}"):
        book_of([line], config)


def test_a_foreign_option_needs_its_multiplier(config):
    with pytest.raises(InputError, match="needs its multiplier"):
        book_of([("GERMAN", PUT, 1)], config, multiplier=None)


@pytest.mark.parametrize(
    ("moves", "fall", "volatility"),
    [
        (["US=-20%", "volatility=60%"], 0.2, 0.6),
        (["US=-20%", "US:vol=+10pt"], 0.2, 0.35),
        (["US=-20%", "FEAR=+100%"], 0.2, 0.25 * 2**0.75),
        (["volatility=-20%"], 0, 0.2),
    ],
)
def test_a_chosen_move_may_set_the_volatility(config, moves, fall, volatility):
    move = volmon.stress(as_frame([("US", PUT, 60)]), as_of=DAY, config=config, moves=moves).move

    after = PUT.worth(US[DAY] * (1 - fall), DAY + timedelta(1), volatility)
    assert move.pnl == pytest.approx(60 * MULTIPLIER * (after - PUT.worth(US[DAY], DAY)))


def test_a_fall_raises_volatility_unless_it_is_chosen(config):
    def pnl(*moves):
        return volmon.stress(as_frame([("US", PUT, 1)]), as_of=DAY, config=config, moves=moves)

    implied, still = pnl("US=-5%"), pnl("US=-5%", "vol=+0pt")

    assert implied.move.pnl > still.move.pnl > 0


def test_in_a_crisis_time_passes_and_an_option_settles_at_its_expiry(config):
    day = world.LAST
    put = Contract("put", round(US[day]), day + timedelta(7), 0.3)
    lines = [("US", put, -10)]

    (crisis,) = volmon.stress(as_frame(lines), as_of=day, config=config, crises="covid").crises

    usual = np.exp(np.log(list(INDEX.values())).mean())

    def pnl(start, end):
        expiry = start + timedelta(7)
        spot = US[day] * world.close_on({"US": US}, "US", min(end, expiry)) / US[start]
        damping = min(max(INDEX[start], usual) / INDEX[day], 1)
        after = put.worth(spot, day + (end - start), 0.3 * followed(1, start, end) ** damping)
        return -10 * MULTIPLIER * (after - put.worth(US[day], day))

    days = [each for each in US if each <= crisis.end]
    days = days[days.index(crisis.start) - 1 :]
    worst = min(pnl(start, end) for n, start in enumerate(days) for end in days[n:])
    assert crisis.peak_to_trough_pnl == pytest.approx(worst)
    assert crisis.worst_ten_days_pnl == pytest.approx(min(map(pnl, days, days[10:])))


def test_earnings_widen_the_forecast_and_leave_the_implied_volatility_once_past(tmp_path):
    (tmp_path / "results.csv").write_text(f"date,time\n{DAY},07:00\n")
    (tech,) = world.market_settings(["TECH"])
    spot = world.true_closes()["TECH"][EVE]
    lines = [("TECH", Contract("call", round(spot), date(2020, 2, 21), 0.6), 10)]

    def options(**more):
        config = world.save_world(tmp_path, markets=[tech | more])
        return [book_of(lines, config, day, date=EVE).options[0] for day in (EVE, DAY)]

    (plain_eve, plain_day), (eve, day) = options(), options(earnings="results.csv")

    assert eve.forecast_volatility > 1.3 * plain_eve.forecast_volatility
    assert day.implied_volatility < plain_day.implied_volatility / 1.3


def test_a_horizon_a_group_and_an_expiry_are_those_of_the_repriced_book(config):
    lines = [("US", "quantity", 10 * MULTIPLIER), ("US", PUT, 10)]
    short = ("US", PUT._replace(expiry=DAY), -10)

    book = volmon.portfolio(
        as_frame([*lines, short]), as_of=DAY, config=config, horizon=20, by="type"
    )

    floor = 10 * MULTIPLIER * (US[DAY] + PUT.worth(US[DAY], DAY) - PUT.strike)
    assert book.ten_day_value_at_risk_99 < book.horizon.value_at_risk_99 < floor
    assert sum(each.contribution for each in book.groups) == pytest.approx(book.value_at_risk_99)
    assert sum(each.pnl for each in book.groups) == pytest.approx(book.outlook.log_return)
    assert [each.action for each in book.trades] == ["expired"]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_sold_option_that_cannot_reach_its_strike_risks_nothing(config):
    far = Contract("put", 0.8 * US[DAY], DAY + timedelta(1), 0.2)

    book = book_of([("US", far, -10)], config)

    assert 0 <= book.value_at_risk_99 < 1e-6
    assert abs(book.ten_day_value_at_risk_99) < 1e-6


def watched(folder, day, lines):
    fund = Fund(folder, day, lines, ["US", "TECH", "GERMAN", "EURUSD"], markets=MARKETS)
    fund.closes["FEAR"] = INDEX
    return fund


def test_a_watched_option_follows_its_index_and_is_settled_and_told_once(tmp_path):
    first, expiry = date(2020, 3, 11), date(2020, 3, 16)
    put = Contract("put", round(US[first]), expiry, None, None)
    lines = [
        ("US", put._replace(price=put.worth(US[first], first, 0.6)), 40),
        ("TECH", "value", 1e5),
    ]
    fund = watched(tmp_path, first, lines)

    fund.run()
    issued = {}
    for _ in range(5):
        book = fund.view.book
        issued[book.next_day] = book.as_dict()["next_day"]["expected_shortfall_975"]
        fund.next_day().run()

    def worth(day):
        return 40 * MULTIPLIER * put.worth(US[min(day, expiry)], day, followed(0.6, first, day))

    days = list(fund.record.index)
    for since, day in pairwise(days):
        shares = world.plain_pnl(lines[1:], fund.closes, since, day)
        assert fund.record["pnl"][day] == pytest.approx(shares + worth(day) - worth(since))
    assert fund.record["expected_shortfall_975"][1:].to_dict() == pytest.approx(issued)
    (told,) = [alert for alert in fund.alerts("data") if alert.symbol == "Fund"]
    assert "1 option expired on 2020-03-16" in told.headline
    assert fund.view.book.balance.cash == pytest.approx(worth(expiry))
    assert fund.volmon("positions", "show", "Fund")[1].count("used") == 1


def test_new_prices_and_a_roll_are_no_accident_and_pnl_runs_from_price_to_price(tmp_path):
    first, expiry = date(2020, 2, 11), date(2020, 2, 14)
    put = Contract("put", round(0.9 * US[first]), expiry)
    fund = watched(tmp_path, first, [("US", put._replace(price=0.1), 40)])
    fund.run()

    for price in (2.0, 0.05):
        fund.next_day().write([("US", put._replace(price=price), 40)])
        fund.run()
    fund.next_day().write([("US", put._replace(expiry=date(2020, 3, 20), price=3.0), 40)])
    fund.run()

    pnl = fund.record["pnl"][1:] / 40 / MULTIPLIER
    assert pnl.tolist() == pytest.approx([1.9, -1.95, -0.05])
    assert [a.headline for a in fund.alerts("data")] == ["Fund: 1 option expired on 2020-02-14"]

    fund.next_day(2).write([("US", put._replace(expiry=date(2020, 3, 20), price=3.0), 40_000)])
    fund.run()
    assert fund.view.hold


def test_a_markets_page_and_status_rank_its_gap_to_its_index(tmp_path):
    fund = watched(tmp_path, DAY, [("US", PUT, 1)])
    fund.closes["FEAR"] = INDEX | {DAY: 1.5 * INDEX[DAY]}

    fund.run()

    market = fund.status()["markets"][0]
    gap, month = market["implied_against_forecast"], market["term_structure"][3]
    assert gap["gap"] == pytest.approx(0.015 * INDEX[DAY] - month["annualized_volatility"])
    assert gap["percentile"] > 0.95
    pages = "".join(page.read_text() for page in tmp_path.glob("output/*/*.html"))
    assert "The gap was lower on" in pages
    assert "volatility from its column" in pages


def test_a_fall_from_a_crisis_does_not_make_a_bought_call_gain(config):
    call = Contract("call", round(US[world.CRASH]), date(2020, 5, 15), 0.7)

    fall = volmon.stress(
        as_frame([("US", call, 10)]), as_of=world.CRASH, config=config, moves="US=-20%"
    ).move

    assert fall.pnl < -0.25 * 10 * MULTIPLIER * call.worth(US[world.CRASH], world.CRASH)


def test_a_quote_with_no_time_value_is_worth_its_payoff_and_a_holiday_expires_early(config):
    deep = Contract("put", round(1.3 * US[DAY]), date(2020, 4, 10), None)
    payoff = deep.strike - US[DAY]

    (option,) = book_of([("US", deep._replace(price=payoff - 0.05), 1)], config).options

    assert (option.price, option.expiry) == (pytest.approx(payoff), date(2020, 4, 9))


@pytest.mark.usefixtures("undrawn")
def test_a_late_underlying_neither_misreads_a_quote_nor_settles_an_option(tmp_path):
    put = Contract("put", round(US[date(2020, 3, 13)]), date(2020, 4, 17), 0.4)
    lines = [
        ("US", "value", 1e6),
        ("TECH", "value", 1e6),
        ("US", put._replace(expiry=world.CRASH), 5),
    ]
    fund = Fund(tmp_path, "2020-03-13", [*lines, ("US", put, 100)])
    fund.run()

    quoted = put._replace(price=put.worth(US[world.CRASH], world.CRASH))
    fund.next_day().late = {"US"}
    fund.write([*lines, ("US", quoted, 100)])
    fund.run()

    assert fund.view.book.options[0].implied_volatility == pytest.approx(0.4)
    assert not [alert for alert in fund.alerts() if "expired" in alert.headline]
    fund.late = set()
    assert [alert for alert in fund.run() if "expired" in alert.headline]


@pytest.mark.usefixtures("undrawn")
def test_a_protected_book_has_no_shock_within_its_own_forecast(tmp_path):
    put = Contract("put", round(US[date(2020, 3, 6)]), date(2020, 3, 27), 0.3)
    fund = Fund(tmp_path, "2020-03-06", [("US", "quantity", 100 * MULTIPLIER), ("US", put, 100)])
    fund.run()

    fund.next_day(10).run()

    assert not fund.record.query("shock != '' and 0.011 < pit < 0.989").size
