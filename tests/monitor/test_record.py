"""The accidents that a fund's record must survive: each alone, and then all mixed."""

import shutil
from datetime import date, timedelta

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.support import world
from tests.support.fund import ISSUED, LINES, Fund
from tests.support.fund_machine import FundMachine

pytestmark = pytest.mark.usefixtures("undrawn")

CALM, EVE = "2020-01-07", "2020-03-13"
ONLY_US = [("US", "value", 1e7)]


def limit(**keys):
    return {"limits": [{"for": "Fund", **keys}]}


def headlines(alerts):
    return " | ".join(alert.headline for alert in alerts)


def test_mixed_accidents_keep_the_record_true():
    chosen = settings(
        max_examples=6,
        stateful_step_count=5,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )

    run_state_machine_as_test(FundMachine, settings=chosen)

    assert FundMachine.evenings > 20


def test_a_purchase_leaves_the_past_untouched(tmp_path):
    fund = Fund(tmp_path, EVE, [("EURUSD", "value", 4e6)], **limit(loss_above=200_000))
    fund.run()
    fund.next_day().run()
    before = fund.record

    fund.next_day().trade([*fund.lines, ("TECH", "value", 9e6)])
    new = fund.run()

    assert all(alert.day == fund.day for alert in new)
    assert fund.record[:-1].drop(columns="regime").equals(before.drop(columns="regime"))
    assert fund.view.book.table["hypothetical"].sum() > 400


def test_a_doubted_fall_of_the_only_holding_enters_with_its_breach_once_confirmed(tmp_path):
    fund = Fund(tmp_path, CALM, ONLY_US)
    fund.run()
    day, closes = fund.next_day().day, fund.closes["US"]
    size = 0.505 * closes[day - timedelta(1)] / closes[day]
    closes.update({each: size * close for each, close in closes.items() if each >= day})
    fund.run()
    fund.next_day().run()
    assert "doubted" in fund.record["data_note"][day]
    assert fund.alerts("breach") == []

    fund.settings["markets"][0]["real_moves"] = [day]
    fund.run()

    assert fund.record["pnl"][day] == pytest.approx(-4.95e6)
    assert fund.standing_days("breach") == fund.standing_days("shock") == {day}


@pytest.mark.parametrize("remedy", ["undone", "ignored", "corrected long after"])
def test_a_false_tick_is_restated_and_its_alerts_are_corrected(tmp_path, remedy):
    fund = Fund(tmp_path, CALM, ONLY_US, **limit(loss_above=1e6))
    fund.run()
    day, closes = fund.next_day().day, fund.closes["US"]
    right = dict(closes)
    last = day + timedelta(60 * (remedy != "undone"))
    closes.update({each: 0.85 * close for each, close in right.items() if day <= each <= last})
    assert {alert.kind for alert in fund.run()} >= {"shock", "breach", "limit"}
    issued = fund.record[ISSUED]

    if remedy == "ignored":
        fund.settings["markets"][0]["ignore"] = [day]
    if remedy == "corrected long after":
        fund.next_day(30).run()
        closes.update(right)
    elif remedy == "ignored":
        closes.update({each: close for each, close in right.items() if each > day})
    fund.next_day().run()
    if fund.view.feed.state != "fresh":
        fund.volmon("prices", "accept", "US")
        fund.run()

    assert day not in fund.standing_days("breach") | fund.standing_days("shock")
    assert [alert.phase for alert in fund.alerts("limit") if alert.day == day] == ["new", "over"]
    assert fund.record[ISSUED][:2].equals(issued)
    if remedy != "corrected long after":
        del right[day]
    fund.check_pnl(fund.closes | {"US": right})


@pytest.mark.parametrize(
    "text",
    [
        "symbol,value\nUS,4",
        "symbol,value,quantity\nUS,4000000000,\nTECH,,21000\nGERMAN,,17000\n",
        "symbol,value\nFUTURE,7000000\n",
        "symbol,value\nUS,4000000\nTECH,2000000\nGERMAN,150000\nTotal,7500000\n",
    ],
    ids=["cut", "zeros", "another fund", "total"],
)
def test_an_accident_is_held_and_told_once_while_the_last_good_positions_stand(tmp_path, text):
    fund = Fund(tmp_path, EVE, **limit(value_at_risk_above=100_000))
    fund.run()

    (tmp_path / "fund.csv").write_text(text)
    fund.run()
    (held,) = fund.alerts("data")
    fund.next_day().run()

    assert "positions are held" in held.headline
    assert "volmon positions accept Fund" in held.details[-1]
    assert fund.record["pnl"].iloc[-1] == pytest.approx(fund.true_pnl(world.CRASH))
    status = fund.status()
    assert (status["portfolios"][0]["state"], status["limits"][0]["state"]) == ("held", "broken")
    assert "New positions are held" in fund.volmon("positions", "show", "fund")[1]

    fund.write(LINES)
    assert headlines(fund.run()) == "Data recovered: Fund positions are no longer held"
    assert [alert.phase for alert in fund.alerts("data")] == ["new", "over"]


