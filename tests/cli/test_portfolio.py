"""`volmon portfolio` on a positions file."""

import io
from datetime import UTC, date, datetime

import pandas as pd
import pytest

import volmon
from tests.support.books import closes_of, linked_returns

RETURNS = linked_returns(300)
CLOSES = closes_of(RETURNS)
LAST = RETURNS.iloc[-1]


def as_bars(closes):
    return pd.DataFrame(dict.fromkeys(["open", "high", "low", "close"], closes))


@pytest.fixture
def fund(desk):
    """Writes a positions file in a folder that has a.csv and b.csv, and returns its path."""
    (desk.folder / "fund").mkdir()
    for symbol in "AB":
        desk.save(CLOSES[symbol].rename("close"), f"fund/{symbol.lower()}.csv")

    def write(text):
        (desk.folder / "fund/positions.csv").write_text(text)
        return "fund/positions.csv"

    return write


def test_the_three_formats_agree_and_leave_no_state(desk, fund):
    path = fund("symbol,value\na.csv,300000\nb.csv,-100000\n./a.csv,200000\n")
    eve = CLOSES.index[-2].date()

    figures = desk.volmon("portfolio", path, "--format", "json", "--as-of", eve).json
    daily = pd.read_csv(io.StringIO(desk.volmon("portfolio", path, "--format", "csv").out))
    shown = desk.volmon("portfolio", path, "--as-of", eve).out

    assert figures["date"] == str(eve)
    assert [(p["symbol"], p["value"]) for p in figures["positions"]] == [
        ("a.csv", 500_000),
        ("b.csv", -100_000),
    ]
    assert figures["correlations"]["a.csv"]["b.csv"] == pytest.approx(0.6, abs=0.15)
    assert figures["ten_day_value_at_risk_99"] > 2 * figures["value_at_risk_99"]
    assert ",".join(daily.columns[:8]) == (
        "date,pnl,forecast_volatility,value_at_risk_99,expected_shortfall_975,log_score,pit,shock"
    )
    assert daily["pnl"].iloc[-1] == pytest.approx(5e5 * LAST.A - 1e5 * LAST.B)
    assert daily["value_at_risk_99"].iloc[-1] == pytest.approx(figures["value_at_risk_99"])
    assert f"99% VaR {figures['value_at_risk_99']:,.0f}" in shown
    assert [path.name for path in desk.folder.iterdir()] == ["fund"]


@pytest.mark.parametrize(("rate", "power"), [("eurusd", 1), ("USD_EUR", -1)])
def test_a_foreign_position_carries_its_currency_in_either_quotation(desk, fund, rate, power):
    dollars = CLOSES["C"] / 80
    desk.save((dollars**power).rename("close"), f"fund/{rate}.csv")
    lines = "a.csv,,1000,EUR,\na.csv,40000,,EUR,yes\n"

    book = volmon.portfolio(
        fund(f"symbol,value,quantity,currency,hedged\n{lines}{rate}.csv,0\n"), currency="usd"
    )

    unhedged = 1000 * CLOSES["A"].iloc[-1] * dollars.iloc[-1]
    assert book.positions[0].value == pytest.approx(unhedged + 40_000)
    in_dollars = (CLOSES["A"] * dollars).diff().iloc[-1]
    assert book.positions[0].pnl == pytest.approx(1000 * in_dollars + 40_000 * LAST.A)
    assert book.positions[0].contribution == pytest.approx(book.value_at_risk_99)
    assert book.positions[0].standalone_value_at_risk_99 == pytest.approx(
        book.value_at_risk_99, rel=0.2
    )


def test_two_watched_rates_convert_by_way_of_the_dollar(desk, fund):
    desk.save(CLOSES["C"].rename("close"), "yen.csv")
    desk.save(CLOSES["D"].rename("close"), "euro.csv")
    rates = [{"symbol": "JPY=X", "file": "yen.csv"}, {"symbol": "EURUSD=X", "file": "euro.csv"}]
    desk.configure([{"symbol": "7203.T", "file": "fund/a.csv"}, *rates])

    book = volmon.portfolio({"7203.t": 1e6}, currency="EUR", config="config.yaml")

    in_euros = CLOSES["A"] / CLOSES["C"] / CLOSES["D"]
    assert book.table["pnl"].iloc[-1] == pytest.approx(1e6 * in_euros.pct_change().iloc[-1])


