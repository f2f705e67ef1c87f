"""An email is ordered by what its reader must do, and says only true things."""

import re
from datetime import date

import pytest

from tests.support import world
from tests.support.desk import sp500
from volmon.sources.samples import read_sample

pytestmark = pytest.mark.usefixtures("undrawn")

LEHMAN = "2008-09-15"
BOOK = {"US": 6e6, "TECH": 3e6, "FUTURE": -2e6, "GERMAN": 2e6, "YOUNG": 1e6, "COIN": 2e5}


def text_of(email):
    return " ".join(email.get_body(("plain",)).get_content().split())


def amount(words):
    return float(words.replace(",", "").replace("−", "-"))


def run_fund(desk, positions, **limit):
    markets = world.market_settings([*BOOK, "EURUSD", "YIELD"])
    world.save_world(
        desk.folder,
        markets=[each | {"pricing_only": True} for each in markets],
        portfolios=[{"name": "Fund", "currency": "USD", "positions": positions}],
        limits=[{"for": "Fund", **limit}],
    )
    desk.run(world.CRASH)
    return desk.volmon("status", "--json", "--as-of", world.CRASH).json["limits"][0]


@pytest.mark.parametrize(
    ("measure", "unit"),
    [
        ("value_at_risk_above", ""),
        ("expected_shortfall_above", ""),
        ("stress_loss_above", ""),
        ("volatility_above", "%"),
    ],
)
def test_the_smallest_cut_is_enough_and_a_little_less_is_not(desk, measure, unit):
    figure = run_fund(desk, BOOK, **{measure: f"999999999{unit}"})["value"]
    limit = {measure: f"{0.9 * figure:.1f}{unit}"}
    run_fund(desk, BOOK, **limit)

    words = " ".join(desk.alerts("limit")[0].details)
    name, cut = re.search(r"Smallest cut: (\w+) by ([\d,]+)", words).groups()

    assert name in re.search("Adding most to it: [^.]*", words)[0]
    after = [BOOK | {name: BOOK[name] - share * amount(cut)} for share in (1, 0.98)]
    assert [run_fund(desk, each, **limit)["use"] > 1 for each in after] == [False, True]


def test_it_says_so_if_no_single_cut_is_enough(desk):
    use = run_fund(desk, BOOK, value_at_risk_above=100_000)["use"]

    words = " ".join(desk.alerts("limit")[0].details)
    share = int(re.search(r"No single cut .* every position by (\d+)%", words)[1]) / 100
    assert use * (1 - share) <= 1 < use * (1.01 - share)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ({"symbol": "GERMAN", "quantity": -50_000}, "the GERMAN short"),
        ({"symbol": "YIELD", "dv01": 9000}, "the dv01 of YIELD"),
        ({"symbol": "EUR", "type": "cash", "quantity": 9e6}, "EUR cash"),
    ],
)
def test_a_lone_position_of_any_kind_has_a_cut_for_each_measure(desk, line, name):
    measures = ["value_at_risk", "expected_shortfall", "volatility", "stress_loss"]

    run_fund(desk, [line], **{f"{each}_above": 20_000 for each in measures})

    said = f"Smallest cut: {name} by .* brings it to (?:19,|20,000)"
    details = [" ".join(each.details) for each in desk.alerts("limit")]
    assert len(details) == len(measures)
    assert [words for words in details if not re.search(said, words)] == []


def test_a_loss_names_five_parts_that_add_up_and_no_holding_alerts_of_its_own(desk):
    run_fund(desk, BOOK, loss_above=100_000)

    (email,) = desk.emails()
    total, parts = re.search(r"P&L of (\S+): (.*?)\. ", text_of(email)).groups()
    parts = dict(part.rsplit(" ", 1) for part in parts.split(", "))
    assert list(parts)[5:] == ["1 other"]
    assert sum(map(amount, parts.values())) == amount(total)
    lines = [("US", "value", BOOK["US"])]
    expected = world.plain_pnl(lines, world.true_closes(), date(2020, 3, 13), world.CRASH)
    assert amount(parts["US"]) == pytest.approx(expected, abs=1)
    assert {alert.symbol for alert in desk.alerts()} == {"Fund"}


