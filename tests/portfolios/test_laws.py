"""What must be true of any book, over seeded random books and dates, through the public API."""

import json
import random
from datetime import date, timedelta
from itertools import pairwise

import pandas as pd
import pytest

import volmon
from tests.support import world
from tests.support.world import Contract, as_frame, plain_days, plain_pnl, trusted_closes

MAIN = ["US", "TECH", "FUTURE", "YIELD", "GERMAN", "JAPAN", "COIN"]
# Fridays, the eves of holidays in each country, holidays themselves, and the crash.
AWKWARD = [
    "01-17",
    "01-20",
    "02-10",
    "02-14",
    "03-13",
    "03-16",
    "03-19",
    "04-09",
    "04-10",
    "04-30",
    "05-22",
    "05-29",
    "07-02",
]
RISK = [
    "value_at_risk_99",
    "expected_shortfall_975",
    "ten_day_value_at_risk_99",
    "ten_day_expected_shortfall_975",
    "annualized_volatility",
]
seeds = pytest.mark.parametrize("seed", range(8))


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return world.save_world(tmp_path_factory.mktemp("world"), lead="US")


def draw(seed, symbols=MAIN, most=5, signs=(1, 1, -1)):
    """Some lines, and a weekday."""
    rng = random.Random(f"{seed}{symbols}{most}")
    lines = [
        (
            symbol,
            "value",
            rng.choice(signs) * rng.uniform(1, 9) * (200 if symbol == "YIELD" else 1e5),
        )
        for symbol in rng.sample(symbols, rng.randint(1, most))
    ]
    any_day = rng.choice(pd.bdate_range("2020-01-06", world.LAST)).date()
    day = date.fromisoformat(f"2020-{rng.choice(AWKWARD)}") if seed % 3 else any_day
    return lines, day + timedelta(day == world.FALSE_CLOSE)


def draw_typed(seed):
    """Some lines of the other types."""
    rng = random.Random(seed)
    sizes = {
        ("GERMAN", "future"): 20,
        ("FUTURE", "future"): 20,
        ("YIELD", "bond"): 3e5,
        ("TECH", "bond"): 1e5,
        ("EUR", "cash"): 2e5,
        ("JPY", "forward"): 2e7,
        ("USD", "cash"): 1e5,
    }
    chosen = rng.sample(list(sizes), 3)
    return [(*each, rng.choice((1, -1)) * rng.uniform(1, 9) * sizes[each]) for each in chosen]


def weekday_by(day):
    return day - timedelta(max(day.weekday() - 4, 0))


def draw_options(seed, day, signs=(1, -1), most=3):
    """Near the money and far from it, some about to expire, and some with no volatility."""
    rng, closes, lines = random.Random(f"options{seed}"), trusted_closes(), []
    for symbol in rng.choices(["US", "TECH", "GERMAN", "JAPAN", "COIN"], k=rng.randint(1, most)):
        days = rng.choice([4, 9, 30, 100, 400])
        strike = world.close_on(closes, symbol, day) * (1 + rng.uniform(-1, 1) * days**0.5 / 70)
        kind, volatility = rng.choice(["call", "put"]), rng.choice([None, 0.2, 0.5])
        contract = Contract(kind, round(strike, 1), weekday_by(day + timedelta(days)), volatility)
        size = rng.randint(20, 200) * (100 if symbol == "JAPAN" else 1)
        lines.append((symbol, contract, rng.choice(signs) * size))
    return lines


def book_of(lines, day, config):
    return volmon.portfolio(as_frame(lines), currency="USD", as_of=day, config=config)


def stress_of(lines, day, config, **scenario):
    return volmon.stress(as_frame(lines), currency="USD", as_of=day, config=config, **scenario)


def risk_of(book):
    figures = book.as_dict()
    return {name: figures[name] for name in RISK}