@pytest.mark.parametrize(
    ("quoted", "stated", "unit"), [("GBp", "", 0.01), ("GBp", "GBP", 0.01), ("GBP", "", 1)]
)
def test_yahoos_rate_is_added_and_pence_are_not_pounds(fund, yahoo, quoted, stated, unit):
    yahoo.serve("VOD.L", as_bars(CLOSES["A"]), "Europe/London", currency=quoted)
    yahoo.serve("GBPUSD=X", as_bars(CLOSES["C"] / 70), "Europe/London", as_recorded=True)

    book = volmon.portfolio(
        fund(f"symbol,quantity,currency\nvod.l,1000,{stated}\n"), currency="USD"
    )

    value = 1000 * unit * CLOSES["A"].iloc[-1] * CLOSES["C"].iloc[-1] / 70
    assert book.positions[0].value == pytest.approx(value, rel=1e-4)
    assert list(book.correlations) == ["VOD.L", "GBPUSD=X"]


def test_a_currency_pair_is_not_cancelled_by_its_own_currency(desk, fund):
    desk.save(CLOSES["C"].rename("close"), "fund/usdjpy.csv")

    book = volmon.portfolio(fund("symbol,value\nusdjpy.csv,1000000\n"), currency="USD")

    assert book.table["pnl"].iloc[-1] == pytest.approx(1e6 * LAST.C)


def test_the_latest_day_waits_for_a_market_that_is_still_open(desk, fund, monkeypatch):
    class TokyoEvening(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(2012, 2, 24, 10, tzinfo=UTC)

    monkeypatch.setattr("volmon.workflows.survey.datetime", TokyoEvening)
    desk.save(CLOSES["B"].rename("close")[:"2012-02-23"], "fund/b.csv")
    markets = [{"symbol": "^N225", "file": "fund/a.csv"}, {"symbol": "^GSPC", "file": "fund/b.csv"}]
    desk.configure(markets)

    positions = {"^N225": {"value": 1e6, "hedged": True}, "^GSPC": 1e6}
    book = volmon.portfolio(positions, config="config.yaml")

    assert (book.day, book.next_day) == (date(2012, 2, 23), date(2012, 2, 24))
    assert [position.state for position in book.positions] == ["priced", "priced"]


def test_a_dv01_makes_its_file_a_rate(desk, fund):
    yields = (5 * RETURNS["C"]).cumsum()
    desk.save(yields.rename("close"), "fund/bund.csv")

    book = volmon.portfolio(fund("symbol,value,dv01\na.csv,1000,\nbund.csv,,8500\n"))

    assert book.positions[1].pnl == pytest.approx(-8500 * 100 * 5 * LAST.C)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("c.csv,1,", "line 3: c.csv is no watched market, file or Yahoo symbol"),
        ("DAXX,1,", "line 3: Yahoo has no prices for DAXX"),
        ("b.csv,1,EUR", "line 3: b.csv is in EUR and the portfolio in USD, but no market gives"),
        ("a.csv,0,USD\nb.csv,1,GBP\ngbpusd.csv,0,", "the markets have no days in common"),
        ("b.csv,1,GBP\ngbpusd.csv,0,", "line 2: a.csv could be in GBP or USD"),
        ("later.csv,1,", "the markets have no days in common"),
    ],
)
def test_bad_positions_exit_2_naming_the_file_and_line(desk, fund, yahoo, line, complaint):
    desk.configure([{"symbol": "DAX", "file": "fund/b.csv", "column": "close"}] * line.count("XX"))
    for name in ("later", "gbpusd"):
        desk.save(CLOSES["B"].rename("close").shift(400, freq="B"), f"fund/{name}.csv")

    result = desk.volmon("portfolio", fund(f"symbol,value,currency\na.csv,1,\n{line}\n"))

    assert result.status == 2
    assert f"positions.csv: {complaint}" in result.err
    assert ("did you mean DAX?" in result.err) == ("DAXX" in line)
