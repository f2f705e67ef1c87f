"""Positions as brokers export them, from the file to the figures. The prices are made up."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

import volmon
from volmon.errors import InputError

DAY = "2024-03-15"


@pytest.fixture
def files(desk):
    shutil.copytree(Path(__file__).with_name("position-files"), desk.folder, dirs_exist_ok=True)
    return desk


def run(desk, given, *options):
    """Of a file's name, or of its text."""
    if "\n" in given:
        (desk.folder / "typed.csv").write_text(given)
    path = "typed.csv" if "\n" in given else f"{given}.csv"
    return desk.volmon("portfolio", path, "--as-of", DAY, "--format", "json", *options)


def configure(desk, **settings):
    desk.configure(yaml.safe_load(desk.config_path.read_text())["markets"], **settings)


def values(figures):
    return {each["symbol"]: each["value"] for each in figures["positions"]}


def closes(symbol):
    return pd.read_csv(f"prices/{symbol}.csv", index_col="date", parse_dates=True).iloc[:, 0]


@pytest.mark.parametrize(
    ("given", "options", "positions", "totals"),
    [
        ("schwab_cash_and_total", "", {"AAA": 1000}, {"cash": 50, "nav": 1050}),
        ("etrade_cash_line", "", {"AAA": 60_000}, {"cash": 40_000}),
        ("cash_type", "", {"AAA": 60_000}, {"cash": 40_000}),
        (
            "ishares_cash_and_future",
            "",
            {"AAA": 900_000, "FUT": 100_000},
            {"cash": 100_000, "nav": 1e6, "gross_exposure": 1e6},
        ),
        ("fidelity_footer", "", {"AAA": 1000}, {"cash": 250}),
        ("ibkr_summary_and_lots", "--currency USD", {"EURO": 5000, "AAA": 1000}, {}),
        ("quoted_thousands_last", "", {"AAA": 45_600}, {}),
        ("yahoo_sell", "", {"AAA": 4000}, {}),
        ("several_dates", "", {"AAA": 12_000}, {}),
        ("value_in_thousands", "", {"AAA": 750_000}, {}),
        (
            "side_and_millions",
            "",
            {"AAA": 1.5e6, "BBB": -4e5},
            {"gross_exposure": 1.9e6, "net_exposure": 1.1e6, "nav": None},
        ),
        ("weights", "--nav 1000000", {"AAA": 600_000, "BBB": 400_000}, {"nav": 1e6}),
        ("multiplier_column", "", {"FUT": 200_000}, {"nav": None}),
        ("bond_nominal", "", {"BOND": 9800}, {"nav": 9800}),
        ("london_file_in_pounds", "", {"prices/POUNDS.L.csv": 6000}, {"currency": "GBP"}),
        ("adjusted_close_value", "--as-of 2024-03-01", {"PAYER": 100_000}, {}),
        ("symbol,qty,Value (USD)\nEURO,100,5000\n", "", {"EURO": 5000}, {"currency": "USD"}),
        ("symbol,Value in EUR\nAAA,800\n", "--currency USD", {"AAA": 1000}, {}),
        ("symbol,value\nCash,$125\n", "--currency EUR", {"USD": 100}, {"cash": 100}),
        ("symbol,qty,price,date\nFUT,1,2211,2023-12-05\n", "", {"FUT": 2000}, {}),
        ("symbol,qty,price,date\nAAA,1,300,2025-06-30\n", "", {"AAA": 100}, {}),
        ("symbol,type,qty\nEUR,forward,-8\nAAA,,1\n", "", {"EUR": -10, "AAA": 100}, {"nav": 100}),
        ("symbol,qty,value,ccy\nCash,8,8,EUR\n", "--currency USD", {"EUR": 10}, {}),
        ("symbol,value\nCash,5\n", "", {}, {"nav": 5, "value_at_risk_99": 0}),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_file_is_valued_rightly(files, given, options, positions, totals):
    figures = run(files, given, *options.split()).json

    assert values(figures) == pytest.approx(positions)
    assert {name: figures[name] for name in totals} == pytest.approx(totals)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("ibkr_flex_local_ticker", ["line 2", "price 600", "EUR", "symbols: {BBB: SOURCE}"]),
        ("revolut_sell", ["list of trades"]),
        ("13f_puts", ["line 2", "put", "no strike or expiry"]),
        ("broken_reference", ["line 3", "#REF!"]),
        ("weights", ["line 2", "--nav"]),
        ("symbol,qty,price\nBBB,100,600\n", ["line 2", "price is 600", "symbols: {BBB"]),
        ("symbol,qty,price,date\nFUT,1,2211,2024-03-15\n", ["line 2", "price is 2,211"]),
        ("symbol,qty,value\nAAA,7500,750\n", ["line 2", "worth about"]),
        ("symbol,qty,price,value\nBOND,10000,98,9800\n", ["line 2", "type, multiplier"]),
        ("symbol,qty,price,value\nAAA,10,100,1200\n", ["line 2", "worth about 1,000"]),
        ("symbol,value\nAAA,6\nTotal,10\n", ["line 3", "total of 10.00"]),
        ("symbol,qty,value,ccy\nAAA,1,100,USD\nCash,,8,EUR\n", ["line 3", "EUR or USD"]),
        ("isin,qty\nFR0000121014,1\n", ["symbols: {FR0000121014"]),
        ("symbol,value\nAAA,1\nEURO,1\nprices/AAA copy.csv,1\n", ["line 4", "EUR or USD"]),
        ("symbol,type,qty\nEUR/GBP,forward,1\nAAA,,1\n", ["line 2", "a line each"]),
    ],
    ids=lambda each: str(each)[:30],
)
def test_what_cannot_be_valued_is_refused_by_name(files, given, words):
    shutil.copy("prices/AAA.csv", "prices/AAA copy.csv")

    result = run(files, given)

    assert result.status == 2
    assert [each for each in words if each not in " ".join(result.err.split())] == []