@pytest.mark.parametrize("seed", range(2))
def test_every_command_gives_one_answer(desk, seed):
    lines, day = draw(seed + 1, most=4)
    lines = [*lines, ("JAPAN", "quantity", 300_000), *draw_options(seed, day) * seed]
    fund = {"name": "Fund", "file": "fund.csv", "currency": "USD"}
    limit = {"for": "Fund", "value_at_risk_above": "1 money"}
    world.save_world(desk.folder, lead="US", portfolios=[fund], limits=[limit])
    as_frame(lines).to_csv("fund.csv", index=False)
    book = book_of(lines, day, "config.yaml")

    def as_json(*command):
        return desk.volmon(*command, "--as-of", day, "--format", "json").json

    assert desk.run(day).status == 0
    status = desk.volmon("status", "--json", "--as-of", day).json
    for figures in (*status["portfolios"], as_json("portfolio"), as_json("portfolio", "fund.csv")):
        assert {name: figures[name] for name in RISK} == pytest.approx(risk_of(book))
        assert figures["pnl"] == pytest.approx(book.outlook.log_return)
    assert status["limits"][0]["value"] == pytest.approx(book.value_at_risk_99)

    desk.volmon("export", "--as-of", day, "--out", "all.csv")
    exported = pd.read_csv("all.csv").query("table == 'next_day' and symbol == 'Fund'")
    exported = exported.set_index("field")["value"]
    assert exported[RISK].to_dict() == pytest.approx(risk_of(book))
    page = next(desk.folder.glob("output/portfolios/*.html")).read_text()
    email = desk.emails()[0].get_body(["plain"]).get_content()
    assert all(f"{book.value_at_risk_99:,.0f}" in text for text in (page, email))
    assert f"{book.ten_day_value_at_risk_99:,.0f}" in page

    for scenario in ([], ["--move", "TECH=-10%"]):
        from_file, from_config = (
            as_json("stress", "fund.csv", *scenario),
            as_json("stress", *scenario),
        )
        assert json.dumps(from_file) == json.dumps(from_config)
    assert from_file["scenarios"][0]["value_at_risk_99_before"] == pytest.approx(
        book.value_at_risk_99
    )


def test_the_backtest_scores_the_forecasts_that_were_published(config):
    lines = [("JAPAN", "value", 5e6), ("GERMAN", "value", 2e6)]

    tested = volmon.backtest(portfolio=as_frame(lines), currency="USD", config=config, quick=True)

    exception = tested.markets[0].exceptions[-1]
    evening = book_of(lines, exception.day - timedelta(1), config).as_dict()
    assert evening["next_day"]["value_at_risk_99"] == pytest.approx(exception.value_at_risk_99)