def test_held_positions_can_break_a_limit_and_count_from_their_own_day_once_accepted(tmp_path):
    fund = Fund(tmp_path, CALM, ONLY_US, **limit(value_at_risk_above=1e6))
    fund.run()
    fund.trade([("US", "value", 1.2e8)])
    assert "if the held positions are right" in headlines(fund.run())
    fund.next_day().trade([("US", "value", 1.3e8)])
    fund.run()
    fund.next_day().run()

    assert fund.volmon("positions", "accept", "Fund")[0] == 0
    fund.run()

    fund.check_pnl()
    assert fund.view.book.positions[0].value == 1.3e8
    assert fund.volmon("positions", "accept", "Fund")[0] == 2


def test_any_wrong_day_can_be_amended_and_what_was_issued_stays(tmp_path):
    fund = Fund(tmp_path, CALM)
    for _ in range(3):
        fund.run()
        fund.next_day()
    fund.next_day(25).run()
    issued, day, right = fund.record[ISSUED], date(2020, 1, 8), [("TECH", "value", -3e6)]

    assert fund.amend(right, "2019-01-08")[0] == 2
    assert fund.amend(right, day)[0] == 0
    fund.run()

    fund.held |= {day: right, day + timedelta(1): LINES}
    fund.check_pnl()
    assert fund.record[ISSUED].equals(issued)


def test_a_dated_file_counts_from_its_date_goes_stale_and_cannot_go_back(tmp_path):
    fund = Fund(tmp_path, CALM)
    fund.write(LINES, date=fund.day)
    fund.run()
    fund.next_day().held[fund.day] = lines = [*LINES, ("FUTURE", "value", 2e6)]
    traded_on = fund.day
    fund.next_day(2).run()

    fund.write(lines, date=traded_on)
    assert "Data alert" not in headlines(fund.run())
    fund.check_pnl()

    assert "positions are stale, dated 2020-01-08" in headlines(fund.next_day(5).run())
    assert fund.status()["needs_attention"]
    fund.write(LINES, date="2019-12-02")
    assert "older than those in use" in headlines(fund.run())
    fund.write(lines, date=fund.day)
    assert "up to date again" in headlines(fund.run())


def test_two_funds_files_of_one_name_stay_apart_when_one_fund_fails(tmp_path):
    fund = Fund(tmp_path, CALM)
    fund.settings["portfolios"] = [{"name": name, "file": f"{name}/fund.csv"} for name in "AB"]
    for name, symbol in (("A", "US"), ("B", "TECH")):
        (tmp_path / name).mkdir()
        world.save_closes(tmp_path / name, "hedge", world.true_closes()[symbol])
        (tmp_path / name / "fund.csv").write_text("symbol,value\nhedge.csv,1000000\n")
    fund.run()

    (tmp_path / "A/fund.csv").write_text("symbol,value\nhedge.csv,lots\n")
    fund.next_day().run()

    other = fund.result.view["B"]
    tech = world.plain_pnl([("TECH", "value", 1e6)], fund.closes, date(2020, 1, 7), fund.day)
    assert (other.feed.state, other.outlook.log_return) == ("fresh", pytest.approx(tech))