@pytest.mark.parametrize(
    ("given", "symbol", "currency", "last", "value"),
    [
        ("futures_in_cents", "CT=F", "USX", 75, 37_500),
        ("feed_currency", "ABCD.SW", "USD", 400, 4e5),
    ],
)
def test_the_feeds_currency_beats_a_guess(files, yahoo, given, symbol, currency, last, value):
    bars = pd.DataFrame(dict.fromkeys(["open", "high", "low", "close"], closes("AAA") * last / 100))
    yahoo.serve(symbol, bars, "America/New_York", currency=currency)

    figures = run(files, given, "--currency", "USD").json

    assert values(figures) == pytest.approx({symbol: value})
    assert list(figures["correlations"]) == [symbol]


def test_a_ticker_or_an_isin_is_mapped_and_a_share_class_has_any_spelling(files):
    markets = [*yaml.safe_load(files.config_path.read_text())["markets"]]
    markets.append({"symbol": "BRK-B", "file": "prices/BBB.csv", "currency": "USD"})
    symbols = {"BBB": "AAA", "US0000000AA1": "prices/FUT.csv"}
    files.configure(markets, portfolios=[{"name": "F", "file": "typed.csv", "symbols": symbols}])

    text = "symbol,isin,qty\nBBB,,1\nX,US0000000AA1,1\nBRK.B,,1\nBRK/B,,1\n"

    assert values(run(files, text).json) == {"AAA": 100, "FUT": 2000, "BRK-B": 100}


def test_python_takes_the_same_types_and_a_bond_on_a_yield_is_its_dv01(files):
    (closes("AAA") / 25).rename("close").to_csv("yield.csv")
    bond = {"yield.csv": {"type": "bond", "value": 1e6, "duration": 8}}
    typed = {"AAA": {"weight": "25%"}, "FUT": {"type": "future", "quantity": -1, "multiplier": 50}}

    book = volmon.portfolio(typed | {"cash": 7}, nav=4e5, config="config.yaml")

    assert [(p.type, p.value) for p in book.positions] == [("share", 1e5), ("future", -1e5)]
    assert book.balance == (4e5, 7, 2e5, 0)
    held, rate = volmon.portfolio(bond), volmon.portfolio({"yield.csv": {"dv01": 800}})
    assert held.value_at_risk_99 == pytest.approx(rate.value_at_risk_99)
    assert held.balance.nav == 1e6
    with pytest.raises(InputError, match="future of unknown size"):
        volmon.portfolio({"FUT": {"type": "future", "quantity": 1}}, config="config.yaml")


def test_a_quantity_is_never_valued_at_the_level_of_a_returns_file(files):
    closes("AAA").pct_change().dropna().rename("return").to_csv("returns.csv")
    files.configure([{"symbol": "R", "file": "returns.csv", "returns": "fraction"}])

    assert "no prices at which to value a quantity" in run(files, "symbol,qty\nR,5\n").err
    assert values(run(files, "symbol,qty,price\nR,5,30\n").json) == {"R": 150}


def test_a_split_in_the_adjustment_changes_no_value(files):
    adjusted = closes("AAA")
    traded = (adjusted * 3).where(adjusted.index < DAY, adjusted)
    pd.DataFrame({"Close": traded, "Adj Close": adjusted}).to_csv("split.csv")

    figures = run(files, "symbol,qty\nsplit.csv,10\n").json

    assert figures["pnl"] == pytest.approx(10 * adjusted.diff().iloc[-1])


@pytest.mark.usefixtures("undrawn")
def test_stored_prices_value_a_quantity_at_the_traded_close(files):
    configure(files, portfolios=[{"name": "Fund", "positions": {"PAYER": {"quantity": 1000}}}])
    files.run("2024-03-01")
    Path("prices/PAYER.csv").unlink()

    figures = files.volmon("portfolio", "--as-of", "2024-03-01", "--format", "json").json

    assert values(figures) == pytest.approx({"PAYER": 100_000})


def test_a_book_of_cash_goes_through_every_command(files):
    limits = [{"for": "Fund", "value_at_risk_above": 1000}]
    configure(files, portfolios=[{"name": "Fund", "positions": {"cash": 5e4}}], limits=limits)

    commands = [["run"], ["portfolio"], ["stress", "--move", "AAA=-5%"], ["stress"], ["status"]]
    for day in ("2024-03-14", DAY):
        assert [files.volmon(*each, "--as-of", day).err for each in commands] == [""] * 5

    assert "NAV 50,000" in next(files.folder.glob("output/portfolios/*.html")).read_text()


def test_check_accounts_for_every_line(files):
    good, bad = (files.volmon("check", f"{n}.csv") for n in ("fidelity_footer", "weights"))

    assert good.status == 0
    assert "Line 2    MONEY MARKET: cash, value 250; 250 USD" in good.out
    assert "AAA: share, quantity 10, value 1,000, price 100; priced by " in good.out
    assert "Line 5    skipped: text" in good.out
    assert (bad.status, "weight 0.6" in bad.out, "--nav" in bad.err) == (2, True, True)