@seeds
@pytest.mark.parametrize("small", ["COIN", "JAPAN", "YOUNG", "DELISTED"])
def test_a_small_position_matters_little(config, seed, small):
    lines, day = draw(seed, [each for each in MAIN if each != small], most=3)
    lines += draw_typed(seed) if seed % 2 else []
    lines += [each for each in draw_options(seed, day) if each[0] != small] * (seed % 4 > 1)
    book = book_of(lines, day, config)
    alone = book_of([(small, "value", 1.0)], day, config).value_at_risk_99
    added = [*lines, (small, "value", book.value_at_risk_99 / 1000 / alone)]

    assert risk_of(book_of(added, day, config)) == pytest.approx(risk_of(book), rel=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_a_small_position_matters_little_in_a_stress_test(config, seed):
    lines, _ = draw(seed, ["US", "TECH", "YIELD", "GERMAN"], most=3)

    def losses(lines):
        result = stress_of(lines, world.LAST, config, crises="covid", moves={"US": "-10%"})
        crisis = result.crises[0]
        return [crisis.peak_to_trough_pnl, crisis.worst_ten_days_pnl, result.move.value_at_risk_99]

    added = [*lines, ("COIN", "value", 10.0), ("JAPAN", "value", 10.0)]
    assert losses(added) == pytest.approx(losses(lines), rel=0.02)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("eve", ["2020-01-17", "2020-04-09", "2020-07-02"])
@pytest.mark.usefixtures("no_announcements")  # a calendar also says which closes they belong to
def test_a_closed_exchange_removes_no_risk_and_adds_none(tmp_path, config, seed, eve):
    lines, _ = draw(seed, ["US", "TECH", "GERMAN"], most=2)
    lines = [*lines, ("FUTURE", "value", -3e5), ("JAPAN", "value", 1e5)]
    lines += [("US", Contract("put", 100, date(2020, 9, 18), 0.3), 60)] * (seed % 2)
    # The same history, with every market open on the next weekday.
    unlisted = world.save_world(tmp_path)
    listed = unlisted.with_name("listed.yaml")
    listed.write_text(unlisted.read_text())
    unlisted.write_text("\n".join(_without_calendars(unlisted.read_text())))

    book, open_book = (book_of(lines, date.fromisoformat(eve), each) for each in (listed, unlisted))

    assert not all(position.trades_next_day for position in book.positions) or "04-09" in eve
    assert risk_of(book) == pytest.approx(risk_of(open_book), rel=1e-3)
    shares = [[each.contribution for each in one.positions] for one in (book, open_book)]
    assert shares[0] == pytest.approx(shares[1], rel=1e-3)


def _without_calendars(text):
    return (line.partition("calendar: X")[0] for line in text.splitlines())


@seeds
def test_each_business_days_pnl_is_the_plain_loops(config, seed):
    """Weekends belong to Monday, and the euro's false close is in no day."""
    lines, day = draw(seed)
    lines = [("COIN", "value", 1e5)] if seed == 0 else [*lines, ("GERMAN", "value", 1e6)]
    day, closes = max(day, world.CRASH), trusted_closes()

    table = book_of(lines, day, config).table

    days = plain_days(lines, closes, day)
    assert list(table.index.date) == days
    expected = [plain_pnl(lines, closes, *pair) for pair in pairwise(days[-90:])]
    assert table["pnl"].tail(89).tolist() == pytest.approx(expected, abs=1e-4)


def test_mondays_forecast_takes_in_the_weekend_without_seeing_it(config):
    lines = [("COIN", "value", 1e6), ("US", "value", 1e4)]

    friday, monday = (book_of(lines, date(2020, 6, day), config) for day in (12, 15))

    issued = friday.as_dict()["next_day"]["value_at_risk_99"]
    assert friday.next_day == monday.day
    assert issued == pytest.approx(monday.table["value_at_risk_99"].iloc[-1])
    assert issued == pytest.approx(3**0.5 * friday.value_at_risk_99, rel=0.05)


@seeds
def test_risk_never_exceeds_the_sum_of_the_positions_own(config, seed):
    lines, day = draw(seed, ["US", "TECH", "FUTURE", "YIELD"], most=3, signs=(1,))

    together = book_of(lines, day, config)

    apart = sum(book_of([line], day, config).value_at_risk_99 for line in lines)
    assert together.undiversified_value_at_risk_99 == pytest.approx(apart)
    assert together.value_at_risk_99 <= apart * (1 + 1e-9)


@pytest.mark.parametrize("day", ["2020-01-08", "2020-03-16", "2020-03-20", "2020-06-05"])
@pytest.mark.parametrize(("symbol", "amount"), [("US", 5e7), ("COIN", -1e6), ("YIELD", 900)])
def test_one_position_is_its_market(config, day, symbol, amount):
    key, kind = ("dv01", "rate") if symbol == "YIELD" else ("exposure", "price")
    source, lead = (config.with_name(f"{each}.csv") for each in (symbol, "US"))
    market = volmon.forecast(
        source, as_of=day, lead=lead, kind=kind, calendar=world.MARKETS[symbol][0], **{key: amount}
    )

    book = book_of([(symbol, "value", amount)], day, config)

    assert book.value_at_risk_99 == pytest.approx(
        market.in_money(market.value_at_risk_99), rel=0.02
    )
    ten_days = market.in_money(market.horizon.ten_day_value_at_risk_99)
    assert book.ten_day_value_at_risk_99 == pytest.approx(ten_days, rel=0.03)
    shortfall = market.in_money(market.valued_shortfall_975)
    assert book.expected_shortfall_975 == pytest.approx(shortfall, rel=0.1)


@seeds
def test_a_long_loses_at_most_its_value_and_a_crisis_leaves_positions_alone(config, seed):
    lines, _ = draw(seed, ["TECH", "COIN", "GERMAN", "JAPAN"], most=3, signs=(1,))
    value, closes = sum(amount for *_, amount in lines), trusted_closes()

    book = book_of(lines, world.CRASH + timedelta(seed % 3), config)
    (crisis,) = stress_of(lines, world.LAST, config, crises="covid").crises

    assert book.ten_day_value_at_risk_99 < value
    assert book.ten_day_expected_shortfall_975 < value
    days = plain_days(lines, closes, crisis.end)
    days = days[days.index(crisis.start) - 1 :]
    worst = min(plain_pnl(lines, closes, a, b) for i, a in enumerate(days) for b in days[i:])
    assert -value < crisis.peak_to_trough_pnl == pytest.approx(worst)
    ten_days = min(plain_pnl(lines, closes, a, b) for a, b in zip(days, days[10:], strict=False))
    assert crisis.worst_ten_days_pnl == pytest.approx(ten_days)
    parts = sum(each.peak_to_trough_pnl for each in crisis.positions)
    assert parts == pytest.approx(crisis.peak_to_trough_pnl)


def test_a_wild_long_cannot_lose_more_than_it_is_worth_in_ten_days(tmp_path):
    rng, closes = random.Random(0), {}
    for name in "AB":
        moves = pd.Series([rng.gauss(0, 0.16) for _ in range(300)])
        closes[name] = (1e6 * 2.718 ** moves.cumsum()).set_axis(pd.bdate_range("2019", periods=300))
        closes[name].rename("close").rename_axis("date").to_csv(tmp_path / f"{name}.csv")

    book = volmon.portfolio({str(tmp_path / f"{name}.csv"): 1e6 for name in closes})

    assert 10**0.5 * book.value_at_risk_99 > 0.7 * 2e6
    assert book.value_at_risk_99 < book.ten_day_value_at_risk_99 < 0.75 * 2e6


@seeds
def test_parts_add_up(config, seed):
    lines, day = draw(seed)
    lines = [*lines, ("GERMAN", "quantity", -700), ("DELISTED", "value", 1e4), *draw_typed(seed)]
    lines += draw_options(seed, day) * (seed % 2)

    book = book_of(lines, day, config)

    totals = pd.DataFrame(book.positions).sum(numeric_only=True)
    assert totals.pnl == pytest.approx(book.as_dict()["pnl"])
    assert totals.pnl == pytest.approx(book.table["pnl"].iloc[-1])
    assert totals.contribution == pytest.approx(book.value_at_risk_99)
    assert totals.shortfall_contribution == pytest.approx(book.expected_shortfall_975)
    assert book.change.before + book.change.total == pytest.approx(book.value_at_risk_99)


@seeds
def test_form_does_not_matter(config, seed):
    lines, day = draw(seed)
    book, closes = book_of(lines, day, config), trusted_closes()
    split = [(s, form, share * amount) for share in (1.7, -0.7) for s, form, amount in lines[::-1]]
    units = [
        line if s == "YIELD" else (s, "quantity", amount / world.in_dollars(closes, s, book.day))
        for line in lines
        for s, _, amount in [line]
    ]

    for same in (split, units):
        assert risk_of(book_of(same, day, config)) == pytest.approx(risk_of(book), rel=1e-6)
    doubled = book_of([(s, form, 2 * amount) for s, form, amount in lines], day, config)
    assert risk_of(doubled) == pytest.approx({k: 2 * v for k, v in risk_of(book).items()}, rel=1e-6)
    since = plain_days(lines, closes, book.day)[-2]
    expected = plain_pnl(units, closes, since, book.day)
    assert book_of(units, day, config).as_dict()["pnl"] == pytest.approx(expected)


@seeds
def test_every_type_of_line_obeys_the_laws(config, seed):
    lines, day = draw(seed, most=2)
    lines, closes = [*lines * (seed % 2), *draw_typed(seed)], trusted_closes()

    book = book_of(lines, day, config)

    days = plain_days(lines, closes, book.day)
    assert list(book.table.index.date) == days
    assert book.as_dict()["pnl"] == pytest.approx(plain_pnl(lines, closes, *days[-2:]))
    assert book.value_at_risk_99 <= book.undiversified_value_at_risk_99 * (1 + 1e-9)
    twice = [(s, form, share * amount) for share in (2.7, -0.7) for s, form, amount in lines[::-1]]
    doubled = {name: 2 * figure for name, figure in risk_of(book).items()}
    assert risk_of(book_of(twice, day, config)) == pytest.approx(doubled, rel=1e-6)
    stressed = stress_of(lines, world.LAST, config, crises="covid", moves={"US": "-10%"})
    (crisis,) = stressed.crises
    assert sum(p.peak_to_trough_pnl for p in crisis.positions) == pytest.approx(
        crisis.peak_to_trough_pnl
    )
    assert sum(each.pnl for each in stressed.move.positions) == pytest.approx(stressed.move.pnl)


@seeds
def test_options_obey_the_laws(config, seed):
    lines, day = draw(seed, most=2)
    lines = [*lines * (seed % 2), *draw_options(seed, day)]

    book = book_of(lines, day, config)

    assert 0 < book.value_at_risk_99 <= book.undiversified_value_at_risk_99 * (1 + 1e-9)
    totals = pd.DataFrame(book.positions).sum(numeric_only=True)
    assert totals.pnl == pytest.approx(book.as_dict()["pnl"])
    assert totals.contribution == pytest.approx(book.value_at_risk_99)
    twice = [(s, form, share * amount) for share in (2.7, -0.7) for s, form, amount in lines[::-1]]
    doubled = {name: 2 * figure for name, figure in risk_of(book).items()}
    assert risk_of(book_of(twice, day, config)) == pytest.approx(doubled, rel=1e-6)
    move = stress_of(lines, day, config, moves={"US": "-10%"}).move
    assert sum(each.pnl for each in move.positions) == pytest.approx(move.pnl)


@seeds
def test_a_small_option_matters_little(config, seed):
    lines, day = draw(seed, most=3)
    lines += draw_options(seed + 100, day) * (seed % 2)
    book, ((symbol, contract, size),) = book_of(lines, day, config), draw_options(seed, day, most=1)
    alone = book_of([(symbol, contract, size)], day, config).value_at_risk_99
    added = [*lines, (symbol, contract, size * book.value_at_risk_99 / 1000 / alone)]

    assert risk_of(book_of(added, day, config)) == pytest.approx(risk_of(book), rel=0.02)


@seeds
def test_a_buyer_never_risks_more_than_the_premium(config, seed):
    day = max(draw(seed)[1], world.CRASH)
    lines = draw_options(seed, day, signs=(1,), most=1 + seed % 2)

    book, stressed = book_of(lines, day, config), stress_of(lines, day, config)

    premium = sum(each.value for each in book.positions) * (1 + 1e-9)
    assert all(0 < loss <= premium for loss, _ in book.outlook.losses.values())
    assert book.table["expected_shortfall_975"][:-1].max() <= premium
    assert all(-each.peak_to_trough_pnl <= premium for each in stressed.crises)
    if len(lines) == 1:
        assert book.undiversified_value_at_risk_99 == pytest.approx(book.value_at_risk_99)


@seeds
def test_a_long_call_and_a_short_put_risk_what_the_forward_does(config, seed):
    lines, day = draw(seed, most=2)
    lines, symbol = lines * (seed % 2), ["US", "TECH", "COIN"][seed % 3]
    call = Contract(
        "call",
        round(world.close_on(trusted_closes(), symbol, day)),
        weekday_by(day + timedelta(45)),
    )
    made = [*lines, (symbol, call, 80), (symbol, call._replace(type="put"), -80)]
    forward = [*lines, (symbol, "quantity", 80 * world.MULTIPLIER)]

    books = [book_of(each, day, config) for each in (made, forward)]

    assert risk_of(books[0]) == pytest.approx(risk_of(books[1]), rel=0.03)
    assert books[0].outlook.log_return == pytest.approx(books[1].outlook.log_return)
    moves = [stress_of(e, day, config, moves={"US": "-20%"}).move for e in (made, forward)]
    assert moves[0].pnl == pytest.approx(moves[1].pnl)
    assert moves[0].value_at_risk_99 == pytest.approx(moves[1].value_at_risk_99, rel=0.03)


@pytest.mark.parametrize("day", [date(2020, 1, 8), date(2020, 3, 20)])
def test_a_sold_straddle_has_risk_with_no_delta(config, day):
    spot = world.close_on(trusted_closes(), "US", day)
    call = Contract("call", spot, day + timedelta(14), 0.2)
    straddle = [("US", call, -100), ("US", call._replace(type="put"), -100)]
    delta = book_of(straddle, day, config).greeks.delta
    move = book_of([("US", "value", 1.0)], day, config).value_at_risk_99

    book = book_of([*straddle, ("US", "value", -delta)], day, config)

    def worth(spot, day):
        return sum(n * world.MULTIPLIER * each.worth(spot, day) for _, each, n in straddle)

    loss = worth(spot, day) - worth(spot * (1 - move), day + timedelta(1))
    assert 0.8 * loss < book.value_at_risk_99 < 1.2 * loss - 5 * book.greeks.vega
    assert book.value_at_risk_99 < book.ten_day_value_at_risk_99
    assert sum(p.contribution for p in book.positions) == pytest.approx(book.value_at_risk_99)
    hedged = [*straddle, ("US", "value", -delta), ("COIN", "value", 10.0)]
    assert risk_of(book_of(hedged, day, config)) == pytest.approx(risk_of(book), rel=0.04)


@pytest.mark.parametrize(
    ("lines", "same"),
    [
        ([("EUR", "cash", 1e6), ("EUR", "forward", -1e6), ("US", "value", 1e5)], None),
        ([("USD", "cash", 1e6), ("US", "value", 1e5)], None),
        ([("EUR", "cash", 1e6)], [("EURUSD", "quantity", 1e6)]),
        ([("FUTURE", "future", 4)], [("FUTURE", "quantity", 4 * world.MULTIPLIER)]),
    ],
)
def test_the_same_risk_in_another_type_gives_the_same_figure(config, lines, same):
    books = (book_of(each, world.LAST, config) for each in (lines, same or lines[-1:]))

    assert next(books).value_at_risk_99 == pytest.approx(next(books).value_at_risk_99, rel=0.01)


@pytest.mark.parametrize("leverage", [3, -3])
def test_a_leveraged_fund_is_implied_at_its_leverage(tmp_path, leverage):
    index = pd.Series(world.true_closes()["US"], name="close").rename_axis("date")
    index.to_csv(tmp_path / "index.csv")
    (100 * (1 + leverage * index.pct_change().fillna(0)).cumprod()).to_csv(tmp_path / "fund.csv")
    positions = {str(tmp_path / "fund.csv"): 1e6, str(tmp_path / "index.csv"): 0}

    move = volmon.stress(positions, moves={"index": "-20%"}).move

    assert move.pnl == pytest.approx(-0.2e6 * leverage, rel=0.05)