def test_swapped_addresses_and_a_file_that_the_config_comes_to_name_change_nothing(tmp_path, web):
    fund = Fund(tmp_path, CALM)
    world.save_closes(tmp_path, "own", world.true_closes()["GERMAN"])
    for symbol in ("US", "TECH"):
        world.save_closes(tmp_path, "served", world.true_closes()[symbol])
        web.files[f"/{symbol}/prices.csv"] = (tmp_path / "served.csv").read_bytes()
    lines = [
        (f"http://{web.address}{path}", "value", v)
        for path, v in zip(web.files, (3e6, -1e6), strict=True)
    ]
    fund.write([*lines, ("own.csv", "value", 5e6)])
    fund.run()
    fund.next_day().run()
    before = fund.record

    fund.write([("own.csv", "value", 5e6), *lines[::-1]])
    fund.settings["markets"].append({"symbol": "Own", "file": "own.csv"})
    world.save_closes(tmp_path, "own", dict(list(world.true_closes()["GERMAN"].items())[300:]))

    assert fund.run() == []
    assert fund.result.problems == ()
    assert fund.record[["pnl", *ISSUED]].equals(before[["pnl", *ISSUED]])
    assert len(fund.result.view["Own"].analysis.table) > 400


@pytest.mark.parametrize(("hour", "counts_today"), [(22, False), (15, False), (9, True)])
def test_an_edit_counts_from_the_first_close_not_yet_begun(tmp_path, hour, counts_today):
    fund = Fund(tmp_path, EVE, ONLY_US)
    if hour == 22:
        del fund.settings["markets"][0]["calendar"]
    fund.run(23)
    fund.next_day().late = {"US"}

    fund.write([("US", "value", 6e6)])
    fund.run(hour)
    fund.late = set()
    fund.run(23)

    share = 0.6 if counts_today else 1
    assert fund.record["pnl"].iloc[-1] == pytest.approx(share * fund.true_pnl(world.CRASH))


@pytest.mark.parametrize("file_after", [-1, 0, 1])
@pytest.mark.parametrize("source", ["restates", "jumps", "jumps as stated"])
def test_a_quantity_is_continuous_across_a_split(tmp_path, file_after, source):
    lines = [("TECH", "quantity", 1000)]
    fund = Fund(tmp_path, CALM, lines, **limit(volatility_above=40_000, loss_above=9_000))
    true, day = dict(fund.closes["TECH"]), fund.day + timedelta(2)
    fund.run()
    if source == "jumps as stated":
        fund.settings["markets"][1]["splits"] = {day: 3}

    for step in (-1, 0, 1, 2):
        if step == 0:
            first = date.min if source == "restates" else day
            fund.closes["TECH"] = {d: close / 3 ** (d >= first) for d, close in true.items()}
        if step == file_after:
            fund.write([("TECH", "quantity", 3000)])
        fund.next_day().run()
        assert fund.view.book.positions[0].value == pytest.approx(1000 * true[fund.day], rel=0.06)

    assert fund.alerts("limit") == []
    told = headlines(fund.alerts("data"))
    assert "TECH, held by Fund, shows a 3-for-1 split" in told
    assert "held, as" not in told
    fund.check_pnl(fund.closes | {"TECH": true})


def test_a_trade_that_looks_like_a_split_counts_from_its_own_day_after_the_next_close(tmp_path):
    fund = Fund(tmp_path, CALM)
    fund.run()

    fund.trade([LINES[0], ("TECH", "quantity", 63_000), LINES[2]])
    assert "as in a 3-for-1 split" in headlines(fund.run())
    fund.next_day().run()

    fund.check_pnl()


@pytest.mark.parametrize("prices", ["five days", "constant", "none"])
def test_a_weak_holding_gets_a_named_stand_in(tmp_path, prices):
    fund = Fund(tmp_path, CALM, ONLY_US, **limit(value_at_risk_above=1e9))
    fund.run()
    alone = fund.view.book.value_at_risk_99
    closes = {d: c for d, c in fund.closes["TECH"].items() if d <= fund.day}
    weak = {"five days": dict(list(closes.items())[-5:]), "constant": dict.fromkeys(closes, 37.2)}
    world.save_closes(tmp_path, "new", weak.get(prices, {}))

    fund.write([*ONLY_US, ("new.csv", "value", 1e5)])
    fund.run()

    new = fund.view.book.positions[1]
    assert new.stand_in
    assert new.standalone_value_at_risk_99 > 0.09 * 1e5
    assert fund.view.book.value_at_risk_99 == pytest.approx(alone, rel=0.05)
    assert fund.status()["limits"][0]["state"] == "met"
    assert "new.csv is a cautious stand-in" in " ".join(
        fund.volmon("portfolio", "--as-of", fund.day)[1].split()
    )
    assert bool(fund.result.problems) == (prices == "none")