def test_a_missed_days_loss_names_the_parts_that_were_then_held(desk):
    markets = ["sample:sp500", "sample:nasdaq"]
    for day, tech in [("2008-09-12", 2e6), ("2008-09-16", 3e6)]:
        fund = {"name": "Fund", "positions": dict(zip(markets, (5e6, tech), strict=True))}
        desk.configure(markets, portfolios=[fund], limits=[{"for": "Fund", "loss_above": 200_000}])
        desk.run(day)

    (alert,) = desk.alerts("limit")
    parts = re.search(r"S&P 500 (\S+), Nasdaq (\S+)\.", " ".join(alert.details)).groups()
    expected = [5e6 * (1192.70 / 1251.70 - 1), 2e6 * (2179.91 / 2261.27 - 1)]
    assert list(map(amount, parts)) == pytest.approx(expected, abs=2)


def test_limits_come_first_then_portfolios_data_and_markets(desk):
    desk.save(sp500())
    odd = sp500()
    odd.loc[LEHMAN] *= 100
    files = [{"symbol": f"ODD{n}", "file": "odd.csv"} for n in range(25)]
    desk.save(odd, "odd.csv")
    (desk.folder / "fund.csv").write_text("symbol,value\n^GSPC,5e6\nsample:nasdaq,-2e6\n")
    desk.configure(
        [{"symbol": "^GSPC", "file": "prices.csv"}, *files],
        portfolios=[{"name": "Fund", "file": "fund.csv"}],
        limits=[{"for": "Fund", "value_at_risk_above": 150_000, "severity": "warning"}],
    )

    desk.run(LEHMAN)

    (email,) = desk.emails()
    words = text_of(email)
    parts = [
        "Limit broken: Fund",
        "hock: Fund",
        "P&L of",
        "Data alert",
        "[limit broken]",
        "hock: S&P",
    ]
    assert email["Subject"].startswith("Limit broken: Fund 99% VaR")
    assert [words.index(part) for part in parts] == sorted(words.index(part) for part in parts)
    assert all(f"Data alert: ODD{n} " in words for n in range(25))
    assert '"real_moves: [2008-09-15]"' in words
    assert "`" not in words + email.get_body(("html",)).get_content()
    assert "Nasdaq, 2008" not in words


def test_late_prices_are_no_catch_up_and_was_is_what_the_last_email_said(desk):
    desk.configure(alerts={"digest": "daily"})
    for day, through in [("12", "12"), ("15", "12"), ("16", "16")]:
        desk.save(sp500()[: f"2008-09-{through}"])
        desk.run(f"2008-09-{day}")
    bars = sp500()
    bars.loc["2008-09-16", "low"] *= 0.97  # which changes that evening's VaR
    desk.save(bars)
    desk.run("2008-09-17")

    emails = sorted(desk.emails(), key=lambda email: re.findall("as of (.*)", text_of(email)))
    assert not any("catch-up" in f"{each['Subject']}{text_of(each)}".lower() for each in emails)
    said = re.search(r"\), VaR (\S+%)", text_of(emails[-2]))[1]
    assert re.search(r"\), VaR \S+ was (\S+%)", text_of(emails[-1]))[1] == said
    assert "No alerts since" not in text_of(emails[-2])


def test_a_digest_gives_no_all_clear_beside_a_warning(desk):
    desk.save(sp500())
    near = {"for": "^GSPC", "volatility_above": "12%", "warn_at": "50%"}
    desk.configure(alerts={"digest": "daily"}, limits=[near])

    desk.run("2007-01-17")

    assert "near a limit: S&P 500" in desk.alerts("digest")[0].headline


def test_a_digest_names_a_breach_once_though_another_market_was_behind(desk):
    desk.save(sp500())
    desk.save(read_sample("sample:nasdaq")["2006":"2007-02-26"], "behind.csv")
    markets = [{"symbol": "MINE", "file": "prices.csv"}, {"symbol": "B", "file": "behind.csv"}]
    desk.configure(markets, alerts={"digest": "weekly", "shocks_per_year": 0.001})

    for day in ("2007-02-26", "2007-03-05", "2007-03-12"):
        desk.run(day)

    assert ["breach" in each.headline for each in desk.alerts("digest")] == [False, True, False]


def test_a_failing_feed_three_days_behind_alerts_at_once(desk):
    desk.save(sp500())
    desk.configure()
    desk.run("2007-01-16")
    (desk.folder / "prices.csv").unlink()

    desk.run("2007-01-19")

    assert [alert.phase for alert in desk.alerts("feed")] == ["new"]