def test_positions_that_cannot_be_priced_are_kept_for_when_they_can(tmp_path):
    fund = Fund(tmp_path, CALM, ONLY_US, ["US"])
    fund.run()
    fund.settings["markets"] = world.market_settings(["US", "TECH"])
    for quantity in (10_000, 14_000):
        fund.next_day().trade([*ONLY_US, ("TECH", "quantity", quantity)])
        fund.run()
        assert fund.view.book is None

    fund.closes["TECH"] = world.true_closes()["TECH"]
    fund.next_day().run()

    assert len(fund.record) == 4
    fund.check_pnl()


@pytest.mark.parametrize(("value", "state"), [(1e3, "warning"), (1e7, "cannot be judged")])
def test_a_limit_is_judged_unless_a_missing_price_could_change_the_verdict(tmp_path, value, state):
    fund = Fund(tmp_path, CALM, [*ONLY_US, ("DELISTED", "value", value)], ["US", "DELISTED"])
    fund.run()
    fund.settings |= limit(value_at_risk_above=fund.view.book.value_at_risk_99 / 0.9, warn_at=0.8)

    new = fund.run()

    assert fund.status()["limits"][0]["state"] == state
    assert ("Limit warning" in headlines(new)) == (state == "warning")


def test_a_late_leg_without_a_calendar_is_implied_and_its_day_restated(tmp_path):
    fund = Fund(tmp_path, EVE, [("US", "value", 1e7), ("FUTURE", "value", -1e7)])
    fund.closes["FUTURE"] = {d: c * (1 + 2e-3 * (d.day % 3)) for d, c in fund.closes["US"].items()}
    del fund.settings["markets"][2]["calendar"]
    fund.run()

    fund.next_day().late = {"FUTURE"}
    fund.run()
    assert fund.view.book.day < fund.day or "estimated" in fund.record["data_note"].iloc[-1]
    fund.late = set()
    fund.next_day().run()

    assert fund.alerts("shock") == []
    assert (fund.record["data_note"] == "").all()
    fund.check_pnl()


def test_a_removed_portfolio_has_a_gap_and_a_renamed_one_can_keep_its_record(tmp_path):
    fund = Fund(tmp_path, CALM)
    fund.run()
    (settings,) = fund.settings.pop("portfolios")
    assert "Fund is no longer in the config" in headlines(fund.next_day().run())
    assert fund.run() == []

    fund.settings["portfolios"] = [settings]
    assert "with a gap in its record after 2020-01-07" in headlines(fund.next_day(20).run())
    assert list(fund.record.index) == [date(2020, 1, 7), fund.day]
    before = fund.record

    settings["name"] = "New"
    (notice,) = fund.next_day().run()
    assert "volmon positions rename Fund NEW_NAME" in notice.details[-1]
    assert fund.volmon("positions", "rename", "Fund", "New")[0] == 0

    assert fund.next_day().run() == []
    assert len(fund.record) == 4
    assert fund.record[["pnl", *ISSUED]][:2].equals(before[["pnl", *ISSUED]])
    fund.check_pnl()


def test_a_moved_folder_keeps_its_markets(tmp_path):
    (tmp_path / "old").mkdir()
    fund = Fund(tmp_path / "old", CALM, [("own.csv", "value", 1e6)])
    world.save_closes(fund.folder, "own", fund.closes["US"])
    fund.run()

    fund.folder = shutil.move(fund.folder, tmp_path / "new")

    assert fund.next_day().run() == []
    assert [each.symbol for each in fund.view.book.positions] == ["own.csv"]


def test_a_late_currency_close_is_marked_and_then_restated_while_what_was_issued_stays(tmp_path):
    fund = Fund(tmp_path, CALM)
    fund.run()
    fund.next_day().late = {"EURUSD"}
    fund.run()
    assert "estimated" in fund.record["data_note"].iloc[-1]
    issued = fund.status()["portfolios"][0]["next_day"]["value_at_risk_99"]

    fund.late = set()
    fund.next_day().run()

    assert (fund.record["data_note"] == "").all()
    assert fund.record["value_at_risk_99"].iloc[-1] == pytest.approx(issued)
    fund.check_pnl()


@pytest.mark.parametrize(
    ("good", "new", "is_held"),
    [
        (
            [("US", "value", 5e5), ("EUR", "cash", 2e7)],
            [("US", "value", 5e5), ("EUR", "cash", 200)],
            True,
        ),
        ([*ONLY_US, ("EUR", "forward", -4e6)], [*ONLY_US, ("EUR", "forward", -4e9)], True),
        ([("USD", "cash", 5e6)], [("USD", "cash", 1e5), ("US", "value", 5e9)], True),
        ([("USD", "cash", 5e6)], [("USD", "cash", 1e5), ("US", "value", 5e6)], False),
        ([*ONLY_US, ("EUR", "cash", 3e6), ("EUR", "forward", -3e6)], ONLY_US, False),
        ([("FUTURE", "future", 40)], [("FUTURE2", "future", 40)], False),
        ([("FUTURE", "future", 10)], [("FUTURE", "future", 50)], False),
    ],
)
def test_currencies_can_slip_and_futures_roll_but_never_split(tmp_path, good, new, is_held):
    fund = Fund(tmp_path, CALM, good, **limit(value_at_risk_above=1e9))
    fund.closes["FUTURE2"] = fund.closes["FUTURE"]
    fund.settings["markets"].append(
        fund.settings["markets"][2] | {"symbol": "FUTURE2", "file": "FUTURE2.csv"}
    )
    fund.run()

    fund.write(new)
    fund.run()

    assert (fund.view.hold is not None) == bool(fund.alerts("data")) == is_held


@pytest.mark.parametrize("lag", [0, 1])
@pytest.mark.parametrize("new_shares", [(40_000, 15_000), (10_400, 40_000, 40_000)])
def test_a_files_own_prices_tell_a_split_from_the_trades_around_it(tmp_path, new_shares, lag):
    fund = Fund(tmp_path, "2020-01-06", [("US", "value", 9e6), ("TECH", "quantity", new_shares[0])])
    true, days = dict(fund.closes["TECH"]), [fund.day + timedelta(each) for each in range(5)]
    sizes = [new_shares[0]] * (4 - len(new_shares)) + [*new_shares, new_shares[-1]]
    fund.held |= {
        d: [fund.lines[0], ("TECH", "quantity", n)] for d, n in zip(days, sizes, strict=True)
    }

    for number, day in list(enumerate(days))[lag:]:
        dated, ratio = days[number - lag], 1 if number - lag >= 3 else 4
        fund.day, fund.closes["TECH"] = (
            day,
            {d: c * (4 if number < 3 else 1) for d, c in true.items()},
        )
        lines = [fund.held[dated][0], ("TECH", "quantity", sizes[number - lag] / ratio)]
        fund.write(lines, date=dated, price=[None, ratio * true[dated]])
        fund.run()
        assert fund.view.hold is None

    fund.check_pnl(fund.closes | {"TECH": true})


def test_an_amendment_is_checked_and_replaces_a_slip_for_as_long_as_that_stood(tmp_path):
    fund = Fund(tmp_path, CALM, ONLY_US)
    fund.run()
    day, right = fund.next_day().day, [("US", "value", 1.2e7)]
    fund.write([("US", "value", 6e7)])
    fund.run()
    fund.next_day(3).run()

    (wrong := tmp_path / "wrong.csv").write_text("symbol,value\nUS,66\nTECH,5\nTotal,12000000\n")
    assert fund.volmon("positions", "amend", "Fund", wrong, "--date", day)[0] == 2
    assert fund.amend(right, day)[0] == 0
    fund.write(right)
    fund.next_day().run()

    assert fund.view.hold is None
    fund.held[day] = right
    fund.check_pnl()


def test_a_date_that_is_a_year_ahead_holds_no_later_file(tmp_path):
    fund = Fund(tmp_path, CALM)
    for year in (2020, 2021, 2020):
        fund.write(LINES, date=fund.next_day().day.replace(year=year))
        fund.run()

    assert fund.alerts("data") == []


def test_a_breach_says_when_its_positions_came_after_the_forecast(tmp_path):
    fund = Fund(tmp_path, EVE, ONLY_US)
    fund.run()

    fund.write([("US", "value", 3e7)], date=fund.day)
    fund.next_day().run()

    assert any("issued before these positions" in " ".join(a.details) for a in fund.alerts())


def test_an_estimated_day_is_restated_however_long_the_next_run_takes(tmp_path):
    fund = Fund(tmp_path, CALM)
    fund.run()
    fund.next_day().late = {"GERMAN"}
    fund.run()

    fund.late = set()
    fund.next_day(15).run()

    assert (fund.record["data_note"] == "").all()
    fund.check_pnl()
